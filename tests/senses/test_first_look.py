"""The first look, which spares the encoder the further usages of words whose senses do not move."""

import random

import numpy as np
import pandas as pd
import tiny
from test_inventory import around

from raysem.change.samples import Sighting
from raysem.data.records import Usage
from raysem.files import read_json
from raysem.notebook import study
from raysem.report.methods import methods
from raysem.senses.first_look import by_promise, glimpse


def test_words_whose_senses_move_come_first_even_if_they_go_back_or_lie_within_the_grain():
    periods = np.repeat(np.arange(8), 6)
    sample = [Sighting(usage := Usage("a", 0, 1), usage, period, "", "") for period in periods]
    cases = {"one": periods * 0, "steady": np.arange(48) % 2, "reverts": (periods >= 2) & (periods < 6)}
    vectors = {word: around(own.astype(int), noise=0.03) for word, own in cases.items()}
    vectors |= {"near": around(periods // 4, 0.1, 0.03), "two": around(periods * 0, noise=0.03, seed=1)}
    glimpses = {word: glimpse(sample, own, 0.3, 1) for word, own in vectors.items()}
    assert by_promise(glimpses)[:2] == ["reverts", "near"] and glimpses["near"].shift == 0
    assert abs(glimpses["one"].moved) < 0.005 and glimpses["reverts"].shift > 0.6


def test_finalists_get_their_whole_samples_and_the_others_the_start_of_theirs(encoder, tmp_path):
    rng = random.Random(0)
    rows = [(n, " ".join(tiny.usage(rng, word, n % 3).text for word in tiny.WORDS)) for n in range(1900, 1980)]
    table = pd.DataFrame(rows, columns=["year", "text"])

    def usages(first_usages):
        change = {"candidates": 8, "controls": 0, "finalists": 3, "max_usages": 30, "first_usages": first_usages}
        how = {"encoder": encoder, "settings": {"change": change}, "vectors": True, "language": "none"}
        how["out"] = tmp_path / f"out-{first_usages}"
        found = study(table, "1900-1939,1940-1979", workspace=tmp_path, **how)
        return found.usages.assign(vector=list(found.vectors))

    looked, whole = usages(12), usages(None)
    assert set(whole.groupby("word").size()) == {60} and sorted(looked.groupby("word").size()) == [24] * 5 + [60] * 3
    for first_usages in (12, None):
        text = methods(summary := read_json(tmp_path / f"out-{first_usages}/summary.json"), *summary["change"]).methods
        assert ("A first look at a few usages chose the 3 words" in text) == bool(first_usages)
    both = looked.merge(whole, on=["word", "document", "text", "start"])
    assert len(both) == len(looked)
    np.testing.assert_allclose(np.stack(both.vector_x), np.stack(both.vector_y), atol=1e-4)
