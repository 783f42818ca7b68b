"""Which words a few usages already show to be stable, so that the encoder is spared the rest."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import unit
from raysem.change.samples import Sighting
from raysem.senses.formulas import shift
from raysem.senses.inventory import find_senses, means_of

FINER = 0.7
"""Of the grain. A few usages may not yet show a sense that more would."""
STRETCHES = 4


def promise(sample: Sequence[Sighting], vectors: NDArray[np.float32], grain: float | None, coarseness: float) -> float:
    """The largest shift of the word's senses between two stretches of its timeline. It needs two periods."""
    units, periods = unit(vectors), np.array([sighting.period for sighting in sample])
    senses, held = find_senses(units, grain, coarseness * FINER), np.unique(periods)
    means = means_of(units, senses, range(senses.max() + 1))
    stretches = [np.flatnonzero(np.isin(periods, own)) for own in np.array_split(held, min(STRETCHES, len(held)))]
    first, last = (units[rows].mean(0) for rows in (stretches[0], stretches[-1]))
    # Words with one sense all tie at 0, and go by how far their usages moved.
    return max(shift(senses, means, two) for two in combinations(stretches, 2)) + 1e-6 * float(
        np.square(first - last).sum()
    )
