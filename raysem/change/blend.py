"""A weighted mean of several rankings. CIRCE's is the case of two."""

from collections.abc import Mapping

import numpy as np

Scores = Mapping[str, float]
Weights = Mapping[str, float]


class Blend:
    """Rankings by part, over the words that all of them score. Higher is more changed.

    A part that has a `typical` value need not score every word: that value stands in for the others.
    """

    def __init__(self, parts: Mapping[str, Scores], typical: Mapping[str, float] | None = None) -> None:
        typical = typical or {}
        whole = [scores for part, scores in parts.items() if part not in typical]
        self.words = [word for word in whole[0] if all(word in scores for scores in whole)]
        self._values = {
            part: np.array([scores[word] if word in scores else typical[part] for word in self.words], dtype=float)
            for part, scores in parts.items()
        }
        self._sorted = {part: np.sort(values) for part, values in self._values.items()}

    def ranking(self, weights: Weights, instead: Mapping[str, Scores] | None = None) -> dict[str, float]:
        """r = Σ w·r_part, with tied ranks averaged, and rounded so that ranks which tie on paper also tie here.

        With `instead`, it is where each word would stand with that value of its own, if no other word moved.
        """
        blended = np.zeros(len(self.words))
        for part, weight in weights.items():
            values = self._values[part]
            if instead and part in instead:
                values = np.array([instead[part].get(*own) for own in zip(self.words, values, strict=True)])
            below, up_to = self._sorted[part].searchsorted(values), self._sorted[part].searchsorted(values, "right")
            blended += weight * np.clip((below + up_to + 1) / 2, 1, len(values))
        return dict(zip(self.words, (blended / sum(weights.values())).round(9).tolist(), strict=True))
