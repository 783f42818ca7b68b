"""The pairs track: training, the time to a score, and prediction."""

import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import torch
from safetensors.torch import load_member, save_member

from raysem.data.cleaning import clean_usage
from raysem.encoder.loading import last_tokenizer
from raysem.encoder.training import Saving
from raysem.files import Shelf
from raysem.pairs.ensemble import Ensemble
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits, make_splits
from raysem.pairs.trial import PairTrial

from . import stock_pairs as stock
from .bench import Bench, Race

PAPER = {"lr_encoder": 1e-6, "lr_experts": 1e-4, "fgm_epsilon": 1.0}
EXPERTS, VARIANTS = ("pos", "word"), ("base", "s_gate", "j_gate")


def _timed(steps: Iterator[Any], count: int) -> dict[str, float]:
    began = time.perf_counter()
    deque(islice(steps, count), maxlen=0)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return {"seconds": time.perf_counter() - began, "steps": count}


def _train(architecture: str, bench: Bench, large: bool) -> Race:
    """The steps of an epoch, on the same random batches of 8. Loading, evaluating and saving are left out."""
    pairs = bench.pairs("train", [[40, 200], [320, 1000]][bench.cuda][large])
    steps = len(pairs) // 8 - 1  # raysem's last step ends in an evaluation.

    def baseline() -> dict[str, float]:
        data = stock.Data(bench.encoder, EXPERTS * (architecture != "base"), bench.lexicon())
        examples = data.encode(pairs)
        model = stock.Model(bench.encoder, architecture, data).to(bench.device)
        return _timed(stock.train(model, data, examples, bench.device, epochs=1, **PAPER), steps)

    def ours() -> dict[str, float]:
        same = {"epochs": 1, "group_by_length": False, "evaluations_per_epoch": 1}
        trial = _trial(
            bench, PairSettings(architecture=architecture, **same, **PAPER), Splits(pairs, [], pairs[:8], [], [])
        )
        next(running := trial.train(Saving(Shelf(bench.scratch()), every_seconds=1e9)))
        return _timed(running, steps)

    return Race(baseline, ours)


train_base, train_moe = partial(_train, "base"), partial(_train, "j_gate")


def _trial(bench: Bench, settings: PairSettings, splits: Splits) -> PairTrial:
    return PairTrial(settings, splits, encoder=bench.encoder, lexicon=bench.lexicon(), device=bench.device)


def time_to_score(bench: Bench, large: bool) -> Race:
    """The paper's recipe for three epochs, against a bi-encoder with default settings until it scores as well.

    The pairs are MCL-WiC's, which a small bi-encoder can learn from a few hundred.
    """
    pairs, validation, goal = bench.mcl_wic("training", 600 if large else 200), bench.mcl_wic("dev", 500), [0.0]

    def baseline() -> dict[str, float]:
        torch.manual_seed(0)
        data = stock.Data(bench.encoder)
        model = stock.Model(bench.encoder, "base", data).to(bench.device)
        deque(stock.train(model, data, data.encode(pairs), bench.device, epochs=PairSettings().epochs, **PAPER), 0)
        goal[0] = stock.macro_f1(model, data, data.encode(validation), bench.device)
        return {"macro_f1": round(goal[0], 3)}

    def ours() -> dict[str, float]:
        last_tokenizer.clear()
        splits, _ = make_splits(pairs, [], None, validation, held_out=0.2, seed=0)
        trial, scores = _trial(bench, PairSettings(architecture="bi"), splits), []
        for progress in trial.train(Saving(Shelf(bench.scratch()))):
            if len(progress.history) > len(scores):
                scores.append(trial.report()[0]["report_macro_f1"])
                if scores[-1] >= goal[0]:
                    return {"macro_f1": round(scores[-1], 3), "step": progress.step}
        return {"macro_f1": round(max(scores), 3), "seconds": float("inf")}

    return Race(baseline, ours)


def predict(bench: Bench, large: bool) -> Race:
    """From three saved members to the mean probabilities. They are untrained, which costs the same."""
    pairs, folder = bench.pairs("train", 10_000 if large else [400, 1000][bench.cuda]), bench.kept()
    splits = Splits(pairs, [], [], [], [])
    members = ((name, _trial(bench, PairSettings(architecture=name), splits).model) for name in VARIANTS)
    Ensemble.save(folder / "model", members, bench.lexicon())
    known = stock.Data(bench.encoder, EXPERTS, bench.lexicon())
    known.encode(pairs)
    for name in VARIANTS:
        save_member(stock.Model(bench.encoder, name, known), str(folder / name))

    def baseline() -> None:
        data = stock.Data(bench.encoder, EXPERTS, bench.lexicon())
        examples, found = data.encode(pairs), []
        for name in VARIANTS:
            load_member(model := stock.Model(bench.encoder, name, data), folder / name)
            found.append(stock.probabilities(model.to(bench.device), data, examples, bench.device))
        torch.stack(found).mean(0)

    def ours() -> dict[str, int]:
        clean_usage.cache_clear()
        last_tokenizer.clear()
        return {"pairs": len(Ensemble(folder / "model", device=bench.device).probabilities(pairs))}

    return Race(baseline, ours)
