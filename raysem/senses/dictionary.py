"""WordNet's definitions of English words, and which of them fits a sense."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Vectors, unit
from raysem.data.records import Usage
from raysem.data.senses import Definition, read_definitions, wordnet_examples, wordnet_files
from raysem.data.targets import bare, word_class
from raysem.files import read_json, write_json

PRIOR = 0.04
"""What a definition gains in cosine for each factor of e by which WordNet's corpus has its sense more often."""
NEAR_ENOUGH, LEAD = 1.3, 0.03
"""The farthest that it may lie from a sense's mean, in grains, and its least lead over those of other files."""

_ENTRIES, _VECTORS = "definitions.json", "definitions.npy"


class Dictionary(NamedTuple):
    """One word's definitions, each with its lexicographer file, how often its sense was `seen`, and a vector."""

    wordings: list[str]
    files: list[str]
    seen: list[int]
    vectors: NDArray[np.float32]

    def nearest(self, means: Vectors, grain: float) -> list[int | None]:
        """For each sense, the number of its definition, if one is near enough and has no rival."""
        found = []
        for cosines in unit(means) @ unit(self.vectors).T:
            best = int((scores := cosines + PRIOR * np.log1p(self.seen)).argmax())
            rival = scores[np.array(self.files) != self.files[best]].max(initial=-1)
            found.append(best if 1 - cosines[best] <= NEAR_ENOUGH * grain and scores[best] - rival >= LEAD else None)
        return found


def make_dictionaries(
    wordnet: Path, words: Sequence[str], embed: Callable[[list[Usage]], NDArray[np.float32]]
) -> dict[str, Dictionary]:
    """In the word class that a target's name may give. A vector is half the definition's, and half its examples'."""
    of_lemma: dict[str, list[Definition]] = {bare(word).lower(): [] for word in words}
    for own in read_definitions(wordnet, of_lemma):
        of_lemma[own.lemma].append(own)
    usages = {
        (own.mark.word, own.mark.sense): [Usage(own.text, 0, own.mark.end)]
        for each in of_lemma.values()
        for own in each
    }
    for text, marks in wordnet_examples(wordnet_files(wordnet)[0], of_lemma):
        for mark in marks:
            usages.get((mark.word, mark.sense), []).append(Usage(text, mark.start, mark.end))
    rows = np.split(
        unit(embed([usage for own in usages.values() for usage in own])),
        np.cumsum([*map(len, usages.values())], dtype=int),
    )
    vectors = {sense: own[0] + own[1:].sum(0) / max(len(own) - 1, 1) for sense, own in zip(usages, rows, strict=False)}
    found = {
        word: [own for own in of_lemma[bare(word).lower()] if own.mark.word.endswith(word_class(word))]
        for word in words
    }
    return {
        word: Dictionary(
            [own.wording for own in each],
            [own.mark.sense.split(":")[1] for own in each],
            [own.seen for own in each],
            np.array([vectors[own.mark.word, own.mark.sense] for own in each], np.float32),
        )
        for word, each in found.items()
        if each
    }


def save_dictionaries(folder: Path, dictionaries: Mapping[str, Dictionary]) -> None:
    write_json(folder / _ENTRIES, {word: own[:-1] for word, own in dictionaries.items()})
    np.save(folder / _VECTORS, np.array([row for own in dictionaries.values() for row in own.vectors]))


def load_dictionaries(folder: Path) -> dict[str, Dictionary]:
    entries = read_json(folder / _ENTRIES)
    each = np.split(np.load(folder / _VECTORS), np.cumsum([len(own[0]) for own in entries.values()], dtype=int))
    return {word: Dictionary(*own, vectors) for (word, own), vectors in zip(entries.items(), each, strict=False)}  # type: ignore[call-arg]
