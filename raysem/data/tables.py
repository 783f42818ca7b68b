"""Delimited tables as people save them: any usual separator, any letter case, empty rows, a title on top."""

import csv
import heapq
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from raysem.data.text import MAX_LINE, read_lines
from raysem.errors import InputError
from raysem.files import written_aside

SEPARATORS = "\t;,| "
HEADER_WITHIN = 30
_WIDEST = 100_000
"""Characters of a header."""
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


def _headers(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Each line that may be the header, split at each separator."""
    for number, line in enumerate(islice(read_lines(path), HEADER_WITHIN), 1):
        for separator in SEPARATORS:
            yield (
                number,
                separator,
                next(csv.reader([line[:_WIDEST]], delimiter=separator, skipinitialspace=separator == " "), []),
            )


def open_table(
    path: Path, columns: Columns, required: Collection[str], *, quoted: bool = True
) -> Iterator[Record] | None:
    """Stream the rows under the first line that names the `required` columns. None if no line does."""
    for number, separator, header in _headers(path):
        places = match_columns(header, columns)
        # Split at spaces, a title such as "Word score list" would pass for a header.
        if places.keys() >= set(required) and (separator != " " or len(places) == len(list(filter(None, header)))):
            rows = _body(path, number, separator, header, quoted)
            return (Record(line, {name: cells[place] for name, place in places.items()}) for line, cells in rows)
    return None


def open_whole(path: Path, telling: Callable[[list[str]], int]) -> Iterator[Record]:
    """Stream all the columns, under the line that is most `telling` of a header. There are no rows if none is."""
    found = [own for own in _headers(path) if (count := telling(own[2])) and (own[1] != " " or count == len(own[2]))]
    for number, separator, header in heapq.nlargest(1, found, key=lambda own: (telling(own[2]), len(own[2]) > 1)):
        yield from (
            Record(line, named_cells(header, cells)) for line, cells in _body(path, number, separator, header, True)
        )


def named_cells(header: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    """A column whose name is missing or taken goes by its number."""
    named: dict[str, str] = {}
    for number, (name, cell) in enumerate(zip(map(str.strip, header), cells, strict=True), 1):
        named[name if name and name not in named else f"column {number}"] = cell
    return named


def read_table(path: Path, columns: Columns, required: Collection[str], *, quoted: bool = True) -> list[Record] | None:
    records = open_table(path, columns, required, quoted=quoted)
    return None if records is None else list(records)


def _body(path: Path, header_line: int, separator: str, header: list[str], quoted: bool) -> Iterator[Row]:
    """The rows under the header, each as wide as that."""

    def rows(quoted: bool) -> Iterator[Row]:
        lines = islice(read_lines(path), header_line, None)
        return split_rows(lines, separator, first_line=header_line + 1, quoted=quoted)

    width = len(header)
    try:  # Quotes that do not pair up, or that take in whole rows, show that this is TSV of the kind without quoting.
        quoted = quoted and not (separator == "\t" and any(_holds_rows(row, "\t", width) for row in rows(True)))
    except csv.Error:
        quoted = False
    try:
        for row in rows(quoted):
            if any(cell.strip() for cell in row.cells[width:]):
                raise InputError(
                    f"{path}, line {row.line}: {len(row.cells)} cells under a header of {width}. "
                    "Put cells that hold the separator in quotes."
                )
            if _holds_rows(row, separator, width):
                raise csv.Error(
                    f"line {row.line}: a quote opens here, and takes in the next lines, which look like rows"
                )
            if row.cells != header:
                yield Row(row.line, (row.cells + [""] * width)[:width])
    except csv.Error as error:
        raise InputError(f"{path}, {error}. Put the cell in quotes, and double the quotes inside it.") from None


def _holds_rows(row: Row, separator: str, width: int) -> bool:
    """Whether a cell's lines are rows that two stray quotes joined. Prose has commas too, but no date on each line."""
    if width < 2 or not any("\n" in cell for cell in row.cells):
        return False
    lines = [line.split(separator) for line in separator.join(row.cells).split("\n") if line.strip()]
    if separator == "\t":
        return len(lines) > 1 and all(len(cells) == width for cells in lines)
    shapes = ({re.sub(r"\d+", "0", cells[end].strip()) for cells in lines} for end in (0, -1))
    return len(lines) > 1 and min(map(len, lines)) >= width and any(len(own) == 1 and "0" in min(own) for own in shapes)


def guard(cell: str) -> str:
    """With an apostrophe before a would-be formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_table(path: Path, rows: Iterable[Sequence[object]], header: Sequence[str] | None = None) -> None:
    """Write TSV. A table with a header is for people, so text that a spreadsheet would run gets an apostrophe.

    One without is a shared task's answer file, whose ids must stay exactly as they are.
    """
    with written_aside(path) as aside, aside.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        if header:
            rows = ([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in chain([header], rows))
        writer.writerows(rows)
