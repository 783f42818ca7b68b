"""A sample of each chosen word's usages, in shards for the encoder."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.data.records import Usage
from raysem.files import read_json, write_json

SMALLEST_SHARD, LARGEST_SHARD = 100, 3000
"""Usages that one task embeds."""
_SURROUNDINGS = "surroundings.json"


class Sighting(NamedTuple):
    """A usage as it was written and as the encoder sees it, with its period's number and its source.

    With no `document`, its sentence counts as one.
    """

    usage: Usage
    view: Usage
    period: int
    document: str
    date: str

    @property
    def source(self) -> tuple[int, str]:
        return self.period, self.document or self.usage.text


def shard_bounds(usages: int) -> list[int]:
    """The shards shrink towards the end, so that the workers finish together."""
    bounds = [0]
    while (left := usages - bounds[-1]) > 0:
        size = left if left < 2 * SMALLEST_SHARD else min(max(left // 4, SMALLEST_SHARD), LARGEST_SHARD)
        bounds.append(bounds[-1] + size)
    return bounds


def write_samples(folder: Path, samples: Mapping[str, list[Sighting]], earlier: Path | None) -> None:
    """Write `shard-<n>.json`, `word-<n>.json` with each usage's shard and row, and the list of both in `index.json`.

    A usage that the `earlier` samples have keeps its place there, and the new shards count on from theirs.
    """
    folder.mkdir()
    known = _shards(earlier) if earlier else []
    usages = sorted({sighting.view for sample in samples.values() for sighting in sample}.difference(*known))
    shards = [usages[start:stop] for start, stop in pairwise(shard_bounds(len(usages)))]
    places = {usage: (number, row) for number, shard in enumerate(known + shards) for row, usage in enumerate(shard)}
    for number, shard in enumerate(shards):
        write_json(folder / f"shard-{number}.json", shard)
    for number, sample in enumerate(samples.values()):
        write_json(folder / f"word-{number}.json", [(*sighting, places[sighting.view]) for sighting in sample])
    sizes = {word: Counter(sighting.period for sighting in sample) for word, sample in samples.items()}
    write_json(folder / "index.json", {"shards": len(shards), "words": sizes})


def _shards(folder: Path) -> list[list[Usage]]:
    files = (folder / f"shard-{number}.json" for number in range(read_json(folder / "index.json")["shards"]))
    return [[Usage(*usage) for usage in read_json(file)] for file in files]


def read_sample(path: Path) -> tuple[list[Sighting], list[list[int]]]:
    """A word's usages, and each one's shard and row."""
    rows = read_json(path)
    sample = [Sighting(Usage(*usage), Usage(*view), *source) for usage, view, *source, _ in rows]
    return sample, [row[-1] for row in rows]


def vectors_at(shards: Sequence[Path], places: Sequence[Sequence[int]]) -> NDArray[np.float32]:
    embedded = {shard: np.load(shards[shard], mmap_mode="r") for shard in {shard for shard, _ in places}}
    return np.array([embedded[shard][row] for shard, row in places])


class Surroundings(NamedTuple):
    """The sentences before and after a usage's own, and the number of its passage in the table of columns."""

    before: str
    after: str
    passage: int


def write_surroundings(folder: Path, words: Mapping[str, list[Surroundings]], columns: Mapping[str, list[str]]) -> None:
    write_json(folder / _SURROUNDINGS, [words, columns])


class Samples:
    """A folder of samples, for showing them. `columns` are the user's own."""

    def __init__(self, folder: Path) -> None:
        self._surroundings, columns = read_json(folder / _SURROUNDINGS)
        self.columns: dict[str, list[str]] = columns
        read = {word: read_sample(folder / f"word-{number}.json") for number, word in enumerate(self._surroundings)}
        self.words = {word: sample for word, (sample, _) in read.items()}
        self.places = {word: places for word, (_, places) in read.items()}

    def with_surroundings(self, word: str) -> Iterator[tuple[Sighting, Surroundings]]:
        return zip(self.words[word], map(Surroundings._make, self._surroundings[word]), strict=True)
