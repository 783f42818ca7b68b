"""The lemmas of nouns that have capitals. The dictionary gives a form only one, and the text can tell better."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raysem.corpus.era import EraText

FEMININE = ("eine", "einer", "zur")
"""These stand before a German noun only in the feminine singular."""
LEAST, SHARE = 3, 0.04
"""A noun is feminine if so many of its usages, and that share of them, follow one of those and any adjective."""


def noun_lemmas(forms: pd.DataFrame, eras: Sequence[EraText]) -> pd.Series:
    """The `base` of each form that is a `noun`.

    A feminine noun is no form of one that is not: Halle is not the dative of Hall. A lemma that is itself a form of
    another takes its own forms along, as Gedanken does Gedankens.
    """
    is_article, after = forms.key.isin(FEMININE).to_numpy(), np.zeros(len(forms), int)
    is_adjective = (~forms.noun & forms.key.str.contains("en?$")).to_numpy()
    for era in eras:
        places = np.flatnonzero(is_article[era.forms[:-2]]) + 1
        after += np.bincount(era.forms[places + is_adjective[era.forms[places]]], minlength=len(forms))
    nouns = forms.assign(after=after)[forms.noun & (forms.base != "")].sort_values("count", kind="stable")
    words = nouns.groupby("key").agg({"count": "sum", "after": "sum", "base": "last"})
    often = words.after > SHARE * words["count"]
    apart = often & (words.after >= LEAST) & words.base.isin(words.index[~often])
    lemmas = words.base.mask(apart, words.index)
    return nouns.key.map(lemmas.map(lemmas).fillna(lemmas))
