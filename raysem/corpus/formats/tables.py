"""Tables with a document, or a part of one, in each row: delimited, JSON Lines, Parquet and workbooks."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from raysem.corpus import columns
from raysem.corpus.formats.social import with_text
from raysem.corpus.records import Passage
from raysem.data.tables import HEADER_WITHIN, column_key, named_cells, open_whole
from raysem.data.text import plain_name, read_lines
from raysem.errors import InputError, some

FIRST_ROWS = 200
"""By which the text's column is chosen."""

_KNOWN = {*columns.TEXT, *columns.DATE, *columns.GROUP, *columns.DOCUMENT}
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Row(NamedTuple):
    """`cells` is None on a sheet that has no header. `name` is what its own program calls it, if not its `place`."""

    place: str
    cells: dict[str, str] | None
    sheet: str = ""
    name: str = ""


Wanted = Callable[[str], bool]
"""Whether a column of that name makes its row the header."""


def read(path: Path, text_column: str | None) -> Iterator[Passage]:
    keys = [column_key(text_column)] if text_column else columns.TEXT
    found = False
    for sheet, rows in groupby(read_rows(path, lambda name: column_key(name) in keys), lambda row: row.sheet):
        first = list(islice(rows, FIRST_ROWS))
        if first[0].cells is None:
            why = f"on the sheet {sheet}, which has no text column"
            yield from (Passage(row.place, document=row.place, left_out=why) for row in chain(first, rows))
            continue
        found, name = True, columns.text_column(path, [row.cells or {} for row in first], text_column)
        for row in chain(first, rows):
            cells = row.cells or {}
            yield Passage(row.place, cells.pop(name, ""), (), row.name or row.place, cells, name)
    if not found:
        raise InputError(
            f"{path}: no header with a column for the text ({some(keys, 4)}) and rows under it. Name the column with "
            "--text-column. For plain text, give a file or a folder for each period."
        )


def read_rows(path: Path, wanted: Wanted) -> Iterator[Row]:
    return TABLE_FORMATS.get(Path(plain_name(path)).suffix, _delimited)(path, wanted)


def _telling(names: list[str], wanted: Wanted) -> int:
    """How much a row looks like the header."""
    return any(map(wanted, names)) * sum(wanted(name) or column_key(name) in _KNOWN for name in names)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value)


def _delimited(path: Path, wanted: Wanted) -> Iterator[Row]:
    breaks = 0  # A spreadsheet counts a cell of several lines as one row.
    for line, cells in open_whole(path, lambda names: _telling(names, wanted)):
        name, breaks = f"row {line - breaks}", breaks + sum(cell.count("\n") for cell in cells.values())
        yield Row(f"line {line}", cells, name=name)


def _flat(row: Mapping[str, object], prefix: str = "") -> dict[str, str]:
    """An object inside a row gives columns such as user.name. Lists and deeper objects are not kept."""
    cells: dict[str, str] = {}
    for name, value in row.items():
        if isinstance(value, dict) and not prefix:
            cells |= _flat(value, f"{name}.")
        elif not isinstance(value, dict | list):
            cells[prefix + name] = _cell(value)
    return cells


def _json_lines(path: Path, wanted: Wanted) -> Iterator[Row]:
    spelt: dict[str, str] = {}  # Rows may differ in the letter case of their names.
    for number, line in enumerate(read_lines(path), 1):
        try:
            row = {**json.loads(line)} if line.strip() else {}
            cells = _flat(with_text(dict(row)) if wanted("text") else row)
        except ValueError, TypeError, RecursionError:
            raise InputError(f"{path}, line {number}: not a JSON object. Write one on each line.") from None
        if "\\ud" in line or "\\uD" in line:  # A tweet that was cut inside an emoji.
            cells = {name: _HALF_A_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", cell) for name, cell in cells.items()}
        if cells:
            yield Row(f"line {number}", {spelt.setdefault(name.lower(), name): cell for name, cell in cells.items()})


def _parquet(path: Path, _: Wanted) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet

    try:
        rows = (row for batch in parquet.ParquetFile(path).iter_batches(256) for row in batch.to_pylist())
        yield from (Row(f"index {number}", _flat(row)) for number, row in enumerate(rows))
    except (ArrowException, OSError) as error:
        raise InputError(f"{path}: not a Parquet file, or one that is cut short ({error}). Get a new copy.") from None


def _workbook(path: Path, wanted: Wanted) -> Iterator[Row]:
    """Every sheet is read, and its name is the column sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        for name in book.sheet_names:
            rows = _sheet_rows(book, name, merges=path.suffix.lower() != ".ods")
            header = max(rows[:HEADER_WITHIN], key=lambda row: _telling(row, wanted), default=[])
            found, sheet = _telling(header, wanted), {"sheet": name} if len(book.sheet_names) > 1 else {}
            for number, row in islice(enumerate(rows, 1), rows.index(header) if found else 0, None):
                if any(map(str.strip, row)) and not (found and row == header):
                    yield Row(f"sheet {name}, row {number}", sheet | named_cells(header, row) if found else None, name)
    except (CalamineError, OSError) as error:
        raise InputError(f"{path}: not a workbook, or a damaged or locked one ({error}). Save it again.") from None


def _sheet_rows(book: Any, name: str, *, merges: bool) -> list[list[str]]:
    """A cell that is merged over several rows, as a year may be, holds for each."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


TABLE_FORMATS: dict[str, Callable[[Path, Wanted], Iterator[Row]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), _delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".jl", ".json"), _json_lines),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), _workbook),
    ".parquet": _parquet,
}
