"""A plan: everything that a config asks for, with its data found and checked, before any work starts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from raysem.change.parts import PARTS
from raysem.config.change import ChangeConfig
from raysem.config.schema import Config
from raysem.config.search import Params
from raysem.files import digest
from raysem.pipeline.change.dataset import DatasetPlan
from raysem.pipeline.change.plan import plan_dataset
from raysem.pipeline.change.search import with_selection
from raysem.pipeline.pairs.plan import PairsPlan, plan_pairs
from raysem.pipeline.sources import Sources
from raysem.pipeline.stages import Cache, Identity
from raysem.report.records import Note


@dataclass(frozen=True)
class Plan:
    config: Config
    cache: Cache
    pairs: PairsPlan | None
    datasets: list[DatasetPlan]
    encoders: list[str]
    notes: list[Note]
    identity: Identity
    sources: Sources

    def with_change(self, values: Params) -> "Plan":
        """With the change track's settings as a trial has them. The words that are chosen on stay as they are."""
        assert self.config.change
        change = self.config.change.with_values(values)
        datasets = [
            replace(plan_dataset(own.name, change, self.sources, self.config.seed), known=own.known)
            for own in self.datasets
        ]
        return replace(self, config=self.config.model_copy(update={"change": change}), datasets=datasets)


def make_plan(config: Config, cache: Cache, say: Callable[[str], None]) -> Plan:
    sources = Sources(cache, config, say)
    identity: Identity = {"seed": config.seed, "tracks": [bool(config.pairs), bool(config.change)]}
    pairs = plan_pairs(config.pairs, sources, config.seed) if config.pairs else None
    notes, datasets = [Note(text) for text in pairs.notes] if pairs else [], []
    identity |= {f"pairs.{key}": value for key, value in (pairs.identity if pairs else {}).items()}
    if change := config.change:
        identity |= _change_identity(change)
        for name in change.datasets:
            datasets.append(dataset := plan_dataset(name, change, sources, config.seed))
            notes += about(name, dataset.notes)
            identity |= flattened(dataset.identity, f"change.{name}.")
        identity["change.plug-in data"] = [
            own.key for own in sources.plugins(p for c in change.extremes for p in c.parts)
        ]
        if change.search:
            datasets = with_selection(datasets, change)
            encoders = [
                plan_dataset(name, own, sources, config.seed).identity
                for own in change.extremes
                for name in own.datasets
            ]
            identity["change.search data"] = digest(encoders)
    return Plan(config, cache, pairs, datasets, list(sources.encoders), notes, identity, sources)


def about(dataset: str, notes: list[Note]) -> list[Note]:
    return [note._replace(text=f"{dataset}: {note.text}") for note in notes]


def _change_identity(change: ChangeConfig) -> Identity:
    """Encoders count by their content, which each data set adds. A part that a blend leaves out has the weight 0."""
    apart = {"theta": {"trials"}, "classifier": {"encoder"}, "embedding": {"encoder", "model"}}
    apart["senses"] = {"definitions", "vectors"}
    shared = change.model_dump(mode="json", exclude={"datasets": True, "trials": True, "search": True, **apart})
    shared["search"] = str({key: span.model_dump(exclude_defaults=True) for key, span in sorted(change.search.items())})
    shared["embedding"]["model is pairs"] = change.embedding.model == "pairs"
    for blend in ("weights", "unfamiliar_weights", "discovery_weights"):
        shared[blend] = dict.fromkeys(PARTS, 0) | (shared[blend] or {})
    return {**flattened(shared, "change."), "change.datasets": sorted(change.datasets)}


def flattened(values: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in values.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
