"""A word at some place in an era: as the encoder sees it, and as it was written."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyarrow import parquet

from raysem.corpus.era import EraText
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


class Excerpt(NamedTuple):
    """A usage in its sentence, the sentences before and after that in its document, and its passage's number."""

    usage: Usage
    before: str
    after: str
    passage: int


def as_written(era: EraText, usages: Sequence[tuple[int, int]], shards: Sequence[Path]) -> list[Excerpt]:
    """Each of `usages` is a place and a number of words. `shards` are the tables of sentences."""
    places, lengths = np.array(usages, int).reshape(-1, 2).T
    stretches, own = era.stretches, era.stretch_at(places)
    near = np.clip(own[:, None] + np.arange(-1, 2), 0, len(stretches["start"]) - 1)
    shard, row, document = (stretches[name][near] for name in ("shard", "row", "document"))
    word = stretches["word"][own] + places - stretches["start"][own]
    texts, spans = np.empty(near.shape, object), np.empty((len(places), 2), int)
    for number in np.unique(shard).tolist():
        table, here = parquet.read_table(shards[number]), shard == number
        texts[here] = table["text"].take(row[here]).to_pylist()
        if (inside := here[:, 1]).any():
            edges = table["spans"].take(row[inside, 1]).combine_chunks()
            first = edges.offsets.to_numpy()[:-1] + 2 * word[inside]
            spans[inside] = edges.values.to_numpy()[np.column_stack([first, first + 2 * lengths[inside] - 1])]
    is_beside = (document == document[:, 1:2]) & ((shard != shard[:, 1:2]) | (row != row[:, 1:2]))
    texts[:, ::2] = np.where(is_beside[:, ::2], texts[:, ::2], "")
    found = zip(texts.tolist(), spans.tolist(), stretches["passage"][own].tolist(), strict=True)
    return [Excerpt(Usage(text, *span), before, after, passage) for (before, text, after), span, passage in found]


def written_sentences(shard: Path) -> list[str]:
    return parquet.read_table(shard, columns=["text"])["text"].to_pylist()
