"""The first look, which spares the encoder the further usages of words whose senses do not move."""

import random

import numpy as np
import pandas as pd
import tiny
from test_inventory import around

from raysem.change.samples import Sighting
from raysem.data.records import Usage
from raysem.notebook import study
from raysem.senses.first_look import promise


def test_a_sense_that_moves_promises_most_even_if_it_goes_back():
    periods = np.repeat(np.arange(8), 6)
    sample = [Sighting(usage := Usage("a", 0, 1), usage, period, "", "") for period in periods]
    cases = [periods * 0, np.arange(48) % 2, periods >= 4, (periods >= 2) & (periods < 6)]
    one, steady, moved, reverted = (promise(sample, around(own.astype(int), noise=0.03), 0.3, 1) for own in cases)
    assert max(one, steady) < 0.01 and min(moved, reverted) > 0.6


def test_finalists_get_their_whole_samples_and_the_others_the_start_of_theirs(encoder, tmp_path):
    rng = random.Random(0)
    rows = [(n, " ".join(tiny.usage(rng, word, n % 3).text for word in tiny.WORDS)) for n in range(1900, 1980)]
    table = pd.DataFrame(rows, columns=["year", "text"])

    def usages(first_usages):
        change = {"candidates": 8, "controls": 0, "finalists": 3, "max_usages": 30, "first_usages": first_usages}
        how = {"encoder": encoder, "settings": {"change": change}, "vectors": True, "language": "none"}
        found = study(table, "1900-1939,1940-1979", workspace=tmp_path, **how)
        return found.usages.assign(vector=list(found.vectors))

    looked, whole = usages(12), usages(None)
    assert set(whole.groupby("word").size()) == {60} and sorted(looked.groupby("word").size()) == [24] * 5 + [60] * 3
    both = looked.merge(whole, on=["word", "document", "text", "start"])
    assert len(both) == len(looked)
    np.testing.assert_allclose(np.stack(both.vector_x), np.stack(both.vector_y), atol=1e-4)
