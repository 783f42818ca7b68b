"""Finding a word's senses, their grain, their labels and their kinds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.covariance import ShrunkCovariance
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity

from raysem.change.distances import unit
from raysem.change.samples import Sighting
from raysem.data.records import Mark, MarkedText, Usage
from raysem.errors import InputError
from raysem.senses.dictionary import Dictionary, load_dictionaries, make_dictionaries, save_dictionaries
from raysem.senses.glossary import CLOSED_CLASSES, RIDGE, Glossary, Whitened
from raysem.senses.grain import GRAIN, calibrate, read_grain, write_grain
from raysem.senses.inventory import find_senses, follow_labels
from raysem.senses.parts import find_parts
from raysem.senses.profile import Inquiry, profile
from raysem.senses.verdicts import judge

WIDTH = 64


def around(senses, distance=0.4, noise=0.08, seed=0):
    """The senses' true centres lie that far apart in cosine distance."""
    centres = np.sqrt(distance) * np.eye(WIDTH)[senses] + np.sqrt(1 - distance) * np.eye(WIDTH)[-1]
    return unit(centres + np.random.default_rng(seed).normal(0, noise, centres.shape))


@pytest.mark.parametrize("noise", [0.03, 0.08, 0.11])
def test_the_grain_decides_whatever_the_noise(noise):
    truth = np.repeat([0, 1, 2], [120, 60, 20])
    assert adjusted_rand_score(truth, found := find_senses(around(truth, noise=noise), 0.3)) > 0.9
    assert np.bincount(found).tolist() == sorted(np.bincount(found), reverse=True)
    assert not find_senses(around(truth, noise=noise), 0.3, coarseness=1.8).any()
    assert not find_senses(around(truth * 0, noise=noise), 0.3).any()


def test_without_a_calibration_clear_senses_are_found_and_one_stays_one():
    truth = np.repeat([0, 1], 50)
    assert adjusted_rand_score(truth, find_senses(around(truth, noise=0.04), None)) == 1
    assert not find_senses(around(truth * 0), None).any()


@given(st.integers(1, 60), st.integers(1, 4), st.sampled_from([0.0, 0.1]), st.sampled_from([None, 0.01, 0.3]))
def test_every_usage_gets_a_sense_and_no_number_is_skipped(usages, senses, noise, grain):
    found = find_senses(around(np.arange(usages) % senses, noise=noise), grain)
    assert len(found) == usages and np.bincount(found).all()


def test_usages_past_those_that_are_grouped_join_the_nearest_sense():
    truth = np.random.default_rng(0).integers(2, size=6000)
    assert adjusted_rand_score(truth, find_senses(around(truth), 0.2)) > 0.99


def test_given_senses_stay_and_the_other_usages_follow_them():
    given_senses = ["shore", None, "2", None, "shore", "10"]
    senses, names = follow_labels(around([0, 0, 1, 1, 1, 2], noise=0.01), given_senses)
    assert [names[n] for n in senses] == ["shore", "shore", "2", "2", "shore", "10"] and names == ["2", "10", "shore"]


def test_the_calibrated_grain_keeps_four_senses_in_five_whole(tmp_path):
    """Sense n is made of two halves that lie (n + 1) / 50 apart."""
    texts = [MarkedText(f"{n} {half}", [Mark(0, 1, f"w{n}", "s", "g")]) for n in range(20) for half in (0, 1)] * 20

    def embed(usages):
        number = int(usages[0].text.split()[0])
        return around([int(usage.text[-1]) for usage in usages], (number + 1) / 50, 0.005)

    grain = calibrate(texts, embed)
    assert grain.in_language(grain.language) == pytest.approx(16 / 50, abs=0.011) and grain.in_language(None) < 0.25
    assert calibrate(texts[:100], embed) is None and read_grain(tmp_path) is None
    write_grain(tmp_path, grain)
    assert read_grain(tmp_path) == grain
    (tmp_path / GRAIN).write_text('{"format": 99}')
    with pytest.raises(InputError, match="format version 99"):
        read_grain(tmp_path)


GIVE = ["give", "gave", "given", "giving"]
GLOSSARY = Glossary(
    ["shore", "banking", "lender"],
    Whitened(np.eye(WIDTH)[[0, 1, 1]], np.zeros(WIDTH), np.eye(WIDTH)),
    frozenset({"the", "so"}),
    Glossary.of(["give"], {"give": GIVE}, None, None).lemmas,
)


def judged(earlier, later, word="bank", company=lambda sense, n: f"w{sense}x{n % 9}", differs=0):
    senses = np.array([*earlier, *later])
    usages = [Usage.between(f"the {company(sense, n)} ", word, " so the") for n, sense in enumerate(senses)]
    sample = [Sighting(usage, usage, int(n >= len(earlier)), f"d{n // 2}", "") for n, usage in enumerate(usages)]
    found = profile(word, sample, around(senses), Inquiry(2, GLOSSARY, 0.2))
    return found, judge({word: found}, {word: differs}, None, 1, 0.05)[word]


def mixed(share):
    return np.random.default_rng(0).permutation(np.arange(100) < 100 * share).astype(int)


@pytest.mark.parametrize(
    ("earlier", "later", "fates"),
    [
        (0, 0.2, ["shrunk", "gained"]),
        (0.15, 0.01, ["stable", "lost"]),
        (0.2, 0.6, ["shrunk", "grown"]),
        (0.3, 0.35, ["stable", "stable"]),
        (0, 0, ["stable"]),
    ],
)
def test_a_senses_verdict(earlier, later, fates):
    found, verdict = judged(mixed(earlier), mixed(later))
    assert verdict.fates == fates and verdict.changed == (set(fates) != {"stable"})
    assert (verdict.gained, verdict.lost) == ("gained" in fates, "lost" in fates)
    assert verdict.kind == ("sense" if verdict.changed else None)
    assert found["senses"][0]["shares"] == pytest.approx([1 - earlier, 1 - later])


def test_the_kinds_of_change():
    found, formula = judged(mixed(0), mixed(0.5), company=lambda sense, n: "world" if sense else f"w{n}")
    assert (formula.kind, formula.changed, found["formulas"], found["free_shift"]) == ("formula", 1, ["world bank"], 0)
    assert judged(mixed(0), mixed(0.5), "so")[1].kind == "grammar"
    assert judged(mixed(0), mixed(0), differs=1)[1][:4] == (0, 0, 0, "topic")


def test_a_label_has_substitutes_and_company_but_not_the_word_itself():
    found, _ = judged(mixed(0), mixed(0.4), company=lambda sense, n: f"{('muddy', 'savings')[sense]} {n}")
    assert [sense["label"] for sense in found["senses"]] == [
        "shore, lender; beside muddy",
        "lender, shore; beside savings",
    ]


def test_a_substitutes_fit_is_its_cosine_by_the_shrunk_covariance_and_survives_saving(tmp_path):
    rng, words = np.random.default_rng(0), [f"w{'x' * n}" for n in range(1, 20)]
    vectors, means = unit(rng.normal(1, [5, 1, 1, 0.2], (19, 4))), unit(rng.normal(size=(3, 4)))
    Glossary.of(words, {}, "en", lambda usages: vectors).save(tmp_path)
    precision = ShrunkCovariance(shrinkage=RIDGE / (1 + RIDGE)).fit(vectors).precision_
    seen = [(own - vectors.mean(0)) @ np.linalg.cholesky(precision) for own in (means, vectors)]
    np.testing.assert_allclose(Glossary.load(tmp_path).space.fits(means), cosine_similarity(*seen), atol=1e-6)


def test_a_formula_is_one_in_all_its_inflections():
    """No form alone has a fifth of the usages."""
    found, verdict = judged(mixed(0), mixed(0.4), "rise", lambda sense, n: GIVE[n % 5 % 4] if sense else f"w{n}")
    assert (verdict.kind, found["formulas"], found["senses"][1]["words"]) == ("formula", ["give rise"], ["give"])


def test_company_and_formulas_keep_their_capitals():
    found, _ = judged(mixed(0), mixed(0.5), company=lambda sense, n: "World" if sense else f"The w{n}")
    assert (found["formulas"], [sense["words"] for sense in found["senses"]]) == (["World bank"], [[], ["World"]])


def test_a_part_that_moves_is_a_sense_only_where_ordinary_words_drift_far_less():
    def verdicts(senses, seed=0):
        usage = Usage("the bank", 4, 8)
        sample = [Sighting(usage, usage, n // 100, f"d{n // 2}", "") for n in range(200)]
        found = profile("bank", sample, around(senses, 0.12, 0.04, seed), Inquiry(2, GLOSSARY, 0.2))
        return [judge({"bank": found}, {}, drift, 1, 0.05)["bank"] for drift in (0.001, 0.03, None)]

    calm, drifting, unknown = verdicts([*mixed(0), *mixed(0.3)])
    assert (calm.fates, drifting.fates, unknown.fates) == (["shrunk", "gained"], ["stable"], ["stable"])
    assert calm.profile["senses"][1]["shares"] == [0, 0.3]
    by_chance = [verdicts(np.random.default_rng(n).integers(8, size=200), n)[0].changed for n in range(60)]
    assert sum(by_chance) <= 5


@given(st.integers(1, 90), st.integers(1, 4), st.sampled_from([0.0, 0.1]))
def test_any_part_can_become_a_sense_and_leaves_every_other(usages, kinds, noise):
    senses = find_senses(units := around(np.arange(usages) % kinds, noise=noise), 0.3)
    parts = find_parts(units, senses)
    assert parts.members.shape == (usages, len(parts.distances)) and (parts.distances >= 0).all()
    for part in range(len(parts.distances)):
        sizes = np.bincount(parts.as_sense(part, senses))
        assert len(sizes) == senses.max() + 2 and sizes.min() >= 3


def test_scattered_usages_that_depart_in_one_direction_are_a_part_in_a_sample_of_any_size():
    for size in (200, 6000):
        new = np.arange(size) % 11 == 0
        units = np.where(new[:, None], around(new * 1, 0.18, 0.08), around(new * 1, 0.18, 0.03))
        parts = find_parts(units, np.zeros(size, int))
        best = (parts.members == new[:, None]).mean(0).argmax()
        assert adjusted_rand_score(new, parts.members[:, best]) > 0.85
        assert parts.distances[best] == pytest.approx(0.18, abs=0.04)


def test_words_that_were_screened_out_count_in_the_correction():
    found, alone = judged(mixed(0), mixed(0.12))
    assert alone.gained and not judge({"bank": found}, {}, None, 100_000, 0.05)["bank"].changed


def test_function_words_are_told_by_their_english_neighbours_or_else_by_their_frequency():
    german = dict(zip(range(12), "der und in von mit auf für über nicht aber wir sehr".split(), strict=True))  # noqa: SIM905
    english = dict(zip("the and in of with on for over not but we very".split(), range(12), strict=True))  # noqa: SIM905
    words = [*german.values(), *(f"Wort{'x' * n}" for n in range(30))]

    def embed(usages):
        numbers = [
            english.get(u.text, words.index(u.text) if u.text in words[:12] else 12 + (u.text in words)) for u in usages
        ]
        return around(numbers, 0.9, 0.01)

    assert Glossary.of(words, {"der": ["die"]}, "de", embed).function_words == {*german.values(), "die"}
    assert Glossary.of(words, {}, "de", None).function_words == {"der", "und"}


def test_a_common_word_needs_a_less_near_neighbour_and_a_noun_is_no_function_word():
    """Three forms of the article lie nearer to each other than to the English one, and so do three rare words."""
    sure = {f"w{letter}": (n, 0) for n, letter in enumerate("abcdefghij", 2)}
    common, rare = dict.fromkeys(["der", "die", "das"], (0, 1)), dict.fromkeys(["ra", "re", "ri"], (1, 1))
    nouns = {"Macht": (12, 0)} | {f"Wort{'x' * n}": (20 + n % 30, 0) for n in range(300)}
    places = common | sure | nouns | rare
    english = {word: (n, 0) for n, word in enumerate(CLOSED_CLASSES[:13])}

    def embed(usages):
        found = np.array([(places | english).get(usage.text, (60, 0)) for usage in usages])
        return around(found[:, 0], 0.9, 0.01) + 0.3 * found[:, 1:] * np.eye(WIDTH)[found[:, 0] % 2 + 55]

    assert Glossary.of(list(places), {}, "de", embed).function_words == {*common, *sure}


def test_a_definition_is_shown_only_if_it_is_near_and_has_no_rival():
    centres = around([0, 1, 2], noise=0)
    known = Dictionary(["a", "b"], ["05", "06"], [0, 0], centres[:2])
    assert known.nearest(np.array([centres[1], centres[2], centres[0] + centres[1]]), 0.2) == [1, None, None]
    assert known._replace(files=["05", "05"], seen=[0, 3]).nearest(centres[:1] + centres[1:2], 0.2) == [1]


def test_wordnets_definitions_follow_a_targets_word_class(tmp_path):
    files = {
        f"{prefix}{name}{suffix}": ""
        for name in ("noun", "verb", "adj", "adv")
        for prefix, suffix in (("data.", ""), ("", ".exc"))
    }
    files["index.sense"] = "bank%1:17:00:: 00000001 1 25\nbank%2:40:00:: 00000002 1 0\n"
    files["data.noun"] = '00000001 17 n 01 bank 0 000 | sloping land; "they sat on the bank"\n'
    files["data.verb"] = "00000002 40 v 01 bank 0 000 | keep money\n"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    made = make_dictionaries(tmp_path, ["Bank", "bank_vb", "absent"], lambda usages: np.eye(len(usages)))
    save_dictionaries(tmp_path, made)
    found = load_dictionaries(tmp_path)
    assert {word: own[:3] for word, own in found.items()} == {
        "Bank": (["sloping land", "keep money"], ["17", "40"], [25, 0]),
        "bank_vb": (["keep money"], ["40"], [0]),
    }
    assert found["Bank"].vectors.tolist() == [[1, 1, 0], [0, 0, 1]]
