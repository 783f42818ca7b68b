"""Each sense's share of a word's usages over time: its band, and whether chance explains how it moves."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.measures import Z_95
from raysem.senses.inventory import Senses
from raysem.stats.permutation import Array, sequential_p

MOST_BINS = 12
"""The test pools neighbouring periods into that many, since it tries every run of them."""


class Tally(NamedTuple):
    """How often each document has each sense, [documents, senses], and the documents' periods, in order."""

    counts: Array
    periods: NDArray[np.int64]

    @classmethod
    def of(cls, senses: Senses, documents: NDArray[np.int64], periods: NDArray[np.int64]) -> "Tally":
        counts, own = np.zeros((documents.max() + 1, senses.max() + 1)), np.zeros(documents.max() + 1, np.int64)
        np.add.at(counts, (documents, senses), 1)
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


def movements(tally: Tally, permutations: int, seed: int) -> list[Movement] | None:
    """A scan: the likelihood ratio of a run of periods against the rest, at its largest. Documents are permuted whole.

    None unless two documents lie on each side of some cut.
    """
    counts, rng = tally.counts, np.random.default_rng(seed)
    starts = np.flatnonzero(np.diff(tally.periods, prepend=-1))
    if not ((starts >= 2) & (starts <= len(counts) - 2)).any():
        return None
    if len(starts) > MOST_BINS:
        starts = starts[np.unique(MOST_BINS * starts // len(counts), return_index=True)[1]]
    first, stop = np.triu_indices(len(starts), 1)  # A run to the end is the rest of one from the beginning.
    totals = counts.sum(0)

    def ratios(orders: NDArray[np.int64]) -> Array:
        """[orders, runs, senses]"""
        binned = np.stack([np.add.reduceat(own[orders], starts, axis=1) for own in counts.T], -1)
        before = binned.cumsum(1) - binned
        inside = before[:, stop] - before[:, first]
        return _fit(inside) + _fit(totals - inside) - _fit(totals)

    def draw(count: int) -> Array:
        return ratios(rng.permuted(np.tile(np.arange(len(counts)), (count, 1)), axis=1)).max(1)

    (found,) = ratios(np.arange(len(counts))[None])
    orders = math.lgamma(len(counts) + 1) - sum(math.lgamma(size + 1) for size in np.diff(starts, append=len(counts)))
    p_values, moved = sequential_p(found.max(0), draw, permutations, 2 * math.exp(-orders)), []
    for sense, (p_value, run) in enumerate(zip(p_values, found.argmax(0), strict=True)):
        parts = [own.sum(0) for own in np.split(counts, starts[[first[run], stop[run]]]) if len(own)]
        moved.append(Movement(p_value, [float(own[sense] / own.sum()) for own in parts]))
    return moved


def _fit(counts: Array) -> Array:
    """The binomial log-likelihood of each sense against the others, at its own share."""
    sizes = counts.sum(-1, keepdims=True)
    return times_log(counts) + times_log(sizes - counts) - times_log(sizes)


def times_log(counts: Array) -> Array:
    return counts * np.log(np.maximum(counts, 1))
