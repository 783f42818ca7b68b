"""The counts of a text's periods and words, which the driver plans by."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from raysem.files import read_json

SURVEY, TIMELINE = "survey.json", "timeline.npy"

Meaning = Literal["names", "nouns", "nothing"]
"""What capitals mark in a text."""


class Counts(NamedTuple):
    """A word's occurrences in each era, those of them that have no capital, and the documents that they are in."""

    total: list[int]
    plain: list[int]
    documents: list[int]


class Survey(NamedTuple):
    """The size of each era, and the counts of the targets and of all common words. `repeats` are in no count.

    `forms` are those words' own, the commonest first, and `variants` the pairs of spellings that count as one word.
    A form stands for one word in the running text, so `stand_ins` names, for a target whose usages are mostly an
    earlier target's too, that one.
    """

    language: str | None
    sentences: list[int]
    tokens: list[int]
    repeats: list[int]
    documents: list[int]
    words: dict[str, Counts]
    forms: dict[str, list[str]]
    capitals: Meaning
    names: list[str]
    variants: list[list[str]]
    period_tokens: list[int]
    period_documents: list[int]
    stand_ins: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> "Survey":
        survey = cls(*read_json(path))
        return survey._replace(words={word: Counts(*counts) for word, counts in survey.words.items()})

    def by_period(self, timeline: Path, words: Iterable[str]) -> dict[str, list[int]]:
        """The words' occurrences in each period. `timeline` has a row of them for each of the survey's words."""
        rows, table = {word: row for row, word in enumerate(self.words)}, np.load(timeline, mmap_mode="r")
        return {word: table[rows[word]].tolist() for word in words}
