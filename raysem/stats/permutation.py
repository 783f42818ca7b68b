"""Permutation tests, and that of whether two periods' usages differ by more than their documents do."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

DOCUMENT_RESAMPLES = 80
ENOUGH = 20
"""The test ends once this many permutations reach the observed distance (Besag and Clifford 1991)."""
PERMUTATIONS, TAIL = 10_000, 100
"""The most that are tried, and the largest of them from which the chance of a yet larger distance is estimated."""


class Difference(NamedTuple):
    """The result of testing two periods' usages.

    `effect` is the energy distance as a share of twice the mean distance across the periods. By chance it is 0.

    `error` is its standard error, from a bootstrap over documents.
    """

    effect: float
    p_value: float
    error: float = 0.0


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

    def energy(a: Array, a_sums: Array, b: Array, b_sums: Array) -> tuple[Array, Array]:
        """2·E‖X − Y‖ − E‖X − X'‖ − E‖Y − Y'‖, and its first term. `a` and `b` count the documents of X and Y."""
        across = 2 * np.vecdot(a_sums, b) / (a @ sizes * (b @ sizes))
        return across - within(a, a_sums) - within(b, b_sums), across

    def within(z: Array, z_sums: Array) -> Array:
        return np.vecdot(z_sums, z) / np.maximum((z @ sizes) ** 2 - z**2 @ sizes**2, 1)

    def split(later: Array) -> tuple[Array, Array]:
        return energy(later, reach := later @ sums, 1 - later, sums.sum(0) - reach)

    (found,), (scale,) = split(observed[None])
    rng = np.random.default_rng(seed)
    a, b = (
        rng.multinomial(int(own.sum()), own / own.sum(), DOCUMENT_RESAMPLES).astype(float)
        for own in (observed, 1 - observed)
    )
    error = energy(a, a @ sums, b, b @ sums)[0].std(ddof=1)

    def draw(count: int) -> Array:
        return split(rng.permuted(np.tile(observed, (count, 1)), axis=1))[0][:, None] / (scale or 1.0)

    # A split and its mirror image may give one distance, and no chance is below that of the split itself.
    effect, least = float(found / (scale or 1.0)), 2 / math.comb(len(observed), int(observed.sum()))
    (p_value,) = sequential_p(np.array([effect]), draw, permutations, least)
    return Difference(effect, p_value, float(error / (scale or 1.0)))


def sequential_p(found: Array, draw: Callable[[int], Array], permutations: int, least: float) -> list[float]:
    """The p-value of each statistic `found`. `draw` gives them for so many permutations, [permutations, statistics].

    An estimate from the tail is never under `least`.
    """
    tried, bar = np.empty((0, len(found))), found - 1e-9
    while len(tried) < permutations and (tried >= bar).sum(0).min() < ENOUGH:
        tried = np.r_[tried, draw(min(max(len(tried), 100), 2000, permutations - len(tried)))]
    p_values = []
    for own, hits, value in zip(tried.T, (tried >= bar).T, found, strict=True):
        done = min(len(own), int(np.searchsorted(hits.cumsum(), ENOUGH)) + 1)
        p_values.append((int(hits[:done].sum()) + 1) / (done + 1))
        if not hits.any() and done >= PERMUTATIONS:
            p_values[-1] = min(p_values[-1], max(_beyond(own, value), least, 1e-12))
    return p_values


def _beyond(tried: Array, found: float) -> float:
    """The chance of reaching `found`, by an exponential tail, which is how a weighted sum of chi-squares ends.

    Its scale is taken three standard errors too wide, so that the estimate errs upwards.
    """
    threshold, *largest = np.sort(tried)[-TAIL - 1 :]
    width = (np.mean(largest) - threshold) * (1 + 3 / math.sqrt(TAIL))
    return TAIL / len(tried) * math.exp((threshold - found) / width) if width > 0 else 1.0
