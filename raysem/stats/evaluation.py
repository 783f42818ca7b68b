"""Scoring a file of predictions against a file of gold."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from raysem.data.pair_files import read_pairs
from raysem.data.scores import ScoreTable, read_scores
from raysem.data.text import plain_name
from raysem.errors import InputError, some
from raysem.stats.metrics import accuracy, confusion, macro_f1, spearman


@dataclass(frozen=True)
class Evaluation:
    """A prediction's scores against gold.

    `missing` ids have gold but no prediction, and `unknown` ones the reverse. `blank` ones stand with no gold.
    """

    scores: dict[str, float]
    count: int
    missing: list[str]
    unknown: list[str]
    repeated: list[str]
    blank: list[str]


def evaluate(prediction: Path, gold: Path) -> Evaluation:
    """Spearman's ρ where both files are graded; accuracy and macro-F1 where the gold is labels.

    A missing label counts as wrong. A missing score cannot, so ρ is taken over the other words.
    """
    predicted, truth = read_scores(prediction), _read_gold(gold)
    graded = bool(truth.graded and (predicted.graded or not truth.labels))
    wanted = truth.graded if graded else truth.labels
    given = _respelt((predicted.graded or predicted.labels) if graded else predicted.labels, wanted)
    if not given:
        raise InputError(f"{prediction} holds graded scores, and {gold} labels. Give graded gold, or 0/1 predictions.")
    shared = [key for key in wanted if key in given]
    if not shared:
        raise InputError(
            f"{prediction} ({some(given, 3)}) and {gold} ({some(wanted, 3)}) share no word or id. Check both files."
        )
    if graded:
        rho = spearman([given[key] for key in shared], [wanted[key] for key in shared])
        if rho is None:
            raise InputError(f"{prediction}, {gold}: ρ needs scores that differ, for at least two shared words.")
        scores = {"spearman": rho}
    else:
        counts = confusion(list(wanted.values()), [given.get(key, 1 - label) for key, label in wanted.items()])
        scores = {"accuracy": accuracy(counts), "macro_f1": macro_f1(counts)}
    return Evaluation(
        scores,
        count=len(shared) if graded else len(wanted),
        missing=[key for key in wanted if key not in given],
        unknown=[key for key in given if key not in wanted],
        repeated=sorted({*predicted.repeated, *truth.repeated}),
        blank=truth.blank,
    )


def _read_gold(path: Path) -> ScoreTable:
    if not re.search(r"\.(jl|jsonl|data|data\.txt)$", plain_name(path)):
        return read_scores(path)
    labels = {pair.id: float(pair.label) for pair in read_pairs(path) if pair.label is not None}
    if not labels:
        raise InputError(f"{path}: these pairs have no labels. Give the file of gold labels.")
    return ScoreTable(labels=labels)


def _respelt(given: Mapping[str, float], wanted: Mapping[str, float]) -> dict[str, float]:
    """Keys in the gold's letter case, wherever only one spelling can be meant."""
    uses = Counter(key.lower() for keys in (given, wanted) for key in keys)
    spelling = {key.lower(): key for key in wanted if uses[key.lower()] == 2}
    return {spelling.get(key.lower(), key): value for key, value in given.items()}
