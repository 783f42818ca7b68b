"""NLTK's POS tagger, with its scores added up as vectors. The tags are the same, and come nearly twice as fast."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raysem.files import read_json

TAGGER = "averaged_perceptron_tagger_eng"


def tagger_files(folder: Path) -> list[Path]:
    return [folder / f"{TAGGER}.{part}.json" for part in ("weights", "tagdict", "classes")]


def nltk_tagger(folder: Path) -> Any:
    from nltk.tag import PerceptronTagger

    return PerceptronTagger.decode_json_obj([read_json(file) for file in tagger_files(folder)])


class Tagger:
    def __init__(self, folder: Path) -> None:
        self._nltk = nltk_tagger(folder)
        self._nltk.model = _Scorer(self._nltk.model.weights, self._nltk.model.classes)

    def __call__(self, words: Sequence[str]) -> list[str]:
        return [tag for _, tag in self._nltk.tag(words)]


class _Scorer:
    """A stand-in for NLTK's `AveragedPerceptron`. As there, a tie goes to the tag that is last in the alphabet."""

    def __init__(self, weights: Mapping[str, Mapping[str, float]], tags: Iterable[str]) -> None:
        self._weights, self._tags = weights, sorted(tags, reverse=True)
        self._rows: dict[str, NDArray[np.float64]] = {}

    def predict(self, features: Iterable[str], return_conf: bool = False) -> tuple[str, None]:
        scores = np.zeros(len(self._tags))
        for feature in features:
            if feature in self._weights:
                if feature not in self._rows:
                    self._rows[feature] = np.array([self._weights[feature].get(tag, 0.0) for tag in self._tags])
                scores += self._rows[feature]
        return self._tags[scores.argmax()], None
