"""How far one word moved from the first period to the last, how sure that is, and whether chance explains it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Measure, euclidean, unit
from raysem.change.samples import Sighting
from raysem.stats.metrics import Estimate
from raysem.stats.permutation import DOCUMENT_RESAMPLES, Difference, energy_test

Z_95 = 1.96
"""Standard errors on each side of a 95% interval."""
MOST_COMPARED = 300
"""Usages a period that intervals, tests and explanations rest on. Their cost grows with its square."""


def document_numbers(sample: Sequence[Sighting]) -> NDArray[np.int64]:
    numbers: dict[tuple[int, str], int] = {}
    return np.array([numbers.setdefault(sighting.source, len(numbers)) for sighting in sample])


def rows_of(sample: Sequence[Sighting], period: int) -> NDArray[np.int64]:
    return np.flatnonzero([sighting.period == period for sighting in sample])


def distance(measure: Measure, sample: Sequence[Sighting], vectors: NDArray[np.floating], seed: int) -> Estimate:
    """With a 95% interval from the spread of a bootstrap over documents. That needs two documents in each period."""
    documents, rng = document_numbers(sample), np.random.default_rng(seed)
    ends = [rows_of(sample, period) for period in (0, sample[-1].period)]
    value = measure(*(vectors[rows] for rows in ends))
    periods = [
        [rows[documents[rows] == n] for n in np.unique(documents[rows])] for rows in (r[:MOST_COMPARED] for r in ends)
    ]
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
    first, last = (rows_of(sample, period)[:MOST_COMPARED] for period in (0, sample[-1].period))
    rows = np.r_[first, last]
    units = unit(vectors[rows])
    later = np.arange(len(rows)) >= len(first)
    return energy_test(euclidean(units, units), document_numbers(sample)[rows], later, permutations, seed)


def effect_interval(tested: Difference) -> Estimate:
    return Estimate(*(tested.effect + Z_95 * side * tested.error for side in (0, -1, 1)))
