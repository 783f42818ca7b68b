"""Running a config from start to finish, or from where the last launch left it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from raysem.config.defaults import with_defaults
from raysem.config.schema import Config
from raysem.errors import InputError, Interrupted, is_disk_full
from raysem.files import digest, remove
from raysem.pipeline.order import Work, preview
from raysem.pipeline.plan import Plan, make_plan
from raysem.pipeline.stages import Cache
from raysem.pipeline.workspace import SweepFolder, Workspace
from raysem.report.terminal import Terminal
from raysem.sweep import progress
from raysem.sweep.cluster.connection import choose_address
from raysem.sweep.conclusion import finished_ensemble, publish
from raysem.sweep.control import Control, DiskFull, describe
from raysem.sweep.ledger.facts import Ending
from raysem.sweep.ledger.records import Ledger
from raysem.sweep.ledger.trials import tidy_trials
from raysem.sweep.run_view import RunView
from raysem.tracking.receipt import mirrored_in, write_receipt
from raysem.tracking.store import Store

_PACKAGES = ("raysem", "ray", "optuna", "mlflow", "torch", "transformers", "gensim")


@dataclass(frozen=True)
class Outcome:
    """Where a finished sweep's results and runs are. `experiment_id` is None if MLflow is not up to date."""

    results: Path
    store: Store
    experiment_id: str | None


def as_started(config: Config, workspace: Workspace) -> Config:
    """With the defaults under which the sweep of that name was started, if it was."""
    journal = SweepFolder(workspace.sweeps / config.name).journal
    return with_defaults(config, Ledger(journal).defaults) if journal.is_file() else config


def run_sweep(
    config: Config,
    workspace: Workspace,
    *,
    address: str | None = None,
    tracking_uri: str | None = None,
    terminal: Terminal | None = None,
    name_by_content: bool = False,
) -> Outcome:
    """With `name_by_content`, the name gets a hash of the data and settings, so a change starts a new sweep."""
    terminal = terminal or Terminal()
    address = choose_address(address)
    store = Store(tracking_uri, workspace.database, workspace.artifacts)
    store.check()
    config = config if name_by_content else as_started(config, workspace)
    preview(config)
    try:
        try:
            workspace.cache.mkdir(parents=True, exist_ok=True)
        except (PermissionError, NotADirectoryError, FileExistsError) as error:
            raise InputError(f"{workspace.root}: {error.strerror}. Choose another --workspace.") from None
        cache = Cache(workspace.cache)
        cache.sweep_up()
        with terminal.busy("Reading the data"):
            plan = make_plan(config, cache, terminal.say)
        folder = SweepFolder(workspace.sweeps / (config.name + f"-{digest(plan.identity)[:8]}" * name_by_content))
        with _only_driver(folder):
            return _run(plan, folder, address, store, terminal)
    except OSError as error:
        raise (DiskFull(workspace.root) if is_disk_full(error) else error) from None


@contextmanager
def _only_driver(folder: SweepFolder) -> Iterator[None]:
    folder.path.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder.lock).acquire(timeout=1)  # `raysem status` holds it for an instant.
    except Timeout:
        name = folder.path.name
        raise InputError(f"The sweep {name} is running already. Wait for it, or use --set name={name}-2.") from None
    with held:
        remove(folder.scratch)
        folder.scratch.mkdir(exist_ok=True)
        try:
            yield
        finally:
            remove(folder.scratch)


def _run(plan: Plan, folder: SweepFolder, address: str | None, store: Store, terminal: Terminal) -> Outcome:
    ledger = Ledger(folder.journal)
    ledger.begin(folder.path.name, plan.identity)
    ledger.note("versions", {name: version(name) for name in _PACKAGES})
    ledger.note("encoders", plan.encoders)
    control, work = (
        Control(folder, ledger, plan.cache, terminal.say),
        Work(plan, folder.stages, folder.results, terminal.say),
    )
    for search in control.add_searches(plan.pairs.searches(plan.config.seed) if plan.pairs else ()):
        tidy_trials(ledger, folder, search.subject)
    for note in plan.notes:
        terminal.say(note.text)
    with terminal.busy("Reading the data"):
        last = finished_ensemble(work, control)
    if last is None or ledger.facts.get("outcome", Ending(state="running"))["state"] != "complete":
        ledger.note("outcome", {"state": "running"})
    view = RunView(ledger, folder, control)
    if last is None:
        from raysem.sweep.cluster.runner import run_on_ray  # Before the mirror's thread starts importing too.
    elif last.is_published and (experiment_id := mirrored_in(folder.receipt, store, view())):
        return Outcome(folder.results, store, experiment_id)
    from raysem.tracking.mirror import BackgroundMirror, Mirror

    mirror = BackgroundMirror(
        Mirror(store, name=folder.path.name, sweep_id=ledger.facts["sweep"]["id"]), view, control.say
    )
    outcome = Ending(state="complete")
    try:
        if last is None:
            with terminal.live(lambda: progress.rows(control)):
                last = run_on_ray(work, control, address)
        publish(last, ledger, folder)
        outcome["ended"] = ledger.facts["ensemble"]["ended"]
    except BaseException as error:
        stopped = isinstance(error, Interrupted | KeyboardInterrupt | DiskFull)
        outcome = {"state": "interrupted" if stopped else "failed", "reason": describe(error), "ended": time.time()}
        raise
    finally:
        view.outcome = outcome
        with suppress(OSError):
            ledger.note("outcome", outcome)
        with terminal.busy("Bringing MLflow up to date"):
            mirror.close()
        if mirror.problem:
            terminal.say(f"MLflow is not up to date ({mirror.problem}). Run the same command again to catch up.")
    if experiment_id := None if mirror.problem else mirror.mirror.experiment_id:
        write_receipt(folder.receipt, store, view(), experiment_id)
    return Outcome(folder.results, store, experiment_id)
