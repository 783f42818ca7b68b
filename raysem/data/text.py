"""Lines from plain or compressed files, and the words and sentences in them."""

import lzma
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from compression import zstd
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import regex
import smart_open

from raysem.errors import InputError

MAX_LINE = 50_000_000
LONGEST_SENTENCE = 5_000
"""Characters. A longer one is cut up."""
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_LONG_WINDOW = {"options": {zstd.DecompressionParameter.window_log_max: 31}}
"""Reddit's dumps are packed with a window of 2 GB, which zstd refuses by default."""

# A hyphen joins a compound (foot-ball), # a homograph's number (licet#2), 't a negation (won't): none holds the word.
WORD = regex.compile(r"\w+(?:[-#]\w+)*(?:['’]t\b)?")
WORD_OR_MARK = regex.compile(rf"{WORD.pattern}|[^\w\s]")
_SENTENCE_END = regex.compile(
    r"(?<=\p{Sentence_Terminal}['\"”’)»]?)(?<!\b(?:\p{Lu}|Mr|Mrs|Messrs|Dr|St|No|Gen|Hon)\.)"
    r"\s+(?=['\"“‘(„«¿¡]?[\p{Lu}\p{Lo}])|\s*\n\s*"
)
_CLOSED = regex.compile(r"\p{Sentence_Terminal}\W*$")
_PIECE = re.compile(rf"(?s).{{1,{LONGEST_SENTENCE}}}(?:\s|$)|\S{{1,{LONGEST_SENTENCE}}}")


def plain_name(path: Path) -> str:
    """The file's name in lower case, without the ending that marks compression."""
    return (path.stem if path.suffix.lower() in COMPRESSED else path.name).lower()


@contextmanager
def opened(path: Path, mode: str = "r") -> Iterator[Any]:
    """A plain or compressed file, as UTF-8 text or as bytes. What goes wrong while it is read is an `InputError`."""
    encoding, options = None if "b" in mode else "utf-8-sig", _LONG_WINDOW if path.suffix.lower() == ".zst" else None
    try:
        with smart_open.open(path.absolute(), mode, encoding=encoding, compression_kwargs=options) as stream:
            yield stream
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(f"{path}: not UTF-8 text, near {near!r}. Save the file as UTF-8.") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise InputError(f"{path}: the file is cut short or damaged ({error}). Get a new copy.") from None


def read_lines(path: Path) -> Iterator[str]:
    """Stream a UTF-8 file's lines, each with its newline."""
    with opened(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise InputError(f"{path}, line {number}: over {MAX_LINE:,} characters. Break the text into lines.")
            if "\0" in line:
                raise InputError(f"{path}, line {number}: not UTF-8 text. Save the file as UTF-8.")
            yield line


def split_words(text: str) -> list[str]:
    return WORD.findall(text)


def split_sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


def short_sentences(text: str) -> Iterator[str]:
    """The sentences, with one spelling for letters such as ü, no soft hyphens, and none over `LONGEST_SENTENCE`."""
    for sentence in split_sentences(" ".join(unicodedata.normalize("NFC", text).replace("\xad", "").split())):
        yield from _PIECE.findall(sentence) if len(sentence) > LONGEST_SENTENCE else (sentence,)


def paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """The lines that hold text. Those of a text that was wrapped at a fixed width are joined, broken words too."""
    stripped = (line.strip() for line in lines)
    head = list(islice(stripped, 200))
    if not _is_wrapped([line for line in head if line]):
        yield from filter(None, chain(head, stripped))
        return
    paragraph = ""
    for line in chain(head, stripped, [""]):
        broken = paragraph[-1:] in ("-", "\xad") and paragraph[-2:-1].isalpha() and line[:1].islower()
        paragraph = paragraph[:-1] + line if broken else f"{paragraph} {line}"
        if not line or len(paragraph) > 10 * LONGEST_SENTENCE:
            yield from filter(None, [paragraph.strip()])
            paragraph = ""


def _is_wrapped(lines: list[str]) -> bool:
    """Wrapped lines are short and of like length, and their sentences end anywhere."""
    lengths = sorted(map(len, lines))
    if len(lines) < 4 or not 0.8 * (width := lengths[len(lines) * 9 // 10]) <= lengths[len(lines) // 2] or width > 120:
        return False
    return 2 * sum(bool(_CLOSED.search(line)) for line in lines) < len(lines) and any(map(_SENTENCE_END.search, lines))
