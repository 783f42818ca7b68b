"""The senses' shares over time: their test, their bands and their turns."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, chi2_contingency, entropy

from raysem.senses.shares import Tally, bands, movements
from raysem.senses.turns import find_turns


def tally(rng, shares, documents=10, usages=4, spread=0.0):
    """With a `spread`, each document leans to one sense."""
    periods = np.repeat(np.arange(len(shares)), documents)
    own = np.where(
        rng.random(len(periods)) < spread, rng.random(len(periods)) < np.take(shares, periods), np.take(shares, periods)
    )
    second = rng.binomial(usages, own)
    return Tally(np.column_stack([usages - second, second]).astype(float), periods)


def test_two_periods_agree_with_a_g_test_over_every_assignment_of_documents():
    own = tally(np.random.default_rng(3), [0.2, 0.6], documents=5)

    def statistic(chosen):
        inside = own.counts[list(chosen)].sum(0)
        return chi2_contingency([inside, own.counts.sum(0) - inside], correction=False, lambda_="log-likelihood")[0]

    exact = np.mean([statistic(chosen) >= statistic(range(5)) - 1e-9 for chosen in combinations(range(10), 5)])
    assert np.mean([movements(own, 10_000, seed)[1].p_value for seed in range(40)]) == pytest.approx(exact, rel=0.2)
    assert movements(own, 100, 0)[1].shares == [own.counts[part, 1].sum() / 20 for part in (slice(5), slice(5, 10))]


@pytest.mark.parametrize("periods", [2, 10, 40])
def test_the_level_holds_where_documents_lean_to_one_sense(periods):
    rng = np.random.default_rng(0)
    found = [movements(tally(rng, [0.3] * periods, 80 // periods, spread=0.7), 200, n)[0].p_value for n in range(200)]
    assert 2 <= np.sum(np.array(found) <= 0.05) <= 17


def test_one_document_on_a_side_is_not_tested():
    assert movements(Tally(np.array([[9.0, 0], [0, 9], [0, 9]]), np.array([0, 1, 1])), 100, 0) is None


@given(st.integers(0, 30), st.integers(0, 30))
def test_a_band_is_wilsons_interval_and_an_empty_period_has_none(first, second):
    found = bands(np.array([[first, second + 1], [0, 0]], float), 1)
    expected = binomtest(first, first + second + 1).proportion_ci(method="wilson")
    assert found[1:, 0, 0] == pytest.approx(expected, abs=1e-4) and np.isnan(found[:, 1]).all()


def test_bands_cover_the_truth_although_documents_differ():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        own = tally(rng, [0.3, 0.3], 20, spread=0.7)
        _, low, high = bands(own.by_period(2), own.dispersion())[:, 0, 1]
        covered += low <= 0.3 <= high
    assert covered >= 182


def test_a_turn_is_dated_and_its_interval_covers_it():
    rng, near, covered, alone = np.random.default_rng(0), 0, 0, 0
    for truth in rng.integers(2, 9, 200):
        own = tally(rng, [0.05] * truth + [0.4] * (10 - truth))
        turn, *others = find_turns(own.by_period(10), own.dispersion(), 1)
        near, covered = near + (abs(turn.period - truth) <= 1), covered + (turn.earliest <= truth <= turn.latest)
        alone += not others
    assert min(near, covered, alone) >= 190


def test_a_change_that_reverts_has_both_turns_and_an_empty_period_widens_the_interval():
    counts = np.array([[40, 0], [40, 0], [0, 0], [10, 30], [12, 28], [40, 0], [1, 0]], float)
    assert sorted(find_turns(counts, 1, 1)) == [(3, 2, 3), (5, 5, 5)]
    assert movements(tally(np.random.default_rng(0), [0, 0, 1, 1, 0]), 1000, 0)[1] == (1 / 1001, [0, 1, 0])


@given(st.lists(st.tuples(st.integers(1, 20), st.integers(0, 20)), min_size=3, max_size=7))
def test_the_turns_are_the_best_of_all_cuts(rows):
    def misfit(cuts):
        return sum(part.sum() * entropy(part.sum(0)) for part in np.split(np.array(rows), cuts))

    cuts = sorted(turn.period for turn in find_turns(np.array(rows, float), 1, 2))
    assert misfit(cuts) == pytest.approx(min(map(misfit, combinations(range(1, len(rows)), len(cuts)))))
