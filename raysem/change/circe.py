"""CIRCE's rank ensemble (Pömsl and Lyapin 2020, section 4.3)."""

from dataclasses import dataclass

import numpy as np

from raysem.change.blend import Blend, Scores, Weights
from raysem.stats.metrics import ranks, spearman

CIRCE_PARTS = ("sgns", "time_classifier")

THETAS = [step / 1000 for step in range(1001)]
"""Where the curve ρ(θ) is drawn."""


def heuristic_theta(accuracy: float) -> float:
    """θ = 2(accuracy − 0.5), clipped to [0, 1]."""
    return min(max(2 * (accuracy - 0.5), 0.0), 1.0)


def upper_half(scores: Scores) -> dict[str, int]:
    """Binary change: 1 where rank > (n + 1) / 2."""
    middle = (len(scores) + 1) / 2
    return {word: int(rank > middle) for word, rank in zip(scores, ranks(list(scores.values())), strict=True)}


def circe_weights(theta: float) -> Weights:
    """r = θ·r_CD + (1 − θ)·r_CF"""
    return {"time_classifier": theta, "sgns": 1 - theta}


class Circe(Blend):
    def __init__(self, context_free: Scores, context_dependent: Scores) -> None:
        super().__init__(dict(zip(CIRCE_PARTS, (context_free, context_dependent), strict=True)))

    def blend(self, theta: float) -> dict[str, float]:
        return self.ranking(circe_weights(theta))

    def rho(self, theta: float, gold: Scores) -> float:
        """Spearman's ρ of the blend. A blend in which all words tie orders nothing, and counts as 0."""
        blend = self.blend(theta)
        words = [word for word in self.words if word in gold]
        return spearman([blend[word] for word in words], [gold[word] for word in words]) or 0.0


@dataclass(frozen=True)
class ThetaObjective:
    """The mean ρ over some data sets, each with the gold that may be used."""

    cases: list[tuple[Circe, Scores]]

    def __call__(self, theta: float) -> float:
        return float(np.mean([circe.rho(theta, gold) for circe, gold in self.cases]))

    def curve(self) -> list[float]:
        return [self(theta) for theta in THETAS]


def peak(curve: list[float]) -> float:
    """The middle of the θs at which the step function is highest."""
    top = max(curve)
    best = [theta for theta, rho in zip(THETAS, curve, strict=True) if rho == top]
    return best[len(best) // 2]
