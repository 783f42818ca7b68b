"""The permutation test, its correction, and the samples and controls that it rests on."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from indexed import indexed, write
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from raysem.change.blend import Blend
from raysem.change.distances import mpe
from raysem.change.measures import distance
from raysem.change.samples import Sighting
from raysem.change.significance import verdicts
from raysem.change.vocabulary import beyond_frequency, choose_controls
from raysem.data.records import Usage
from raysem.stats.permutation import PERMUTATIONS, Difference, energy_test


def usages(rng, documents=16, shift=0.0):
    """Usages that share their document's own offset."""
    document = np.repeat(np.arange(documents), rng.integers(1, 8, documents))
    later = document >= documents // 2
    vectors = (
        rng.normal(size=(documents, 4))[document] + 0.5 * rng.normal(size=(len(document), 4)) + shift * later[:, None]
    )
    return vectors, document, later


def test_the_energy_test_agrees_with_trying_every_assignment_of_documents():
    vectors, document, later = usages(np.random.default_rng(0), documents=8, shift=1.5)
    distances, apart = cdist(vectors, vectors), document[:, None] != document

    def energy(z):
        across, first, second = (distances[np.outer(a, b) & apart].mean() for a, b in ((z, ~z), (z, z), (~z, ~z)))
        return 2 * across - first - second, 2 * across

    exact = np.mean([energy(np.isin(document, own))[0] >= energy(later)[0] - 1e-9 for own in combinations(range(8), 4)])
    found = [energy_test(distances, document, later, 10_000, seed) for seed in range(30)]
    assert found[0].effect == pytest.approx(energy(later)[0] / energy(later)[1])
    assert np.mean([result.p_value for result in found]) == pytest.approx(exact, rel=0.2)


def test_permuting_documents_holds_the_level_where_permuting_usages_does_not():
    rng, alarms = np.random.default_rng(0), Counter()
    for seed in range(300):
        vectors, document, later = usages(rng)
        for name, units in (("documents", document), ("usages", np.arange(len(later)))):
            alarms[name] += energy_test(cdist(vectors, vectors), units, later, 200, seed).p_value <= 0.05
    assert 5 <= alarms["documents"] <= 24 and alarms["usages"] > 150


def test_a_clear_difference_reaches_the_least_p_and_one_document_is_not_tested():
    vectors, document, later = usages(np.random.default_rng(0), documents=40, shift=3)
    assert energy_test(cdist(vectors, vectors), document, later, 4999, 0).p_value == 1 / 5000
    assert energy_test(cdist(vectors, vectors), later.astype(int), later, 100, 0) is None


def test_past_the_permutations_p_is_estimated_from_their_tail_and_errs_upwards(monkeypatch):
    ratios = []
    for seed in range(40):
        vectors, document, later = usages(np.random.default_rng(seed), documents=40, shift=0.9)
        distances = cdist(vectors, vectors)
        if (
            1e-5
            < (estimate := energy_test(distances, document, later, PERMUTATIONS, 0).p_value)
            < 1 / (PERMUTATIONS + 1)
        ):
            with monkeypatch.context() as patched:
                patched.setattr("raysem.stats.permutation.PERMUTATIONS", 10**9)
                ratios.append(estimate / energy_test(distances, document, later, 400_000, 1).p_value)
    assert len(ratios) >= 3 and 1 < np.median(ratios) < 30 and min(ratios) > 0.5


def test_a_difference_needs_significance_over_the_whole_list_and_more_than_the_controls():
    controls = {f"c{n}": Difference(n / 100, 1.0) for n in range(20)}
    tested = {"both": Difference(0.3, 1e-5), "small": Difference(0.1, 1e-5), "lucky": Difference(0.3, 0.002)}
    words, frequencies = [*tested, *(f"screened out {n}" for n in range(997))], dict.fromkeys([*tested, *controls], 50)
    found = verdicts(words, tested | controls, controls, frequencies, 0.05)
    assert {word: own.differs for word, own in found.items()} == {"both": 1, "small": 0, "lucky": 0}
    assert found["lucky"].p_corrected == pytest.approx(0.002 * 1000 / 3)
    assert verdicts(words, tested, None, frequencies, 0.05)["small"].differs == 1
    assert verdicts(words, tested, [], frequencies, 0.05)["both"].differs == 0


def test_the_interval_covers_the_truth_although_documents_differ():
    rng, covered = np.random.default_rng(0), 0
    many, _, later = usages(rng, documents=20_000, shift=1)
    truth = cdist(many[~later][::20], many[later][::20]).mean()
    for seed in range(60):
        vectors, document, later = usages(rng, documents=40, shift=1)
        sample = [
            Sighting(*[Usage("a", 0, 1)] * 2, int(period), str(n), "")
            for n, period in zip(document, later, strict=True)
        ]
        _, low, high = distance(mpe, sample, vectors, seed)
        covered += low <= truth <= high
    assert covered >= 51


def test_a_sample_has_no_repeats_caps_documents_and_ignores_the_order_of_rows(tmp_path):
    rows = [f"long,a,x{n} ball y{n}" for n in range(900)] + [f"d{n},a,a ball z{n % 60}" for n in range(100)]

    def sample(rows):
        table = write(tmp_path, {"t.csv": "\n".join(["doc,period,text", *rows, "e,b,ball"])}) / "t.csv"
        return [own for own in indexed(table, words="ball").samples(most=100)["ball"] if own.period == 0]

    found = sample(rows)
    assert len({s.usage for s in found}) == len(found) == 65 and sum(s.document == "long" for s in found) == 5
    assert [s.usage for s in sample(rows[:899:-1] + rows[:900])] == [s.usage for s in found]


def test_names_and_halves_of_words_are_no_usages(tmp_path):
    text = "The thing is. Any thing is. A Thing is here. Some thing goes. " + "".join(
        f"Say anything x{n}. " for n in range(5)
    )
    found = indexed(write(tmp_path, {"a.txt": text}) / "a.txt", tmp_path / "a.txt").samples(["thing"])["thing"]
    assert {own.usage.text for own in found} == {"The thing is.", "Some thing goes."}


def test_controls_match_in_frequency_and_frequency_leaves_the_scores():
    frequencies = {f"w{n}": n + 30.0 for n in range(2000)}
    controls = choose_controls(frequencies, [100, 110, 120], 20, seed=0)
    assert len(set(controls)) == 20 and all(80 < frequencies[word] < 140 for word in controls)
    noise = np.random.default_rng(0).lognormal(0, 0.2, 2000)
    scores = beyond_frequency({w: n / f for (w, f), n in zip(frequencies.items(), noise, strict=True)}, frequencies)
    assert abs(np.corrcoef(rankdata([scores[word] for word in frequencies]), range(2000))[0, 1]) < 0.1


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 3), min_size=1, max_size=20), st.tuples(*[st.integers(1, 4)] * 3))
def test_a_blend_is_the_weighted_mean_of_ranks(rows, weights):
    blend = Blend({part: dict(enumerate(column)) for part, column in enumerate(zip(*rows, strict=True))})
    expected = np.average(rankdata(rows, axis=0), axis=1, weights=weights)
    assert list(blend.ranking(dict(enumerate(weights))).values()) == pytest.approx(expected)
