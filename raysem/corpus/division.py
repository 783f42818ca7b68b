"""Dividing the index's passages into periods and documents, and saying how."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.dataset import Dataset

from raysem.corpus import columns
from raysem.corpus.dates import MAX_PERIODS, NO_DATE, Periods, in_order_of_time, possible_days
from raysem.corpus.metadata import AMBIGUOUS, FOLDER, NAME_DATE
from raysem.corpus.shard import OWN
from raysem.data.records import ColumnNames, Described
from raysem.errors import InputError, counted, some

FEWEST_DOCUMENTS, SHORT_ROW = 10, 100
"""An unknown column may be the document's if it has that many values, and a typical row has under that many words."""


class Passages:
    """The columns of all passages and of their files. Each is read when it is asked for."""

    def __init__(self, table: Dataset, described: Described, source: str) -> None:
        self._table, self.source = table, source
        self._of_files = pd.DataFrame.from_dict(described, "index", str)
        own = [name.removeprefix(OWN) for name in table.schema.names if name.startswith(OWN)]
        self.names: list[str] = list(dict.fromkeys([*self._of_files, *own]))
        self.file, self.words = self.fact("file"), self.fact("words").to_numpy()

    def fact(self, name: str) -> pd.Series:
        return self._table.to_table(columns=[name])[name].to_pandas()

    def __getitem__(self, name: str) -> pd.Series:
        cells = self.file.map(self._of_files[name]) if name in self._of_files else self.fact(OWN + name)
        return cells.fillna("").astype(str).str.strip()

    def place(self, number: int) -> str:
        return ", ".join(filter(None, (self.file[number], self.fact("place")[number])))


class Division(NamedTuple):
    """`table` has each passage's period (-1 for none), date, and document by name and by number."""

    periods: list[str]
    table: pa.Table
    notes: list[str]


def divide(
    passages: Passages, periods: Sequence[str] | None, given: ColumnNames, parts: np.ndarray | None, *, lines: bool
) -> Division:
    """Where each period has its own files, `parts` is each passage's. With `lines`, each is a nameless document."""
    notes = [f"The text is the column {name}." for name in passages.fact("text_column").unique() if name][:3]
    why = passages.fact("left_out")
    why[(why == "") & (passages.words == 0)] = "with no text"
    if parts is None:
        column = date_column(passages, periods, given.date)
        dates = _dates(passages, column)
        periods = periods or _own_periods(passages, column, dates[why == ""])
        numbers = period_numbers(passages, dates, periods)
        why = why.mask((why == "") & (numbers < 0), np.where(dates == "", "with no date", "in no period"))
        notes += [] if lines else [f"The periods go by {column if column == NAME_DATE else f'the column {column}'}."]
    else:
        column, dates, numbers = "", pd.Series("", why.index), parts
    assert periods
    numbers = np.where(why == "", numbers, -1)
    for period in set(range(len(periods))) - set(np.unique(numbers)):
        extent = f" The dates or groups are {_extent(dates)}. Change the periods." if column else " Check its files."
        raise InputError(f"{passages.source}: no text falls in the period {periods[period]}.{extent}")
    notes += _left_out(passages, why, lines=lines)
    if lines:
        names, documents = pd.Series("", why.index), np.arange(len(why))
    else:
        names, remarks = _documents(passages, given.document, column, dates, numbers, periods)
        notes, documents = notes + remarks, pd.factorize(names, sort=True)[0]
    table = pa.table({"period": numbers, "date": names if lines else dates, "name": names, "document": documents})
    return Division(list(periods), table, notes)


def date_column(passages: Passages, periods: Sequence[str] | None, given: str | None) -> str:
    names, source = passages.names, passages.source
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
    elif periods:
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


def check_dates(passages: Passages, periods: Sequence[str], given: str | None) -> None:
    """What can be refused from a text's first passages."""
    if Periods(periods).dated:
        period_numbers(passages, _dates(passages, date_column(passages, periods, given)), periods)


def _own_periods(passages: Passages, column: str, dates: pd.Series) -> list[str]:
    values = list({value.casefold(): value for value in reversed(dates[dates != ""].unique().tolist())}.values())
    if not 2 <= len(values) <= MAX_PERIODS:
        raise InputError(
            f"{passages.source}: its dates or groups are {_extent(dates)}. Name the periods to compare, as in "
            "--periods 1790-1899,1946-2026."
        )
    if ordered := in_order_of_time(values):
        return ordered
    if len(values) == 2 and not columns.named([column], [*columns.ERA, *columns.DATE]):
        return sorted(values, key=str.casefold)
    raise InputError(
        f"{passages.source}: the order of {some(sorted(values), MAX_PERIODS)} is not known, and the first is "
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


def _documents(
    passages: Passages, given: str | None, date: str, dates: pd.Series, numbers: np.ndarray, periods: Sequence[str]
) -> tuple[pd.Series, list[str]]:
    """Each passage's document. Where a period has only one, its passages stand in."""
    own, file, notes = passages.fact("document"), passages.file, []
    rows = bool(passages.fact("text_column").any())
    names = own if file.nunique() == 1 and (own != "").all() else (file + ", " + own).str.removesuffix(", ")
    if given:
        column: str | None = columns.given_column(passages.source, passages.names, given, "--document-column")
    else:
        column = _document_column(passages, date, dates, numbers) if rows else None
    if column:
        names = (cells := passages[column]).mask(cells == "", names)
        notes.append(f"Rows with the same {column} are one document.")
    elif rows:
        notes.append("Each row is a document. If several come from one text, name its column with --document-column.")
    for number, documents in names[numbers >= 0].groupby(numbers[numbers >= 0]).nunique().items():
        if documents == 1 and (inside := numbers == number).sum() > 1:
            names = names.mask(inside, names + ", " + passages.fact("place"))
            notes.append(
                f"{periods[number]} is one document, so its {'rows' if rows else 'paragraphs'} count as documents. If "
                "many come from one source, p-values are too low."
            )
    return names, notes


def _document_column(passages: Passages, date: str, dates: pd.Series, numbers: np.ndarray) -> str | None:
    """The first column with a usual name that joins rows. Or one that joins short rows which follow each other and
    share their date. Failing those, one that only names them."""
    used, names = numbers >= 0, [name for name in passages.names if name not in (date, NAME_DATE, FOLDER, "sheet")]
    usual = columns.named(names, columns.DOCUMENT)
    for name in usual:
        cells = passages[name][used]
        joins = cells[cells != ""].duplicated().any() and cells.groupby(numbers[used]).nunique().min() > 1
        # An id that recurs with another date or file is a count that started again.
        if joins and (name.lower() != "id" or (passages.file + dates)[used].groupby(cells).nunique().max() == 1):
            return name
    others = set(names) - {*columns.named(names, columns.GROUP), *filter(columns.is_date, names)}
    for name in sorted(others, key=names.index) if np.median(passages.words[used]) < SHORT_ROW else ():
        cells = passages[name][used]
        starts = cells != cells.shift()
        fewest = 2 * (numbers.max() + 1) if columns.named([name], columns.TEXT) else FEWEST_DOCUMENTS
        in_runs = fewest <= starts.sum() <= len(cells) / 1.5 and not cells[starts].duplicated().any()
        if in_runs and (starts | (dates[used] == dates[used].shift())).all():
            return name
    return next((name for name in usual if passages[name][used].is_unique), None)
