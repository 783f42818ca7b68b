"""Which words a few usages already show to be stable, so that the encoder is spared the rest."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Vectors, unit
from raysem.change.samples import Sighting
from raysem.senses.formulas import shift
from raysem.senses.inventory import find_senses, means_of

FINER = 0.7
"""Of the grain. A few usages may not yet show a sense that more would."""
STRETCHES = 4


class Glimpse(NamedTuple):
    """The farthest that a word's mean usage moves between two stretches of time, squared: by its senses, and in all."""

    shift: float
    moved: float


def glimpse(
    sample: Sequence[Sighting], vectors: NDArray[np.float32], grain: float | None, coarseness: float
) -> Glimpse:
    """The sample must have two periods."""
    units, periods = unit(vectors), np.array([sighting.period for sighting in sample])
    senses, held = find_senses(units, grain, coarseness * FINER), np.unique(periods)
    means = means_of(units, senses, range(senses.max() + 1))
    stretches = [np.flatnonzero(np.isin(periods, own)) for own in np.array_split(held, min(STRETCHES, len(held)))]
    pairs = list(combinations(stretches, 2))
    return Glimpse(max(shift(senses, means, two) for two in pairs), max(_moved(units[a], units[b]) for a, b in pairs))


def _moved(first: Vectors, second: Vectors) -> float:
    """Less what chance adds to it."""
    noise = sum(own.var(0).sum() / max(len(own) - 1, 1) for own in (first, second))
    return float(np.square(first.mean(0) - second.mean(0)).sum() - noise)


def by_promise(glimpses: Mapping[str, Glimpse]) -> list[str]:
    """The likeliest to have changed come first. A move beyond the usual may be of a sense that is not yet told."""
    usual = median(own.moved for own in glimpses.values()) if glimpses else 0
    return sorted(
        glimpses, key=lambda word: (-max(glimpses[word].shift, glimpses[word].moved - usual), -glimpses[word].moved)
    )
