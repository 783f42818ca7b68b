"""Text without labels, in short pieces, on which one model learns from another."""

import math
import random
from collections.abc import Iterator
from pathlib import Path

from raysem.corpus.formats import DOCUMENT_FORMATS, ending
from raysem.data.pair_files import read_pairs
from raysem.data.records import Usage
from raysem.data.senses import is_sense_corpus, read_senses
from raysem.data.text import WORD, short_sentences
from raysem.errors import InputError
from raysem.files import files_under

FEWEST_WORDS, MOST_WORDS = 5, 28
"""In a piece. A longer sentence is cut into equal parts."""


def sample_pieces(path: Path, words: int, seed: int) -> list[str]:
    """Distinct pieces, drawn at random until they hold that many words or none is left."""
    pieces = list(dict.fromkeys(piece for text in _texts(path) for piece in _pieces(text)))
    if not pieces:
        raise InputError(
            f"{path}: no sentence of {FEWEST_WORDS} words. Give .txt or TEI files, pairs, SemCor or WordNet."
        )
    random.Random(seed).shuffle(pieces)
    for count, piece in enumerate(pieces, 1):
        if (words := words - len(piece.split())) <= 0:
            return pieces[:count]
    return pieces


def words_in(piece: str) -> list[Usage]:
    return [Usage(piece, *found.span()) for found in WORD.finditer(piece)]


def _texts(path: Path) -> Iterator[str]:
    if is_sense_corpus(path):
        yield from (marked.text for marked in read_senses(path))
        return
    for file in files_under(path):
        if ending(file) in DOCUMENT_FORMATS:
            for passage in DOCUMENT_FORMATS[ending(file)](file):
                yield from [sentence.text for sentence in passage.sentences] or [passage.prose]
        elif file == path:
            yield from (usage.text for pair in read_pairs(file) for usage in pair.usages)


def _pieces(text: str) -> Iterator[str]:
    for words in map(str.split, short_sentences(text)):
        size = math.ceil(len(words) / math.ceil(len(words) / MOST_WORDS))
        pieces = (" ".join(words[at : at + size]) for at in range(0, len(words), size))
        yield from filter(WORD.search, pieces) if size >= FEWEST_WORDS else ()
