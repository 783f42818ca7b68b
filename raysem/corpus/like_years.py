"""Comparing groups within like years, so that a difference of time does not pass for one between the groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

STRETCHES = 20
"""The years are cut into about that many stretches."""
SLACK = 1.2
"""How much more than its due a group may keep of a stretch."""
LEAST_MATCHED = 0.15
"""Groups with a smaller share of their words in like years are taken for periods."""


def matched_passages(every: pd.DataFrame, has_date: np.ndarray, groups: Sequence[str]) -> tuple[pd.Series | None, str]:
    """Which passages stay, if the groups can be matched, and the note on that."""
    dated, keys = every[has_date], ["group", "name", "year"]
    documents = dated.groupby(keys, as_index=False).words.sum()
    documents["stays"] = _within_like_years(
        documents.assign(lot=pd.util.hash_pandas_object(documents.name, index=False))
    )
    totals = every.groupby("group").words.sum()
    shares = documents[documents.stays].groupby("group").words.sum().reindex(totals.index, fill_value=0) / totals
    if shares.max() < LEAST_MATCHED or not shares.all():
        return None, (
            "The groups have hardly any years in common, so they are compared whole. What differs between them may "
            "be a change over time."
        )
    matched = ", ".join(f"{share:.0%} of {groups[group]}" for group, share in shares.items())
    years = documents.year[documents.stays]
    return dated.join(documents.set_index(keys).stays, keys).stays, (
        f"The groups are compared within like years, from {years.min()} to {years.max()}. Of their words, {matched} "
        "could be matched, and the rest is left out. --all-years compares all."
    )


def _within_like_years(documents: pd.DataFrame) -> NDArray[np.bool_]:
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
