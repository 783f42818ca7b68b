"""A word's senses: groups of its usages, from all its periods together."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Vectors, unit

Senses = NDArray[np.int64]
"""Each usage's sense, numbered from 0."""

MOST_GROUPED = 2400
"""Usages that the groups are made of, at a cost that grows with their square. Any others join the nearest."""
LEAST_USAGES, LEAST_SHARE = 3, 0.025
"""A smaller group is a few stray usages, and no sense."""
MOST_PIECES, PIECE = 12, 8
"""The usages are first cut into that many pieces at most, of about that size or more."""
OWN_GRAIN, COARSEST = 0.4, 0.7
"""Without a calibration, the grain is that part of the word's own spread, up to a bound."""
ROUNDS = 3


def find_senses(units: Vectors, grain: float | None, coarseness: float = 1.0) -> Senses:
    """Groups whose centres lie over `grain` apart, the largest first. One may hold all.

    Ward's method cuts the usages into pieces, and the two nearest pieces are joined until none are near.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(own := grouped(units)) < 2 * LEAST_USAGES:
        return np.zeros(len(units), np.int64)
    alike = max(_likeness(own.sum(0), len(own)), 1e-6)
    cut = coarseness * (grain or min(OWN_GRAIN * (1 - alike) / alike + 1e-6, COARSEST))
    pieces = fcluster(linkage(own, "ward"), np.clip(len(own) // PIECE, 2, MOST_PIECES), "maxclust")
    groups = _settled(units, nearest(units, means_of(own, pieces, np.unique(pieces))))
    while len(numbers := np.unique(groups)) > 1:
        distances = between_centres(means_of(units, groups, numbers), np.bincount(groups)[numbers])
        if distances.min() > cut:
            break
        kept, joined = numbers[list(np.unravel_index(distances.argmin(), distances.shape))]
        groups[groups == joined] = kept
    return by_size(_settled(units, groups))


def grouped(units: Vectors) -> Vectors:
    return units[:: math.ceil(len(units) / MOST_GROUPED)]


def _likeness(totals: Vectors, sizes: Senses | int) -> Any:
    """The mean cosine of two different usages, from the sum of so many."""
    return (np.square(totals).sum(-1) - sizes) / np.maximum(sizes * (sizes - 1), 1)


def between_centres(means: Vectors, sizes: Senses) -> Vectors:
    """The cosine distances of the groups' true centres, as endless usages would show them, and infinity for its own.

    That does not grow where a group is small, or where its usages are noisy, as those of an old print are.
    """
    lengths = np.sqrt(np.maximum(_likeness(means * sizes[:, None], sizes), 1e-6))
    return 1 - means @ means.T / np.outer(lengths, lengths) + np.diag([np.inf] * len(means))


def _settled(units: Vectors, groups: Senses) -> Senses:
    """Each usage moves to the nearest mean of a group that is large enough, a few times over."""
    for _ in range(ROUNDS):
        sizes = np.bincount(groups)
        least = min(max(LEAST_USAGES, LEAST_SHARE * len(units)), int(sizes.max()))
        groups = nearest(units, means_of(units, groups, np.flatnonzero(sizes >= least)))
    return groups


def follow_labels(units: Vectors, given: Sequence[str | None]) -> tuple[Senses, list[str]]:
    """Usages keep the senses that they were `given`, and the others join the nearest. Returns the senses' names too."""
    names = list(dict.fromkeys(name for name in given if name is not None))
    names.sort(key=lambda name: (not name.isdecimal(), len(name) * name.isdecimal(), name.casefold()))
    numbers = {name: number for number, name in enumerate(names)}
    senses = np.array([-1 if name is None else numbers[name] for name in given])
    return np.where(senses < 0, nearest(units, means_of(units, senses, range(len(names)))), senses), names


def means_of(units: Vectors, senses: Senses, numbers: Sequence[int] | Senses) -> Vectors:
    """[numbers, width]"""
    return np.array([units[senses == number].mean(0) for number in numbers])


def nearest(units: Vectors, means: Vectors) -> Senses:
    return (units @ unit(means).T).argmax(1)


def by_size(groups: Senses) -> Senses:
    return np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]
