"""The first pass over a data set's corpora, which leaves their text and their counts for every later part."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from raysem.data.records import ChangeData, Sentence
from raysem.data.text import split_words
from raysem.errors import InputError
from raysem.files import read_json, write_json

COMMON = 5
"""Occurrences in all that show a word to exist."""


class Counts(NamedTuple):
    """A word's occurrences in each period, those of them that have no capital, and the documents that they are in."""

    total: list[int]
    plain: list[int]
    documents: list[int]


class Survey(NamedTuple):
    """The size of each period, and the counts of the targets and of all common words. `forms` are the targets' own."""

    sentences: list[int]
    tokens: list[int]
    documents: list[int]
    words: dict[str, Counts]
    forms: dict[str, list[str]]

    @classmethod
    def read(cls, path: Path) -> "Survey":
        survey = cls(*read_json(path))
        return survey._replace(words={word: Counts(*counts) for word, counts in survey.words.items()})


def sgns_word(target: str) -> str:
    return "_".join(target.split())


@dataclass
class _Tally:
    sentences: int = 0
    unnamed: int = 0
    named: set[str] = field(default_factory=set)
    total: Counter[str] = field(default_factory=Counter)
    plain: Counter[str] = field(default_factory=Counter)
    documents: Counter[str] = field(default_factory=Counter)
    usages: Counter[str] = field(default_factory=Counter)
    _document: str = ""
    _seen: set[str] = field(default_factory=set)

    def add(self, sentence: Sentence) -> None:
        self.sentences += 1
        self.total.update(sentence.words)
        self.plain.update(sentence.words if sentence.text.islower() else split_words(sentence.text))
        self.usages.update(target for target, _ in sentence.usages)
        if not sentence.document or sentence.document != self._document:
            self._document, self._seen = sentence.document, set()
            self.unnamed += not sentence.document
            self.named.add(sentence.document)
        self.documents.update(new := set(sentence.words) - self._seen)
        self._seen |= new


def write_periods(folder: Path, data: ChangeData) -> None:
    """Write `words<n>.txt` for the models of words, `text<n>.txt` for the time classifier, and `survey.json`."""
    tallies = [_Tally() for _ in data.corpora]
    forms: dict[str, Counter[str]] = {target: Counter() for target in data.targets}
    for number, (corpus, tally) in enumerate(zip(data.corpora, tallies, strict=True), 1):
        with (
            (folder / f"words{number}.txt").open("w", encoding="utf-8") as words,
            (folder / f"text{number}.txt").open("w", encoding="utf-8") as text,
        ):
            for sentence in corpus(forms):
                words.write(" ".join(sentence.words) + "\n")
                text.write(sentence.text + "\n")
                tally.add(sentence)
                for target, usage in sentence.usages:
                    forms[target][usage.target.lower()] += 1
        if not tally.sentences:
            raise InputError(f"Period {number} ({data.periods[number - 1]}) has no text. Check its files.")
    everywhere = sum((tally.total for tally in tallies), Counter[str]())
    counts = {
        word: Counts(
            [(tally.usages if word in forms else tally.total)[word] for tally in tallies],
            [tally.plain[word] * (not word[0].isupper()) for tally in tallies],
            [tally.documents[sgns_word(word)] for tally in tallies],
        )
        for word in [*data.targets, *sorted(word for word, count in everywhere.items() if count >= COMMON)]
    }
    survey = Survey(
        [tally.sentences for tally in tallies],
        [tally.total.total() for tally in tallies],
        [tally.unnamed + len(tally.named - {""}) for tally in tallies],
        counts,
        {target: [form for form, _ in found.most_common()] for target, found in forms.items()},
    )
    write_json(folder / "survey.json", survey)
