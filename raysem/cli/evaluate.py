"""`raysem evaluate`."""

import json
from pathlib import Path

from raysem.cli.options import AsJson, warn
from raysem.errors import some


def evaluate(prediction: Path, gold: Path, as_json: AsJson = False) -> None:
    """Score a ranking (Spearman's ρ) or labels (accuracy and macro-F1) against gold."""
    from raysem.stats import evaluation

    result = evaluation.evaluate(prediction, gold)
    fate = "are left out of ρ" if "spearman" in result.scores else "count as wrong"
    problems = {
        "missing": (result.missing, f"have gold but no prediction, and {fate}"),
        "unknown": (result.unknown, "have no gold, and are ignored"),
        "repeated": (result.repeated, "are repeated with the same value, and count once"),
        "blank": (result.blank, "of the gold have no value, and are ignored"),
    }
    for ids, what in problems.values():
        if ids:
            warn(f"{len(ids):,} entries {what}: {some(ids)}.")
    if as_json:
        print(json.dumps(result.scores | {"count": result.count} | {k: len(ids) for k, (ids, _) in problems.items()}))
    else:
        print(*(f"{name}\t{value:.4f}" for name, value in result.scores.items()), f"count\t{result.count}", sep="\n")
