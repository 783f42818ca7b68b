"""The records of one change data set in a plan."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from raysem.change.assessment import Measured
from raysem.change.vocabulary import Vocabulary, frequency, usage_counts
from raysem.config.change import ChangeConfig
from raysem.corpus.counts import SURVEY, TIMELINE, Survey
from raysem.pipeline.change.indexing import Index
from raysem.pipeline.embedding import Embedder
from raysem.pipeline.stages import Artifact, Cache, Identity, Stage
from raysem.report.records import Note
from raysem.senses.corrections import Correction


@dataclass(frozen=True)
class Corpora:
    """A data set's text, indexed and surveyed. `texts` holds the first and the last era's files to train on."""

    index: Index
    survey: Survey
    texts: list[dict[str, Artifact]]

    @classmethod
    def of(cls, index: Index, cache: Cache) -> "Corpora":
        texts = [cache.files_of(stage.output) for stage in index.texts]
        return cls(index, Survey.read(index.survey.output.path / SURVEY), texts)

    def by_period(self, words: Iterable[str]) -> dict[str, list[int]]:
        return self.survey.by_period(self.index.survey.output.path / TIMELINE, words)

    def ends(self, kind: str) -> list[Artifact]:
        """Those of that kind: words or text."""
        return [files[f"{kind}.txt"] for files in self.texts]


@dataclass(frozen=True)
class Words:
    """The words to rank, why others are not, and the controls. With no targets, they come from a `vocabulary`."""

    survey: Survey
    vocabulary: Vocabulary | None
    ranked: list[str]
    unscored: dict[str, str]
    controls: list[str] = field(default_factory=list)

    def counts(self, word: str) -> list[int]:
        return usage_counts(self.survey, self.vocabulary, word)

    def frequencies(self, words: list[str]) -> dict[str, float]:
        return {word: frequency(self.counts(word)) for word in words}


class CorpusStages(NamedTuple):
    """The stages that learn from whole corpora. `sgns` ends with the one that gives the distances."""

    counts: list[Stage]
    contexts: Stage
    context_distances: Stage | None
    company: list[Stage]
    turnover: Stage | None
    sgns: list[Stage]
    classifier: Stage | None

    @property
    def all(self) -> list[Stage]:
        later = self.context_distances, *self.company, self.turnover, self.classifier
        return [*self.counts, self.contexts, *self.sgns, *filter(None, later)]

    @property
    def screens(self) -> list[Stage]:
        """Those that decide which words of a vocabulary are examined."""
        return [self.contexts, *self.sgns[-1:]]


@dataclass(frozen=True)
class TextPlan:
    """The work on a data set's text, once that is indexed, and what there is to say about it."""

    corpora: Corpora
    words: Words
    stages: CorpusStages
    notes: list[Note]


@dataclass(frozen=True)
class DatasetPlan:
    """A data set, found and checked. `known` is known before any stage runs. Finished rankings have no `index`.

    With no `embedder`, none is needed or the pairs track will train it. SGNS reads any `lemma_index`.
    """

    known: Measured
    group: str
    config: ChangeConfig
    index: Index | None
    embedder: Embedder | None
    classifier: Artifact | None
    notes: list[Note]
    identity: Identity
    plugins: list[Artifact] = field(default_factory=list)
    wordnet: Artifact | None = None
    corrections: dict[str, list[Correction]] = field(default_factory=dict)
    lemma_index: Index | None = None

    @property
    def name(self) -> str:
        return self.known.name


@dataclass(frozen=True)
class Examination:
    """The stages that embed, measure, test and explain a data set's words, which are `words` once they are sampled.

    `parts` names the stage that holds each part's scores, and `findings` is the one with the tests and the senses.
    `samples` is the folder of the ranked words' usages, and `vectors` are its shards'.
    """

    words: Words
    stages: list[Stage]
    parts: dict[str, Stage]
    findings: Stage
    probe: Stage | None
    embedder: Embedder | None
    samples: Artifact
    vectors: list[Artifact]
    notes: list[Note]
