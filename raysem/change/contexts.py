"""A count model of the company that words keep: PPMI and SVD, on all periods together.

It needs seconds where an encoder needs minutes, so it screens the vocabulary and finds each word's neighbours. It knows
any language as well as any other. It never sees a period's label, so its usage vectors can be tested where a method has
no encoder of that kind.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.corpus.repeats import Numbers
from raysem.data.records import Usage
from raysem.files import read_json, write_json

WEIGHTS = (1.0, 0.7, 0.3, 0.25, 0.2)
"""Of a context word, by its distance."""
CONTEXTS = 10_000
"""The most frequent words, which serve as contexts and as neighbours."""
DIMENSIONS = 100
SHOWN = 8
LEAST_COUNT = 8
"""Of a neighbour, or of a word that shows what is usual, in its era."""

_BAND = 4000
"""Rows that are counted at a time."""


class ContextSpace(NamedTuple):
    """The context words, the commonest first, and their vectors, which are shorter for very frequent words.

    `rows` has their forms too.
    """

    words: list[str]
    rows: dict[str, int]
    vectors: NDArray[np.float32]

    def save(self, folder: Path) -> None:
        write_json(folder / "contexts.json", [self.words, self.rows])
        np.save(folder / "contexts.npy", self.vectors)

    @classmethod
    def load(cls, folder: Path) -> "ContextSpace":
        words, rows = read_json(folder / "contexts.json")
        return cls(words, rows, np.load(folder / "contexts.npy"))

    def embed(self, usages: Sequence[Usage]) -> NDArray[np.float32]:
        """The weighted sum of each usage's context words, [usages, dimensions]."""
        vectors = np.zeros((len(usages), self.vectors.shape[1]), np.float32)
        for vector, usage in zip(vectors, usages, strict=True):
            for side in (usage.before.split()[::-1], usage.after.split()):
                for weight, word in zip(WEIGHTS, side, strict=False):
                    if (row := self.rows.get(word, self.rows.get(word.lower()))) is not None:
                        vector += weight * self.vectors[row]
        return vectors


def context_words(counts: Mapping[str, Sequence[int]]) -> list[str]:
    """From the common words' counts in each era."""
    return sorted(counts, key=lambda word: (-sum(counts[word]), word))[:CONTEXTS]


def count_contexts(blocks: Callable[[], Iterable[tuple[Numbers, Numbers]]], rows: int, contexts: int) -> Any:
    """How often each word stands near each context word in one document, [rows, contexts].

    `blocks` gives the words' rows (-1 for none) and their documents. The context words have the first rows.
    """
    from scipy.sparse import csr_array, vstack

    bands = []
    for start in range(0, rows, _BAND):
        # Adding into an array costs the same for every word, where a sparse matrix would grow slower with its size.
        band = np.zeros((min(_BAND, rows - start), contexts + 1), np.float32)
        for words, documents in blocks():
            places = np.flatnonzero((words >= start) & (words < start + _BAND))
            columns = np.pad(np.where((words >= 0) & (words < contexts), words, contexts), len(WEIGHTS))
            documents, cells = (
                np.pad(documents, len(WEIGHTS), constant_values=-1),
                (words[places] - start) * (contexts + 1),
            )
            own = documents[places + len(WEIGHTS)]
            for distance, weight in enumerate(WEIGHTS, 1):
                for near in (places + len(WEIGHTS) - distance, places + len(WEIGHTS) + distance):
                    np.add.at(
                        band.reshape(-1),
                        cells + np.where(documents[near] == own, columns[near], contexts),
                        np.float32(weight),
                    )
        bands.append(csr_array(band[:, :-1]))
    return vstack(bands, "csr")


class ContextModel(NamedTuple):
    """The space, how much each context word counts in it, and the map from a row of PPMI into it."""

    space: ContextSpace
    damping: NDArray[np.float64]
    projection: NDArray[np.float32]

    @classmethod
    def fit(
        cls, matrices: Iterable[Any], contexts: Mapping[str, Sequence[str]], counts: NDArray[np.int64]
    ) -> "ContextModel":
        """`matrices` are each era's. `contexts` has the context words' forms, and `counts` are theirs in all."""
        from sklearn.utils.extmath import randomized_svd

        among = _ppmi(sum(matrix[: len(contexts)] for matrix in matrices))
        left, values, basis = randomized_svd(among, DIMENSIONS, n_iter=2, random_state=0)
        vectors = _unit(left * np.sqrt(values))
        damping = np.minimum(1, np.sqrt(1e-3 * counts.sum() / np.maximum(counts, 1)))
        vectors = ((vectors - vectors.mean(0)) * damping[:, None]).astype(np.float32)
        rows = {form: row for row, forms in enumerate(contexts.values()) for form in forms}
        space = ContextSpace(list(contexts), rows | {word: row for row, word in enumerate(contexts)}, vectors)
        return cls(space, damping, (basis.T / np.sqrt(np.maximum(values, 1e-9))).astype(np.float32))

    def save(self, folder: Path) -> None:
        self.space.save(folder)
        np.savez(folder / "model.npz", damping=self.damping, projection=self.projection)

    @classmethod
    def load(cls, folder: Path) -> "ContextModel":
        return cls(ContextSpace.load(folder), **np.load(folder / "model.npz"))

    def shifts(self, ends: Iterable[Any], rows: Sequence[int]) -> list[float]:
        """How far each row's mean context moved from one era to another, less the typical move."""
        first, last = (self._means(own)[rows] for own in ends)
        moves = last - first - np.median(last - first, axis=0)
        return np.square(moves).sum(1).tolist()

    def distances(self, sides: Iterable[Any], rows: Sequence[int], common: NDArray[np.bool_]) -> list[float]:
        """The cosine distance of each row's mean contexts on two sides, each seen from its `common` words' mean.

        A row that one side lacks gets the median of the others.
        """
        means = [self._means(own) for own in sides]
        first, last = (_unit(own[rows] - common @ own[: len(common)] / max(common.sum(), 1)) for own in means)
        found, on_both = 1 - np.vecdot(first, last), means[0][rows].any(1) & means[1][rows].any(1)
        return np.where(on_both, found, np.median(found[on_both]) if on_both.any() else 0).tolist()

    def _means(self, matrix: Any) -> NDArray[np.float32]:
        return matrix @ self.space.vectors / np.maximum(matrix @ self.damping, 1e-9)[:, None]

    def company(self, matrix: Any, rows: Sequence[int], counts: NDArray[np.int64]) -> list[list[list[str]]]:
        """For each row in one era, the neighbours that are used like it, and the collocates beside it."""
        contexts = self.space.words
        dull = [n < stop_words(len(contexts)) or word.isdigit() or len(word) < 2 for n, word in enumerate(contexts)]
        ppmi = _ppmi(matrix)
        vectors = _unit(ppmi @ self.projection)
        candidates = vectors[: len(contexts)] * (counts >= LEAST_COUNT)[:, None]
        ppmi.data = ppmi.data**2 * np.sqrt(matrix.data) * (matrix.data > 2 * WEIGHTS[0])
        found = []
        for at in range(0, len(rows), 500):
            beside = ppmi[own := rows[at : at + 500]].toarray()
            # A word shares its contexts with the other words of its fixed phrases, but is not used like them.
            alike = vectors[own] @ candidates.T * (beside <= beside.max(1, keepdims=True) / 4)
            alike[:, dull] = beside[:, dull] = 0
            for row, *kinds in zip(own, alike, beside, strict=True):
                found.append([[contexts[n] for n in _highest(scores) if n != row][:SHOWN] for scores in kinds])
        return found


def _highest(scores: NDArray[np.float32]) -> list[int]:
    above = np.flatnonzero(scores > 0)
    best = above[np.argpartition(-scores[above], SHOWN)[: SHOWN + 1]] if len(above) > SHOWN else above
    return best[np.argsort(-scores[best], kind="stable")].tolist()


def stop_words(contexts: int) -> int:
    """How many of the commonest words are too common to show."""
    return min(contexts // 20, 60)


def _ppmi(counts: Any) -> Any:
    """Positive pointwise mutual information, with the contexts' counts raised to 0.75. It has the cells of `counts`."""
    cells, contexts = counts.copy(), counts.sum(0) ** 0.75
    cells.data /= np.repeat(counts.sum(1) / max(contexts.sum(), 1e-9), np.diff(cells.indptr)) * contexts[cells.indices]
    np.maximum(np.log(cells.data, out=cells.data), 0, out=cells.data)
    return cells


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
