"""How far one word moved from the first period to the last, how sure that is, and whether chance explains it."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Measure, euclidean, unit
from raysem.change.samples import Sighting
from raysem.stats.metrics import Estimate
from raysem.stats.permutation import DOCUMENT_RESAMPLES, Difference, energy_test

Z_95 = 1.96
"""Standard errors on each side of a 95% interval."""
MOST_COMPARED = 300
"""Usages a period that intervals and tests rest on. Their cost grows with its square."""
LEAST_AT_AN_END = 10

Rows = NDArray[np.int64]


def document_numbers(sample: Sequence[Sighting]) -> NDArray[np.int64]:
    numbers: dict[tuple[int, str], int] = {}
    return np.array([numbers.setdefault(sighting.source, len(numbers)) for sighting in sample])


def can_compare(counts: Sequence[int], least: int) -> bool:
    """Whether some cut leaves that many of the periods' usages on each side."""
    return any(least <= before <= sum(counts) - least for before in accumulate(counts))


def ends(sample: Sequence[Sighting]) -> tuple[Rows, Rows]:
    """The usages of the word's first period and of its last. The next ones join them until there are enough.

    Of a longer timeline, they are its first and its last quarter.
    """
    periods = np.array([sighting.period for sighting in sample])
    held, sizes = np.unique(periods, return_counts=True)
    enough = LEAST_AT_AN_END if len(held) <= 4 else len(sample) / 4
    first = min(int(np.searchsorted(sizes.cumsum(), enough)), len(held) - 2)
    last = max(len(held) - 1 - int(np.searchsorted(sizes[::-1].cumsum(), enough)), first + 1)
    return np.flatnonzero(periods <= held[first]), np.flatnonzero(periods >= held[last])


def _spaced(rows: Rows) -> Rows:
    return rows[np.unique(np.linspace(0, len(rows) - 1, MOST_COMPARED).round().astype(int))]


def distance(measure: Measure, sample: Sequence[Sighting], vectors: NDArray[np.floating], seed: int) -> Estimate:
    """With a 95% interval from the spread of a bootstrap over documents. That needs two documents in each period."""
    documents, rng = document_numbers(sample), np.random.default_rng(seed)
    value = measure(*(vectors[rows] for rows in ends(sample)))
    periods = [[rows[documents[rows] == n] for n in np.unique(documents[rows])] for rows in map(_spaced, ends(sample))]
    if min(map(len, periods)) < 2:
        return Estimate(value)

    def resampled(own: list[NDArray[np.int64]]) -> NDArray[np.floating]:
        return vectors[np.concatenate([own[n] for n in rng.integers(len(own), size=len(own))])]

    reach = Z_95 * float(np.std([measure(*map(resampled, periods)) for _ in range(DOCUMENT_RESAMPLES)], ddof=1))
    return Estimate(value, max(value - reach, 0.0), value + reach)


def difference(
    sample: Sequence[Sighting], vectors: NDArray[np.float32], permutations: int, seed: int
) -> Difference | None:
    """The vectors must come from a model that never saw the periods' labels."""
    first, last = map(_spaced, ends(sample))
    rows = np.r_[first, last]
    units = unit(vectors[rows])
    later = np.arange(len(rows)) >= len(first)
    return energy_test(euclidean(units, units), document_numbers(sample)[rows], later, permutations, seed)


def effect_interval(tested: Difference) -> Estimate:
    return Estimate(*(tested.effect + Z_95 * side * tested.error for side in (0, -1, 1)))
