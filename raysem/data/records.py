"""The records that readers produce."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple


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


class Part(NamedTuple):
    """Some files, which are known by their paths from `root`."""

    root: Path
    files: list[Path]

    def name(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix()


class ColumnNames(NamedTuple):
    """The names that the user gave. The other columns are found by their usual names."""

    text: str | None = None
    date: str | None = None
    document: str | None = None


class Dividing(NamedTuple):
    """How a text is divided: into the named `periods`, into periods of `every` so many years, or by its own values."""

    periods: list[str] | None = None
    columns: ColumnNames = ColumnNames()
    every: int | None = None
    like_years: bool = True


Layout = Literal["files", "table", "token", "lemma", "uses"]
"""Files that are read by their endings, one table, a sentence of tokens or of lemmas a line, or a usage graph."""

Described = dict[str, dict[str, str]]
"""Each file's columns, by its name."""


@dataclass(frozen=True)
class ChangeData:
    """Where a data set's text is, the words to rank, and gold (higher is more changed) where there is any.

    There is a part for each period, or one for all, which its dates or groups divide. `targets` has their listed forms.
    `as_lemmas` is the same text as its publisher lemmatised it.
    """

    parts: list[Part]
    layout: Layout
    periods: list[str] | None
    targets: dict[str, list[str]] = field(default_factory=dict)
    columns: ColumnNames = field(default_factory=ColumnNames)
    described: Described = field(default_factory=dict)
    language: str = "auto"
    every: int | None = None
    like_years: bool = True
    gold: dict[str, float] = field(default_factory=dict)
    binary_gold: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    as_lemmas: "ChangeData | None" = None

    @property
    def is_own_text(self) -> bool:
        """Whether it is prose as people have it, and not in a data set's published layout."""
        return self.layout in ("files", "table")

    @property
    def dividing(self) -> Dividing:
        return Dividing(self.periods, self.columns, self.every, self.like_years)
