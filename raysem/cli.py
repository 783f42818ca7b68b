"""The `raysem` command. It parses and prints; each command imports what it needs, so that --help is quick."""

import atexit
import gc
import json
import shlex
import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from raysem.errors import InputError, Interrupted, RaysemError, some

if TYPE_CHECKING:
    from raysem.report.terminal import Terminal
    from raysem.sweep.driver import Outcome

app = typer.Typer(help="Find the words whose meaning has changed.", no_args_is_help=True, add_completion=False)
data = typer.Typer(help="List and download the public data sets.", no_args_is_help=True)
app.add_typer(data, name="data")

Set = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one key of the config.")]
WorkspaceDir = Annotated[
    Path | None, typer.Option("--workspace", metavar="DIR", help="Where mlflow.db and mlruns/ lie. Default: here.")
]
Address = Annotated[str | None, typer.Option(help="A Ray cluster to join. Default: RAY_ADDRESS, or this machine.")]
TrackingUri = Annotated[
    str | None, typer.Option(envvar="MLFLOW_TRACKING_URI", help="An MLflow server or database to log to.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OutFile = Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="The file to write.")]


class Method(StrEnum):
    BLEND = "blend"
    SGNS = "sgns"
    TIME_CLASSIFIER = "time-classifier"
    CIRCE = "circe"
    ENCODER = "encoder"


@app.command()
def sweep(
    config: Annotated[str, typer.Argument(help="A YAML file, or the name of a preset.")] = "demo",
    options: Set = None,
    trials: Annotated[int | None, typer.Option(min=1, help="Trials in all, for each pair variant.")] = None,
    workspace: WorkspaceDir = None,
    address: Address = None,
    tracking_uri: TrackingUri = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the config and print the plan.")] = False,
) -> None:
    """Run a sweep, or resume it."""
    from raysem.report.terminal import Terminal
    from raysem.sweep.config_file import load_config
    from raysem.sweep.driver import run_sweep
    from raysem.sweep.plan import preview
    from raysem.sweep.workspace import Workspace

    checked, terminal = load_config(config, options or (), trials), Terminal()
    if dry_run:
        terminal.say("\n".join(preview(checked)))
        return
    outcome = run_sweep(checked, Workspace.at(workspace), address=address, tracking_uri=tracking_uri, terminal=terminal)
    _conclude(outcome, outcome.results, terminal)


@app.command()
def rank(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="A table of dated text, or each period's file or folder, or a data set."
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="The folder for report.html and ranking.tsv.")
    ],
    periods: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Such as 1790-1899,1946-2026, or the names of groups.")
    ] = None,
    targets: Annotated[str | None, typer.Option(metavar="FILE", help="The words to rank. Default: all.")] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="For the targets' inflected forms: en, de, la, ... or none.")
    ] = None,
    text_column: Annotated[str | None, typer.Option(metavar="NAME", help="Default: text, body, ...")] = None,
    date_column: Annotated[str | None, typer.Option(metavar="NAME", help="Default: date, year, group, ...")] = None,
    document_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Joins rows into documents. Default: document, id, ...")
    ] = None,
    method: Annotated[Method | None, typer.Option(help="Default: blend.")] = None,
    encoder: Annotated[str | None, typer.Option(metavar="NAME", help="A hub model, or a folder.")] = None,
    model: Annotated[str | None, typer.Option(metavar="DIR", help="A sweep's model, with a bi-encoder.")] = None,
    options: Set = None,
    workspace: WorkspaceDir = None,
    address: Address = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Rank words by how much their meaning changed from the first period to the last."""
    from raysem.report.terminal import Terminal
    from raysem.sweep.driver import run_sweep
    from raysem.sweep.ranking import export_ranking, rank_config
    from raysem.sweep.workspace import Workspace, lasting

    dataset = {"periods": periods, "targets": targets, "language": language, "encoder": encoder}
    dataset |= {"text_column": text_column, "date_column": date_column, "document_column": document_column}
    config, terminal = rank_config(inputs, method and method.value, model, options or (), **dataset), Terminal()
    _make_folder(out := lasting(out))
    places = {"address": address, "tracking_uri": tracking_uri}
    outcome = run_sweep(config, Workspace.at(workspace), terminal=terminal, name_by_content=True, **places)
    export_ranking(outcome.results, out)
    _conclude(outcome, out, terminal)


def _conclude(outcome: "Outcome", results: Path, terminal: "Terminal") -> None:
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


def _make_folder(folder: Path) -> None:
    """Before the work, so that a place that cannot be written costs no time."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Choose another --out.") from None


def _prepare_out(out: Path, *inputs: Path) -> None:
    if out.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"{out} is an input, and would be overwritten. Choose another --out.")
    _make_folder(out.parent)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A sweep's results/model folder.")],
    pairs: Annotated[Path, typer.Argument(help="A file of pairs.")],
    out: OutFile,
    details: Annotated[bool, typer.Option("--details", help="Write a table with the probabilities too.")] = False,
) -> None:
    """Say for each pair whether the word means the same in both texts (1) or not (0)."""
    from raysem.data.pair_files import read_pairs

    rows = read_pairs(pairs)
    _prepare_out(out, pairs)
    if wrong := [pair.wrong_span for pair in rows if pair.wrong_span]:
        _warn(f"{len(wrong)} pairs have a wrong span, which moves to the word if the text holds it. First: {wrong[0]}.")
    from raysem.pairs.ensemble import Ensemble, write_predictions

    write_predictions(out, rows, Ensemble(model).member_probabilities(rows), details=details)
    print(f"Wrote {len(rows):,} predictions to {out}")


@app.command()
def blend(
    context_free: Annotated[Path, typer.Argument(help="Scores from SGNS.")],
    context_dependent: Annotated[Path, typer.Argument(help="Scores from the time classifier.")],
    out: OutFile,
    theta: Annotated[float | None, typer.Option(help="The weight of the second ranking, from 0 to 1.")] = None,
    accuracy: Annotated[float | None, typer.Option(help="The classifier's accuracy, for the paper's θ.")] = None,
    binary: Annotated[bool, typer.Option("--binary", help="Write 1 for the upper half, and 0 for the rest.")] = False,
) -> None:
    """Blend two rankings as CIRCE does, and write a SemEval answer file."""
    from raysem.change.circe import Circe, heuristic_theta, upper_half
    from raysem.data.scores import read_graded
    from raysem.data.tables import write_table

    given = [value for value in (theta, accuracy) if value is not None]
    if len(given) != 1 or not 0 <= given[0] <= 1:
        raise InputError("Give either --theta or --accuracy, as a number from 0 to 1.")
    weight = heuristic_theta(given[0]) if theta is None else theta
    first, second = read_graded(context_free), read_graded(context_dependent)
    if not (ranking := Circe(first, second).blend(weight)):
        raise InputError(f"{context_free} and {context_dependent} share no word. Give two rankings of the same words.")
    if left_out := sorted(first.keys() ^ second.keys()):
        _warn(f"{len(left_out)} words have a score in only one file, and are left out: {some(left_out)}.")
    _prepare_out(out, context_free, context_dependent)
    write_table(out, (upper_half(ranking) if binary else ranking).items())
    print(f"Wrote {len(ranking):,} words to {out}, with θ = {weight:.3g}")


@app.command()
def evaluate(prediction: Path, gold: Path, as_json: AsJson = False) -> None:
    """Score a ranking (Spearman's ρ) or labels (accuracy and macro-F1) against gold."""
    from raysem.stats import evaluation

    result = evaluation.evaluate(prediction, gold)
    fate = "are left out of ρ" if "spearman" in result.scores else "count as wrong"
    problems = {
        "missing": (result.missing, f"have gold but no prediction, and {fate}"),
        "unknown": (result.unknown, "have no gold, and are ignored"),
        "repeated": (result.repeated, "are repeated with the same value, and count once"),
        "blank": (result.blank, "of the gold have no value, and are ignored"),
    }
    for ids, what in problems.values():
        if ids:
            _warn(f"{len(ids):,} entries {what}: {some(ids)}.")
    if as_json:
        print(json.dumps(result.scores | {"count": result.count} | {k: len(ids) for k, (ids, _) in problems.items()}))
    else:
        print(*(f"{name}\t{value:.4f}" for name, value in result.scores.items()), f"count\t{result.count}", sep="\n")


@app.command()
def status(workspace: WorkspaceDir = None, as_json: AsJson = False) -> None:
    """Show the state of every sweep in the workspace."""
    from raysem.report.summary import Table
    from raysem.report.terminal import Terminal
    from raysem.sweep.status import sweep_states
    from raysem.sweep.workspace import Workspace

    place = Workspace.at(workspace)
    states, terminal = sweep_states(place), Terminal()
    if as_json:
        print(json.dumps(states, indent=2))
        return
    if not states:
        terminal.say(f"There are no sweeps in {place.root}. Start one with `raysem sweep`.")
    for state in states:
        title = "{name}: {state}, with {stages[done]} of {stages[planned]} stages done".format(**state)
        columns = ["planned", "complete", "pruned", "failed", "unfinished"]
        rows = [
            [
                name,
                *(str(own[column]) for column in columns),
                "" if own["best_score"] is None else f"{own['best_score']:.3f}",
            ]
            for name, own in state["trials"].items()
        ]
        terminal.table(Table(title, ["trials", *columns, "best"], rows))
        for line in filter(None, (state["reason"], state["results"] and f"Results: {state['results']}")):
            terminal.say(line)


@app.command()
def ui(
    workspace: WorkspaceDir = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 5000,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Open the table of runs in MLflow's UI."""
    from raysem.sweep.workspace import Workspace
    from raysem.tracking.store import Store
    from raysem.tracking.ui import serve

    place = Workspace.at(workspace)
    serve(Store(None, place.database, place.artifacts), port=port, browser=browser, say=_warn)


@data.command("list")
def list_data() -> None:
    """List the data sets, and say which are here."""
    from raysem.data.catalogue import CATALOGUE
    from raysem.data.downloads import data_home

    for name, source in CATALOGUE.items():
        print(f"{name:18} {'here' if (data_home() / name).exists() else '':5} {source.about}")
    print(f"\nThey go to {data_home()}. Set RAYSEM_DATA to change that.")


@data.command("get")
def get_data(name: Annotated[str, typer.Argument(help="A name from `raysem data list`.")]) -> None:
    """Download a data set from its publisher, and unpack it."""
    from raysem.data.downloads import data_home, fetch, source_named

    source, folder = source_named(name), data_home() / name
    if folder.exists():
        print(source.terms)
    print(f"{name} is in {fetch(source, folder)}")


def _warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def main(command: str | None = None) -> None:
    """Run the whole program, or as `python -m raysem.<command>` one command of it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(200_000)  # At 700, the collector takes a quarter of the time of the imports.
    atexit.register(gc.freeze)  # Spares the interpreter a last second of collecting what torch and MLflow imported.
    program: Any = typer.main.get_command(app)
    try:
        if command:
            program.commands[command](prog_name=f"python -m raysem.{command}")
        program()
    except RaysemError as error:
        _warn(str(error) if isinstance(error, Interrupted) else f"Error: {error}")
        sys.exit(error.exit_status)
