"""Sentences that show how a word was used."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Vectors, unit
from raysem.change.samples import Sighting

TELLING = 4
REACH = 160
"""Characters that an example shows on each side of the word."""


class Example(TypedDict):
    before: str
    word: str
    after: str
    source: str


def example(sighting: Sighting) -> Example:
    before, after = sighting.usage.before, sighting.usage.after
    return {
        "before": before if len(before) <= REACH else "… " + before[-REACH:].partition(" ")[2],
        "word": sighting.usage.target,
        "after": after if len(after) <= REACH else after[:REACH].rpartition(" ")[0] + " …",
        "source": ", ".join(filter(None, (sighting.date, sighting.document))),
    }


def telling(sample: Sequence[Sighting], vectors: NDArray[np.float32], periods: int) -> list[list[int]]:
    """For each period, the usages that are most like its own and least like the others'."""
    units, period = unit(vectors), np.array([sighting.period for sighting in sample])
    return [
        _telling(sample, units, period == n)[: TELLING if periods <= 4 else 1] if n in period else []
        for n in range(periods)
    ]


def _telling(sample: Sequence[Sighting], units: Vectors, inside: NDArray[np.bool_]) -> list[int]:
    """No two share a document or a phrase."""
    own = (units[inside].sum(0) - units[inside]) / max(int(inside.sum()) - 1, 1)
    margins = np.einsum("ij,ij->i", units[inside], own - units[~inside].mean(0))
    best, seen = [], set[object]()
    for row in np.flatnonzero(inside)[np.argsort(-margins)].tolist():
        usage = sample[row].view
        phrase = (*usage.before.lower().split()[-1:], "", *usage.after.lower().split()[:1])
        if seen.isdisjoint(marks := {sample[row].source, phrase}):
            best.append(row)
            seen |= marks
    return best
