"""The counts of a text's periods and words, which the driver plans by."""

from pathlib import Path
from typing import Literal, NamedTuple

from raysem.files import read_json

SURVEY = "survey.json"

Meaning = Literal["names", "nouns", "nothing"]
"""What capitals mark in a text."""


class Counts(NamedTuple):
    """A word's occurrences in each period, those of them that have no capital, and the documents that they are in."""

    total: list[int]
    plain: list[int]
    documents: list[int]


class Survey(NamedTuple):
    """The size of each period, and the counts of the targets and of all common words. `repeats` are in no count.

    `forms` are the targets' own, and `variants` the pairs of spellings that count as one word.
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

    @classmethod
    def read(cls, path: Path) -> "Survey":
        survey = cls(*read_json(path))
        return survey._replace(words={word: Counts(*counts) for word, counts in survey.words.items()})
