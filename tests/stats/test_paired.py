"""Paired differences, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.stats import bootstrap, spearmanr
from sklearn.metrics import f1_score

from raysem.stats.paired import by_word, mean_scores, pair_difference, ranking_difference


def test_a_difference_of_rho_agrees_with_scipys_paired_bootstrap():
    rng = np.random.default_rng(0)
    gold = rng.normal(size=40)
    first, second = gold + rng.normal(size=40), gold + 2 * rng.normal(size=40)

    def difference(a, b, truth):
        return spearmanr(a, truth)[0] - spearmanr(b, truth)[0]

    expected = bootstrap((first, second, gold), difference, paired=True, method="percentile", n_resamples=1000, rng=rng)
    found = ranking_difference(*({f"w{n}": value for n, value in enumerate(own)} for own in (first, second, gold)))
    assert found.value == pytest.approx(difference(first, second, gold))
    assert found[1:] == pytest.approx(expected.confidence_interval, abs=0.04)


def test_pairing_narrows_the_interval_where_words_differ_in_difficulty():
    rng = np.random.default_rng(0)
    words, gold = [f"w{n // 50}" for n in range(1000)], rng.integers(2, size=1000)
    luck = rng.random(1000) - np.repeat(rng.uniform(0.4, 0.9, 20), 50)
    answers = [np.where(luck < edge, gold, 1 - gold) for edge in (0.06, 0.04, 0)]
    *seeds, base = (by_word(words, gold, own) for own in answers)
    scores, mean, found = (
        [f1_score(gold, own, average="macro") for own in answers],
        mean_scores(seeds),
        pair_difference(seeds, [base]),
    )
    assert found.value == pytest.approx(np.mean(scores[:2]) - scores[2]) and found.low > 0
    assert mean["macro_f1"].low < scores[2] and mean["macro_f1_sd"].value == pytest.approx(np.std(scores[:2], ddof=1))
