"""The part of a sweep that needs Ray: whatever the ledger and the cache still lack."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from raysem.pipeline.order import Work, carry_out
from raysem.pipeline.plan import Plan
from raysem.pipeline.searches import Search, Searched
from raysem.pipeline.stages import Stage
from raysem.sweep.cluster.allotment import Allotment, allot, lone_cpus, spare_workers
from raysem.sweep.cluster.cards import unusable_card
from raysem.sweep.cluster.connection import connected
from raysem.sweep.cluster.objectives import Objective, PairObjective, ThetaTrial
from raysem.sweep.cluster.stage_runner import StageRunner
from raysem.sweep.cluster.transfer import DriverFiles
from raysem.sweep.control import Control
from raysem.sweep.ledger.trials import OpenTrial, found_by, missing, tidy_trials


def run_on_ray(work: Work, control: Control, address: str | None) -> Stage:
    """Returns the ensemble task, done."""
    plan, resources = work.given, work.given.config.resources
    if address is None and resources.gpus_per_trial is None and (problem := unusable_card()):
        control.say(problem)
        resources = resources.model_copy(update={"gpus_per_trial": 0})
    # Ray sets a handler of its own on connecting, hence the second one.
    with control.handling_signals(), connected(address, resources), control.handling_signals():
        allotment = allot(resources, len(plan.pairs.searches(0)) if plan.pairs else 1)
        control.slots = allotment.slots
        searches = plan.pairs or work.change_searches
        alone = not searches and sum(bool(d.classifier) for d in plan.datasets) == 1
        most = lone_cpus(resources, allotment)
        with (
            DriverFiles.serve(control.folder.scratch, resources.checkpoint_seconds, alone=address is None) as driver,
            _polled(StageRunner(control, driver, allotment, most if alone else allotment.cpus, most)) as stages,
        ):
            if address is None and not allotment.gpus and any(d.embedder or d.classifier for d in plan.datasets):
                stages.warm_up(spare_workers(allotment))  # While the text is read, which a small one does on one core.
            return carry_out(work, _RayRunner(plan, stages))


class _RayRunner:
    """The runner on Ray. Stages run in the background, and searches in this thread."""

    def __init__(self, plan: Plan, stages: StageRunner) -> None:
        self.plan, self.stages, self.control = plan, stages, stages.control

    def start(self, stages: Sequence[Stage]) -> None:
        self.control.add(stages)
        self.control.note_planned()
        self.stages.submit(stages)

    def wait(self, stages: Sequence[Stage]) -> None:
        self.stages.wait(stages)

    def search(self, searches: Sequence[Search]) -> dict[str, Searched]:
        control = self.control
        named = control.add_searches(searches)
        for search in (search for search in named if search.evaluate):
            self._evaluate(search)
        if any(missing(search, control.ledger) for search in named):
            from raysem.sweep.cluster.tuner import run_searches  # A ranking searches nothing, and is spared Tune.

            allotment = Allotment(cpus=1, gpus=0, slots=1) if named[0].tuning else self.stages.allotment
            run_searches(named, self._objective, control, allotment, self._tidy)
        return {search.subject: found_by(search, control.ledger, control.folder) for search in named}

    def _evaluate(self, search: Search) -> None:
        """These trials are stages, which the driver must launch: from a trial's actor they could wait for ever."""
        control, slots = self.control, self.plan.config.resources.parallel_trials or self.stages.allotment.slots
        while search.evaluate and (numbers := missing(search, control.ledger)[:slots]):
            trials = [OpenTrial(search, control.ledger, number) for number in numbers]
            for trial in trials:
                trial.note_settings(trial.params)
                control.running.advance(trial.key, 0, 0)
            for trial, found in zip(trials, search.evaluate([trial.params for trial in trials], self), strict=True):
                trial.finish("failed", failure=found) if isinstance(found, str) else trial.finish("complete", found)
                control.running.leave(trial.key)

    def _objective(self, trial: OpenTrial) -> Objective:
        search, pairs = trial.search, self.plan.pairs
        if tuning := search.tuning:
            trial.note_settings(trial.params | {"dataset": search.subject, "tuned_on": tuning.tuned_on})
            return ThetaTrial(tuning.objective, trial.params["theta"])
        assert pairs
        settings, seed = pairs.settings_for(search.subject, trial.params), search.seed + trial.number
        trial.note_settings(settings.model_dump(mode="json") | {"seed": seed})
        return PairObjective(
            self.stages.driver,
            self.control.folder.trial(search.subject, trial.number),
            settings,
            pairs.splits_for(search.subject),
            pairs.encoders[settings.encoder],
            pairs.lexicon,
            pairs.taught,
            pairs.plugins,
            seed=seed,
            threads=self.stages.allotment.cpus,
            report=not search.space,
        )

    def _tidy(self, search: Search) -> None:
        if search.trains:
            tidy_trials(self.control.ledger, self.control.folder, search.subject)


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
