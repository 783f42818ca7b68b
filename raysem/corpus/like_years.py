"""Comparing groups within like years, so that a difference of time does not pass for one between the groups."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

STRETCHES = 20
"""The years are cut into about that many stretches."""
SLACK = 1.2
"""How much more than its due a group may keep of a stretch."""


def within_like_years(documents: pd.DataFrame) -> NDArray[np.bool_]:
    """Which documents stay, so that each group's words are spread alike over the years.

    `documents` has the columns group, year, words and lot. Those nearest in time to the other groups' stay first, and
    among equals the lot decides.
    """
    first, last = documents.year.min(), documents.year.max()
    table = documents.assign(stretch=(documents.year - first) // ((last - first) // STRETCHES + 1), gap=0.0)
    words = table.pivot_table("words", "stretch", "group", "sum", fill_value=0)
    due = pd.DataFrame(np.outer((words / words.sum()).min(axis=1), words.sum()), words.index, words.columns)
    for group, own in table.groupby("group"):
        years = np.unique(own.year)
        nearest = np.abs(table.year.to_numpy()[:, None] - _around(years, table.year.to_numpy())).min(1)
        table["gap"] += nearest * (table.group != group)
    table = table.sort_values(["gap", "lot"])
    so_far = table.groupby(["stretch", "group"]).words.cumsum()
    allowed = SLACK * due.stack().reindex(pd.MultiIndex.from_frame(table[["stretch", "group"]])).to_numpy()
    stays = (allowed > 0) & ((so_far == table.words) | (so_far - table.words / 2 <= allowed))
    return stays.reindex(documents.index).to_numpy()


def _around(years: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The two of the sorted `years` on either side of each wanted one, [wanted, 2]."""
    return years[np.clip(np.searchsorted(years, wanted)[:, None] + [-1, 0], 0, len(years) - 1)]
