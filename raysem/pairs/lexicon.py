"""What the experts know about words: their POS tags and their static vectors."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from raysem.data.records import Usage
from raysem.data.text import WORD_OR_MARK
from raysem.data.vectors import VectorTable
from raysem.files import read_json, write_json
from raysem.pairs.tagger import Tagger

REACH = 128
"""Words on each side of the target that an expert reads."""


class Words(NamedTuple):
    """A text's words, of which number `target` is the target, kept in one piece."""

    words: list[str]
    target: int


def split_usage(usage: Usage) -> Words:
    before, after = WORD_OR_MARK.findall(usage.before)[-REACH:], WORD_OR_MARK.findall(usage.after)[:REACH]
    return Words([*before, usage.target, *after], len(before))


class Lexicon:
    """A folder with `vectors/`, and with either NLTK's tagger in `tagger/` or its output for known texts."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def vectors(self) -> VectorTable:
        return VectorTable(self.folder / "vectors")

    def tags(self, words: Sequence[str]) -> list[str]:
        key = " ".join(words)
        if key not in self._tags:
            self._tags[key] = self._tagger(words)
        return self._tags[key]

    def write_excerpt(self, folder: Path, usages: Iterable[Usage]) -> None:
        """A small lexicon that answers as this one does for `usages`, so that no trial tags or looks up anew."""
        texts = [split_usage(usage).words for usage in dict.fromkeys(usages)]
        folder.mkdir(parents=True, exist_ok=True)
        if (self.folder / "tagger").exists():
            write_json(folder / "tags.json", {" ".join(words): self.tags(words) for words in texts})
        if (self.folder / "vectors").exists():
            vocabulary = sorted({word for words in texts for word in words})
            VectorTable.write(folder / "vectors", zip(vocabulary, self.vectors.of(vocabulary), strict=True))

    @cached_property
    def _tags(self) -> dict[str, list[str]]:
        return read_json(self.folder / "tags.json") if (self.folder / "tags.json").exists() else {}

    @cached_property
    def _tagger(self) -> Tagger:
        return Tagger(self.folder / "tagger")
