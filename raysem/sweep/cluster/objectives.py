"""What a trial does on its worker. An objective is a generator of updates, and knows nothing of Tune."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from raysem.change.circe import ThetaObjective
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.selection import SCORE, best_evaluation, weights_name
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
from raysem.pipeline.stages import Artifact
from raysem.plugins import allow_packed
from raysem.sweep.cluster import worker
from raysem.sweep.cluster.transfer import DriverFiles
from raysem.sweep.ledger.facts import TrialFacts


@dataclass(frozen=True)
class Update:
    """A trial's state so far. The last update has its `score`."""

    step: int = 0
    steps: int = 0
    saved_step: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    facts: TrialFacts = field(default_factory=TrialFacts)
    score: float | None = None

    @property
    def just_evaluated(self) -> bool:
        return bool(self.history) and self.history[-1]["step"] == self.step


class Objective(Protocol):
    def __call__(self) -> Iterator[Update]: ...


@dataclass(frozen=True)
class ThetaTrial:
    objective: ThetaObjective
    theta: float

    def __call__(self) -> Iterator[Update]:
        yield Update(score=self.objective(self.theta))


# A reused actor keeps these from trial to trial. Their paths hold their content's key.
_splits = lru_cache(maxsize=1)(Splits.load)
_lexicon = lru_cache(maxsize=1)(Lexicon)


@dataclass(frozen=True)
class PairObjective:
    """Training one pair model. `report` also scores the report split, which only a fixed variant may do."""

    driver: DriverFiles
    folder: Path
    settings: PairSettings
    splits: Artifact
    encoder: Artifact
    lexicon: Artifact | None
    taught: list[tuple[Artifact, Artifact]]
    plugins: list[Artifact]
    seed: int
    threads: int
    report: bool

    def __call__(self) -> Iterator[Update]:
        from raysem.pairs.lessons import Taught
        from raysem.pairs.trial import PairTrial

        driver, device = self.driver, worker.device(self.threads)
        allow_packed(map(driver.fetch, self.plugins))
        needs_lexicon = self.lexicon and self.settings.used_experts
        trial = PairTrial(
            self.settings,
            _splits(driver.fetch(self.splits)),
            encoder=driver.fetch(self.encoder),
            lexicon=_lexicon(driver.fetch(self.lexicon / "excerpt") if self.lexicon and needs_lexicon else Path()),
            seed=self.seed,
            device=device,
        )
        saving, facts = worker.saving(driver, self.folder), TrialFacts(**worker.whereabouts(device))
        for progress in trial.train(saving, [Taught(*map(driver.fetch, files)) for files in self.taught]):
            yield Update(*progress, facts)
        best = best_evaluation(progress.history)
        if self.report:
            with saving.shelf.reading(weights_name(best["step"])) as weights:
                trial.load_weights(weights)
            scores, by_word = trial.report()
            facts = facts | {"report": scores, "by_word": by_word}
        yield Update(*progress, facts, score=best[SCORE])
