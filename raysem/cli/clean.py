"""`raysem clean`."""

from typing import Annotated

import typer

from raysem.cli.options import WorkspaceDir


def clean(
    sweeps: Annotated[list[str] | None, typer.Argument(metavar="[SWEEP]...", help="The sweeps to remove.")] = None,
    workspace: WorkspaceDir = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what takes the disk.")] = False,
) -> None:
    """Show what takes the disk. Remove the named sweeps, and the cache that no other sweep needs."""
    from rich.filesize import decimal

    from raysem.pipeline.workspace import Workspace
    from raysem.report.summary import Table
    from raysem.report.terminal import Terminal
    from raysem.sweep.cleaning import clean_workspace

    place, gone = Workspace.at(workspace), "would go" if dry_run else "removed"
    found = clean_workspace(place, sweeps or [], dry_run=dry_run)
    rows = [[own.what, decimal(own.size), gone if own.goes else "stays"] for own in found]
    freed = decimal(sum(own.size for own in found if own.goes))
    Terminal().table(Table(f"{place.root}: {freed} {gone}", ["what", "size", ""], rows))
