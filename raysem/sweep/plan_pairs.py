"""The pairs track's part of a plan: its data, read and split, and the stages that the trials wait for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from raysem.data.pair_files import find_split, read_pairs
from raysem.data.records import Pair
from raysem.data.vectors import VectorTable, read_vectors
from raysem.errors import InputError
from raysem.files import content_hash, digest
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import make_splits
from raysem.sweep import jobs
from raysem.sweep.config import PairsConfig
from raysem.sweep.sources import Sources, is_synthetic
from raysem.sweep.stages import Artifact, Stage


@dataclass(frozen=True)
class PairsPlan:
    config: PairsConfig
    splits: Artifact
    encoders: dict[str, Artifact]
    lexicon: Artifact | None
    stages: list[Stage]
    notes: list[str]
    identity: dict[str, Any]

    @property
    def synthetic(self) -> bool:
        return is_synthetic(self.config.report or self.config.train[0])

    def settings_for(self, variant: str, params: dict[str, Any]) -> PairSettings:
        return self.config.variant(variant).with_values(params)


def used_experts(config: PairsConfig) -> set[str]:
    variants = [config.variant(name) for name in config.variants]
    gated = [variant for variant in variants if any(settings.used_experts for settings in variant.extremes)]
    return {expert for variant in gated for settings in variant.extremes for expert in settings.experts}


def read_role(path: Path, role: str, notes: Callable[[str], None]) -> list[Pair]:
    """The pairs that serve as `role`. Only those to report on may lack labels."""
    file = find_split(path, {"augment": "train", "select": "report"}.get(role, role))
    pairs = read_pairs(file)
    if unlabelled := [pair.id for pair in pairs if pair.label is None]:
        if role not in ("report", "test"):
            raise InputError(f"pairs.{role}: {file} has no label for the pair {unlabelled[0]}. Label it, or remove it.")
        notes(f"{len(unlabelled):,} of the {len(pairs):,} {role} pairs have no label: predicted, but not scored.")
    return pairs


def plan_pairs(config: PairsConfig, sources: Sources, seed: int) -> PairsPlan:
    notes: list[str] = []
    identity: dict[str, Any] = {"held_out": config.held_out, "prune_after": config.prune_after}

    def read(role: str, *references: str) -> list[Pair]:
        pairs = [
            pair for ref in references for pair in read_role(sources.path(ref, f"pairs.{role}"), role, notes.append)
        ]
        rows = [(pair.id, pair.word, pair.usages, pair.label, bool(pair.wrong_span)) for pair in pairs]
        identity[f"{role} data"] = digest(rows)
        return pairs

    identity |= {"select data": "held out", "report data": "held out", "test data": None}
    splits, split_notes = make_splits(
        read("train", *config.train),
        read("augment", *config.augment),
        read("select", config.select) if config.select else None,
        read("report", config.report) if config.report else None,
        read("test", config.test) if config.test else (),
        held_out=config.held_out,
        seed=seed,
    )
    cache = sources.cache
    data = {key: value for key, value in identity.items() if key != "prune_after"}
    saved = cache.made_here(("splits", data, seed), lambda folder: splits.save(folder / "splits.json")) / "splits.json"

    variants = {name: config.variant(name) for name in config.variants}
    extremes = [settings for variant in variants.values() for settings in variant.extremes]
    encoders = {settings.encoder: sources.encoder(settings) for settings in extremes}
    identity["variants"] = sorted(variants)
    for name, variant in variants.items():
        fixed = variant.settings.model_dump(mode="json", exclude={"encoder", *variant.search})
        identity |= {f"{name}.{key}": value for key, value in fixed.items()}
        identity[f"{name}.encoder data"] = " ".join(dict.fromkeys(encoders[s.encoder].key for s in variant.extremes))
        identity[f"{name}.search"] = sorted(variant.search)
        for key, span in variant.search.items():
            identity[f"{name}.search.{key}"] = span.model_dump(exclude_defaults=True)

    stages, lexicon, vectors, experts = [], None, None, used_experts(config)
    if "word" in experts and config.vectors == "sgns":
        stages.append(cache.stage("pairs/vectors", jobs.training_vectors, {"splits": saved}, {"seed": seed}))
        vectors, identity["vectors data"] = stages[-1].output / "vectors", "sgns"
    elif "word" in experts:
        file = sources.path(config.vectors, "pairs.vectors")
        identity["vectors data"] = content = content_hash(file)
        vectors = cache.made_here(("vectors", content), lambda folder: VectorTable.write(folder, read_vectors(file)))
    if experts:
        tagger = sources.tagger(config.tagger) if "pos" in experts else None
        identity["tagger data"] = tagger and tagger.key
        inputs = {"splits": saved, "vectors": vectors, "tagger": tagger}
        stages.append(
            cache.stage("pairs/lexicon", jobs.lexicon, inputs, {"clean": sorted({s.clean for s in extremes})})
        )
        lexicon = stages[-1].output
    return PairsPlan(config, saved, encoders, lexicon, stages, notes + split_notes, identity)
