"""The shared tasks' scores, with intervals that resample words."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

WORD_RESAMPLES = 2000


class Estimate(NamedTuple):
    """A score and its 95% interval. Either is None where the data cannot give it."""

    value: float | None
    low: float | None = None
    high: float | None = None


def ranks(scores: ArrayLike) -> NDArray[np.float64]:
    """Ranks from 1, with ties averaged. Commands that only score files would spend a second importing SciPy's."""
    _, inverse, counts = np.unique(np.asarray(scores, dtype=float), return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[inverse]


def spearman(first: ArrayLike, second: ArrayLike) -> float | None:
    """Spearman's ρ, or None where one side is constant."""
    a, b = (r - (len(r) + 1) / 2 for r in (ranks(first), ranks(second)))
    spread = np.sqrt((a @ a) * (b @ b))
    return float(a @ b / spread) if spread else None


def confusion(gold: ArrayLike, predicted: ArrayLike) -> NDArray[np.int64]:
    """Counts of shape [gold, predicted]."""
    cells = 2 * np.asarray(gold, dtype=np.int64) + np.asarray(predicted, dtype=np.int64)
    return np.bincount(cells, minlength=4).reshape(2, 2)


def accuracy(counts: NDArray[np.int64]) -> float:
    return float(counts.trace() / counts.sum())


def macro_f1(counts: NDArray[np.int64]) -> float:
    """The mean F1 of the classes that occur in the gold or the predictions."""
    sizes = counts.sum(0) + counts.sum(1)
    return float(np.mean(2 * counts.diagonal()[sizes > 0] / sizes[sizes > 0]))


def best_cut(logits: ArrayLike) -> float:
    """The logit above which to answer 1, for the highest macro-F1 that calibrated `logits` let one expect.

    A cut at 0 would give the commoner label to every case when the signal is weak. The labels' own best cut is noisy.
    """
    values, counts = np.unique(np.asarray(logits, dtype=float), return_counts=True)
    if len(values) < 2:
        return 0.0
    below, ones_below = counts.cumsum(), (counts * (1 + np.tanh(values / 2)) / 2).cumsum()
    total, ones, below, ones_below = below[-1], ones_below[-1], below[:-1], ones_below[:-1]
    expected = (ones - ones_below) / (ones + total - below) + (below - ones_below) / (total - ones + below)
    return float(values[expected.argmax() :][:2].mean())


def ranking_score(scores: Mapping[str, float], gold: Mapping[str, float]) -> Estimate:
    """Spearman's ρ over the words that have both a score and gold."""
    table = np.array([(scores[word], gold[word]) for word in sorted(gold) if word in scores]).reshape(-1, 2)
    return over_words(lambda rows: spearman(*table[rows].T), len(table))


def pair_scores(words: Sequence[str], gold: ArrayLike, predicted: ArrayLike) -> dict[str, Estimate]:
    """Accuracy and macro-F1. The pairs of one word are not independent, so they are resampled together."""
    names, word = np.unique(words, return_inverse=True)
    counts = np.zeros((len(names), 2, 2), np.int64)
    np.add.at(counts, (word, np.asarray(gold, dtype=int), np.asarray(predicted, dtype=int)), 1)
    return {
        "macro_f1": over_words(lambda rows: macro_f1(counts[rows].sum(0)), len(names)),
        "accuracy": over_words(lambda rows: accuracy(counts[rows].sum(0)), len(names)),
    }


def over_words(statistic: Callable[[NDArray[np.int64]], float | None], words: int) -> Estimate:
    """`statistic` gets the numbers of the words that count."""
    return _estimate(statistic(np.arange(words)), list(map(statistic, _resamples(words))))


def _resamples(size: int) -> list[NDArray[np.int64]]:
    return list(np.random.default_rng(0).integers(size, size=(WORD_RESAMPLES, size))) if size > 2 else []


def _estimate(value: float | None, resampled: Sequence[float | None]) -> Estimate:
    defined = [sample for sample in resampled if sample is not None]
    if value is None or not defined:
        return Estimate(value)
    low, high = np.quantile(defined, [0.025, 0.975])
    return Estimate(value, float(low), float(high))
