"""Distances between two periods' usage vectors."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raysem import plugins

Vectors = NDArray[np.float64]
Measure = Callable[[ArrayLike, ArrayLike], float]

_BLOCK = 512


def euclidean(first: ArrayLike, second: ArrayLike) -> Vectors:
    """All distances between [n, width] and [m, width], as [n, m]."""
    # ‖a − b‖² = ‖a‖² + ‖b‖² − 2a·b cancels badly for near-duplicates, unless centred and in double precision.
    a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    a, b = a - a.mean(0), b - a.mean(0)
    squared = np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T
    return np.sqrt(np.maximum(squared, 0, out=squared), out=squared)


def mpe(first: ArrayLike, second: ArrayLike) -> float:
    """The mean pairwise Euclidean distance of [n, width] and [m, width] (Pömsl and Lyapin 2020, section 4.2)."""
    a, b = np.asarray(first), np.asarray(second)
    centre = a.mean(0)
    # Each row gets half its squared length and a 1, so that one product gives (‖a‖² + ‖b‖² − 2a·b) / 2. That cancels
    # badly for near-duplicates unless centred, and then single precision is good to six digits of the mean.
    left, right = (np.empty((len(rows), rows.shape[1] + 2), np.float32) for rows in (a, b))
    for extended, plus, minus, place in ((left, centre, a, -2), (right, b, centre, -1)):
        centred = np.subtract(plus, minus, out=extended[:, :-2], casting="same_kind")
        extended[:, -2:] = 1
        extended[:, place] = np.einsum("ij,ij->i", centred, centred) / 2
    total = 0.0
    for at in range(0, len(a), _BLOCK):
        halves = left[at : at + _BLOCK] @ right.T
        total += float(np.sqrt(np.maximum(halves, 0, out=halves), out=halves).sum())
    return 2**0.5 * total / (len(a) * len(b))


def apd(first: ArrayLike, second: ArrayLike) -> float:
    """The average pairwise cosine distance. On unit vectors it is 1 − mean(a)·mean(b), with no pairs to form."""
    return float(1 - unit(first).mean(0) @ unit(second).mean(0))


def prt(first: ArrayLike, second: ArrayLike) -> float:
    """The cosine distance between the periods' mean vectors, their prototypes."""
    return apd([np.asarray(first).mean(0)], [np.asarray(second).mean(0)])


def unit(vectors: ArrayLike) -> Vectors:
    rows = np.asarray(vectors, dtype=np.float64)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


class Distance(NamedTuple):
    """A measure with its name for people.

    A `centred` one gets the vectors less the mean vector of the other words' usages. Seen from there, what all words
    share no longer counts.
    """

    label: str
    measure: Measure
    centred: bool = False


DISTANCES = {
    "apd": Distance("APD", apd),
    "prt": Distance("PRT", prt),
    "centred_prt": Distance("centred PRT", prt, centred=True),
    "mpe": Distance("MPE", mpe),
}


def distance_named(name: str) -> Distance:
    """One of `DISTANCES`, or the user's own."""
    if name in DISTANCES:
        return DISTANCES[name]
    own = plugins.load(name)
    return Distance(name, lambda first, second: float(own(first, second)))


class Centre(NamedTuple):
    """The sum and the number of all examined words' usage vectors."""

    total: Vectors
    usages: int

    @classmethod
    def of(cls, parts: Iterable[NDArray[np.float32]]) -> "Centre":
        totals, counts = zip(*((rows.sum(0, np.float64), len(rows)) for rows in parts), strict=True)
        return cls(np.sum(totals, axis=0, dtype=np.float64), sum(counts))

    def without(self, own: NDArray[np.float32]) -> Vectors:
        """The mean of the other vectors, or 0 if there are none."""
        return (self.total - own.sum(0, np.float64)) / max(self.usages - len(own), 1)
