"""Files and folders that appear whole or not at all, and their hashes."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path
from typing import Any

from raysem.errors import InputError

ASIDE = ".aside-"
_HUB_BLOB = re.compile(r"/models--[^/]+/blobs/[0-9a-f]{64}$")


def files_under(path: Path) -> list[Path]:
    """`path` itself if it is a file, or every file below it."""
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def visible_files(path: Path) -> list[Path]:
    """Without those that a system or a program keeps for itself."""
    own = re.compile(r"(?i)\..*|~\$.*|__MACOSX|thumbs\.db|desktop\.ini")
    files = [path] if path.is_file() else []
    for folder, inner, names in os.walk(path, onerror=_unreadable) if path.is_dir() else ():
        inner[:] = filterfalse(own.fullmatch, inner)
        files += (Path(folder, name) for name in filterfalse(own.fullmatch, names))
    return sorted(files)


def _unreadable(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}. Make it readable, or move it away.")


def digest(*values: Any) -> str:
    """A short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def content_hash(*paths: Path) -> str:
    """A hash of the bytes in `paths`, wherever they lie and whatever they are called."""
    return digest([_sha256(file) for path in paths for file in files_under(path)])


def _sha256(file: Path) -> str:
    """The Hugging Face hub's cache names a large file by this very hash, which spares reading gigabytes."""
    if _HUB_BLOB.search((real := file.resolve()).as_posix()):
        return real.name
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, value: Any, *, indent: int | None = None) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=indent, allow_nan=False) + "\n", encoding="utf-8")


def check_format(place: object, found: object, known: int) -> None:
    if found not in range(1, known + 1):
        raise InputError(f"{place} has format version {found}, and this raysem reads up to {known}. Upgrade raysem.")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def make_writable(folder: Path) -> None:
    """Before the work, so that a place that cannot be written costs no time."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Choose another --out.") from None


def move_into_place(source: Path, target: Path) -> None:
    """Flush `source` to disk and rename it. A file replaces an older one; of two folders, the first one stays."""
    for file in files_under(source):
        _flush(file)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.replace(target)
    except OSError:
        if not (source.is_dir() and target.is_dir()):
            raise
    _flush(target.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def written_aside(target: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a path at which to make a file or a folder, which then becomes `target`.

    `scratch` must be on the same file system. It is where a killed process leaves its half-written work.
    """
    scratch = scratch or target.parent
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=ASIDE, dir=scratch, ignore_cleanup_errors=True) as folder:
        yield Path(folder) / target.name
        move_into_place(Path(folder) / target.name, target)


class Shelf:
    """A folder of entries that are each written whole. A sweep substitutes one that lies on another machine."""

    def __init__(self, folder: Path, scratch: Path | None = None) -> None:
        self.folder = folder
        self.scratch = scratch

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        yield self.folder / name

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        with written_aside(self.folder / name, self.scratch) as path:
            yield path

    def remove(self, name: str) -> None:
        remove(self.folder / name)
