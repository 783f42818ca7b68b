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
    inputs: Sequence[str], method: str | None, model: str | None, options: Iterable[str], **dataset: object
) -> Config:
    """`dataset` holds keys of the one data set, of which those that are None keep their defaults."""
    if dataset.get("encoder") and model:
        raise InputError("--model brings its own encoder. Give either --model or --encoder.")
    source = Path(inputs[0].removeprefix("data:")).resolve()
    name = re.sub(r"\W+", "_", source.name.partition(".")[0] if source.is_file() else source.name)[:80]
    dataset = {key: value for key, value in dataset.items() if value is not None}
    dataset |= {"path": inputs[0]} if len(inputs) == 1 else {"corpora": list(inputs)}
    change = {
        "datasets": {name if name and len(inputs) == 1 else "corpora": dataset},
        "embedding": {"model": model},
        "theta": {
            "trials": 0
        },  # With one data set, a θ tuned on its gold would make the ranking depend on the answers.
    } | ({"method": method} if method else {})
    return build_config({"name": "rank"}, [f"change={json.dumps(change, ensure_ascii=False)}", *options], None, "rank")


def export_ranking(results: Path, out: Path) -> None:
    """Copy the one data set's ranking, its answer files, the summary and the report into `out`."""
    for stale in ("unscored.tsv", "theta.tsv", "theta.png"):
        (out / stale).unlink(missing_ok=True)
    shutil.copytree(next((results / "rankings").iterdir()), out, dirs_exist_ok=True)
    shutil.copytree(results, out, ignore=shutil.ignore_patterns("rankings", ".*"), dirs_exist_ok=True)
