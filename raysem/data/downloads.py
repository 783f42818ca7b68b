"""Fetching and unpacking the catalogue's data sets."""

import gzip
import os
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path

from raysem.data.catalogue import CATALOGUE, Download, Source
from raysem.data.text import read_lines
from raysem.errors import InputError, suggest
from raysem.files import written_aside

MAX_UNPACKED = 50 * 2**30


def data_home() -> Path:
    return Path(os.environ.get("RAYSEM_DATA") or "~/.cache/raysem").expanduser().absolute()


def source_named(name: str) -> Source:
    if name not in CATALOGUE:
        raise InputError(f"There is no data set called {name}. {suggest(name, CATALOGUE)}")
    return CATALOGUE[name]


def fetch(source: Source, folder: Path, say: Callable[[str], object] = print) -> Path:
    """Make `folder` from the source's downloads, which are kept beside it, unless it exists already."""
    if not folder.exists():
        say(f"Getting {source.terms}")
        files = [_download(download, folder.parent / "downloads") for download in source.downloads]
        with written_aside(folder) as aside:
            for download, file in zip(source.downloads, files, strict=True):
                _unpack(download, file, aside)
            if source.thinned:
                _thin(aside / source.thinned[0], source.thinned[1])
    return folder


def _thin(folder: Path, step: int) -> None:
    files = sorted(folder.iterdir())
    with gzip.open(folder / "sample.txt.gz", "wt", 1, encoding="utf-8") as sample:
        sample.writelines(islice(chain.from_iterable(map(read_lines, files)), step - 1, None, step))
    for file in files:
        file.unlink()


def _download(download: Download, folder: Path) -> Path:
    import pooch

    file = folder / download.filename
    if not file.exists():
        pooch.get_logger().setLevel("WARNING")
        # Zenodo refuses the name of the library that would otherwise be sent.
        getter = pooch.HTTPDownloader(sys.stderr.isatty(), headers={"User-Agent": f"raysem/{version('raysem')}"})
        try:
            pooch.retrieve(download.url, None, download.filename, folder, downloader=getter)
        except OSError as error:
            answer = getattr(error, "response", None)
            cause = (
                error.strerror or type(error).__name__
                if answer is None
                else f"HTTP {answer.status_code} {answer.reason}"
            )
            raise InputError(
                f"{download.url} could not be downloaded ({cause}). "
                f"Fetch it some other way, save it as {file}, and run the command again."
            ) from error
    if download.sha256 and pooch.file_hash(str(file)) != download.sha256:
        raise InputError(f"{file}: its checksum is not the publisher's. Delete it, and run the command again.")
    return file


def _unpack(download: Download, file: Path, folder: Path) -> None:
    def place(name: str) -> Path:
        if not (target := (folder / name).resolve()).is_relative_to(folder.resolve()):
            raise InputError(f"{file}: its member {name} points outside the folder. Delete it, and get a new copy.")
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    if download.members is None:
        shutil.copyfile(file, place(download.to))
        return
    try:
        with zipfile.ZipFile(file) as archive:
            matches = ((member, re.fullmatch(download.members, member.filename)) for member in archive.infolist())
            wanted = {match.expand(download.to): member for member, match in matches if match and not member.is_dir()}
            if not wanted or sum(member.file_size for member in wanted.values()) > MAX_UNPACKED:
                raise zipfile.BadZipFile(f"it unpacks to over {MAX_UNPACKED >> 30} GB" if wanted else "other contents")
            for name, member in wanted.items():
                with archive.open(member) as packed, place(name).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{file}: not the expected archive ({error}). Delete it, and run the command again.") from None
