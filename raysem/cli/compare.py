"""`raysem compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from raysem.cli.options import AsJson, WorkspaceDir

Contender = Annotated[str, typer.Argument(metavar="SWEEP[:VARIANT]", help="A sweep's name, or a folder of results.")]


def compare(first: Contender, second: Contender, workspace: WorkspaceDir = None, as_json: AsJson = False) -> None:
    """Show by how much the first beats the second, with a 95% interval from resampling the words."""
    from raysem.pipeline.workspace import Workspace
    from raysem.report import comparison
    from raysem.report.summary import Table, label
    from raysem.report.terminal import Terminal

    def read(given: str) -> comparison.Contender:
        name, _, variant = given.partition(":")
        is_folder = (Path(name) / "summary.json").is_file()
        results = Path(name) if is_folder else Workspace.at(workspace).sweep_named(name).results
        return comparison.Contender.read(given, results, variant)

    scores = comparison.differences(read(first), read(second))
    if as_json:
        print(json.dumps([score.row() for score in scores], indent=2))
        return
    rows = [[own.subject + " (synthetic gold)" * own.synthetic, label(own.metric), str(own)] for own in scores]
    Terminal().table(Table(f"{first} minus {second}", ["data", "measure", "difference [95% over words]"], rows))
