"""One shard of the index: some passages, with their sentences, tokens and forms. It knows no periods and no targets."""

import pickle
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from raysem.corpus.records import Passage, Sentence
from raysem.corpus.words import initial_words, sentences_of, words_and_edges

PASSAGES, SENTENCES, FORMS, TOKENS = "passages.parquet", "sentences.parquet", "forms.parquet", "tokens.npz"
OWN = "."
"""Stands before the names of the user's own columns in `PASSAGES`."""

_SPACED = re.compile(r"\S+")

Filed = tuple[str, Passage]
"""A passage, after the name of its file."""


def write_pieces(folder: Path, passages: Iterable[Filed], size: int) -> int:
    """Cut a large file's passages into pieces of about `size` characters. Returns their number."""
    pieces, piece, characters = 0, [], 0
    for filed in chain(passages, [None]):
        if filed:
            piece.append(filed)
            characters += 30 + len(filed[1].prose) + sum(len(sentence.text) for sentence in filed[1].sentences)
        if piece and (characters >= size or not filed):
            (folder / str(pieces)).write_bytes(pickle.dumps(piece))
            pieces, piece, characters = pieces + 1, [], 0
    return pieces


def read_piece(path: Path) -> list[Filed]:
    return pickle.loads(path.read_bytes())


def passage_table(passages: Sequence[Filed], words: Sequence[int]) -> pa.Table:
    fields = ("place", "document", "text_column", "left_out")
    table = {"file": [file for file, _ in passages]} | {
        name: [getattr(own, name) for _, own in passages] for name in fields
    }
    for name in dict.fromkeys(name for _, own in passages for name in own.columns):
        table[OWN + name] = [own.columns.get(name, "") for _, own in passages]
    texts = {name: pa.array(cells, pa.string()) for name, cells in table.items()}
    return pa.table(texts | {"words": pa.array(words, pa.int64())})


def write_shard(folder: Path, passages: Sequence[Filed]) -> int:
    """Returns its number of words."""
    texts, owners, lengths, edges, written = list[str](), array("i"), array("i"), array("i"), list[str]()
    initial: list[int] = []
    for number, (_, passage) in enumerate(passages):
        for sentence in _sentences(passage):
            own, own_edges = _words(sentence)
            if own:
                initial += [len(written) + number for number in initial_words(sentence.text, own_edges[::2])]
                written += own
                texts.append(sentence.text)
                owners.append(number)
                lengths.append(len(own))
                edges.fromlist(own_edges)
    starts = np.cumsum([0, *lengths])
    spans = pa.LargeListArray.from_arrays(2 * starts, np.asarray(edges))
    parquet.write_table(pa.table({"text": pa.array(texts, pa.large_string()), "spans": spans}), folder / SENTENCES)
    forms = _write_forms(folder / FORMS, written, initial)
    np.savez(folder / TOKENS, forms=forms, lengths=lengths, passages=owners)
    words = np.bincount(owners, lengths, len(passages)).astype(int).tolist()
    parquet.write_table(passage_table(passages, words), folder / PASSAGES)
    return len(written)


def _sentences(passage: Passage) -> Iterator[Sentence]:
    return iter(passage.sentences) if passage.sentences else map(Sentence, sentences_of(passage.prose))


def _words(sentence: Sentence) -> tuple[list[str], list[int]]:
    """As `words_and_edges`. A word that has a lemma and a tag is followed by them."""
    text, tokens = sentence
    if tokens == "prose":
        return words_and_edges(text)
    if isinstance(tokens, str):
        return _SPACED.findall(text), [edge for word in _SPACED.finditer(text) for edge in word.span()]
    words = [f"{text[start:end]}\0{lemma}\0{tag}" for start, end, lemma, tag in tokens]
    return words, [edge for token in tokens for edge in token[:2]]


def _write_forms(path: Path, written: list[str], initial: list[int]) -> np.ndarray:
    """A form is a spelling with its lemma and tag, where any word may have a capital or not. Returns each token's."""
    encoded = pa.array(written, pa.large_string()).dictionary_encode()
    codes = 2 * encoded.indices.to_numpy()
    codes[initial] += 1
    counts = np.bincount(codes)
    used = np.flatnonzero(counts)
    parquet.write_table(
        pa.table({"form": encoded.dictionary.take(used // 2), "initial": used % 2 == 1, "count": counts[used]}), path
    )
    return (np.cumsum(counts > 0) - 1).astype(np.int32)[codes]
