"""`raysem rank` as a sweep with one data set."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from raysem.config.loading import build_config
from raysem.config.schema import Config
from raysem.errors import InputError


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
        "embedding": {"model": model, "encoder": dataset.get("encoder")},
        # With one data set, a θ tuned on its gold would make the ranking depend on the answers.
        "theta": {"trials": 0},
    } | ({"method": method} if method else {})
    return build_config({"name": "rank"}, [f"change={json.dumps(change, ensure_ascii=False)}", *options], None, "rank")
