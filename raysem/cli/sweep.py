"""`raysem sweep`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from raysem.cli.options import Address, Exact, Set, TrackingUri, WorkspaceDir

if TYPE_CHECKING:
    from raysem.report.terminal import Terminal
    from raysem.sweep.driver import Outcome


def sweep(
    config: Annotated[str, typer.Argument(help="A YAML file, or the name of a preset.")] = "demo",
    options: Set = None,
    trials: Annotated[
        int | None, typer.Option(min=1, help="Trials in all, for each pair variant or else for change.search.")
    ] = None,
    workspace: WorkspaceDir = None,
    address: Address = None,
    tracking_uri: TrackingUri = None,
    exact: Exact = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the config and print the plan.")] = False,
) -> None:
    """Run a sweep, or resume it."""
    from raysem.config.loading import load_config
    from raysem.pipeline.order import preview
    from raysem.pipeline.workspace import Workspace
    from raysem.report.terminal import Terminal
    from raysem.sweep.driver import as_started, run_sweep

    checked, terminal = load_config(config, [*(options or ()), *["exact=true"] * exact], trials), Terminal()
    if dry_run:
        terminal.say("\n".join(preview(as_started(checked, Workspace.at(workspace)))))
        return
    outcome = run_sweep(checked, Workspace.at(workspace), address=address, tracking_uri=tracking_uri, terminal=terminal)
    conclude(outcome, outcome.results, terminal)


def conclude(outcome: "Outcome", results: Path, terminal: "Terminal") -> None:
    from raysem.files import read_json
    from raysem.tracking.ui import runs_page

    terminal.summary(read_json(results / "summary.json"))
    terminal.say(f"\nResults: {results}\nReport:  {results / 'report.html'}")
    store, root = outcome.store, outcome.store.database.parent
    if not store.given:
        terminal.say("Runs:    raysem ui" + ("" if root == Path.cwd() else f" --workspace {shlex.quote(str(root))}"))
    elif store.uri.startswith("http") and outcome.experiment_id:
        terminal.say(f"Runs:    {runs_page(store.redact(store.uri), outcome.experiment_id)}")
    else:
        terminal.say(f"Runs:    in {store.redact(store.uri)}")
