"""From a data set's finished parts to its ranking and scores, with θ never tuned on the words that it is scored on."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from raysem.change.blend import Blend, Scores, Weights
from raysem.change.circe import CIRCE_PARTS, Circe, ThetaObjective, circe_weights, heuristic_theta, peak, upper_half
from raysem.data.targets import bare
from raysem.stats.metrics import Estimate, pair_scores, ranking_score


@dataclass(frozen=True)
class Measured:
    """A data set's scores and gold. `parts` are those of one method, CIRCE's two, or those that `weights` blends.

    `lows` and `highs` bound them, and `typical` is as for `Blend`. `tune_words` have gold that is for θ alone.
    """

    name: str
    parts: Mapping[str, Scores]
    accuracy: float | None = None
    gold: Scores = field(default_factory=dict)
    binary_gold: Scores = field(default_factory=dict)
    tune_words: Sequence[str] = ()
    synthetic: bool = False
    weights: Weights | None = None
    lows: Mapping[str, Scores] = field(default_factory=dict)
    highs: Mapping[str, Scores] = field(default_factory=dict)
    typical: Mapping[str, float] = field(default_factory=dict)

    @property
    def circe(self) -> Circe | None:
        blended = not self.weights and self.parts.keys() >= set(CIRCE_PARTS)
        return Circe(*(self.parts[part] for part in CIRCE_PARTS)) if blended else None

    @property
    def report_gold(self) -> dict[str, float]:
        return {word: value for word, value in self.gold.items() if word not in self.tune_words}


@dataclass(frozen=True)
class Tuning:
    """What the search for one data set's θ may see, and the gold that the result is then scored on."""

    objective: ThetaObjective
    tuned_on: str
    report_gold: Scores


class Tuned(NamedTuple):
    """The θ that a search chose, with its `Tuning`'s account of it."""

    theta: float
    tuned_on: str
    report_gold: Scores


def lemma_key(word: str) -> str:
    return bare(word).casefold()


def tuning(data: Measured, everything: Sequence[Measured], *, oracle: bool) -> Tuning | None:
    """Tune on the set's own tuning words, or else on the other real data sets, or else on half of its words."""
    if data.circe is None or not data.gold:
        return None
    gold = data.report_gold
    if oracle:
        return Tuning(ThetaObjective([(data.circe, gold)]), "the reported words (an oracle)", gold)
    if data.tune_words:
        held_out = {word: value for word, value in data.gold.items() if word not in gold}
        return Tuning(ThetaObjective([(data.circe, held_out)]), "its tuning words", gold)
    others = [other for other in everything if other is not data and other.gold and not other.synthetic]
    reported = set(map(lemma_key, gold))  # Two data sets may be one corpus, or share their targets.
    apart = [(other.circe, {w: v for w, v in other.gold.items() if lemma_key(w) not in reported}) for other in others]
    if cases := [(circe, own) for circe, own in apart if circe and len(own.keys() & circe.words) > 2]:
        return Tuning(ThetaObjective(list(cases)), "the other data sets", gold)
    words = random.Random(0).sample(sorted(gold), len(gold))
    first, second = ({word: gold[word] for word in half} for half in (words[::2], words[1::2]))
    return Tuning(ThetaObjective([(data.circe, first)]), "one half of the words, and scored on the other", second)


@dataclass
class Assessment:
    """A ranking and its scores. `lows` and `highs` bound it, and `curve` is ρ(θ) on the reported words."""

    ranking: Scores
    lows: Scores
    highs: Scores
    metrics: dict[str, Estimate] = field(default_factory=dict)
    theta: float | None = None
    theta_source: str | None = None
    curve: list[float] = field(default_factory=list)
    answers: Mapping[str, int] = field(default_factory=dict)


def assess(
    data: Measured,
    tuned: Tuned | None = None,
    fixed_theta: float | None = None,
    changed: Mapping[str, int] | None = None,
) -> Assessment:
    """The ranking takes a fixed θ if there is one, then the tuned one, then the paper's heuristic.

    The binary answers are the `changed` ones. Under the paper's own method, they are the upper half.
    """
    gold, circe = data.report_gold, data.circe
    only, weights = next(iter(data.parts)), data.weights
    result = Assessment(data.parts[only], data.lows.get(only, {}), data.highs.get(only, {}))
    if gold:
        result.metrics = {f"rho_{part}": ranking_score(scores, gold) for part, scores in data.parts.items()}
    if data.accuracy is not None:
        result.metrics["classifier_accuracy"] = Estimate(data.accuracy)
    if circe:
        thetas = {
            "fixed": fixed_theta,
            "tuned": tuned.theta if tuned else None,
            "heuristic": None if data.accuracy is None else heuristic_theta(data.accuracy),
        }
        known = {source: theta for source, theta in thetas.items() if theta is not None}
        result.theta_source, result.theta = next(iter(known.items()))
        weights = circe_weights(result.theta)
        if gold:
            objective = ThetaObjective([(circe, gold)])
            result.curve = objective.curve()
            known["oracle"] = max(peak(result.curve), *known.values(), key=objective)
        for source, theta in known.items():
            result.metrics[f"theta_{source}"] = Estimate(theta)
            if gold:
                scored_on = tuned.report_gold if tuned and source == "tuned" else gold
                result.metrics[f"rho_{source}"] = ranking_score(circe.blend(theta), scored_on)
        if tuned and result.theta_source == "tuned":
            result.theta_source = f"tuned on {tuned.tuned_on}"
    if weights:
        blend = Blend(data.parts, data.typical)
        bounded = {word for lows in data.lows.values() for word in lows}
        result.ranking = blend.ranking(weights)
        result.lows, result.highs = (
            {word: rank for word, rank in blend.ranking(weights, bounds).items() if word in bounded}
            for bounds in (data.lows, data.highs)
        )
    if data.weights and gold:
        result.metrics["rho_blend"] = ranking_score(result.ranking, gold)
    tested = changed is not None and not circe
    result.answers = (
        {word: (changed or {}).get(word, 0) for word in result.ranking} if tested else upper_half(result.ranking)
    )
    scored = tuned.report_gold if tuned and fixed_theta is None else gold
    tuned_on = {*data.tune_words, *data.gold.keys() - scored.keys()}
    if words := [word for word in data.binary_gold if word in result.answers and word not in tuned_on]:
        labels, answers = (np.array([own[word] for word in words]) for own in (data.binary_gold, result.answers))
        result.metrics |= {f"binary_{name}": own for name, own in pair_scores(words, labels, answers).items()}
    return result
