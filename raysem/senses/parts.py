"""Groups of a word's usages that are too near the others to be a sense, unless time sets them apart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Vectors, unit
from raysem.senses.inventory import LEAST_SHARE, LEAST_USAGES, Senses, between_centres, by_size, grouped

AT_ONCE = 4096
"""Usages whose nearest neighbours are sought together, which bounds the memory."""


class Parts(NamedTuple):
    """`members` is [usages, parts]. `distances` lie between each part's centre and that of all the other usages."""

    members: NDArray[np.bool_]
    distances: Vectors

    def as_sense(self, part: int, senses: Senses) -> Senses:
        """The senses, with that part as one more."""
        return by_size(np.where(self.members[:, part], senses.max() + 1, senses))


def find_parts(units: Vectors, senses: Senses) -> Parts:
    """The branches of a tree of the usages, but for those that would leave nothing of one of the `senses`."""
    parts = [
        part
        for part in _branches(units)
        if np.bincount(senses[~part], minlength=senses.max() + 1).min() >= LEAST_USAGES
    ]
    distances = [
        between_centres(np.array([units[part].mean(0), units[~part].mean(0)]), np.array([part.sum(), (~part).sum()]))
        for part in parts
    ]
    return Parts(np.array(parts, bool).reshape(-1, len(units)).T, np.array([max(own[0, 1], 0) for own in distances]))


def _branches(units: Vectors) -> list[NDArray[np.bool_]]:
    """The two sides of each fork at which neither is a few strays.

    The tree joins usages that depart from the word's mean in one direction. Those of a sense that the model never met
    do, though they lie far from each other too, for which Ward's method scatters them.
    """
    from scipy.cluster.hierarchy import linkage

    if len(own := grouped(units)) < 2 * LEAST_USAGES:
        return []
    nodes, found = list(np.eye(len(own), dtype=bool)), []
    for fork in linkage(unit(own - own.mean(0)), "average", "sqeuclidean")[:, :2].astype(int):
        first, second = (nodes[number] for number in fork)
        nodes.append(first | second)
        if min(first.sum(), second.sum()) >= max(LEAST_USAGES, LEAST_SHARE * len(own)):
            found += [first, second]
    twins = np.concatenate([(units[at : at + AT_ONCE] @ own.T).argmax(1) for at in range(0, len(units), AT_ONCE)])
    return [branch[twins] for branch in found]
