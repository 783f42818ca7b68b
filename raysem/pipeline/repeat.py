"""The config that repeats a sweep's winners."""

from collections.abc import Mapping
from typing import Any

from raysem.pipeline.change.search import SUBJECT
from raysem.pipeline.pairs.winners import best_of
from raysem.pipeline.plan import Plan
from raysem.pipeline.searches import Searched


def winning_config(plan: Plan, searched: Mapping[str, Searched]) -> dict[str, Any] | None:
    """Every key is spelt out, so that no later default changes it. None where nothing was searched or trained."""
    config = plan.config
    values = config.model_dump(mode="json", exclude={"resources", "paper"})
    values["name"] += "-winners"
    if plan.pairs:
        best = {name: best_of(plan.pairs, name, searched)[1] for name in plan.pairs.config.variants}
        values["pairs"] |= {
            "variants": {name: values["pairs"]["variants"][name] | own["params"] for name, own in best.items()},
            "seeds": {
                name: plan.pairs.config.seeds.get(name, config.seed) + own["number"] for name, own in best.items()
            },
            "search": {},
            "trials": 1,
        }
    if searches := bool(config.change and config.change.search):
        # It stays a search, of one choice, so that the words that chose the winner stay unreported.
        chosen = {key: {"choices": [value]} for key, value in searched[SUBJECT].best["params"].items()}
        values["change"] |= {"search": chosen, "trials": 1}
    return values if plan.pairs or searches else None
