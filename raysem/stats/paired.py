"""Whether one system beats another. Both are scored on the same resamples of the words."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, stdev

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raysem.stats.metrics import Estimate, accuracy, confusion, macro_f1, over_words, spearman

ByWord = dict[str, list[int]]
"""One run's four counts of gold against predicted labels, for each word."""
Scores = Mapping[str, float]


def by_word(words: Sequence[str], gold: ArrayLike, predicted: ArrayLike) -> ByWord:
    rows: dict[str, list[int]] = {}
    for row, word in enumerate(words):
        rows.setdefault(word, []).append(row)
    gold, predicted = np.asarray(gold), np.asarray(predicted)
    return {word: confusion(gold[own], predicted[own]).ravel().tolist() for word, own in rows.items()}


def _mean_of(metric: Callable, runs: Sequence[ByWord], words: Sequence[str]) -> Callable[[NDArray[np.int64]], float]:
    counts = np.array([[run[word] for word in words] for run in runs]).reshape(len(runs), len(words), 2, 2)
    return lambda rows: fmean(map(metric, counts[:, rows].sum(1)))


def mean_scores(runs: Sequence[ByWord]) -> dict[str, Estimate]:
    """The means over runs with several seeds, and the standard deviation of their macro-F1."""
    words = sorted(runs[0])
    found = {metric.__name__: over_words(_mean_of(metric, runs, words), len(words)) for metric in (macro_f1, accuracy)}
    each = [_mean_of(macro_f1, [run], words)(np.arange(len(words))) for run in runs]
    return found | ({"macro_f1_sd": Estimate(stdev(each))} if runs[1:] else {})


def pair_difference(first: Sequence[ByWord], second: Sequence[ByWord], metric: Callable = macro_f1) -> Estimate:
    """The first one's mean over its runs less the second one's, on the words that both have."""
    words = sorted(first[0].keys() & second[0].keys())
    one, other = (_mean_of(metric, runs, words) for runs in (first, second))
    return over_words(lambda rows: one(rows) - other(rows), len(words))


def ranking_difference(first: Scores, second: Scores, gold: Scores) -> Estimate:
    """The first one's ρ less the second one's, on the words that both have."""
    table = np.array(
        [(first[word], second[word], gold[word]) for word in sorted(gold.keys() & first.keys() & second.keys())]
    )

    def difference(rows: NDArray[np.int64]) -> float | None:
        one, other = (spearman(table[rows, column], table[rows, 2]) for column in (0, 1))
        return None if one is None or other is None else one - other

    return over_words(difference, len(table))
