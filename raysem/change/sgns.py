"""CIRCE's context-free model: SGNS, Procrustes and the Euclidean distance (Pömsl and Lyapin 2020, section 4.1)."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.settings import SgnsSettings
from raysem.files import read_json, write_json
from raysem.stats.metrics import Estimate


class Space(NamedTuple):
    """Words and their vectors, [words, dimensions]."""

    words: list[str]
    vectors: NDArray[np.float32]

    def save(self, folder: Path) -> None:
        write_json(folder / "words.json", self.words)
        np.save(folder / "vectors.npy", self.vectors)

    @classmethod
    def load(cls, folder: Path) -> "Space":
        return cls(read_json(folder / "words.json"), np.load(folder / "vectors.npy"))


def sgns_word(target: str) -> str:
    return "_".join(target.split())


def frequency_thresholds(sentences: Sequence[int], settings: SgnsSettings) -> list[float]:
    """Each corpus's least frequency, |S| / 50,000. By default, data under a million sentences is not filtered."""
    on = sum(sentences) >= 1_000_000 if settings.frequency_filter == "auto" else settings.frequency_filter
    return [count / 50_000 if on else 0.0 for count in sentences]


def train_sgns(corpus: Path, settings: SgnsSettings, *, seed: int, threshold: float, keep: Collection[str]) -> Space:
    """Train on a file of one sentence a line. Words rarer than `threshold` are dropped, unless they are in `keep`."""
    from gensim import utils
    from gensim.models import Word2Vec

    kept = set(keep)
    model = Word2Vec(
        corpus_file=str(corpus),
        sg=1,
        vector_size=settings.dimensions,
        window=settings.window,
        negative=settings.negative,
        epochs=settings.epochs,
        sample=settings.sample,
        trim_rule=lambda word, count, _: utils.RULE_KEEP if count >= threshold or word in kept else utils.RULE_DISCARD,
        seed=seed,
        workers=1,  # With more, no two runs agree. Corpora and seeds run side by side instead.
    )
    return Space(model.wv.index_to_key, model.wv.vectors)


def aligned_distances(first: Space, second: Space, targets: Sequence[str]) -> list[float]:
    """Each target's distance after length normalisation, centring, and rotation on the shared words."""
    from scipy.linalg import orthogonal_procrustes

    rows = [{word: row for row, word in enumerate(space.words)} for space in (first, second)]
    a, b = (space.vectors / np.linalg.norm(space.vectors, axis=1, keepdims=True) for space in (first, second))
    a, b = a - a.mean(0), b - b.mean(0)

    def of(words: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return a[[rows[0][word] for word in words]], b[[rows[1][word] for word in words]]

    rotation, _ = orthogonal_procrustes(*of([word for word in first.words if word in rows[1]]))
    before, after = of(targets)
    return np.linalg.norm(before @ rotation - after, axis=1).tolist()


def over_seeds(distances: Sequence[Sequence[float]]) -> list[Estimate]:
    """From [seeds, targets] to each target's mean. Where there are several seeds, their extremes bound it."""
    each = np.array(distances)
    found = np.array([each.mean(0), each.min(0), each.max(0)]).T.tolist()
    return [Estimate(*values[: 3 if len(each) > 1 else 1]) for values in found]
