"""A search over some settings, what it found, and what runs stages and searches."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from raysem.change.assessment import Tuning
from raysem.config.search import Params, Range
from raysem.pipeline.stages import Artifact, Stage
from raysem.report.records import TrialSummary
from raysem.stats.paired import ByWord


@dataclass(frozen=True)
class Search:
    """The trials for one pair variant, with `tuning` for one data set's θ, or with `evaluate` for the change track.

    `first` are tried before any is sampled, and every trial has the `fixed` values. `whole` keys take whole numbers.
    `objective_key` stands for what a θ is scored on. Trials that were scored on something else do not count.
    """

    study: str
    trials: int
    space: Mapping[str, Range]
    seed: int
    prune_after: int | None = None
    first: Sequence[Mapping[str, float]] = ()
    tuning: Tuning | None = None
    objective_key: str | None = None
    synthetic: bool = False
    fixed: Params = field(default_factory=dict)
    whole: Collection[str] = ()
    evaluate: Callable[[Sequence[Params], "Runner"], list[float | str]] | None = None
    """Scores some trials side by side. One that cannot be run gets the reason instead."""

    @property
    def trains(self) -> bool:
        return self.study.startswith("pairs/")

    @property
    def subject(self) -> str:
        return self.study.split("/")[1]


class Searched(NamedTuple):
    """A finished search. `reports` and `by_word` are of those trials that were scored on the report split."""

    trials: list[TrialSummary]
    best: TrialSummary
    weights: Artifact | None
    reports: list[dict[str, float]]
    by_word: list[ByWord]


class Runner(Protocol):
    def start(self, stages: Sequence[Stage]) -> None:
        """Begin those that are not done. Each comes after those that it needs."""

    def wait(self, stages: Sequence[Stage]) -> None:
        """Return when they are all done."""

    def search(self, searches: Sequence[Search]) -> dict[str, Searched]:
        """Run the trials that are missing, and return what each search found, by its subject."""
