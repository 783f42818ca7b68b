from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from indexed import indexed
from scipy.spatial.distance import cdist, cosine
from scipy.stats import ortho_group

from raysem.change.assessment import Measured, Tuned, assess, tuning
from raysem.change.circe import Circe, heuristic_theta, upper_half
from raysem.change.contexts import WEIGHTS, ContextModel, context_words, count_contexts
from raysem.change.distances import apd, mpe, prt
from raysem.change.samples import LARGEST_SHARD, shard_bounds
from raysem.change.settings import ClassifierSettings, SgnsSettings
from raysem.change.sgns import Space, aligned_distances, frequency_thresholds, train_sgns
from raysem.change.time_classifier import TimeClassifier, balanced_samples, unique_words
from raysem.corpus.era import EraText
from raysem.corpus.survey import Words
from raysem.encoder.training import Saving
from raysem.files import Shelf
from raysem.stats.metrics import spearman


@pytest.fixture
def texts(tmp_path):
    for later in (0, 1):
        (tmp_path / f"{later}.txt").write_text("\n".join([*tiny.corpus(later), f"the only{later} river"]))
    return [tmp_path / "0.txt", tmp_path / "1.txt"]


@pytest.mark.parametrize("spread", [1, 1e-4])
def test_mpe_agrees_with_cdist_even_for_near_duplicates(spread):
    first, second = np.split((20 + spread * np.random.default_rng(0).normal(size=(1400, 32))).astype("f4"), [1100])
    second[:5] = first[:5]
    assert mpe(first, second) == pytest.approx(cdist(first, second).mean(), rel=1e-6)


def test_apd_and_prt_agree_with_cdist():
    first, second = np.split(np.random.default_rng(0).normal(1, size=(50, 8)), [20])
    assert apd(first, second) == pytest.approx(cdist(first, second, "cosine").mean())
    assert prt(first, second) == pytest.approx(cdist([first.mean(0)], [second.mean(0)], "cosine").item())


def test_procrustes_agrees_with_the_closed_form_and_ignores_rotation():
    rng, words = np.random.default_rng(0), [f"w{n}" for n in range(200)]
    first = rng.normal(1, size=(200, 8))
    second = first @ ortho_group.rvs(8, random_state=0) * rng.uniform(1, 5, size=(200, 1))
    second[0] *= -1
    a, b = (unit - unit.mean(0) for unit in (x / np.linalg.norm(x, axis=1)[:, None] for x in (first, second)))
    left, _, right = np.linalg.svd(a.T @ b)
    distances = aligned_distances(Space(words, first), Space(words[::-1], second[::-1]), words)
    np.testing.assert_allclose(distances, np.linalg.norm(a @ left @ right - b, axis=1), atol=1e-9)
    assert distances[0] > 1.9 > 0.1 > max(distances[1:])


def test_the_frequency_filter(texts):
    assert frequency_thresholds([400_000, 500_000], SgnsSettings()) == [0, 0]
    assert frequency_thresholds([400_000, 600_000], SgnsSettings()) == [8, 12]
    assert frequency_thresholds([50_000, 50_000], SgnsSettings(frequency_filter=True)) == [1, 1]
    settings = SgnsSettings(dimensions=4, epochs=1)
    spaces = [train_sgns(texts[0], settings, seed=1, threshold=0, keep=()) for _ in range(2)]
    assert "only0" in spaces[0].words and np.array_equal(spaces[0].vectors, spaces[1].vectors)
    filtered = train_sgns(texts[0], settings, seed=1, threshold=50, keep=["balta"]).words
    assert "balta" in filtered and "balko" not in filtered


def test_the_classifiers_sample_is_balanced_and_split_four_to_one(texts):
    train, held_out = balanced_samples(texts, 100, seed=0)
    assert np.bincount(train.periods).tolist() == [40, 40] and np.bincount(held_out.periods).tolist() == [10, 10]
    assert unique_words(texts) == {"only0", "only1"}


def test_masking_hides_the_words_that_give_a_period_away(encoder, tmp_path):
    texts = [tmp_path / "river", tmp_path / "money"]
    for text in texts:
        text.write_text(f"the {text.name} of music\n" * 100)

    def accuracy(mask):
        classifier = TimeClassifier(encoder, ClassifierSettings(mask=mask, lr_encoder=0.01, epochs=8))
        return list(classifier.fit(texts, Saving(Shelf(tmp_path / str(mask)))))[-1].history[-1]["accuracy"]

    assert (accuracy(False), accuracy(True)) == (1.0, 0.5)


def test_a_classifier_killed_in_mid_epoch_ends_with_identical_weights(encoder, texts, tmp_path):
    def fresh():
        return TimeClassifier(encoder, ClassifierSettings(max_sentences=200, lr_encoder=1e-3))

    whole, resumed, saving = fresh(), fresh(), Saving(Shelf(tmp_path / "broken"), every_seconds=0)
    list(whole.fit(texts, Saving(Shelf(tmp_path / "whole"))))
    next(progress for progress in fresh().fit(texts, saving) if progress.step == 4)
    assert [progress.step for progress in resumed.fit(texts, saving)] == list(range(4, 11))
    assert all(torch.equal(a, b) for a, b in zip(whole.parameters(), resumed.parameters(), strict=True))


def test_the_counts_of_contexts_are_those_of_a_plain_loop(monkeypatch):
    monkeypatch.setattr("raysem.change.contexts._BAND", 4)
    rng, expected = np.random.default_rng(0), np.zeros((9, 5))
    words, documents = rng.integers(-1, 9, 300), np.sort(rng.integers(20, size=300))
    for a, b in np.argwhere((documents[:, None] == documents) & (words[:, None] >= 0) & (words >= 0) & (words < 5)):
        expected[words[a], words[b]] += WEIGHTS[abs(a - b) - 1] if 0 < abs(a - b) <= len(WEIGHTS) else 0
    assert count_contexts(lambda: [(words, documents)], 9, 5).toarray() == pytest.approx(expected, rel=1e-5)


def test_the_context_model_finds_the_change_and_each_periods_neighbours(project, tmp_path):
    found = indexed(project.parent / "words", cache=tmp_path)
    assert found.counts["balta"] == [40, 40] and found.counts["absent"] == [0, 0]
    counts = {word: own.total for word, own in found.survey.words.items()}
    words = context_words(counts)
    rows, totals = Words(found.index.survey.output.path).rows(words), np.array([counts[word] for word in words])
    periods = [[(rows[forms], own) for forms, own in EraText(stage.output.path).blocks()] for stage in found.index.eras]
    matrices = [count_contexts(blocks.copy, len(words), len(words)) for blocks in periods]
    model = ContextModel.fit(matrices, dict.fromkeys(words, ()), totals.sum(1))
    shifts = dict(zip(words, model.shifts(matrices, list(range(len(words)))), strict=True))
    each = [model.company(matrix, [words.index("gimmu")], totals[:, n])[0] for n, matrix in enumerate(matrices)]
    company = dict(zip(("neighbours", "collocates"), zip(*each, strict=True), strict=True))
    assert spearman([shifts[word] for word in tiny.WORDS], list(tiny.GOLD.values())) > 0.8
    own = [words.index(word) for word in tiny.WORDS]
    distances = model.distances(matrices, own, shared := totals.min(1) > 0)
    assert spearman(distances, list(tiny.GOLD.values())) > 0.8
    dense = [matrix.toarray() for matrix in matrices]
    means = [side @ model.space.vectors / (side @ model.damping + 1e-12)[:, None] for side in dense]
    expected = [cosine(*(side[n] - side[shared].mean(0) for side in means)) for n in own]
    assert distances == pytest.approx(expected, abs=1e-4)
    for topic, collocates in zip(tiny.TOPICS, company["collocates"], strict=False):
        assert len(set(collocates) & set(topic)) >= 6 and "the" not in collocates
    assert "gimko" in company["neighbours"][1] and "balta" not in company["neighbours"][1]


def test_the_blend_by_hand():
    circe = Circe({"a": 1, "b": 5, "c": 5, "alone": 9}, {"c": 0.1, "b": 0.2, "a": 0.3})
    assert circe.blend(0.25) == {"a": 1.5, "b": 2.375, "c": 2.125}
    assert upper_half(circe.blend(0.25)) == {"a": 0, "b": 1, "c": 0}
    assert [heuristic_theta(accuracy) for accuracy in (0.4, 0.75, 1)] == [0, 0.5, 1]


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=1, max_size=20), st.floats(0, 1))
def test_the_blend_depends_only_on_order(rows, theta):
    first, second = (dict(enumerate(column)) for column in zip(*rows, strict=True))
    assert Circe(first, second).blend(theta) == Circe({k: v**3 + 7 for k, v in first.items()}, second).blend(theta)


def measured(name, **more):
    first, second, gold = (
        {f"{name}{n}": x for n, x in enumerate(row)} for row in np.random.default_rng(0).random((3, 20))
    )
    return Measured(name, {"sgns": first, "time_classifier": second}, 0.7, gold, **more)


def overlapping(first, second):
    """Has the first one's words too, in another spelling."""

    def both(one, other):
        return {f"{word.upper()}_nn": value for word, value in one.items()} | other

    parts = {part: both(first.parts[part], second.parts[part]) for part in second.parts}
    return replace(second, parts=parts, gold=both(first.gold, second.gold))


@pytest.mark.parametrize(
    ("datasets", "tuned_on"),
    [
        ([measured("a")], "one half"),
        ([measured("a"), measured("b", synthetic=True)], "one half"),
        ([measured("a"), measured("b")], "the other data sets"),
        ([measured("a"), replace(measured("a"), name="again")], "one half"),
        ([measured("a"), overlapping(measured("a"), measured("b"))], "the other data sets"),
        ([measured("a", tune_words=["a1", "a2", "a3"]), measured("b")], "its tuning words"),
    ],
)
def test_theta_is_never_tuned_on_the_words_that_it_is_scored_on(datasets, tuned_on):
    found = tuning(datasets[0], datasets, oracle=False)
    seen = {word.lower().removesuffix("_nn") for _, gold in found.objective.cases for word in gold}
    assert found.tuned_on.startswith(tuned_on) and seen and found.report_gold and seen.isdisjoint(found.report_gold)
    metrics = assess(datasets[0], Tuned(0.9, found.tuned_on, found.report_gold)).metrics
    assert metrics["rho_tuned"].value == pytest.approx(datasets[0].circe.rho(0.9, found.report_gold))
    assert metrics["rho_oracle"].value >= max(metrics[f"rho_{name}"].value for name in ("sgns", "heuristic"))


def test_tuning_words_do_not_count_in_the_binary_accuracy():
    scores = {"a": 1, "b": 2, "c": 3, "d": 4}
    data = Measured("x", {"sgns": scores}, gold=scores, binary_gold={"a": 1, "b": 0, "c": 1, "d": 1}, tune_words=["a"])
    assert assess(data).metrics["binary_accuracy"].value == 1


def test_without_gold_theta_is_the_heuristic():
    data = Measured("a", measured("a").parts, accuracy=0.7)
    result = assess(data)
    assert tuning(data, [data], oracle=False) is None
    assert (result.theta, result.theta_source) == (pytest.approx(0.4), "heuristic")


@given(st.integers(0, 100_000))
def test_shards_cover_the_usages_and_none_is_empty_or_too_large(usages):
    bounds = shard_bounds(usages)
    assert (bounds[0], bounds[-1]) == (0, usages) and all(0 < size <= LARGEST_SHARD for size in np.diff(bounds))


@given(st.integers(400, 100_000))
def test_no_shard_leaves_a_second_worker_idle(usages):
    assert max(np.diff(shard_bounds(usages))) <= usages / 2
