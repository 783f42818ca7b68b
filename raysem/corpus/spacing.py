"""Words that a text writes as two, as "can not" for cannot."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from raysem.corpus.era import EraText

LONGEST = 60
"""Letters. A longer form is no two words, and its splits would grow with its square."""


def written_apart(
    forms: Mapping[str, Sequence[str]], spellings: pa.Array, eras: Sequence[EraText]
) -> dict[str, list[int]]:
    """For each word, how often each era has one of its `forms` with a space in it. `spellings` are the lexicon's."""
    joined = {(word, form.replace("-", "")) for word, own in forms.items() for form in own if len(form) <= LONGEST}
    splits = [(word, form[:at], form[at:]) for word, form in joined for at in range(1, len(form))]
    table = pd.DataFrame(splits, columns=["word", "first", "second"])
    numbers, halves = pd.factorize(pd.concat([table["first"], table.second]))
    half = compute.index_in(compute.utf8_lower(spellings), pa.array(halves, spellings.type)).fill_null(-1).to_numpy()
    rows, wanted = pd.factorize(np.array([len(halves), 1]) @ numbers.reshape(2, -1))
    counts, index = np.zeros((len(wanted), len(eras)), np.int64), pd.Index(wanted)
    for number, era in enumerate(eras):
        for own in (half[block].astype(np.int64) for block, _ in era.blocks()):
            at = np.flatnonzero((own[:-1] >= 0) & (own[1:] >= 0))
            found = index.get_indexer(own[at] * len(halves) + own[at + 1])
            counts[:, number] += np.bincount(found[found >= 0], minlength=len(wanted))
    sums = pd.DataFrame(counts[rows]).groupby(table.word).sum().reindex(forms, fill_value=0)
    return dict(zip(forms, sums.to_numpy().tolist(), strict=True))
