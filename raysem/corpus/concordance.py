"""A word at some place in a period: as the encoder sees it, and as it was written."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pyarrow import parquet

from raysem.corpus.period import PeriodText
from raysem.corpus.repeats import Numbers
from raysem.corpus.spelling import plain
from raysem.corpus.words import join_words, word_spans
from raysem.data.records import MarkedText, Usage


def view(before: list[str], word: str, after: list[str]) -> Usage:
    """Words with no punctuation between them. Given each in its one spelling, nothing is left of how a period wrote."""
    opening = join_words([*before, word])
    return Usage(opening + join_words([word, *after])[len(word) :], len(opening) - len(word), len(opening))


def unpunctuated(marked: MarkedText) -> MarkedText:
    """As `view` would show the text. It stays as it is if a mark begins or ends within a word."""
    spans = word_spans(marked.text)
    words = [plain(marked.text[start:end]) for start, end in spans]
    starts, ends = (
        {edge: number for number, edge in enumerate(edges)} for edges in zip(*spans or [(-1, -1)], strict=True)
    )
    if not all(mark.start in starts and mark.end in ends for mark in marked.marks):
        return marked
    if words[0].istitle() and words[0] != "I":
        words[0] = words[0].lower()
    text, edges = join_words(words), [(0, 0)]
    for word in words:
        edges.append((start := text.index(word, edges[-1][1]), start + len(word)))
    moved = [
        mark._replace(start=edges[starts[mark.start] + 1][0], end=edges[ends[mark.end] + 1][1]) for mark in marked.marks
    ]
    return MarkedText(text, moved)


def as_written(period: PeriodText, places: Numbers, shards: Sequence[Path]) -> tuple[list[Usage], Numbers]:
    """The sentences of the words at `places`, and their passages. `shards` are the tables of sentences."""
    stretches = period.stretches
    own = np.searchsorted(stretches["start"], places, "right") - 1
    shard, row, word = (
        stretches["shard"][own],
        stretches["row"][own],
        stretches["word"][own] + places - stretches["start"][own],
    )
    usages: dict[int, Usage] = {}
    for number in np.unique(shard):
        wanted = np.flatnonzero(shard == number)
        table = parquet.read_table(shards[number]).take(row[wanted])
        spans = table["spans"].combine_chunks()
        edges, starts = spans.values.to_numpy(), spans.offsets.to_numpy()[:-1] + 2 * word[wanted]
        found = map(Usage, table["text"].to_pylist(), edges[starts].tolist(), edges[starts + 1].tolist())
        usages |= dict(zip(wanted.tolist(), found, strict=True))
    return [usages[number] for number in range(len(places))], stretches["passage"][own]


def written_sentences(shard: Path) -> list[str]:
    return parquet.read_table(shard, columns=["text"])["text"].to_pylist()
