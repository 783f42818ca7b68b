"""The blend leans on what the corpus itself teaches where the encoder does not know the language."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from raysem.change.familiarity import KNOWN, UNKNOWN, USAGES, familiarity, merged_words, separation
from raysem.change.weights import blend_weights
from raysem.config.change import ChangeConfig

DEFAULTS = ChangeConfig(datasets={"a": "b"})


def shares(known, words, config=DEFAULTS):
    found = blend_weights(
        config.weights, config.unfamiliar_weights, known, words=words, enough=config.sgns_words, screened=False
    )
    return {part: weight / sum(found.values()) for part, weight in found.items()}


@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 10**8), st.integers(1, 10**8))
def test_sgns_gains_with_a_stranger_language_and_with_more_text(a, b, m, n):
    assert shares(min(a, b), max(m, n))["sgns"] >= shares(max(a, b), min(m, n))["sgns"] - 1e-12


def test_the_ends_of_the_rule():
    assert shares(0, 10**7) == pytest.approx({"sgns": 0.4, "contexts": 0.4, "centred_prt": 0.2})
    assert shares(0, 10**4)["contexts"] > 0.6 and "contexts" not in shares(1, 10**4)
    assert shares(1, 10**7)["sgns"] < 0.25 and shares(1, 10**4)["sgns"] < 0.01
    assert [familiarity(value) for value in (0.5, UNKNOWN, KNOWN, 1, None)] == [0, 0, 1, 1, 1]


def test_the_users_own_weights_hold_in_any_language():
    config = ChangeConfig(datasets={"a": "b"}, weights={"apd": 1, "sgns": 3})
    assert shares(0, 10**7, config) == {"apd": 0.25, "sgns": 0.75} and not config.asks_familiarity


def test_merged_words_differ_only_in_their_contexts():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=7)) for _ in range(300)]
    lines = [" ".join(rng.sample(words, 8)) for _ in range(1000)]
    usages = merged_words([lines[:500], lines[500:]], 0)
    assert usages and usages == merged_words([lines[::-1], []], 0) and not merged_words([lines[:20]], 0)
    for run in (usages[at : at + 2 * USAGES] for at in range(0, len(usages), 2 * USAGES)):
        assert len({usage.target for usage in run}) == 1
        assert [usage.text in lines for usage in run] == [True] * USAGES + [False] * USAGES


def test_separation_is_the_auc_of_the_cosine():
    vectors = np.random.default_rng(0).normal(size=(2 * USAGES, 5)) + np.repeat([[1.0], [-0.5]], USAGES, 0)
    units, pairs = (
        vectors / np.linalg.norm(vectors, axis=1, keepdims=True),
        list(zip(*np.triu_indices(2 * USAGES, 1), strict=True)),
    )
    expected = roc_auc_score([(a < USAGES) == (b < USAGES) for a, b in pairs], [units[a] @ units[b] for a, b in pairs])
    assert separation(vectors) == pytest.approx(expected)
