"""Static word vectors: GloVe and word2vec files, and the table that raysem keeps of them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import smart_open
from numpy.typing import NDArray

from raysem.data.text import plain_name, read_lines
from raysem.errors import InputError
from raysem.files import read_json, write_json

Vector = NDArray[np.float32]


def read_vectors(path: Path) -> Iterator[tuple[str, Vector]]:
    """Stream a GloVe file, or a word2vec file as text or (named `.bin`) binary."""
    if plain_name(path).endswith(".bin"):
        yield from _binary(path)
        return
    width = 0
    for number, line in enumerate(read_lines(path), 1):
        # Only plain spaces and tabs separate: Twitter GloVe has words that Python would take for white space.
        cells = line.rstrip(" \t\r\n").replace("\t", " ").split(" ")
        if cells == [""] or (not width and len(cells) == 2 and all(cell.isdigit() for cell in cells)):
            continue
        width = width or len(cells) - 1
        try:
            vector = np.array(cells[-width:], dtype=np.float32)
        except ValueError:
            vector = np.array([np.nan], dtype=np.float32)
        if len(cells) <= width or not np.isfinite(vector).all():
            raise InputError(f"{path}, line {number}: expected a word and {width} numbers. Fix or remove the line.")
        yield " ".join(cells[:-width]), vector


def _binary(path: Path) -> Iterator[tuple[str, Vector]]:
    try:
        with smart_open.open(path.absolute(), "rb") as stream:
            count, width = map(int, stream.readline(100).split())
            for _ in range(count):
                word = b"".join(iter(lambda: stream.read(1) or b" ", b" ")).lstrip(b"\n")
                vector = np.frombuffer(stream.read(4 * width), "<f4").reshape(width)
                yield word.decode(errors="replace"), vector
    except (ValueError, EOFError, OSError) as error:
        raise InputError(f"{path}: not a whole binary word2vec file ({error}). Get a new copy.") from None


class VectorTable:
    """Half-precision vectors on disk, of which only the rows that are asked for enter memory."""

    def __init__(self, folder: Path) -> None:
        index = read_json(folder / "words.json")
        self.width: int = index["width"]
        self._rows = {word: row for row, word in reversed(list(enumerate(index["words"])))}
        self._vectors = np.asarray(np.memmap(folder / "vectors.f16", "<f2", "r")).reshape(-1, self.width)

    @staticmethod
    def write(folder: Path, vectors: Iterable[tuple[str, Vector]]) -> None:
        stream = iter(vectors)
        if (first := next(stream, None)) is None:
            raise InputError("There are no word vectors. Give a GloVe or word2vec file that holds some.")
        folder.mkdir(parents=True, exist_ok=True)
        words = []
        with (folder / "vectors.f16").open("wb") as file:
            for word, vector in chain([first], stream):
                words.append(word)
                file.write(vector.astype("<f2").tobytes())
        write_json(folder / "words.json", {"width": len(first[1]), "words": words})

    def of(self, words: Sequence[str]) -> Vector:
        """[words, width]: of each word as written or in lower case (as in Twitter GloVe), or zeros if it is unknown."""
        rows = np.array([self._rows.get(word, self._rows.get(word.lower(), -1)) for word in words], dtype=np.int64)
        return np.where(rows[:, None] < 0, 0, self._vectors[rows].astype(np.float32))
