"""A count model of the company that words keep: PPMI and SVD, on all periods together.

It needs seconds where an encoder needs minutes, so it screens the vocabulary and finds each word's neighbours. It never
sees a period's label, so its usage vectors can be tested where a method has no encoder of that kind.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.data.records import Usage
from raysem.data.text import read_lines, split_words
from raysem.files import read_json, write_json

WEIGHTS = (1.0, 0.7, 0.3, 0.25, 0.2)
"""Of a context word, by its distance."""
CONTEXTS = 10_000
"""The most frequent words, which serve as contexts and as neighbours."""
DIMENSIONS = 100
SHOWN = 8
LEAST_COUNT = 8
"""Of a neighbour, in its period."""


class ContextSpace(NamedTuple):
    """The context words' rows, the commonest first, and their vectors, which are shorter for very frequent words."""

    rows: dict[str, int]
    vectors: NDArray[np.float32]

    def save(self, folder: Path) -> None:
        write_json(folder / "contexts.json", list(self.rows))
        np.save(folder / "contexts.npy", self.vectors)

    @classmethod
    def load(cls, folder: Path) -> "ContextSpace":
        words = read_json(folder / "contexts.json")
        return cls({word: row for row, word in enumerate(words)}, np.load(folder / "contexts.npy"))

    def embed(self, usages: Sequence[Usage]) -> NDArray[np.float32]:
        """The weighted sum of each usage's context words, [usages, dimensions]."""
        vectors = np.zeros((len(usages), self.vectors.shape[1]), np.float32)
        for vector, usage in zip(vectors, usages, strict=True):
            for side in (split_words(usage.before[-200:])[::-1], split_words(usage.after[:200])):
                for weight, word in zip(WEIGHTS, side, strict=False):
                    if (row := self.rows.get(word, self.rows.get(word.lower()))) is not None:
                        vector += weight * self.vectors[row]
        return vectors


class ContextModel:
    """The count model of some files of one sentence a line.

    `counts` are the common words' in each file, and `words` are to be ranked.
    """

    def __init__(self, files: Sequence[Path], counts: Mapping[str, Sequence[int]], words: Sequence[str]) -> None:
        from sklearn.utils.extmath import randomized_svd

        self.contexts = sorted(counts, key=lambda word: (-sum(counts[word]), word))[:CONTEXTS]
        self.rows = {word: row for row, word in enumerate(dict.fromkeys([*self.contexts, *words]))}
        self.words, self.counts = list(words), np.array([counts[word] for word in self.contexts])
        self.matrices = [self._count(file) for file in files]
        size = len(self.contexts)
        left, values, self._basis = randomized_svd(
            _ppmi(sum(self.matrices))[:size], DIMENSIONS, n_iter=2, random_state=0
        )
        vectors = _unit(left * np.sqrt(values))
        self._damping = np.minimum(1, np.sqrt(1e-3 * self.counts.sum() / np.maximum(self.counts.sum(1), 1)))
        vectors = ((vectors - vectors.mean(0)) * self._damping[:, None]).astype(np.float32)
        self.space = ContextSpace({word: row for row, word in enumerate(self.contexts)}, vectors)
        self._scale = 1 / np.sqrt(np.maximum(values, 1e-9))

    def _count(self, file: Path) -> Any:
        """How often each word stands near each context word, [words, contexts]."""
        from scipy.sparse import csr_array

        matrix, gap = csr_array((len(self.rows), len(self.contexts)), dtype=np.float32), [""] * len(WEIGHTS)
        lines = read_lines(file)
        while chunk := list(islice(lines, 10_000)):
            ids = np.array([self.rows.get(word, -1) for line in chunk for word in line.split() + gap], np.int32)
            for distance, weight in enumerate(WEIGHTS, 1):
                word, near = np.r_[ids[distance:], ids[:-distance]], np.r_[ids[:-distance], ids[distance:]]
                kept = (word >= 0) & (near >= 0) & (near < len(self.contexts))
                matrix += csr_array((np.full(kept.sum(), weight, np.float32), (word[kept], near[kept])), matrix.shape)
        return matrix

    def shifts(self) -> dict[str, float]:
        """How far each word's mean context moved from the first period to the last, less the typical move."""
        rows = [self.rows[word] for word in self.words]
        first, last = (
            matrix @ self.space.vectors / np.maximum(matrix @ self._damping, 1e-9)[:, None]
            for matrix in (self.matrices[0][rows], self.matrices[-1][rows])
        )
        moves = last - first - np.median(last - first, axis=0)
        return dict(zip(self.words, np.square(moves).sum(1).tolist(), strict=True))

    def company(self) -> dict[str, dict[str, list[list[str]]]]:
        """For each word and period, the `neighbours` that are used like it, and the `collocates` beside it."""
        found: dict[str, dict[str, list[list[str]]]] = {w: {"neighbours": [], "collocates": []} for w in self.words}
        dull = [
            n < stop_words(len(self.contexts)) or word.isdigit() or len(word) < 2
            for n, word in enumerate(self.contexts)
        ]
        for period, matrix in enumerate(self.matrices):
            ppmi = _ppmi(matrix)
            vectors = _unit(ppmi @ self._basis.T * self._scale)
            common = self.counts[:, period] >= LEAST_COUNT
            candidates = vectors[: len(self.contexts)] * common[:, None]
            attraction = (ppmi * ppmi * matrix.sqrt() * (matrix > 2 * WEIGHTS[0])).tocsr()
            for words in _blocks(self.words):
                rows = [self.rows[word] for word in words]
                beside = attraction[rows].toarray()
                # A word shares its contexts with the other words of its fixed phrases, but is not used like them.
                alike = vectors[rows] @ candidates.T * (beside <= beside.max(1, keepdims=True) / 4)
                for kind, scores in (("neighbours", alike), ("collocates", beside)):
                    scores[:, dull] = 0
                    for word, own in zip(words, scores, strict=True):
                        best = np.argpartition(-own, min(SHOWN, len(own) - 1))[: SHOWN + 1]
                        shown = [self.contexts[n] for n in best[np.argsort(-own[best])] if own[n] > 0]
                        found[word][kind].append([other for other in shown if other != word][:SHOWN])
        return found


def stop_words(contexts: int) -> int:
    """How many of the commonest words are too common to show."""
    return min(contexts // 20, 60)


def _blocks(words: list[str]) -> Iterator[list[str]]:
    return (words[at : at + 500] for at in range(0, len(words), 500))


def _ppmi(counts: Any) -> Any:
    """Positive pointwise mutual information, with the contexts' counts raised to 0.75."""
    cells, contexts = counts.tocoo(copy=True), counts.sum(0) ** 0.75
    cells.data = np.maximum(np.log(cells.data * contexts.sum() / counts.sum(1)[cells.row] / contexts[cells.col]), 0)
    return cells.tocsr()


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
