"""The pairs track: training and prediction."""

import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import torch
from safetensors.torch import load_model, save_model

from raysem.data.cleaning import clean_usage
from raysem.encoder.loading import last_tokenizer
from raysem.encoder.training import Saving
from raysem.files import Shelf
from raysem.pairs.ensemble import Ensemble
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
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


def predict(bench: Bench, large: bool) -> Race:
    """From three saved members to the mean probabilities. They are untrained, which costs the same."""
    pairs, folder = bench.pairs("train", 10_000 if large else [400, 1000][bench.cuda]), bench.kept()
    splits = Splits(pairs, [], [], [], [])
    members = ((name, _trial(bench, PairSettings(architecture=name), splits).model) for name in VARIANTS)
    Ensemble.save(folder / "model", members, bench.lexicon())
    known = stock.Data(bench.encoder, EXPERTS, bench.lexicon())
    known.encode(pairs)
    for name in VARIANTS:
        save_model(stock.Model(bench.encoder, name, known), str(folder / name))

    def baseline() -> None:
        data = stock.Data(bench.encoder, EXPERTS, bench.lexicon())
        examples, found = data.encode(pairs), []
        for name in VARIANTS:
            load_model(model := stock.Model(bench.encoder, name, data), folder / name)
            found.append(stock.probabilities(model.to(bench.device), data, examples, bench.device))
        torch.stack(found).mean(0)

    def ours() -> dict[str, int]:
        clean_usage.cache_clear()
        last_tokenizer.clear()
        return {"pairs": len(Ensemble(folder / "model", device=bench.device).probabilities(pairs))}

    return Race(baseline, ours)
