"""What capitals say in a text: that a word is a name, that it is a noun, or nothing that can be relied on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raysem.corpus.counts import Meaning
from raysem.corpus.era import EraText
from raysem.corpus.lexicon import Case
from raysem.corpus.repeats import Numbers

MOST_UNCASED = 0.05
"""The share of a period's words that may lie in documents of one letter case."""
NOUN_SHARE = 0.25
"""Where this share of the thousand commonest words has a capital, nouns do."""
HERALD = 0.4
"""An article or an adjective is known by being followed by a capital that often."""
SELDOM, OFTEN, IN_THREE = 0.2, 0.5, 0.85
"""Where nouns have capitals, a name seldom follows a herald. Or it does not often, and three documents hold that share
of its usages."""
ENOUGH = 10
"""Usages from which such a share is taken."""
RARE, STEADY = 0.02, 0.6
"""A capital that a word has less often is left alone. Any other is a habit unless the other era keeps that share."""


class Capitals(NamedTuple):
    """What capitals mean, which is "nothing" unless the periods agree.

    By key: whether it is `usual` for it to have one inside a sentence, and whether it is then `no_noun`, but a name or
    the start of a quotation.
    """

    meaning: Meaning
    usual: NDArray[np.bool_]
    no_noun: NDArray[np.bool_]


def read_capitals(forms: pd.DataFrame, keys: Numbers, eras: Sequence[EraText], language: str | None) -> Capitals:
    """`keys` numbers the forms' keys."""
    cases, size = forms.case.to_numpy(), int(keys.max()) + 1
    inner = ~forms.initial.to_numpy()
    is_capital, is_lower = inner & (cases == Case.CAPITAL), inner & (cases == Case.LOWER)
    meanings, names, balance = set[Meaning](), np.zeros(size, bool), np.zeros(size)
    heralded, crowded = np.ones(size), np.zeros(size, bool)
    for era in eras:
        counts = _in_cased_documents(era, cases)
        capitals, lowers = (np.bincount(keys, counts * kind, size) for kind in (is_capital, is_lower))
        common = np.argsort(-(capitals + lowers))[: min(1000, np.count_nonzero(capitals + lowers))]
        capitalised, balance = capitals > lowers, balance + capitals - lowers
        nouns = language in ("de", "lb") or (len(common) == 1000 and capitalised[common].mean() >= NOUN_SHARE)
        uncased = counts.sum() < (1 - MOST_UNCASED) * len(era.forms)
        meanings.add("nothing" if uncased else "nouns" if nouns else "names")
        if nouns:
            own, is_crowded = _heralded(era, keys, is_capital, size)
            heralded, crowded = np.minimum(heralded, own), crowded | is_crowded
        else:
            names |= capitals > 4 * lowers
    names |= heralded < np.where(crowded, OFTEN, SELDOM)
    return Capitals(meanings.pop() if len(meanings) == 1 else "nothing", balance > 0, names)


def _in_cased_documents(era: EraText, cases: Numbers) -> Numbers:
    """How often each form occurs in the documents that have words with a capital and words without."""
    counts = np.zeros(len(cases), np.int64)
    for forms, documents in era.blocks():
        own = cases[forms]
        cased = (np.bincount(documents, own == Case.LOWER) > 0) & (np.bincount(documents, own >= Case.CAPITAL) > 0)
        counts += np.bincount(forms[cased[documents]], minlength=len(cases))
    return counts


def _capitals(era: EraText, keys: Numbers, is_capital: NDArray[np.bool_]) -> pd.DataFrame:
    """The place of each, its word, its document, and whether it follows a herald."""
    places, size = np.flatnonzero(is_capital[era.forms[1:]]) + 1, int(keys.max()) + 1
    words, before = keys[era.forms[places]], keys[era.forms[places - 1]]
    totals, counts = np.bincount(keys[era.forms], minlength=size), np.bincount(words, minlength=size)
    heralds = (np.bincount(before, minlength=size) > HERALD * (totals + 2)) & (2 * counts < totals)
    return pd.DataFrame(
        {"place": places, "word": words, "document": era.document_at(places), "heralded": heralds[before]}
    )


def _heralded(
    era: EraText, keys: Numbers, is_capital: NDArray[np.bool_], size: int
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The share of each key's capitals that follow a herald, and whether few documents hold most of them."""
    counts = np.bincount((found := _capitals(era, keys, is_capital)).word, minlength=size)
    heralded = np.bincount(found.word, found.heralded, size) / np.maximum(counts, 1)
    spread = found[["word", "document"]].value_counts()
    in_three = spread.groupby("word").head(3).groupby("word").sum().reindex(range(size), fill_value=0).to_numpy()
    crowded = (in_three > IN_THREE * counts) & (len(era.bounds) > 10)
    return np.where(counts >= ENOUGH, heralded, 1), crowded & (counts >= ENOUGH)


def nouns_as_names(forms: pd.DataFrame, keys: Numbers, era: EraText) -> Numbers:
    """The places of nouns in the documents that have them as names, as a novel may have a Doktor Stein.

    There they seldom follow a herald, and in the other documents they often do.
    """
    is_capital = (forms.case == Case.CAPITAL).to_numpy()
    found = _capitals(era, keys, is_capital & ~forms.initial.to_numpy())
    each = found.groupby(["word", "document"]).heralded.agg(["size", "sum"])
    seldom = (each["size"] >= ENOUGH) & (each["sum"] < SELDOM * each["size"])
    elsewhere = each.mul(~seldom, axis=0).groupby("word").transform("sum")
    named = each.index[seldom & (elsewhere["sum"] > OFTEN * elsewhere["size"])]
    places = np.flatnonzero((is_capital & np.isin(keys, named.get_level_values("word")))[era.forms])
    return places[pd.MultiIndex.from_arrays([keys[era.forms[places]], era.document_at(places)]).isin(named)]


def habitual_capitals(forms: pd.DataFrame, keys: Numbers, ends: Sequence[EraText]) -> NDArray[np.bool_]:
    """By key, whether one era gives it a capital where the other, after the same word, gives none."""
    size, is_capital = int(keys.max()) + 1, (forms.case == Case.CAPITAL).to_numpy()
    inner = ~forms.initial.to_numpy() & (is_capital | (forms.case == Case.LOWER).to_numpy())
    capitals, totals = (np.bincount(keys, forms["count"] * own, size) for own in (inner & is_capital, inner))
    mixed, each = inner & ((capitals > RARE * totals) & (2 * capitals < totals))[keys], []
    for era in ends:
        places = np.flatnonzero(mixed[era.forms[1:]]) + 1
        pairs = keys[era.forms[places]].astype(np.int64) * size + keys[era.forms[places - 1]]
        each.append(pd.Series(is_capital[era.forms[places]]).groupby(pairs).agg(["sum", "size", "mean"]))
    first, last = each[0].align(each[1], join="inner", axis=0)
    words, habitual = first.index.to_numpy() // size, np.zeros(size, bool)
    for own, other in ((first, last), (last, first)):
        found, expected = (np.bincount(words, counts, size) for counts in (own["sum"], own["size"] * other["mean"]))
        habitual |= (found >= 2 * ENOUGH) & (expected < STEADY * found)
    return habitual
