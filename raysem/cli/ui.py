"""`raysem ui`."""

from typing import Annotated

import typer

from raysem.cli.options import TrackingUri, WorkspaceDir, warn
from raysem.errors import InputError


def ui(
    workspace: WorkspaceDir = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 5000,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    tracking_uri: TrackingUri = None,
) -> None:
    """Open the table of runs in MLflow's UI."""
    from raysem.pipeline.workspace import Workspace
    from raysem.sweep.dead_runs import mark_dead_runs
    from raysem.tracking.store import Store
    from raysem.tracking.ui import open_runs

    place = Workspace.at(workspace)
    (store := Store(tracking_uri, place.database, place.artifacts)).check()
    if not (tracking_uri or place.database.exists()):
        raise InputError(f"{place.database} does not exist. Run a sweep here first, or give its --workspace.")
    store.reach()
    mark_dead_runs(place, store)
    open_runs(store, port=port, browser=browser, say=warn)
