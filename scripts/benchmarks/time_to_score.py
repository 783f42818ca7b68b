"""Training on MCL-WiC until the cosines of its dev pairs reach an AUC. Neither side's clock runs while it is scored."""

import math
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from sklearn.metrics import roc_auc_score

from raysem.data.records import Pair
from raysem.encoder.source import find_encoder
from raysem.encoder.training import Saving
from raysem.files import Shelf
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
from raysem.pairs.trial import PairTrial

from .bench import Bench, Race

ENCODER, GOALS, TARGET = "FacebookAI/roberta-base", (0.84, 0.88), 3
PAIRS, LOOK_EVERY = 4000, 30
RECIPE = {"architecture": "bi", "adapter_rank": 32, "frozen_layers": 4, "layers": 10, "vector_size": 256, "epochs": 1}
RECIPE |= {"precision": "int8", "max_length": 32, "batch_size": 16, "margin": 0.6, "dropout": 0, "fgm_epsilon": 0}
RECIPE |= {"lr_encoder": 1e-3, "lr_experts": 1e-3, "warmup": 0.04, "evaluations_per_epoch": 1, "clean": False}
"""The recipe of the preset `small`, on pairs."""


class Curve:
    """The AUC by seconds of training. `look` says when to stop: at the last goal, or past the `limit`."""

    def __init__(self, pairs: Sequence[Pair], limit: float = math.inf) -> None:
        self.pairs, self.limit, self.points, self._began = (
            pairs,
            limit,
            list[tuple[float, float]](),
            time.perf_counter(),
        )

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def look(self, cosines: Callable[[Sequence[Pair]], Any]) -> bool:
        seconds = self.seconds
        self.points.append((seconds, roc_auc_score([pair.label for pair in self.pairs], cosines(self.pairs))))
        self._began = time.perf_counter() - seconds
        return self.points[-1][1] >= GOALS[-1] or seconds > self.limit

    def to(self, goal: float) -> dict[str, Any]:
        """Where the goal was not `reached`, the seconds are a lower bound."""
        seconds, auc = next((point for point in self.points if point[1] >= goal), self.points[-1])
        return {"seconds": seconds, "auc": round(auc, 3), "reached": bool(auc >= goal)}


@cache
def _ours(bench: Bench) -> Curve:
    pairs, dev, encoder = bench.mcl_wic("training", PAIRS), bench.mcl_wic("dev", 1000), find_encoder(ENCODER)
    curve, lexicon = Curve(dev), bench.lexicon()
    trial = PairTrial(PairSettings(**RECIPE), Splits(pairs, [], pairs[:16], [], []), encoder=encoder, lexicon=lexicon)

    def cosines(pairs: Sequence[Pair]) -> Any:
        return trial.model._all_cosines(trial.model.prepare(pairs, lexicon))

    for progress in trial.train(Saving(Shelf(bench.scratch()))):
        due = curve.seconds > LOOK_EVERY * (len(curve.points) + 1) or progress.step == progress.steps
        if due and curve.look(cosines):
            break
    return curve


@cache
def _theirs(bench: Bench) -> Curve:
    """It is stopped once it has taken the target's multiple of raysem's time."""
    from . import stock_lexeme

    limit, pairs = TARGET * _ours(bench).points[-1][0], bench.mcl_wic("training", 8000)
    curve = Curve(bench.mcl_wic("dev", 1000), limit)
    stock_lexeme.train(find_encoder(ENCODER), pairs, bench.scratch(), limit / 4, curve.look)
    return curve


def time_to_score(bench: Bench, large: bool) -> Race:
    """The two sizes are the two goals."""
    return Race(lambda: _theirs(bench).to(GOALS[large]), lambda: _ours(bench).to(GOALS[large]))
