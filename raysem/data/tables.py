"""Delimited tables as people save them: any usual separator, any letter case, empty rows, a title on top."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from raysem.data.text import MAX_LINE, read_lines
from raysem.errors import InputError
from raysem.files import written_aside

SEPARATORS = "\t;,| "
HEADER_WITHIN = 30
_FORMULA = re.compile(r"'*[=+\-@]")

csv.field_size_limit(MAX_LINE)

Columns = Mapping[str, Collection[str]]
"""Our name for each column, and the names that files give it, the most telling first."""


class Row(NamedTuple):
    line: int
    cells: list[str]


class Record(NamedTuple):
    line: int
    cells: dict[str, str]


def column_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def match_columns(names: Iterable[str], columns: Columns) -> dict[str, int]:
    """Where each of `columns` stands among `names`."""
    keys = [column_key(name) for name in names]
    found = {ours: [keys.index(key) for key in theirs if key in keys] for ours, theirs in columns.items()}
    return {ours: places[0] for ours, places in found.items() if places}


def split_rows(lines: Iterable[str], separator: str, *, first_line: int = 1, quoted: bool = True) -> Iterator[Row]:
    """The rows that are not empty. Raises `csv.Error` where the quotes do not pair up."""
    if separator == " ":
        lines = (line.strip() for line in lines)
    quote = '"' if quoted else None
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, strict=True, skipinitialspace=separator in ", ")
    line = first_line
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from None


def open_table(
    path: Path, columns: Columns, required: Collection[str], *, quoted: bool = True
) -> Iterator[Record] | None:
    """Stream the rows under the first line that names the `required` columns. None if no line does."""
    for number, line in enumerate(islice(read_lines(path), HEADER_WITHIN), 1):
        for separator in SEPARATORS:
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=separator == " "), [])
            places = match_columns(header, columns)
            # Split at spaces, a title such as "Word score list" would pass for a header.
            if places.keys() >= set(required) and (separator != " " or len(places) == len(line.split())):
                rows = _body(path, number, separator, quoted)
                return (_record(path, row, places, len(header)) for row in rows if row.cells != header)
    return None


def read_table(path: Path, columns: Columns, required: Collection[str], *, quoted: bool = True) -> list[Record] | None:
    records = open_table(path, columns, required, quoted=quoted)
    return None if records is None else list(records)


def _body(path: Path, header_line: int, separator: str, quoted: bool) -> Iterator[Row]:
    def rows(quoted: bool) -> Iterator[Row]:
        lines = islice(read_lines(path), header_line, None)
        return split_rows(lines, separator, first_line=header_line + 1, quoted=quoted)

    try:
        if quoted and separator == "\t":
            deque(rows(quoted), maxlen=0)
    except csv.Error:  # Quotes that do not pair up show that this is TSV of the kind without quoting.
        quoted = False
    try:
        yield from rows(quoted)
    except csv.Error as error:
        raise InputError(f"{path}, {error}. Put the cell in quotes, and double the quotes inside it.") from None


def _record(path: Path, row: Row, places: Mapping[str, int], width: int) -> Record:
    if any(cell.strip() for cell in row.cells[width:]):
        raise InputError(
            f"{path}, line {row.line}: {len(row.cells)} cells under a header of {width}. "
            "Put cells that hold the separator in quotes."
        )
    cells = row.cells + [""] * (width - len(row.cells))
    return Record(row.line, {name: cells[place] for name, place in places.items()})


def unguard(cell: str) -> str:
    """Undo the apostrophe that `write_table` puts before a would-be formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_table(path: Path, rows: Iterable[Sequence[object]], header: Sequence[str] | None = None) -> None:
    """Write TSV. A table with a header is for people, so text that a spreadsheet would run gets an apostrophe.

    One without is a shared task's answer file, whose ids must stay exactly as they are.
    """
    with written_aside(path) as aside, aside.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        if header:
            writer.writerow(header)
            rows = ([f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row] for row in rows)
        writer.writerows(rows)
