"""Each sense's share of a word's usages over time: its band, and whether chance explains how it moves."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.measures import Z_95
from raysem.stats.permutation import Array, sequential_p

MOST_BINS = 12
"""The test pools neighbouring periods into that many, since it tries every run of them."""


class Tally(NamedTuple):
    """How often each document has each sense, [documents, senses], and the documents' periods, in order."""

    counts: Array
    periods: NDArray[np.int64]

    @classmethod
    def of(cls, members: NDArray[np.bool_], documents: NDArray[np.int64], periods: NDArray[np.int64]) -> "Tally":
        """`members` is [usages, senses]."""
        counts, own = np.zeros((documents.max() + 1, members.shape[1])), np.zeros(documents.max() + 1, np.int64)
        np.add.at(counts, documents, members)
        own[documents] = periods
        return cls(counts[order := np.argsort(own, kind="stable")], own[order])

    def by_period(self, periods: int) -> Array:
        """[periods, senses]"""
        return np.stack([np.bincount(self.periods, own, periods) for own in self.counts.T], 1)

    def dispersion(self) -> float:
        """How much more the documents of one period differ than independent usages would, by Pearson's χ²."""
        totals = self.by_period(self.periods[-1] + 1)
        expected = (
            self.counts.sum(1, keepdims=True) * (totals / np.maximum(totals.sum(1, keepdims=True), 1))[self.periods]
        )
        freedom = np.maximum(np.bincount(self.periods) - 1, 0) @ np.maximum((totals > 0).sum(1) - 1, 0)
        return max(
            float((np.square(self.counts - expected) / np.maximum(expected, 1e-12)).sum() / max(freedom, 1)), 1.0
        )


def bands(counts: Array, dispersion: float) -> Array:
    """Each share with Wilson's 95% interval, [3, periods, senses]. A period with no usages has NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        sizes = counts.sum(1, keepdims=True)
        shares, prior = counts / sizes, Z_95**2 / np.maximum(sizes / dispersion, 1)
        middle, reach = shares + prior / 2, np.sqrt(prior * shares * (1 - shares) + prior**2 / 4)
        return np.clip([shares, (middle - reach) / (1 + prior), (middle + reach) / (1 + prior)], 0, 1)


class Movement(NamedTuple):
    """A sense's p-value, and its shares before, in and after the run of periods in which it stands out most.

    Where that run begins or ends the timeline, there are two shares.
    """

    p_value: float
    shares: list[float]


class _Scan:
    """The likelihood ratio of a run of periods against the rest, at its largest. Documents are permuted whole.

    `counts` are [documents, kinds], of the documents' `sizes` usages each.
    """

    def __init__(self, counts: Array, sizes: Array, periods: NDArray[np.int64], seed: int) -> None:
        starts, self._rng = np.flatnonzero(np.diff(periods, prepend=-1)), np.random.default_rng(seed)
        self.can_test = bool(((starts >= 2) & (starts <= len(counts) - 2)).any())
        if len(starts) > MOST_BINS:
            starts = starts[np.unique(MOST_BINS * starts // len(counts), return_index=True)[1]]
        lengths = np.diff(starts, append=len(counts))
        self._bins, self._table = np.repeat(np.arange(len(starts), dtype=np.int8), lengths), np.c_[counts, sizes]
        self._first, self._stop = np.triu_indices(len(starts), 1)  # A run to the end is the rest of an earlier one.
        self._logs = times_log(np.arange(sizes.sum() + 1))
        self.runs = np.c_[starts[self._first], starts[self._stop]]
        self.least_p = 2 * math.exp(sum(math.lgamma(size + 1) for size in lengths) - math.lgamma(len(counts) + 1))
        self.found: Array = self._ratios(self._bins[None])[:, 0]

    def _ratios(self, bins: NDArray[np.int8]) -> Array:
        """[runs, orders, kinds]"""
        table = self._table.astype(np.float32)
        before = np.array([(bins < stop).astype(np.float32) @ table for stop in range(self._bins[-1] + 1)], np.int32)
        inside, totals = before[self._stop] - before[self._first], table.sum(0).astype(np.int32)
        return self._fit(inside) + self._fit(totals - inside) - self._fit(totals)

    def _fit(self, table: NDArray[np.int32]) -> Array:
        """The binomial log-likelihood of each kind, at its own share."""
        counts, sizes = table[..., :-1], table[..., -1:]
        return self._logs[counts] + self._logs[sizes - counts] - self._logs[sizes]

    def draw(self, orders: int) -> Array:
        """[orders, kinds]"""
        return self._ratios(self._rng.permuted(np.tile(self._bins, (orders, 1)), axis=1)).max(0)


def movements(tally: Tally, permutations: int, seed: int) -> list[Movement] | None:
    """None unless two documents lie on each side of some cut."""
    if not (scan := _Scan(tally.counts, tally.counts.sum(1), tally.periods, seed)).can_test:
        return None
    moved = []
    for sense, p_value in enumerate(sequential_p(scan.found.max(0), scan.draw, permutations, scan.least_p)):
        parts = [own.sum(0) for own in np.split(tally.counts, scan.runs[scan.found[:, sense].argmax()]) if len(own)]
        moved.append(Movement(p_value, [float(own[sense] / own.sum()) for own in parts]))
    return moved


def moving_part(parts: Tally, sizes: Array, distances: Array, permutations: int, seed: int) -> tuple[int, float] | None:
    """Of some groups of usages, the one that moves most, and the chance that any of them would move so far.

    A move counts by the root of its group's distance from the other usages, since a far group is likelier a sense.
    """
    if not (parts.counts.size and (scan := _Scan(parts.counts, sizes, parts.periods, seed)).can_test):
        return None
    found = scan.found.max(0) * (weights := np.sqrt(distances))
    (p_value,) = sequential_p(
        found.max(keepdims=True), lambda n: (scan.draw(n) * weights).max(1)[:, None], permutations, scan.least_p
    )
    return int(found.argmax()), p_value


def times_log(counts: Array) -> Array:
    return counts * np.log(np.maximum(counts, 1))
