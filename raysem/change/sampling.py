"""Drawing words' usages from one era of the index."""

import math
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyarrow import compute

from raysem.corpus.concordance import view
from raysem.corpus.era import EraText
from raysem.corpus.repeats import ODD, Numbers
from raysem.corpus.survey import Words
from raysem.corpus.words import join_words
from raysem.data.records import Usage

LEAST_SHARE, EVEN_SHARES = 5, 3
"""A document gives that many usages, or that many times its even share if that is more."""


class Drawing(NamedTuple):
    """Up to `most` usages of each period, each seen with `reach` words on both sides.

    Where `whole_words` are given, a usage is passed over that makes one of them with a neighbour, as in "govern ment".
    A word that has a number in `fewer` gets only the first so many.
    """

    most: int | None
    reach: int
    seed: int
    whole_words: Container[str] = ()
    fewer: Mapping[str, int | None] = {}


class Spans(NamedTuple):
    """Where a word's or a phrase's usages begin, and how many words each has."""

    places: Numbers
    lengths: Numbers


class Drawn(NamedTuple):
    place: int
    length: int
    view: Usage


def occurrences(
    era: EraText, words: Words, wanted: Sequence[str], *, without_capital: bool, but: Numbers | None = None
) -> dict[str, Spans]:
    """All `but` those at some places.

    Every form of a target counts. Where capitals mark names, those of another word count only without one.
    """
    rows = np.where(words.plain | (not without_capital), words.rows(wanted)[: len(words.plain)], -1)
    own = pd.Series(numbers := np.flatnonzero(rows >= 0)).groupby(rows[numbers]).indices
    forms = {word: words.targets.get(word, numbers[own.get(n, [])].tolist()) for n, word in enumerate(wanted)}
    is_wanted = np.zeros(len(rows), bool)
    is_wanted[[form for own in forms.values() for form in own]] = True
    places = np.flatnonzero(is_wanted[era.forms])
    places = places if but is None else places[~np.isin(places, but)]
    of_form, found = pd.Series(places).groupby(era.forms[places]).indices, {}
    for word, own in forms.items():
        single = places[np.concatenate([np.empty(0, int), *(of_form[form] for form in own if form in of_form)])]
        phrase = words.phrases.get(word, ())
        longer = era.places_of(phrase) if phrase else single[:0]
        found[word] = Spans(np.r_[single, longer], np.repeat([1, len(phrase)], [len(single), len(longer)]))
    return found


def _codes(words: Words, seed: int) -> Numbers:
    """A random number for each form's spelling in lower case. Few at a time become Python's strings."""
    lower, key = compute.utf8_lower(words.spellings), f"{seed % 10**16:016}"
    parts = (lower[at : at + 2**16].to_numpy(zero_copy_only=False) for at in range(0, len(lower), 2**16))
    return np.concatenate([pd.util.hash_array(part, hash_key=key, categorize=False) for part in parts])


def draw(era: EraText, words: Words, found: Mapping[str, Spans], how: Drawing) -> dict[str, list[Drawn]]:
    """Each word's usages, period by period and in random order, with no view twice and no document over its share.

    A usage's lot comes from the words around it, so the order of the rows does not matter.
    """
    codes = _codes(words, how.seed)
    held = pd.Series(era.stretches["document"]).groupby(era.stretches["period"]).nunique()

    def usages(places: Numbers, lengths: Numbers, share: float) -> Iterator[Drawn]:
        documents = era.document_at(places)
        first, stop = era.bounds[documents], era.bounds[documents + 1]
        lots, taken, seen = np.zeros(len(places), np.uint64), Counter[int](), set[Usage]()
        for offset in range(-3, 4):
            lots = lots * ODD + codes[era.forms[np.clip(places + offset, first, stop - 1)]]
        for n in np.lexsort((places, lots)):
            if taken[document := int(documents[n])] + 1 > share:
                continue
            place, end = int(places[n]), int(places[n] + lengths[n])
            start = max(first[n], place - how.reach)
            near = words.spellings.take(era.forms[start : min(stop[n], end + how.reach)]).to_pylist()
            before, own, after = near[: place - start], near[place - start : end - start], near[end - start :]
            word = join_words(own) if own[1:] else own[0]
            joined = [left + word for left in before[-1:] if left[1:]]
            joined += [word + right for right in after[:1] if right[1:]]
            if (
                not any(own.lower() in how.whole_words for own in joined)
                and (usage := view(before, word, after)) not in seen
            ):
                taken[document] += 1
                seen.add(usage)
                yield Drawn(place, end - place, usage)

    def by_period(places: Numbers, lengths: Numbers, few: int | None) -> Iterator[Drawn]:
        periods = era.period_at(places)
        for period in np.unique(periods):
            share = math.inf if how.most is None else max(LEAST_SHARE, EVEN_SHARES * how.most / held[period])
            yield from islice(
                islice(usages(places[periods == period], lengths[periods == period], share), how.most), few
            )

    return {word: list(by_period(*spans, how.fewer.get(word))) for word, spans in found.items()}
