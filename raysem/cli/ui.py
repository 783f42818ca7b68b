"""`raysem ui`."""

from typing import Annotated

import typer

from raysem.cli.options import WorkspaceDir, warn


def ui(
    workspace: WorkspaceDir = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 5000,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Open the table of runs in MLflow's UI."""
    from raysem.pipeline.workspace import Workspace
    from raysem.tracking.store import Store
    from raysem.tracking.ui import serve

    place = Workspace.at(workspace)
    serve(Store(None, place.database, place.artifacts), port=port, browser=browser, say=warn)
