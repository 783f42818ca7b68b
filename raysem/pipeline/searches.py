"""A search over some settings, and what it found, whatever ran its trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from raysem.change.assessment import Tuning
from raysem.config.pairs import Range
from raysem.pipeline.stages import Artifact
from raysem.report.records import TrialSummary


@dataclass(frozen=True)
class Search:
    """The trials for one pair variant, or with `tuning` for one data set's θ. `first` are tried before any is sampled.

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

    @property
    def subject(self) -> str:
        return self.study.split("/")[1]


class Searched(NamedTuple):
    """A finished search. `reports` are the scores of those trials that were scored on the report split."""

    trials: list[TrialSummary]
    best: TrialSummary
    weights: Artifact | None
    reports: list[dict[str, float]]
