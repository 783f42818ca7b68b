"""The records of a sweep's results, as summary.json holds them."""

from typing import Any, Literal, NamedTuple, Required, TypedDict

from raysem.change.examples import Example
from raysem.senses.profile import Sense
from raysem.senses.verdicts import Fate

RESULTS_FORMAT = 1


class Note(NamedTuple):
    """A remark on the data or the results. A `warning` says that they may mislead, and heads the report."""

    text: str
    kind: Literal["remark", "warning"] = "remark"


class Score(NamedTuple):
    """A figure with its 95% interval. `subject` is a variant, the ensemble, a data set or a mean."""

    subject: str
    metric: str
    value: float | None
    low: float | None = None
    high: float | None = None
    synthetic: bool = False

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        return f"{self.value:.3f}" + ("" if self.low is None else f" [{self.low:.2f}, {self.high:.2f}]")

    def row(self) -> "ScoreRow":
        return ScoreRow(**self._asdict())  # type: ignore[typeddict-item]


class ScoreRow(TypedDict):
    subject: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    synthetic: bool


class TrialSummary(TypedDict):
    number: int
    state: str
    score: float | None
    params: dict[str, Any]


class MemberSummary(TypedDict):
    trial: int
    score: float | None
    params: dict[str, Any]


class WrongPair(TypedDict):
    """A pair that the ensemble got wrong. Each of `texts` is what stands before, at and after the target."""

    id: str
    label: int | None
    probability: float
    texts: list[list[str]]


class PairsSummary(TypedDict):
    synthetic: bool
    members: dict[str, MemberSummary]
    trials: dict[str, list[TrialSummary]]
    gates: dict[str, dict[str, float]]
    worst_errors: list[WrongPair]


class EncoderSummary(TypedDict):
    """What embedded a data set's usages: any `model` of raysem's, and the `encoder` under it with its revision."""

    model: str | None
    encoder: str
    layers: int | None
    precision: str


class PeriodSummary(TypedDict):
    name: str
    documents: int
    words: int


class RankingSummary(TypedDict):
    """One data set's ranking. `weights` are those of a blend as it was made, for which `familiarity` may count."""

    synthetic: bool
    theta: float | None
    theta_source: str | None
    words: int
    changed: int | None
    examined: int
    usages: int
    periods: list[PeriodSummary]
    top: list[str]
    unscored: dict[str, list[int]]
    embedding: EncoderSummary | None
    weights: dict[str, float] | None
    familiarity: float | None


class SenseEntry(Sense):
    verdict: Fate
    p_corrected: float | None
    examples: list[Example]


class WordEntry(TypedDict, total=False):
    """A word in words.json, which has the columns of ranking.tsv too. Only an examined word has `clusters`, its senses.

    `counts`, `usages` (the examined ones) and `examples` are by period, and `neighbours` and `collocates` by era.
    """

    word: Required[str]
    counts: list[int]
    forms: list[str]
    neighbours: list[list[str]]
    collocates: list[list[str]]
    clusters: list[SenseEntry]
    usages: list[int]
    examples: list[list[Example]]
    turns: list[tuple[int, int, int]]
    formulas: list[str]
    labelled: bool


class PaperSummary(TypedDict):
    title: str
    figures: dict[str, dict[str, float]]


class Summary(TypedDict):
    """The whole of summary.json. `search` has the change track's trials, and `warnings` are some of the `notes`."""

    format: int
    version: str
    name: str
    paper: PaperSummary | None
    pairs: PairsSummary | None
    change: dict[str, RankingSummary]
    search: list[TrialSummary]
    scores: list[ScoreRow]
    notes: list[str]
    warnings: list[str]
    config: dict[str, Any]
