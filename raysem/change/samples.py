"""The second pass over the corpora: a sample of each chosen word's usages, in shards for the encoder."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from raysem.change.periods import Survey
from raysem.change.vocabulary import Vocabulary
from raysem.data.records import ChangeData, Usage
from raysem.files import read_json, write_json

SMALLEST_SHARD, LARGEST_SHARD = 250, 1500
"""Usages that one task embeds."""


class Sighting(NamedTuple):
    """A usage with its period's number and its source. With no `document`, its sentence counts as one."""

    usage: Usage
    period: int
    document: str
    date: str

    @property
    def source(self) -> tuple[int, str]:
        return self.period, self.document or self.usage.text


def is_own_word(usage: Usage, known: Container[str], *, capitals_mark_names: bool) -> bool:
    """Not part of a name, and not one half of a word that was split, as in "govern ment" or "any thing"."""
    if capitals_mark_names and usage.target[0].isupper():
        return False
    before = usage.text[max(usage.start - 30, 0) : usage.start].lower().rstrip(" -").rpartition(" ")[2]
    after = usage.text[usage.end : usage.end + 30].lower().lstrip(" -").partition(" ")[0].rstrip(".,;:")
    word = usage.target.lower()
    return not ((len(before) > 1 and before + word in known) or (len(after) > 1 and word + after in known))


def usage_filter(survey: Survey, vocabulary: Vocabulary | None) -> Callable[[Usage], bool]:
    """Every usage of a listed target counts. Of a word of the vocabulary, only those that are its own do."""
    if vocabulary is None:
        return lambda _: True
    return lambda usage: is_own_word(usage, survey.words, capitals_mark_names=vocabulary.capitals_mark_names)


def sample_usages(
    data: ChangeData,
    words: Collection[str],
    documents: Sequence[int],
    *,
    most: int | None,
    seed: int,
    counts: Callable[[Usage], bool] = lambda _: True,
) -> dict[str, list[Sighting]]:
    """Up to `most` usages a period, in random order, with no sentence twice and no document over its share.

    A sentence's hash decides whether it is drawn. So words draw the same sentences where they can, which are then
    embedded once, and the order of the rows does not matter.
    """
    samples: dict[str, list[Sighting]] = {word: [] for word in words}
    spare = None if most is None else 4 * most
    for period, corpus in enumerate(data.corpora):
        drawn: dict[str, dict[tuple[bytes, int], Sighting]] = {word: {} for word in words}
        for sentence in corpus(drawn):
            if sentence.usages:
                lot = hashlib.blake2b(f"{seed} {sentence.text}".encode(), digest_size=8).digest()
            for word, usage in sentence.usages:
                if counts(usage):
                    drawn[word].setdefault((lot, usage.start), Sighting(usage, period, *sentence[3:]))
                    if spare and len(drawn[word]) > 2 * spare:
                        drawn[word] = dict(sorted(drawn[word].items())[:spare])
        share = math.inf if most is None else max(5, 3 * most / documents[period])
        for word, found in drawn.items():
            taken, kept = Counter[tuple[int, str]](), []
            for _, sighting in sorted(found.items())[:spare]:
                taken[sighting.source] += 1
                kept += [sighting] if taken[sighting.source] <= share else []
            samples[word] += kept[:most]
    return samples


def shard_bounds(usages: int) -> list[int]:
    """The shards shrink towards the end, so that the workers finish together. A small job is not worth splitting."""
    bounds = [0]
    while (left := usages - bounds[-1]) > 0:
        whole = usages <= LARGEST_SHARD or left < 2 * SMALLEST_SHARD
        bounds.append(usages if whole else bounds[-1] + min(max(left // 4, SMALLEST_SHARD), LARGEST_SHARD))
    return bounds


def write_samples(folder: Path, samples: Mapping[str, list[Sighting]]) -> None:
    """Write `shard-<n>.json`, `word-<n>.json` with each usage's shard and row, and the list of both in `index.json`."""
    folder.mkdir()
    usages = sorted({sighting.usage for sample in samples.values() for sighting in sample})
    shards = [usages[start:stop] for start, stop in pairwise(shard_bounds(len(usages)))]
    places = {usage: (number, row) for number, shard in enumerate(shards) for row, usage in enumerate(shard)}
    for number, shard in enumerate(shards):
        write_json(folder / f"shard-{number}.json", shard)
    for number, sample in enumerate(samples.values()):
        write_json(folder / f"word-{number}.json", [(*sighting, places[sighting.usage]) for sighting in sample])
    sizes = {word: Counter(sighting.period for sighting in sample) for word, sample in samples.items()}
    write_json(folder / "index.json", {"shards": len(shards), "words": sizes})


def read_sample(path: Path) -> tuple[list[Sighting], list[list[int]]]:
    """A word's usages, and each one's shard and row."""
    rows = read_json(path)
    return [Sighting(Usage(*usage), *source) for usage, *source, _ in rows], [row[-1] for row in rows]
