"""Distances between two periods' usage vectors."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_BLOCK = 1024


def mpe(first: ArrayLike, second: ArrayLike) -> float:
    """The mean pairwise Euclidean distance of [n, width] and [m, width] (Pömsl and Lyapin 2020, section 4.2)."""
    # ‖a − b‖² = ‖a‖² + ‖b‖² − 2a·b cancels badly for near-duplicates, unless centred and in double precision.
    a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    a, b = a - a.mean(0), b - a.mean(0)
    b_squared, total = np.square(b).sum(1), 0.0
    for at in range(0, len(a), _BLOCK):
        rows = a[at : at + _BLOCK]
        squared = np.square(rows).sum(1)[:, None] + b_squared - 2 * rows @ b.T
        total += np.sqrt(np.maximum(squared, 0, out=squared), out=squared).sum()
    return float(total / (len(a) * len(b)))


def apd(first: ArrayLike, second: ArrayLike) -> float:
    """The average pairwise cosine distance. On unit vectors it is 1 − mean(a)·mean(b), with no pairs to form."""
    return float(1 - _unit(first).mean(0) @ _unit(second).mean(0))


def prt(first: ArrayLike, second: ArrayLike) -> float:
    """The cosine distance between the periods' mean vectors, their prototypes."""
    return apd([np.asarray(first).mean(0)], [np.asarray(second).mean(0)])


def _unit(vectors: ArrayLike) -> NDArray[np.float64]:
    rows = np.asarray(vectors, dtype=np.float64)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


DISTANCES = {"apd": apd, "prt": prt, "mpe": mpe}
