"""Which files hold someone's text, and how they are grouped into shards."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from raysem.corpus.dates import MAX_PERIODS, check_periods
from raysem.corpus.formats import DOCUMENT_FORMATS, ending, refusal
from raysem.corpus.formats.tables import TABLE_FORMATS
from raysem.corpus.metadata import describe_files
from raysem.data.records import ChangeData, ColumnNames, Part
from raysem.data.text import plain_name
from raysem.errors import InputError, counted, some
from raysem.files import digest, visible_files

_ABOUT_THE_TEXT = re.compile(r"(read_?me|licen[cs]e|copying|changelog|citation|meta_?data|manifest|targets)([._-].*)?")


def own_text(
    paths: Sequence[Path], periods: list[str] | None, columns: ColumnNames, metadata: Path | None
) -> ChangeData:
    """One file or folder with all the periods, or one for each."""
    if len(paths) > 1 and (len(periods or paths) != len(paths) or len(paths) > MAX_PERIODS):
        raise InputError(
            f"There are {len(paths)} corpora and {len(periods or paths)} periods. Give one file or folder for each "
            f"period, and {MAX_PERIODS} at most."
        )
    if len(paths) > 1 and (columns.date or metadata):
        raise InputError(
            "Each period has its own files, so no dates are needed. Leave out --date-column and --metadata."
        )
    found = [_part(path, metadata) for path in paths]
    parts, notes = [part for part, _ in found], [note for _, own in found for note in own]
    if len(paths) > 1:
        names = [path.name for path in paths]
        names = names if len(set(names)) == len(names) else [f"{path.parent.name}/{path.name}" for path in paths]
        return ChangeData(parts, "files", periods or names, columns=columns, notes=notes)
    if periods:
        check_periods(periods)
    # One plain text cannot hold several periods, so such a file is a table.
    layout = paths[0].is_file() and ending(paths[0]) in (".txt", *TABLE_FORMATS)
    described, remarks = describe_files(parts[0], metadata, columns.date)
    return ChangeData(
        parts, "table" if layout else "files", periods, columns=columns, described=described, notes=notes + remarks
    )


def _part(path: Path, metadata: Path | None) -> tuple[Part, list[str]]:
    """Beside documents, a table is taken to describe them."""
    if path.is_file():
        if ending(path) not in DOCUMENT_FORMATS | TABLE_FORMATS:
            raise refusal(path)
        return Part(path.parent, [path]), []
    every = [file for file in visible_files(path) if not (metadata and file.samefile(metadata))]
    named = [file for file in every if not _ABOUT_THE_TEXT.fullmatch(plain_name(file))]
    documents, tables = ([file for file in named if ending(file) in own] for own in (DOCUMENT_FORMATS, TABLE_FORMATS))
    if not (files := documents or tables):
        raise refusal(named[0]) if named else InputError(f"{path}: the folder holds no text. Put the files in it.")
    others = sorted(set(every) - set(files), key=lambda file: (file.suffix, file))
    kinds = some(sorted({ending(file) for file in others} - {""}), 10)
    listed = some(file.relative_to(path) for file in others) + f" ({kinds})" * (len(others) > 5)
    note = f"Passed over in {path.name}: {counted(len(others), 'file')} that raysem does not read as text: {listed}."
    return Part(path.parent, files), [note] if others else []


def shards(part: Part, size: int) -> Iterator[list[Path]]:
    """Groups of about `size` bytes. A file's name and size alone say whether one ends there, so that a mended or a new
    file leaves the other groups as they were."""
    group: list[Path] = []
    for file in part.files:
        if is_large(file, size):
            yield from filter(None, [group, [file]])
            group = []
            continue
        group.append(file)
        if int(digest(part.name(file)), 16) % size < _size(file):
            yield group
            group = []
    yield from filter(None, [group])


def is_large(file: Path, size: int) -> bool:
    """Whether it is cut into pieces, which are then indexed side by side."""
    return _size(file) > 2 * size


def _size(file: Path) -> int:
    """Roughly that of its text."""
    packed = plain_name(file) != file.name.lower() or ending(file) in (".parquet", ".xlsx", ".ods")
    return file.stat().st_size * (3 if packed else 1)
