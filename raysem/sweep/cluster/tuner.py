"""Ray Tune, driven by the ledger. Tune's own state is scratch: each launch builds a new Tuner for what is missing."""

import os
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Unpack

from ray import tune
from ray.exceptions import OutOfMemoryError, RayError
from ray.tune.schedulers import FIFOScheduler, TrialScheduler
from ray.tune.search import Searcher

from raysem.errors import Interrupted, is_disk_full
from raysem.pairs.selection import SCORE
from raysem.pipeline.searches import Search
from raysem.sweep.cluster import worker
from raysem.sweep.cluster.allotment import Allotment
from raysem.sweep.cluster.objectives import Objective, Update
from raysem.sweep.control import Control, DiskFull, describe
from raysem.sweep.ledger.facts import TrialFacts
from raysem.sweep.ledger.records import State
from raysem.sweep.ledger.trials import OpenTrial, missing

DEATHS = 4
"""A trial fails when its worker has died this often in a row, with no new checkpoint in between."""


@dataclass(frozen=True)
class _Ended:
    """A trial that did not reach its end: it failed, or it stopped and will be resumed."""

    failure: str | None = None
    disk_full: bool = False


class _Trial(tune.Trainable):
    """A trial's actor. Each step runs the objective until it has news, or for a second."""

    def setup(self, config: dict[str, Any]) -> None:
        self._updates: Iterator[Update] = config["objective"]()
        self._reported_at = 0.0

    def reset_config(self, config: dict[str, Any]) -> bool:
        self.setup(config)
        return True

    def step(self) -> dict[str, Any]:
        try:
            with worker.checkpoint_on_sigterm():
                for update in self._updates:
                    if update.score is not None or update.just_evaluated or time.monotonic() - self._reported_at > 1:
                        break
        except Interrupted:
            return {"news": _Ended()}
        except Exception as error:
            if isinstance(error, RayError) and not is_disk_full(error):
                raise  # The cluster is at fault and not the trial, so it counts as a worker's death.
            return {"news": _Ended(disk_full=True) if is_disk_full(error) else _Ended(describe(error))}
        self._reported_at = time.monotonic()
        return {"news": update}


class _TrialQueue:
    """The trials to run. It hands them out and books their results, and Tune's three hooks below all lead here."""

    def __init__(
        self,
        control: Control,
        slots: int,
        objective: Callable[[OpenTrial], Objective],
        after_finish: Callable[[Search], None],
    ) -> None:
        self.control, self.slots, self.objective, self.after_finish = control, slots, objective, after_finish
        self.queue: deque[tuple[Search, int]] = deque()
        self.open: dict[str, OpenTrial] = {}
        self.deaths: dict[str, int] = {}
        self.saved: dict[str, int] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return object, ()  # Tune pickles its hooks into a snapshot, which is never read.

    def __deepcopy__(self, _: object) -> "_TrialQueue":
        return self

    def hand_out(self, tune_id: str) -> dict[str, Any] | str | None:
        if self.control.stopping or not (self.queue or self.open):
            return Searcher.FINISHED
        if not self.queue or len(self.open) >= self.slots:
            return None  # A trial that is running may yet come back to the queue.
        search, number = self.queue.popleft()
        opened = self.open[tune_id] = OpenTrial(search, self.control.ledger, number)
        return {"objective": self.objective(opened)}

    def book(self, tune_id: str, news: Update | _Ended) -> bool:
        """Record the news, and say whether the trial goes on."""
        opened = self.open[tune_id]
        if isinstance(news, _Ended):
            if news.disk_full:
                self.control.stop(DiskFull(self.control.folder.path))
            self._close(tune_id, "failed" if news.failure else None, failure=news.failure)
            return False
        if news.saved_step > self.saved.setdefault(opened.key, news.saved_step):
            self.saved[opened.key], self.deaths[opened.key] = news.saved_step, 0
        self.control.running.advance(opened.key, news.step, news.steps)
        self.control.check_device(news.facts.get("device", ""))
        opened.record(news.history, SCORE)
        if news.score is not None:
            self._close(tune_id, "complete", news.score, **news.facts)
        elif news.just_evaluated and news.step < news.steps and opened.should_prune():
            self._close(tune_id, "pruned", **news.facts)
        return tune_id in self.open

    def note_death(self, tune_id: str, error: BaseException | None) -> None:
        """The trial's worker died. It goes back to the queue, unless it is the likely cause."""
        if opened := self.open.get(tune_id):
            deaths = self.deaths[opened.key] = self.deaths.get(opened.key, 0) + 1
            if deaths < DEATHS or self.control.stopping:
                self.control.say(f"The worker of {opened.key} died ({deaths}). The trial resumes from its checkpoint.")
                self.queue.appendleft((opened.search, opened.number))
                self._close(tune_id, None)
            else:
                cause = describe(error) if isinstance(error, OutOfMemoryError) else "It may have run out of memory."
                self._close(tune_id, "failed", failure=f"Its worker died {deaths} times in a row. {cause}")

    @property
    def over(self) -> bool:
        busy = any(self.control.running.is_running(opened.key) for opened in self.open.values())
        return self.control.stopping and (not busy or self.control.overdue)

    def _close(
        self, tune_id: str, state: State | None, score: float | None = None, **facts: Unpack[TrialFacts]
    ) -> None:
        opened = self.open.pop(tune_id)
        if state:
            opened.finish(state, score, **facts)
            self.after_finish(opened.search)
        elif not isinstance(self.control.reason, DiskFull):
            opened.note_time()
        self.control.running.leave(opened.key)


class _Searcher(Searcher):
    def __init__(self, trials: _TrialQueue) -> None:
        super().__init__()
        self.trials = trials

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        return self.trials.hand_out(trial_id)

    def on_trial_complete(self, *_: Any, **__: Any) -> None:
        """The scheduler has booked the result already."""


class _Scheduler(FIFOScheduler):
    def __init__(self, trials: _TrialQueue) -> None:
        super().__init__()
        self.trials = trials

    def choose_trial_to_run(self, tune_controller: Any) -> Any:
        """The newest. An older one would drop the actor that is starting for it, and take the one that just came free.

        With trials that are shorter than an actor's start, only one would then ever run at a time.
        """
        return next((trial for trial in reversed(tune_controller.get_trials()) if trial.status == "PENDING"), None)

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        return TrialScheduler.CONTINUE if self.trials.book(trial.trial_id, result["news"]) else TrialScheduler.STOP

    def on_trial_error(self, tune_controller: Any, trial: Any) -> None:
        self.trials.note_death(trial.trial_id, trial.get_pickled_error())


class _Stopper(tune.Stopper):
    def __init__(self, trials: _TrialQueue) -> None:
        self.trials = trials

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.trials.over


def run_searches(
    searches: Sequence[Search],
    objective: Callable[[OpenTrial], Objective],
    control: Control,
    allotment: Allotment,
    after_finish: Callable[[Search], None],
) -> None:
    """Run every missing trial, taking the searches in turn so that they advance side by side."""
    trials = _TrialQueue(control, allotment.slots, objective, after_finish)
    queues = [[(search, number) for number in missing(search, control.ledger)] for search in searches]
    trials.queue.extend(filter(None, chain.from_iterable(zip_longest(*queues))))
    os.environ.update(
        TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1",
        TUNE_DISABLE_SIGINT_HANDLER="1",
        TUNE_GLOBAL_CHECKPOINT_S=str(10**9),
        TUNE_MAX_PENDING_TRIALS_PG=str(allotment.slots),
        RAY_AIR_NEW_OUTPUT="0",
    )
    with tempfile.TemporaryDirectory(dir=control.folder.scratch) as storage, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tuner = tune.Tuner(
            tune.with_resources(_Trial, {"cpu": allotment.cpus, "gpu": allotment.gpus}),
            tune_config=tune.TuneConfig(
                search_alg=_Searcher(trials), scheduler=_Scheduler(trials), num_samples=-1, reuse_actors=True
            ),
            run_config=tune.RunConfig(
                storage_path=storage,
                stop=_Stopper(trials),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        )
        tuner.fit()
    control.raise_if_stopping()
