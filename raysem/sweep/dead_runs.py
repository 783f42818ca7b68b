"""Telling MLflow of the sweeps whose driver was killed, and so could not."""

from contextlib import suppress

from filelock import FileLock, Timeout

from raysem.pipeline.workspace import Workspace
from raysem.sweep.ledger.facts import Ending
from raysem.sweep.ledger.records import Ledger
from raysem.sweep.run_view import RunView
from raysem.tracking.mirror import Mirror
from raysem.tracking.store import Store


def mark_dead_runs(workspace: Workspace, store: Store) -> None:
    """The ledger stays as it is, for the store that the sweep logged to may be another."""
    for folder in workspace.folders():
        with suppress(Timeout), FileLock(folder.lock, timeout=0):
            if (facts := (ledger := Ledger(folder.journal)).facts).get("outcome", {}).get("state") == "running":
                view, mirror = (
                    RunView(ledger, folder),
                    Mirror(store, name=folder.path.name, sweep_id=facts["sweep"]["id"]),
                )
                view.outcome = Ending(
                    state="interrupted", reason="Its driver was killed.", ended=folder.journal.stat().st_mtime
                )
                if mirror.has_runs():
                    mirror.sync(view())
