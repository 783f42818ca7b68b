"""Whether two periods' usages differ by more than their documents do: a permutation test of the energy distance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ENOUGH = 20
"""The test ends once this many permutations reach the observed distance (Besag and Clifford 1991)."""


class Difference(NamedTuple):
    """`effect` is the energy distance as a share of twice the mean distance across the periods. By chance it is 0."""

    effect: float
    p_value: float


def energy_test(
    distances: NDArray[np.float64], documents: NDArray[np.int64], later: NDArray[np.bool_], permutations: int, seed: int
) -> Difference | None:
    """`distances` is [usages, usages]. None unless each period has two documents.

    Usages of one document resemble each other, so documents are permuted whole and their own pairs are left out.
    """
    _, first, document = np.unique(documents, return_index=True, return_inverse=True)
    observed = later[first].astype(float)
    if min(observed.sum(), (1 - observed).sum()) < 2:
        return None
    member = np.eye(len(first))[document]
    sums, sizes = member.T @ distances @ member, member.sum(0)
    np.fill_diagonal(sums, 0)

    def energy(z: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For assignments [count, documents]: 2·E‖X − Y‖ − E‖X − X'‖ − E‖Y − Y'‖, and its first term."""
        reach, n, own = z @ sums, z @ sizes, z @ sizes**2
        within = np.einsum("ij,ij->i", reach, z)
        across, m = reach.sum(1) - within, sizes.sum() - n
        rest = (sums.sum() - 2 * across - within) / (m**2 - sizes @ sizes + own)
        return 2 * across / (n * m) - within / (n**2 - own) - rest, 2 * across / (n * m)

    (found,), (scale,) = energy(observed[None])
    rng, reached, done = np.random.default_rng(seed), 0, 0
    while reached < ENOUGH and done < permutations:
        count = min(max(done, 100), 2000, permutations - done)
        hits = energy(rng.permuted(np.tile(observed, (count, 1)), axis=1))[0] >= found - 1e-9 * scale
        count = min(count, int(np.searchsorted(hits.cumsum(), ENOUGH - reached)) + 1)
        reached, done = reached + int(hits[:count].sum()), done + count
    return Difference(float(found / scale) if scale else 0.0, (reached + 1) / (done + 1))
