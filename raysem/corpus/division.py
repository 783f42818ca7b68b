"""Dividing the index's passages into periods, eras and documents, and saying how."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from raysem.corpus import columns
from raysem.corpus.dates import NO_DATE, Periods, earliest_day, in_order_of_time, periods_of, possible_days, span_name
from raysem.corpus.documents import document_names
from raysem.corpus.like_years import matched_passages
from raysem.corpus.metadata import AMBIGUOUS, FOLDER, NAME_DATE
from raysem.corpus.passages import Passages
from raysem.data.records import Dividing
from raysem.errors import InputError, counted, some

MOST_UNNAMED = 24
"""Periods that a column's values give by themselves."""
MOST_ERAS = 4
READ_IN_FULL = 20_000
"""Where there are more dates, those of one year are ordered as text, which is right for ISO dates and Unix times."""


class Division(NamedTuple):
    """`table` has each passage's period and era (-1 for none), its date and that date's order (-1 for none), and its
    document by name and by number.

    An era is a run of periods. `are_groups` says that the periods do not follow each other in time.
    """

    periods: list[str]
    eras: list[str]
    table: pa.Table
    are_groups: bool
    notes: list[str]


def divide(passages: Passages, how: Dividing, parts: np.ndarray | None, *, lines: bool) -> Division:
    """Where each period has its own files, `parts` is each passage's. With `lines`, each is a document."""
    notes = [f"The text is the column {name}." for name in passages.fact("text_column").unique() if name][:3]
    why, periods = passages.fact("left_out"), how.periods
    why[(why == "") & (passages.words == 0)] = "with no text"
    if parts is None:
        column = date_column(passages, how)
        cells = _dates(passages, column)
        if not periods:
            used = cells[(why == "") & (cells != "")]
            periods = _every(passages, used, how.every) if how.every else _own_periods(passages, column, used)
        numbers = period_numbers(passages, cells, periods)
        why = why.mask((why == "") & (numbers < 0), np.where(cells == "", "with no date", "in no period"))
        notes += [] if lines else [f"The periods go by {column if column == NAME_DATE else f'the column {column}'}."]
    else:
        column, cells, numbers = "", pd.Series("", why.index), parts
    assert periods
    dated, numbers = numbers, np.where(why == "", numbers, -1)
    for period in set() if how.every else set(range(len(periods))) - set(np.unique(numbers)):
        if left_out := " ".join(_left_out(passages, why.where(dated == period, ""), lines=lines)):
            way_out = "Check that, and the column or files that are read."
            raise InputError(f"{passages.source}: no text falls in the period {periods[period]}. {left_out} {way_out}")
        extent = f" The dates or groups are {_extent(cells)}. Change the periods." if column else " Check its files."
        raise InputError(f"{passages.source}: no text falls in the period {periods[period]}.{extent}")
    notes += _left_out(passages, why, lines=lines)
    era_of, eras = _eras(periods, np.bincount(numbers + 1, passages.words, len(periods) + 1)[1:])
    if lines:
        names, documents = passages.fact("document"), np.arange(len(why))
    else:
        names, documents, remarks = document_names(passages, how.columns.document, column, cells, era_of[numbers], eras)
        notes += remarks
    by_date = bool(column) and not lines and Periods(periods).dated
    dates = cells if by_date else _other_dates(passages, column, numbers >= 0)
    years, order = _years_and_order(dates)
    named = bool(column) and not (by_date or lines or columns.named([column], columns.ERA))
    are_groups = named and in_order_of_time(periods) not in ([*periods], [*periods][::-1])
    if named and how.like_years and order.max() >= 0:
        table = pd.DataFrame({"group": numbers, "name": names, "year": years, "words": passages.words})
        stays, note = matched_passages(table[numbers >= 0], order[numbers >= 0] >= 0, periods)
        notes.append(note)
        if stays is not None:
            numbers, are_groups = np.where(stays.reindex(table.index, fill_value=False), numbers, -1), True
    table = {"period": numbers, "era": era_of[numbers], "date": dates, "order": order}
    return Division(list(periods), eras, pa.table(table | {"name": names, "document": documents}), are_groups, notes)


def _eras(periods: Sequence[str], words: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each period's era, then -1, and the eras' names. Many periods are pooled into eras of about equal text."""
    held = np.flatnonzero(words)
    middles = (words.cumsum() - words / 2)[held] / words.sum()
    own = np.unique((middles * MOST_ERAS).astype(int) if len(held) > MOST_ERAS else held, return_inverse=True)[1]
    era_of = np.full(len(periods) + 1, -1)
    era_of[held] = own
    runs = [held[own == era] for era in range(own.max() + 1)]
    return era_of, [span_name(periods[run[0]], periods[run[-1]]) for run in runs]


def _other_dates(passages: Passages, dividing: str, used: np.ndarray) -> pd.Series:
    """Where the periods go by something else: the first date column that dates most of the text, if there is one."""
    names = [name for name in passages.names if name != dividing and (columns.is_date(name) or name == NAME_DATE)]
    for name in dict.fromkeys([*columns.named(names, columns.DATE), *sorted(names, key=NAME_DATE.__eq__)]):
        cells = passages[name].where(used, "")
        dates = cells.where(cells.isin([value for value in cells.unique() if earliest_day(value, in_full=False)]), "")
        if 2 * passages.words[dates != ""].sum() > passages.words[used].sum():
            return dates
    return pd.Series("", passages.file.index)


def _years_and_order(dates: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    codes, values = pd.factorize(dates, sort=True)
    days = [earliest_day(value, in_full=len(values) <= READ_IN_FULL) for value in values.tolist()]
    known = sorted((day, code) for code, day in enumerate(days) if day)
    order = np.full(len(values), -1)
    order[[code for _, code in known]] = np.arange(len(known))
    return np.array([day[0] if day else 0 for day in days])[codes], order[codes]


def _every(passages: Passages, dates: pd.Series, years: int) -> list[str]:
    found = set()
    for place, value in dates.drop_duplicates().items():
        try:
            found.add(possible_days(value, years_only=True)[0][0])
        except ValueError as error:
            raise InputError(f"{passages.place(place)}: {error}") from None
    if not found:
        raise InputError(f"{passages.source}: its dates are all empty. Name their column with --date-column.")
    return periods_of(years, min(found), max(found))


def date_column(passages: Passages, how: Dividing) -> str:
    names, source, periods, given = passages.names, passages.source, how.periods, how.columns.date
    if given:
        return columns.given_column(source, names, given, "--date-column")
    dated = columns.named(names, columns.DATE)[:1] or [
        name for name in names if columns.is_date(name) and name != NAME_DATE
    ]
    dated = dated or [name for name in names if name == NAME_DATE]
    groups = columns.named(names, columns.GROUP)
    others = [name for name in names if name in (FOLDER, "sheet")]
    if periods and not Periods(periods).dated:
        wanted = {period.casefold() for period in periods}
        found = [name for name in groups + others if wanted & set(passages[name].str.casefold().unique())][:1]
        found = found or (groups + dated)[:1]
    elif periods or how.every:
        found = dated or (groups + others)[:1]
    else:
        found = columns.named(groups, columns.ERA)[:1] or groups[:1] + dated or others[:1]
    if len(found) > 1:
        raise InputError(f"{source}: the periods may go by {' or by '.join(found)}. Say which, with --date-column.")
    if not found:
        raise InputError(
            f"{source}: no dates or groups were found{f' among {some(names, 12)}' * bool(names)}. Name their column "
            "with --date-column. For a folder, give --metadata, or put the year in each file's name."
        )
    return found[0]


def _dates(passages: Passages, column: str) -> pd.Series:
    dates = passages[column]
    if column == NAME_DATE and (dates == AMBIGUOUS).any():
        raise InputError(f"{passages.file[0]}: the files' names hold {AMBIGUOUS}. Give their dates with --metadata.")
    return dates.mask(dates.str.casefold().isin(NO_DATE), "")


def period_numbers(passages: Passages, dates: pd.Series, names: Sequence[str]) -> np.ndarray:
    periods, (codes, values) = Periods(names), pd.factorize(dates)
    numbers = np.full(len(values), -1)
    for code, value in enumerate(values.tolist()):
        try:
            numbers[code] = number if value and (number := periods.of(value)) is not None else -1
        except ValueError as error:
            raise InputError(f"{passages.place(int(np.argmax(codes == code)))}: {error}") from None
    return numbers[codes]


def check_dates(passages: Passages, how: Dividing) -> None:
    """What can be refused from a text's first passages."""
    if how.periods and Periods(how.periods).dated:
        period_numbers(passages, _dates(passages, date_column(passages, how)), how.periods)
    elif how.every:
        date_column(passages, how)


def _own_periods(passages: Passages, column: str, dates: pd.Series) -> list[str]:
    values = list({value.casefold(): value for value in reversed(dates.unique().tolist())}.values())
    if not 2 <= len(values) <= MOST_UNNAMED:
        raise InputError(
            f"{passages.source}: its dates or groups are {_extent(dates)}. Name the periods to compare, as in "
            "--periods 1790-1899,1946-2026, or make them with --every 10."
        )
    if ordered := in_order_of_time(values):
        return ordered
    if len(values) == 2 and not columns.named([column], [*columns.ERA, *columns.DATE]):
        return sorted(values, key=str.casefold)
    raise InputError(
        f"{passages.source}: the order of {some(sorted(values), MOST_UNNAMED)} is not known, and the first is "
        f"compared with the last. Give them in order, as in --periods {','.join(sorted(values)[:2])}."
    )


def _extent(dates: pd.Series) -> str:
    values = dates[dates != ""].unique().tolist()
    with suppress(ValueError):
        years = [day[0] for value in values[:1_000_000] for day in possible_days(value, years_only=True)]
        return f"from {min(years)} to {max(years)}"
    return some(values, 10) or "all empty"


def _left_out(passages: Passages, why: pd.Series, *, lines: bool) -> Iterator[str]:
    rows = lines | (passages.fact("document") != "")
    for reason in why[why != ""].unique():
        own = why == reason
        if (own & rows).any():
            count = (own & rows).sum() if lines else (passages.file + passages.fact("document"))[own & rows].nunique()
            kind = "row" if lines or passages.fact("text_column").any() else "document"
            yield f"Left out: {counted(int(count), kind)} {reason}, first at {passages.place((own & rows).idxmax())}."
        if files := passages.file[own & ~rows & ~passages.file.isin(passages.file[~own].unique())].unique().tolist():
            yield f"Left out: {counted(len(files), 'file')} {reason}: {some(files)}."
