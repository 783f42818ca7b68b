"""One table of documents, each with a date or a group: CSV, TSV, JSON Lines or Parquet. It is streamed."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from raysem.data.dates import MAX_PERIODS, Period, Periods, possible_days
from raysem.data.records import Document
from raysem.data.tables import Columns, Record, column_key, match_columns, open_table
from raysem.data.text import plain_name, read_lines
from raysem.errors import InputError, counted, some

_TEXT = ["text", "fulltext", "content", "body", "speech", "transcript", "sentence", "tweet", "article", "abstract"]
_DATE = ["date", "year", "datetime", "timestamp", "createdat", "published", "publicationdate", "pubdate", "decade"]
_GROUP = ["period", "era", "group", "grouping", "corpus", "subcorpus"]
_DOCUMENT = ["documentid", "docid", "document", "doc", "id", "filename", "file", "url"]


class ColumnNames(NamedTuple):
    """The names that the user gave. The other columns are found by their usual names."""

    text: str | None = None
    date: str | None = None
    document: str | None = None


class DatedTable:
    """A table of dated documents.

    Opening it reads every row once, so that a bad date or an empty period is refused at once.
    """

    def __init__(self, path: Path, periods: Sequence[str] | None, names: ColumnNames) -> None:
        self.path = path
        by_date = bool(periods) and Periods(periods or ()).dated
        usual = _TEXT, _DATE + _GROUP if by_date else _GROUP + _DATE, _DOCUMENT
        self._columns = {
            ours: [column_key(given)] if given else keys
            for ours, given, keys in zip(ColumnNames._fields, names, usual, strict=True)
        }
        self._required = ["text", "date", *(["document"] if names.document else [])]
        self.periods = Periods(periods or self._own_periods())
        self._period_of = lru_cache(maxsize=100_000)(self.periods.of)
        self.notes = self._check()

    def documents(self, period: int) -> Iterator[Document]:
        """A row is a document, and so are all rows of one period with the same document id."""
        for number, (_, cells) in enumerate(self._records(), 1):
            if (date := cells["date"].strip()) and self._period_of(date) == period:
                name = cells.get("document", "").strip() or f"row {number}"
                yield Document(name, date, cells["text"])

    def _own_periods(self) -> list[str]:
        values: set[str] = set()
        for _, cells in self._records():
            values.add(cells["date"].strip())
            if len(values) > MAX_PERIODS + 1:
                break
        if not 2 <= len(values := values - {""}) <= MAX_PERIODS:
            raise InputError(
                f"{self.path}: its dates or groups are {self._extent()}. Name the periods to compare, as in "
                "--periods 1790-1899,1946-2026."
            )
        return sorted(values, key=lambda value: (Period.named(value).days or (), value))

    def _extent(self) -> str:
        values = list(islice(filter(None, (cells["date"].strip() for _, cells in self._records())), 1_000_000))
        try:
            years = [day[0] for value in set(values) for day in possible_days(value, years_only=True)]
            return f"from {min(years)} to {max(years)}"
        except ValueError:
            return some(dict.fromkeys(values), 10) or "all empty"

    def _check(self) -> list[str]:
        rows = [0] * len(self.periods.periods)
        left_out: dict[str, list[int]] = {}
        for line, cells in self._records():
            date = cells["date"].strip()
            try:
                period = self._period_of(date) if date else None
            except ValueError as error:
                raise InputError(f"{self.path}, line {line}: {error}") from None
            if period is not None and cells["text"].strip():
                rows[period] += 1
            else:
                why = "with no date" if not date else "in no period" if period is None else "with no text"
                left_out.setdefault(why, [0, line])[0] += 1
        if 0 in rows:
            raise InputError(
                f"{self.path}: no text falls in the period {self.periods.periods[rows.index(0)].name}. "
                f"The table's dates or groups are {self._extent()}. Change the periods."
            )
        return [f"Left out: {counted(n, 'row')} {why}, first on line {line}." for why, (n, line) in left_out.items()]

    def _records(self) -> Iterator[Record]:
        read = TABLE_FORMATS.get(Path(plain_name(self.path)).suffix, open_table)
        if (records := read(self.path, self._columns, self._required)) is None:
            wanted = "; ".join(f"{ours}: {some(self._columns[ours], 4)}" for ours in self._required)
            raise InputError(
                f"{self.path}: no header with all of these columns ({wanted}). Name them with --text-column and "
                "--date-column. For plain text, give a file or a folder for each period."
            )
        return records


def _cell(value: object) -> str:
    return "" if value is None or value != value else str(value)


def _json_lines(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Record] | None:
    def objects() -> Iterator[tuple[int, dict[str, object]]]:
        for number, line in enumerate(read_lines(path), 1):
            try:
                yield from [(number, {**json.loads(line)})] if line.strip() else ()
            except (ValueError, TypeError, RecursionError):
                raise InputError(f"{path}, line {number}: not a JSON object. Write one on each line.") from None

    names = list({name: None for _, row in islice(objects(), 100) for name in row})
    keys = {ours: column_key(names[place]) for ours, place in match_columns(names, columns).items()}
    if not keys.keys() >= set(required):
        return None
    rows = ((number, {column_key(name): value for name, value in row.items()}) for number, row in objects())
    return (Record(number, {ours: _cell(row.get(key)) for ours, key in keys.items()}) for number, row in rows)


def _parquet(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Record] | None:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
    except (ArrowException, OSError) as error:
        raise InputError(f"{path}: not a Parquet file, or one that is cut short ({error}). Get a new copy.") from None
    names = file.schema_arrow.names
    found = {ours: names[place] for ours, place in match_columns(names, columns).items()}
    if not found.keys() >= set(required):
        return None
    rows = (row for batch in file.iter_batches(256, columns=list(set(found.values()))) for row in batch.to_pylist())
    return (Record(n, {ours: _cell(row[name]) for ours, name in found.items()}) for n, row in enumerate(rows, 1))


TABLE_FORMATS: dict[str, Callable[[Path, Columns, Sequence[str]], Iterator[Record] | None]] = {
    ".csv": open_table,
    ".parquet": _parquet,
    **dict.fromkeys((".jsonl", ".ndjson", ".jl", ".json"), _json_lines),
}
"""Readers by a file's ending, each of which gives None if the columns are not there. Any other file is delimited."""
