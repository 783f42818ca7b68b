"""What is known of each file in a folder: its row in the publisher's table, or else the date in its name."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

from raysem.corpus.columns import GROUP, is_date
from raysem.corpus.formats.tables import read_rows
from raysem.data.records import Described, Part
from raysem.data.tables import column_key
from raysem.data.text import plain_name
from raysem.errors import InputError, counted, some

NAME_DATE, FOLDER = "the date in the file's name", "folder"
AMBIGUOUS = "several years"
"""The `NAME_DATE` of every file, where the names do not show which number is the year."""

_DATE = re.compile(r"(?<!\d)(1\d{3}|20\d\d)(?:(?:[-_.]?)(0[1-9]|1[0-2])(?:[-_.]?)(0[1-9]|[12]\d|3[01]))?(?!\d)")


def describe_files(part: Part, table: Path | None, date_column: str | None) -> tuple[Described, list[str]]:
    """Each file's columns, and what did not match."""
    names = [part.name(file) for file in part.files]
    if table:
        return _from_table(names, table, date_column)
    paths = [PurePosixPath(name).parts[1:] for name in names]  # Without the folder that the user named.
    dates = _dates([path[-1] if path else "" for path in paths]) or _dates(["/".join(path) for path in paths])
    described: Described = {
        name: {FOLDER: path[0]} if len(path) > 1 else {} for name, path in zip(names, paths, strict=True)
    }
    for name, date in zip(names, dates, strict=False):
        described[name][NAME_DATE] = date
    return described, []


def _dates(names: list[str]) -> list[str]:
    """The year stands at the same place in all names, which tells it from a number such as 1875 in fic_1951_1875."""
    places: dict[int, dict[int, str]] = defaultdict(dict)
    for number, name in enumerate(names):
        for found in _DATE.finditer(name):
            places[len(re.findall(r"\d+", name[: found.start()]))][number] = "-".join(filter(None, found.groups()))
    own = [[found[n] for found in places.values() if n in found] for n in range(len(names))]
    if 2 * sum(map(bool, own)) < len(names):
        return []
    if all(len(set(dates)) < 2 for dates in own):
        return [dates[0] if dates else "" for dates in own]
    best, second = sorted(places.values(), key=len, reverse=True)[:2]
    return [AMBIGUOUS if len(best) == len(second) else best.get(number, "") for number in range(len(names))]


def _from_table(names: list[str], table: Path, date_column: str | None) -> tuple[Described, list[str]]:
    def wanted(name: str) -> bool:
        key = column_key(name)
        return key == column_key(date_column) if date_column else is_date(name) or key in GROUP

    if not (rows := [(row.place, row.cells) for row in read_rows(table, wanted) if row.cells]):
        raise InputError(f"{table}: no header with {date_column or 'a date or a year'}. Name it with --date-column.")
    files = defaultdict(list)
    for name in names:
        for alias in _aliases(name):
            files[alias].append(name)

    def named_by(cell: str) -> list[str]:
        return next((files[alias] for alias in _aliases(cell.strip()) if alias in files), [])

    def matches(column: str) -> int:
        return len({found[0] for _, cells in rows if len(found := named_by(cells.get(column, ""))) == 1})

    if not matches(column := max(rows[0][1], key=matches)):
        raise InputError(f"{table}: no column names the files, such as {names[0]}. Add one with each file's name.")
    described: Described = {}
    strays = []
    for place, cells in rows:
        if len(found := named_by(cell := cells.get(column, ""))) > 1:
            raise InputError(
                f"{table}, {place}: {cell} may be {found[0]} or {found[1]}. Give its folder and ending too."
            )
        if not found:
            strays.append(cell or place)
        elif described.setdefault(found[0], cells) != cells:
            raise InputError(f"{table}, {place}: {cell} has a row already. Give each file one row.")
    notes = [f"The files are named in the column {column} of {table.name}."]
    if strays:
        notes.append(f"{counted(len(strays), 'row')} of {table.name} have no file: {some(strays)}.")
    return described, notes


def _aliases(name: str) -> list[str]:
    """How a table may name a file, the most exact first: by any end of its path, and with or without its endings."""
    path = PurePosixPath(name.replace("\\", "/").casefold())
    unpacked = plain_name(Path(path.name))
    stems = (path.name, unpacked, PurePosixPath(unpacked).stem)
    return list(dict.fromkeys("/".join([*path.parts[n:-1], stem]) for n in range(len(path.parts)) for stem in stems))
