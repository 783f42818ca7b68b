"""One change data set in a plan, and what its finished stages found."""

from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any

from raysem.change.assessment import Measured
from raysem.change.blend import Scores
from raysem.change.periods import Survey
from raysem.change.vocabulary import Vocabulary, beyond_frequency, frequency
from raysem.data.records import ChangeData
from raysem.encoder.blueprint import Blueprint
from raysem.files import read_json
from raysem.sweep import jobs
from raysem.sweep.config import ChangeConfig
from raysem.sweep.stages import Artifact, Stage


@dataclass(frozen=True)
class Text:
    """A data set's corpora after the first pass. `key` stands for their content, and `files` are `write_periods`'."""

    data: ChangeData
    key: str
    files: dict[str, Artifact]
    survey: Survey


@dataclass
class DatasetPlan:
    """`known` is what is known before any stage runs; `parts` are the stages whose scores complete it.

    `words` are ranked, and `unscored` says why others are not. With no targets they come from `vocabulary`, and the
    stage `contexts` screens them. `examined` tests and explains words, and is planned once it is known which.
    """

    known: Measured
    group: str
    config: ChangeConfig
    text: Text | None = None
    words: list[str] = field(default_factory=list)
    unscored: dict[str, str] = field(default_factory=dict)
    controls: list[str] = field(default_factory=list)
    vocabulary: Vocabulary | None = None
    encoder: Artifact | None = None
    blueprint: Blueprint = field(default_factory=Blueprint)
    stages: list[Stage] = field(default_factory=list)
    parts: dict[str, Stage] = field(default_factory=dict)
    contexts: Stage | None = None
    classifier: Stage | None = None
    examined: Stage | None = None
    notes: list[str] = field(default_factory=list)
    identity: dict[str, Any] = field(default_factory=dict)

    @property
    def screening(self) -> list[Stage]:
        """The stages that decide which words get a close look."""
        return [stage for stage in (self.contexts, self.parts.get("sgns")) if stage and self.vocabulary]

    @property
    def reading(self) -> dict[str, Any]:
        """How the encoder is read: as it was trained, in all that the config leaves open."""
        given, own = self.config.embedding, self.blueprint
        layers, precision = given.layers or own.layers, given.precision or own.precision
        return {"max_length": given.max_length, "layers": layers, "precision": precision}

    def counts(self, word: str) -> list[int]:
        """In each period. Where capitals mark names, a word of the vocabulary counts only without one."""
        assert self.text
        counts = self.text.survey.words[word]
        return counts.plain if self.vocabulary and self.vocabulary.capitals_mark_names else counts.total

    def frequencies(self, words: list[str]) -> dict[str, float]:
        return {word: frequency(self.counts(word)) for word in words}

    def measured(self) -> Measured:
        """From the parts that are planned so far, which must be done."""
        if not self.text:
            return self.known
        found = {stage.key: read_json(stage.output.path / jobs.WORDS) for stage in self.parts.values()}
        estimates = {
            part: {word: own["distances"][part] for word, own in found[stage.key].items() if part in own["distances"]}
            for part, stage in self.parts.items()
        }
        parts, lows, highs = ({part: _column(each, column) for part, each in estimates.items()} for column in range(3))
        typical = {}
        if self.vocabulary and self.contexts:
            if "sgns" in parts:
                parts["sgns"] = beyond_frequency(_only(parts["sgns"], self.words), self.frequencies(self.words))
                del lows["sgns"], highs["sgns"]
            closely = {part: _only(own, self.controls) or own for part, own in parts.items() if part != "sgns"}
            typical = {part: median(scores.values() or [0]) for part, scores in closely.items()}
            parts["screen"] = _only(read_json(self.contexts.output.path / jobs.SCREEN), self.words)
        trained = self.classifier if "time_classifier" in parts else None
        accuracy = trained.record()["metrics"]["classifier_accuracy"] if trained else None
        return replace(self.known, parts=parts, accuracy=accuracy, lows=lows, highs=highs, typical=typical)


def _column(estimates: dict[str, list[float]], column: int) -> Scores:
    return {word: values[column] for word, values in estimates.items() if values[column] is not None}


def _only(scores: Scores, words: list[str]) -> Scores:
    return {word: scores[word] for word in words if word in scores}
