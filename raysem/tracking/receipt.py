"""A note that the workspace's database holds a sweep's runs, which spares a finished sweep the import of MLflow."""

from collections.abc import Sequence
from pathlib import Path

from raysem.files import digest, read_json, write_json, written_aside
from raysem.tracking.runs import Run
from raysem.tracking.store import Store


def _state(store: Store, runs: Sequence[Run]) -> str | None:
    """Any write to the database changes it. Nothing tells so cheaply whether another store has changed."""
    if store.given or not store.database.exists():
        return None
    found = store.database.stat()
    return digest(store.uri, found.st_size, found.st_mtime_ns, [(run.key, run.state) for run in runs])


def write_receipt(file: Path, store: Store, runs: Sequence[Run], experiment_id: str) -> None:
    if state := _state(store, runs):
        with written_aside(file) as aside:
            write_json(aside, {state: experiment_id})


def mirrored_in(file: Path, store: Store, runs: Sequence[Run]) -> str | None:
    """The experiment's id, if neither the runs nor the database have changed since the receipt was written."""
    return read_json(file).get(_state(store, runs)) if file.exists() else None
