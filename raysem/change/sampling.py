"""Drawing words' usages from one period of the index."""

import math
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from raysem.corpus.concordance import view
from raysem.corpus.period import PeriodText
from raysem.corpus.repeats import Numbers
from raysem.corpus.survey import Words
from raysem.data.records import Usage

LEAST_SHARE, EVEN_SHARES = 5, 3
"""A document gives that many usages, or that many times its even share if that is more."""


class Drawing(NamedTuple):
    """Up to `most` usages, each seen with `reach` words on both sides.

    Where `whole_words` are given, a usage is passed over that makes one of them with a neighbour, as in "govern ment".
    """

    most: int | None
    reach: int
    seed: int
    whole_words: Container[str] = ()


def forms_of(words: Words, wanted: Sequence[str], *, without_capital: bool) -> dict[str, Numbers]:
    """Every form of a target counts. Where capitals mark names, those of another word count only without one."""
    rows = np.where(words.plain | (not without_capital), words.rows(wanted), -1)
    own = pd.Series(places := np.flatnonzero(rows >= 0)).groupby(rows[places]).indices
    return {word: np.array(words.targets.get(word, places[own.get(n, [])]), int) for n, word in enumerate(wanted)}


def draw(
    period: PeriodText, words: Words, forms: Mapping[str, Numbers], how: Drawing
) -> dict[str, list[tuple[int, Usage]]]:
    """Each word's places and views, in random order, with no view twice and no document over its share.

    A usage's lot comes from the words around it, so the order of the rows does not matter.
    """
    spellings = words.spellings.to_numpy(object)
    codes = pd.util.hash_array(words.spellings.str.lower().to_numpy(object), hash_key=f"{how.seed % 10**16:016}")
    is_wanted = np.zeros(len(spellings), bool)
    is_wanted[np.concatenate([np.empty(0, int), *forms.values()])] = True
    places = np.flatnonzero(is_wanted[period.forms])
    documents = np.searchsorted(period.bounds, places, "right") - 1
    first, stop = period.bounds[documents], period.bounds[documents + 1]
    lots = np.zeros(len(places), np.uint64)
    for offset in range(-3, 4):
        lots = lots * np.uint64(0x9E3779B97F4A7C15) + codes[period.forms[np.clip(places + offset, first, stop - 1)]]
    of_form = pd.Series(places).groupby(period.forms[places]).indices
    share = math.inf if how.most is None else max(LEAST_SHARE, EVEN_SHARES * how.most / (len(period.bounds) - 1))

    def usages(own: Numbers) -> Iterator[tuple[int, Usage]]:
        numbers = np.concatenate([np.empty(0, int), *(of_form[form] for form in own.tolist() if form in of_form)])
        taken, seen = Counter[int](), set[Usage]()
        for n in numbers[np.lexsort((numbers, lots[numbers]))]:
            if taken[document := int(documents[n])] + 1 > share:
                continue
            place = int(places[n])
            before = spellings[period.forms[max(first[n], place - how.reach) : place]].tolist()
            word, *after = spellings[period.forms[place : min(stop[n], place + how.reach + 1)]].tolist()
            joined = [left + word for left in before[-1:] if left[1:]] + [
                word + right for right in after[:1] if right[1:]
            ]
            if (
                not any(own.lower() in how.whole_words for own in joined)
                and (usage := view(before, word, after)) not in seen
            ):
                taken[document] += 1
                seen.add(usage)
                yield place, usage

    return {word: list(islice(usages(own), how.most)) for word, own in forms.items()}
