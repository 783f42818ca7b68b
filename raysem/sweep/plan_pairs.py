"""The pairs track's part of a plan: its data, read and split, and the stages that the trials wait for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from raysem.data.pair_files import find_split, read_pairs
from raysem.data.records import Pair
from raysem.data.senses import read_senses
from raysem.data.unlabelled import sample_pieces
from raysem.data.vectors import VectorTable, read_vectors
from raysem.encoder.blueprint import read_blueprint, vector_size
from raysem.encoder.settings import TrainingSettings
from raysem.errors import InputError
from raysem.files import content_hash, digest, write_json
from raysem.pairs.manifest import locate_encoder
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import make_splits
from raysem.sweep import jobs
from raysem.sweep.config import PairsConfig, TeacherConfig
from raysem.sweep.sources import Sources, is_synthetic
from raysem.sweep.stages import Artifact, Stage

TAUGHT_PIECES = 2000
"""Pieces of text that one task has the teacher read."""


@dataclass(frozen=True)
class PairsPlan:
    config: PairsConfig
    splits: Artifact
    encoders: dict[str, Artifact]
    lexicon: Artifact | None
    taught: list[tuple[Artifact, Artifact]]
    stages: list[Stage]
    notes: list[str]
    identity: dict[str, Any]

    @property
    def synthetic(self) -> bool:
        return is_synthetic(self.config.report or [*self.config.train, ""][0])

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
    senses = [text for ref in config.senses for text in read_senses(sources.path(ref, "pairs.senses"))]
    identity["senses data"] = digest(senses) if senses else None
    splits, split_notes = make_splits(
        read("train", *config.train),
        read("augment", *config.augment),
        read("select", config.select) if config.select else None,
        read("report", config.report) if config.report else None,
        read("test", config.test) if config.test else (),
        senses,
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
    taught = _plan_teaching(config.teacher, extremes, sources, seed) if config.teacher else []
    identity["teacher data"] = digest([stage.key for _, stage in taught]) if taught else None
    stages += [stage for _, stage in taught]
    stages += (
        [jobs.collecting("pairs/teacher", {str(n): s for n, (_, s) in enumerate(taught)}, cache)] if taught else []
    )
    files = [(pieces, stage.output / jobs.VECTORS) for pieces, stage in taught]
    return PairsPlan(config, saved, encoders, lexicon, files, stages, notes + split_notes, identity)


def _plan_teaching(
    config: TeacherConfig, students: list[PairSettings], sources: Sources, seed: int
) -> list[tuple[Artifact, Stage]]:
    """Shards of the texts, each with the stage in which the teacher gives a vector for each of its words."""
    teacher = sources.encoder(TrainingSettings(encoder=config.model, max_length=128))
    size, blueprint = vector_size(teacher.path), read_blueprint(locate_encoder(config.model))
    for student in (student for student in students if student.architecture == "bi"):
        if vector_size(sources.encoder(student).path, student.vector_size) != size:
            raise InputError(f"pairs.teacher gives vectors of {size} numbers. Set pairs.settings.vector_size to that.")
    exact = all(student.precision == "exact" for student in students)
    reading = {"layers": blueprint.layers, "precision": "exact" if exact else blueprint.precision}

    def write(path: Path, words: int, folder: Path) -> None:
        pieces = sample_pieces(path, words, seed)
        for at in range(0, len(pieces), TAUGHT_PIECES):
            write_json(folder / f"{at:09}.json", pieces[at : at + TAUGHT_PIECES])

    shards: list[Artifact] = []
    for reference, words in config.texts.items():
        path = sources.path(reference, "pairs.teacher.texts")
        described = ("pieces", content_hash(path), words, seed)
        shards += sources.cache.files_made_here(described, partial(write, path, words)).values()
    stage = partial(
        sources.cache.stage, function=jobs.teach, settings=reading, kind="inference", part_of="pairs/teacher"
    )
    return [
        (shard, stage(f"pairs/teacher/{number}", inputs={"encoder": teacher, "pieces": shard}))
        for number, shard in enumerate(shards)
    ]
