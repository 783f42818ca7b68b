"""`raysem rank` as a sweep with one data set."""

import json
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from raysem.errors import InputError
from raysem.sweep.config import Config
from raysem.sweep.config_file import build_config


def rank_config(
    inputs: Sequence[str],
    targets: str | None,
    method: str,
    encoder: str | None,
    model: str | None,
    options: Iterable[str],
) -> Config:
    if encoder and model:
        raise InputError("--model brings its own encoder. Give either --model or --encoder.")
    if len(inputs) > 2:
        raise InputError(f"rank compares two periods, and got {len(inputs)}. Give a data set's folder, or two corpora.")
    folder = Path(inputs[0].removeprefix("data:")).resolve().name
    name = re.sub(r"\W+", "_", folder)[:80] if len(inputs) == 1 else "corpora"
    dataset = {"path": inputs[0]} if len(inputs) == 1 else {"corpora": list(inputs)}
    change = {"datasets": {name: dataset | {"targets": targets, "encoder": encoder}}, "method": method}
    change["embedding"] = {"model": model}
    # With one data set, a θ tuned on its gold would make the ranking depend on the answers.
    change["theta"] = {"trials": 0}
    return build_config({"name": "rank"}, [f"change={json.dumps(change, ensure_ascii=False)}", *options], None, "rank")


def export_ranking(results: Path, out: Path) -> None:
    """Copy the one data set's ranking, its answer files, the summary and the report into `out`."""
    for stale in ("unscored.tsv", "theta.tsv", "theta.png"):
        (out / stale).unlink(missing_ok=True)
    shutil.copytree(next((results / "rankings").iterdir()), out, dirs_exist_ok=True)
    shutil.copytree(results, out, ignore=shutil.ignore_patterns("rankings", ".*"), dirs_exist_ok=True)
