"""Lines from plain or compressed files, and the words and sentences in them."""

import lzma
import zlib
from collections.abc import Iterator
from pathlib import Path

import regex
import smart_open

from raysem.errors import InputError

MAX_LINE = 50_000_000
COMPRESSED = (".gz", ".bz2", ".xz")

# A hyphen joins a compound (foot-ball), and # a homograph's number (licet#2): neither holds the bare word.
WORD = regex.compile(r"\w+(?:[-#]\w+)*")
WORD_OR_MARK = regex.compile(rf"{WORD.pattern}|[^\w\s]")
_SENTENCE_END = regex.compile(
    r"(?<=[.!?]['\"”’)]?)(?<!\b(?:\p{Lu}|Mr|Mrs|Messrs|Dr|St|No|Gen|Hon)\.)\s+(?=['\"“‘(]?\p{Lu})|\s*\n\s*"
)


def plain_name(path: Path) -> str:
    """The file's name in lower case, without the ending that marks compression."""
    return (path.stem if path.suffix.lower() in COMPRESSED else path.name).lower()


def read_lines(path: Path) -> Iterator[str]:
    """Stream a UTF-8 file's lines, each with its newline."""
    try:
        with smart_open.open(path.absolute(), encoding="utf-8-sig") as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise InputError(f"{path}, line {number}: over {MAX_LINE:,} characters. Break the text into lines.")
                if "\0" in line:
                    raise InputError(f"{path}, line {number}: not UTF-8 text. Save the file as UTF-8.")
                yield line
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(f"{path}: not UTF-8 text, near {near!r}. Save the file as UTF-8.") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: the file is cut short or damaged ({error}). Get a new copy.") from None


def split_words(text: str) -> list[str]:
    return WORD.findall(text)


def split_sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]
