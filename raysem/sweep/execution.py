"""The part of a sweep that needs Ray: whatever the ledger and the cache still lack."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import optuna

from raysem.change.assessment import Tuning
from raysem.sweep.cluster import Share, connected, lone_training_cpus, share_out
from raysem.sweep.conclusion import ensemble_stage, is_current, plan_the_rest, require_members
from raysem.sweep.control import Control
from raysem.sweep.objectives import Objective, PairObjective, ThetaTrial
from raysem.sweep.plan import Plan
from raysem.sweep.plan_pairs import PairsPlan
from raysem.sweep.searches import Search, theta_searches, tidy_trials
from raysem.sweep.stage_runner import StageRunner
from raysem.sweep.stages import Stage
from raysem.sweep.transfer import Home


def execute(plan: Plan, control: Control, address: str | None) -> Stage:
    """Run the stages in the background and the searches here, then the ensemble task, which is returned."""
    config = plan.config
    # Ray sets a handler of its own on connecting, hence the second one.
    with control.handling_signals(), connected(address, config.resources), control.handling_signals():
        share = share_out(config.resources, len(plan.pairs.config.variants) if plan.pairs else 1)
        control.slots = share.slots
        alone = not plan.pairs and sum(stage.kind == "training" for stage in plan.stages) == 1
        training_cpus = lone_training_cpus(config.resources, share) if alone else share.cpus
        with (
            Home.serve(control.folder.scratch, config.resources.checkpoint_seconds, alone=address is None) as home,
            _polled(StageRunner(control, home, share, training_cpus)) as runner,
        ):
            runner.submit(plan.stages)
            if plan.pairs:
                runner.wait(plan.pairs.stages)
                _search_pairs(plan.pairs, config.seed, control, home, share)
                require_members(plan, control.ledger)
            runner.wait(plan.screening)
            control.add(later := plan_the_rest(plan, control.ledger, control.folder))
            runner.submit(later)
            runner.wait(plan.stages + later)
            _search_theta(thetas := theta_searches(plan), plan, control)
            last = ensemble_stage(plan, control.ledger, control.folder, thetas)
            if not is_current(last, control.folder):
                control.last = last
                runner.submit([last])
                runner.wait([last])
            return last


@contextmanager
def _polled(runner: StageRunner) -> Iterator[StageRunner]:
    closing = threading.Event()

    def poll() -> None:
        while not closing.wait(0.1):
            try:
                runner.poll()
            except Exception as error:  # The main thread reports it.
                runner.control.stop(error)

    thread = threading.Thread(target=poll, name="stages", daemon=True)
    thread.start()
    try:
        yield runner
    except Exception as error:
        runner.control.stop(error)
        runner.drain()
        runner.control.raise_if_stopping()
    finally:
        closing.set()
        thread.join()


def _search_pairs(plan: PairsPlan, seed: int, control: Control, home: Home, share: Share) -> None:
    from raysem.sweep.tuner import run_searches  # A ranking searches nothing, and is spared importing Tune.

    def objective(search: Search, trial: optuna.Trial) -> Objective:
        settings = plan.settings_for(search.subject, trial.user_attrs["params"])
        _note_settings(trial, settings.model_dump(mode="json") | {"seed": seed + trial.number}, plan.synthetic)
        return PairObjective(
            home,
            control.folder.trial(search.subject, trial.number),
            settings,
            plan.splits,
            plan.encoders[settings.encoder],
            plan.lexicon,
            plan.taught,
            seed=seed + trial.number,
            threads=share.cpus,
            report=not search.space,
        )

    def tidy(search: Search) -> None:
        tidy_trials(control.ledger, control.folder, search.subject)

    run_searches(control.searches, objective, control, share, tidy)


def _search_theta(found: dict[str, tuple[Search, Tuning]], plan: Plan, control: Control) -> None:
    if found:
        from raysem.sweep.tuner import run_searches

        def objective(search: Search, trial: optuna.Trial) -> Objective:
            tuning, params = found[search.subject][1], trial.user_attrs["params"]
            settings = params | {"dataset": search.subject, "tuned_on": tuning.tuned_on}
            _note_settings(trial, settings, plan.measured[search.subject].synthetic)
            return ThetaTrial(tuning.objective, params["theta"])

        searches = [search for search, _ in found.values()]
        control.searches = [*control.searches, *searches]
        run_searches(searches, objective, control, Share(cpus=1, gpus=0, slots=1))


def _note_settings(trial: optuna.Trial, settings: dict[str, object], synthetic: bool) -> None:
    if "settings" not in trial.user_attrs:
        if synthetic:
            trial.set_user_attr("gold", "synthetic")
        trial.set_user_attr("settings", settings)
