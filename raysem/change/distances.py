"""Distances between two periods' usage vectors."""

import numpy as np
from numpy.typing import ArrayLike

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
