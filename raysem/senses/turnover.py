"""Words that are new, and words that are gone."""

from collections.abc import Sequence
from typing import Literal, TypedDict

import numpy as np

from raysem.change.examples import Example
from raysem.corpus.counts import Survey

Coming = Literal["new", "gone"]

RARER, FAR_RARER = 4, 20
"""How many times rarer a word must be at one end of the timeline: where it is too rare there to rank, and elsewhere."""
LEAST_DOCUMENTS = 3
ENDS: dict[Coming, int] = {"new": 0, "gone": -1}
"""The era that lacks the word."""


class Turnover(TypedDict):
    """`counts` are by period. The `first` and the `last` date are periods where the text has no dates."""

    word: str
    verdict: Coming
    counts: list[int]
    first: str
    last: str
    examples: list[Example]


def new_and_gone(survey: Survey, words: Sequence[str], least: int, alpha: float) -> list[tuple[str, Coming]]:
    """The `words` that have `least` usages in some era, and far fewer in the first or the last. The surest come first.

    A binomial test must agree, which counts a word's usages in one document as one.
    """
    from scipy.stats import binom, false_discovery_control

    if not (words := [word for word in words if max(survey.words[word].total) >= least]):
        return []
    counts, documents = (
        np.array([getattr(survey.words[word], kind) for word in words]) for kind in ("total", "documents")
    )
    sizes, rows = np.array(survey.tokens), np.arange(len(words))
    peak = np.where(counts >= least, counts / sizes, 0).argmax(1)
    most, held = counts[rows, peak], documents[rows, peak]
    found: dict[tuple[str, Coming], tuple[float, int]] = {}
    for verdict, end in ENDS.items():
        few = counts[:, end]
        units = np.ceil(few * held / most)
        p_values = binom.cdf(units, units + held, sizes[end] / (sizes[end] + sizes[peak]))
        rarer = most / sizes[peak] >= np.where(few < least, RARER, FAR_RARER) * few / sizes[end]
        sure = (false_discovery_control(p_values) <= alpha) & (held >= LEAST_DOCUMENTS)
        found |= {(words[row], verdict): (p_values[row], -most[row]) for row in np.flatnonzero(rarer & sure)}
    return sorted(found, key=found.__getitem__)


def is_respelt(survey: Survey, word: str, verdict: Coming, apart: Sequence[int]) -> bool:
    """Whether the era that lacks the word mostly writes it as two, and often enough. `apart` counts that by era."""
    joined, end = survey.words[word].total, ENDS[verdict]
    rates = np.add(joined, apart) / survey.tokens
    return apart[end] > 2 * joined[end] and rates.max() < RARER * rates[end]
