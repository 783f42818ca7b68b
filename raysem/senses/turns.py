"""When a word's senses changed their shares."""

import math
from typing import NamedTuple

import numpy as np

from raysem.senses.shares import times_log
from raysem.stats.permutation import Array

MOST_TURNS = 6
PRICE, PRICE_OF_A_SENSE = 4, 1.5
"""What a further turn must add to the log-likelihood, besides the log of the number of periods."""
WITHIN = 3.67
"""The fall in log-likelihood that bounds a change point's 95% interval (Siegmund 1988)."""


class Turn(NamedTuple):
    """The first period after a turn, and the earliest and the latest that it may be."""

    period: int
    earliest: int
    latest: int


def find_turns(counts: Array, dispersion: float, least: int) -> list[Turn]:
    """The best cuts of [periods, senses] into runs with steady shares: `least` of them, and more where they pay.

    The strongest comes first.
    """
    held = np.flatnonzero(counts.sum(1))
    before = np.pad(counts[held].cumsum(0), [(1, 0), (0, 0)])
    runs = np.maximum(before[None] - before[:, None], 0)
    fit = (times_log(runs).sum(-1) - times_log(runs.sum(-1))) / dispersion
    fit[np.tril_indices(len(fit))] = -np.inf  # [first, stop] of a run
    best, last_cuts = [fit[0]], []
    for _ in range(min(MOST_TURNS, len(held) - 1)):
        last_cuts.append((options := best[-1][:, None] + fit).argmax(0))
        best.append(options.max(0))
    price, least = PRICE + PRICE_OF_A_SENSE * (counts.shape[1] - 1) + math.log(len(held)), min(least, len(last_cuts))
    number = max(range(least, len(best)), key=lambda number: best[number][-1] - number * price)
    cuts = [len(held)]
    for chosen in reversed(last_cuts[:number]):
        cuts.insert(0, int(chosen[cuts[0]]))
    turns = {}
    for first, cut, stop in zip([0, *cuts], cuts, cuts[1:], strict=False):
        profile = fit[first] + fit[:, stop]
        likely = np.flatnonzero(profile >= profile[cut] - WITHIN)
        # Periods with no usages before a cut may hold the turn as well.
        turns[Turn(int(held[cut]), int(held[likely[0] - 1]) + 1, int(held[likely[-1]]))] = (
            profile[cut] - fit[first, stop]
        )
    return sorted(turns, key=lambda turn: -turns[turn])
