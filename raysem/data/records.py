"""The records that readers produce."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    """One occurrence of a target word: `text[start:end]`."""

    text: str
    start: int
    end: int

    @classmethod
    def between(cls, before: str, target: str, after: str) -> "Usage":
        return cls(before + target + after, len(before), len(before) + len(target))

    @property
    def before(self) -> str:
        return self.text[: self.start]

    @property
    def target(self) -> str:
        return self.text[self.start : self.end]

    @property
    def after(self) -> str:
        return self.text[self.end :]


@dataclass(frozen=True)
class Pair:
    """Two usages of a word. Label 1 means the same meaning. `wrong_span` says what was wrong with the given offsets."""

    id: str
    word: str
    first: Usage
    second: Usage
    label: int | None = None
    wrong_span: str | None = None

    @property
    def usages(self) -> tuple[Usage, Usage]:
        return self.first, self.second


class Mark(NamedTuple):
    """The sense in which `word` is used at `start:end`. Senses of one `group` are too near to count as different."""

    start: int
    end: int
    word: str
    sense: str
    group: str


class MarkedText(NamedTuple):
    text: str
    marks: list[Mark]


class Document(NamedTuple):
    """Text from one source. Several of one name are parts of one document."""

    name: str
    date: str
    text: str


class Sentence(NamedTuple):
    """A sentence as the encoder reads it (`text`) and as SGNS does (`words`), with the targets that it holds.

    One with no `document` counts as a document of its own.
    """

    text: str
    words: list[str]
    usages: list[tuple[str, Usage]]
    document: str = ""
    date: str = ""


Corpus = Callable[[Collection[str]], Iterator[Sentence]]
"""Streams a period's sentences, afresh on each call, with the usages of the given targets."""


@dataclass(frozen=True)
class ChangeData:
    """Each period's corpus, the words to rank, and gold (higher is more changed) where there is any.

    Change is measured from the first period to the last. `reading` stands for the options that the files are read with.
    """

    corpora: tuple[Corpus, ...]
    targets: list[str]
    files: list[list[Path]]
    reading: str
    periods: list[str]
    gold: dict[str, float] = field(default_factory=dict)
    binary_gold: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
