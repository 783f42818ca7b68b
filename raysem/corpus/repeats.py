"""Repeated and nearly repeated text, told from the words alone, however they were cased, punctuated or split.

A run of `RUN` words that occurred before is a repeat. From there it extends to both sides for as long as most words
still agree with the earlier text, which carries it over misprints.
"""

import numpy as np
from numpy.typing import NDArray

RUN = 8
BEYOND_CHANCE = 24
"""Bits by which a run must be less likely than the longest that a text of its size repeats by chance."""
SHORTEST_SENTENCE = 3
"""Words from which a sentence that is too short for a run, such as a page's footer, is a repeat by itself."""
GIVE_UP, FARTHEST = 5, 300
"""An extension ends when its misses exceed its hits by so many since its best point, or after so many words."""

_BLOCK = 2**22
ODD = np.uint64(0x9E3779B97F4A7C15)

Numbers = NDArray[np.integer]


def repeated(words: Numbers, documents: Numbers, sentence_starts: Numbers) -> NDArray[np.bool_]:
    """Which of `words` repeat earlier ones. `documents` has each word's, and a document's words stand together."""
    codes = np.random.default_rng(0).integers(2**64, size=int(words.max()) + 1, dtype=np.uint64)
    later, earlier = _runs(words, documents, codes)
    found = np.zeros(len(words), bool)
    for offset in range(RUN):
        found[later + offset] = True
    found[spread(*_by_chance(words, found, sentence_starts))] = False
    later, earlier = later[found[later]], earlier[found[later]]
    stretches = [
        _extended(words, documents, found, later + edge, earlier + edge, step) for edge, step in ((0, -1), (RUN - 1, 1))
    ]
    stretches.append(_short_sentences(words, documents, sentence_starts, codes))
    for starts, lengths in stretches:
        found[spread(starts, lengths)] = True
    return found


def spread(starts: Numbers, lengths: Numbers) -> NDArray[np.int64]:
    """Every position of these stretches."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def _runs(words: Numbers, documents: Numbers, codes: NDArray[np.uint64]) -> tuple[Numbers, Numbers]:
    """Where a run starts that occurred before, and where it first did."""
    # With its position in the low bits of a run's hash, one sort in place brings equal runs together and in order.
    size = np.uint64(2 ** len(words).bit_length())
    packed, filled = np.empty(len(words), np.uint64), 0
    for at in range(0, len(words) - RUN + 1, _BLOCK):
        hashes, own = codes[words[at : at + _BLOCK + RUN - 1]], documents[at : at + _BLOCK + RUN - 1]
        for width in (1, 2, 4):
            hashes = (hashes[:-width] ^ hashes[:-width] >> np.uint64(29)) * ODD + hashes[width:]
        whole = np.flatnonzero(own[: 1 - RUN] == own[RUN - 1 :])
        packed[filled : filled + len(whole)] = hashes[whole] // size * size + (at + whole).astype(np.uint64)
        filled += len(whole)
    (packed := packed[:filled]).sort()
    again = np.flatnonzero(packed[1:] ^ packed[:-1] < size) + 1
    first = np.maximum.accumulate(np.where(np.diff(again, prepend=-1) > 1, again - 1, 0))
    later, earlier = ((packed[places] % size).astype(np.int64) for places in (again, first))
    equal = np.logical_and.reduce([words[later + offset] == words[earlier + offset] for offset in range(RUN)])
    return later[equal], earlier[equal]


def _by_chance(words: Numbers, found: NDArray[np.bool_], sentence_starts: Numbers) -> tuple[Numbers, Numbers]:
    """The stretches of `found` that hold no whole sentence, and are of words so common that chance repeats them."""
    starts, stops = np.flatnonzero(np.diff(found, prepend=False, append=False)).reshape(-1, 2).T
    lengths, surprise = stops - starts, np.log2(len(words) / np.maximum(np.bincount(words), 1)).astype(np.float32)
    bits = np.add.reduceat(surprise[words[found]], np.cumsum(lengths) - lengths)
    edges = np.r_[sentence_starts, len(words)]
    whole = np.searchsorted(edges, stops, "right") - np.searchsorted(edges, starts) > 1
    chance = (bits < 2 * np.log2(len(words)) + BEYOND_CHANCE) & ~whole
    return starts[chance], lengths[chance]


def _extended(
    words: Numbers, documents: Numbers, found: NDArray[np.bool_], later: Numbers, earlier: Numbers, step: int
) -> tuple[Numbers, Numbers]:
    """The stretches by which repeats go on from the edges of what is `found`, in the direction of `step`."""
    at_edge = ~found[np.clip(later + step, 0, len(words) - 1)]
    later, earlier = later[at_edge], earlier[at_edge]
    score, best, reach = (np.zeros(len(later), np.int64) for _ in range(3))
    going = np.arange(len(later))
    for distance in range(1, FARTHEST):
        here, there = later[going] + step * distance, earlier[going] + step * distance
        inside = (here < len(words)) & (there >= 0)
        here, there = here * inside, there * inside
        inside &= documents[here] == documents[later[going]]
        ended = ~inside | found[here]
        # A misprint or two before the document's end, or before the next repeat, are part of the repeat.
        reach[going[ended & (score[going] >= best[going] - 2)]] = distance - 1
        inside &= ~ended & (documents[there] == documents[earlier[going]])
        going, here, there = going[inside], here[inside], there[inside]
        score[going] += np.where(words[here] == words[there], 1, -1)
        better = going[score[going] > best[going]]
        best[better], reach[better] = score[better], distance
        if not len(going := going[score[going] > best[going] - GIVE_UP]):
            break
    return (later + 1 if step > 0 else later - reach), reach


def _short_sentences(
    words: Numbers, documents: Numbers, starts: Numbers, codes: NDArray[np.uint64]
) -> tuple[Numbers, Numbers]:
    lengths = np.diff(starts, append=len(words))
    opens = np.diff(documents[starts], prepend=-1, append=-1) != 0
    short = (lengths < RUN) & ((lengths >= SHORTEST_SENTENCE) | (opens[:-1] & opens[1:]))
    starts, lengths = starts[short], lengths[short]
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(RUN):
        own = lengths > offset
        hashes[own] = hashes[own] * ODD + codes[words[starts[own] + offset]]
    again = np.ones(len(starts), bool)
    again[np.unique(hashes, return_index=True)[1]] = False
    return starts[again], lengths[again]
