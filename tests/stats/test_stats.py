import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from raysem.stats.metrics import accuracy, confusion, macro_f1, pair_scores, ranking_score, ranks, spearman


@given(st.lists(st.tuples(st.integers(-3, 3), st.floats(-5, 5)), min_size=2, max_size=30))
def test_ranks_and_rho_agree_with_scipy(rows):
    first, second = zip(*rows, strict=True)
    assert ranks(first).tolist() == stats.rankdata(first).tolist()
    constant = len(set(first)) == 1 or len(set(second)) == 1
    assert spearman(first, second) == (None if constant else pytest.approx(stats.spearmanr(first, second)[0]))


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_accuracy_and_macro_f1_agree_with_scikit_learn(rows):
    gold, predicted = zip(*rows, strict=True)
    counts = confusion(gold, predicted)
    assert accuracy(counts) == pytest.approx(metrics.accuracy_score(gold, predicted))
    assert macro_f1(counts) == pytest.approx(metrics.f1_score(gold, predicted, average="macro"))


def test_the_interval_of_rho_agrees_with_scipys_bootstrap():
    gold, noise = np.random.default_rng(1).normal(size=(2, 37))
    estimate = ranking_score(dict(enumerate(gold + 2 * noise)), dict(enumerate(gold)))
    reference = stats.bootstrap(
        (gold + 2 * noise, gold),
        lambda a, b: stats.spearmanr(a, b)[0],
        paired=True,
        method="percentile",
        n_resamples=2000,
        rng=0,
    )
    assert estimate[1:] == pytest.approx(tuple(reference.confidence_interval), abs=0.04)


def test_pair_intervals_resample_words_and_not_pairs():
    words, gold = np.repeat(list("abcd"), 100), np.tile([0, 1], 200)
    estimate = pair_scores(words, gold, np.where(words < "c", gold, 1 - gold))["accuracy"]
    assert estimate == (0.5, 0.0, 1.0)
