"""What a ledger notes besides its trials' parameters and scores."""

from typing import Literal, NotRequired, TypedDict

from raysem.pipeline.stages import Identity, StageRecord
from raysem.report.records import MemberSummary, ScoreRow
from raysem.stats.paired import ByWord


class TrialFacts(TypedDict, total=False):
    """What is noted of a trial.

    `gold` is there if it is synthetic, and `report` and `by_word` if the trial was scored on the report split.
    """

    started: float
    ended: float
    settings: dict[str, object]
    gold: str
    failure: str | None
    report: dict[str, float]
    by_word: ByWord
    seconds: float
    node: str
    device: str


class SweepFacts(TypedDict):
    """A ledger of format 1 has no `defaults`."""

    format: int
    id: str
    started: float
    identity: Identity
    defaults: NotRequired[dict[str, object]]


class StageFacts(StageRecord):
    name: str
    params: dict[str, object]
    inputs: str


class Planned(TypedDict):
    stages: int
    trials: dict[str, int]


class Ending(TypedDict):
    """How the last launch ended, or that it has not."""

    state: Literal["running", "complete", "interrupted", "failed"]
    reason: NotRequired[str]
    ended: NotRequired[float]


class Edition(TypedDict):
    """The results as they were last published. Each edition has an MLflow run of its own, whose key is `run`.

    `withdrawn` are the scores of earlier editions that this one lacks.
    """

    edition: int
    started: float
    ended: float
    scores: list[ScoreRow]
    members: dict[str, MemberSummary]
    run: NotRequired[str]
    withdrawn: NotRequired[list[ScoreRow]]


class Facts(TypedDict, total=False):
    """What is noted of a sweep.

    `objectives` lists, for each search for θ, the keys of the objectives that it has had.
    """

    sweep: SweepFacts
    versions: dict[str, str]
    encoders: list[str]
    planned: Planned
    outcome: Ending
    ensemble: Edition
    objectives: dict[str, list[str]]
