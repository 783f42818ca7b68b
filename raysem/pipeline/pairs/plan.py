"""The pairs track's part of a plan: its data, read and split, and the stages that the trials wait for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from raysem.change.settings import EmbeddingSettings
from raysem.config.pairs import PairsConfig, TeacherConfig
from raysem.config.search import Params
from raysem.data.pair_files import find_split, read_pairs
from raysem.data.records import Pair
from raysem.data.senses import read_definitions, read_senses
from raysem.encoder.blueprint import Blueprint, vector_size
from raysem.encoder.settings import TrainingSettings
from raysem.errors import InputError
from raysem.files import content_hash, digest
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import in_folds, make_splits
from raysem.pipeline.embedding import VECTORS, Embedder
from raysem.pipeline.pairs import jobs
from raysem.pipeline.searches import Search, Searched
from raysem.pipeline.sources import Sources, is_synthetic
from raysem.pipeline.stages import Artifact, Cache, Identity, Stage


@dataclass(frozen=True)
class PairsPlan:
    """What the trials read. `taught` holds shards of text, each with the teacher's vectors.

    `folds` are the splits, of which there is one without cross-validation. `everything` is that of a final fit.
    """

    config: PairsConfig
    folds: list[Artifact]
    everything: Artifact
    plugins: list[Artifact]
    encoders: dict[str, Artifact]
    lexicon: Artifact | None
    taught: list[tuple[Artifact, Artifact]]
    stages: list[Stage]
    notes: list[str]
    identity: Identity

    @property
    def synthetic(self) -> bool:
        return is_synthetic(self.config.report or [*self.config.train, ""][0])

    def subjects(self, variant: str) -> list[str]:
        """Of the variant's searches."""
        return [f"{variant}@fold{n + 1}" for n in range(len(self.folds))] if self.config.folds else [variant]

    def splits_for(self, subject: str) -> Artifact:
        return dict(zip(self.subjects(subject.partition("@")[0]), self.folds, strict=True)).get(
            subject, self.everything
        )

    def settings_for(self, subject: str, params: Params) -> PairSettings:
        return self.config.variant(subject.partition("@")[0]).with_values(params)

    def searches(self, seed: int) -> list[Search]:
        """A variant with nothing to search repeats itself with other seeds, and none of those trials is pruned."""
        config = self.config
        spaces = {name: config.variant(name).search for name in config.variants}
        return [
            Search(
                f"pairs/{subject}",
                config.trials,
                space,
                config.seeds.get(name, seed),
                config.prune_after if space else None,
                synthetic=self.synthetic,
                whole={key for key in space if isinstance(getattr(config.variant(name).extremes[0], key), int)},
            )
            for name, space in spaces.items()
            for subject in self.subjects(name)
        ]

    def trained_encoder(self, variant: str, found: Searched, cache: Cache) -> tuple[Stage, Embedder]:
        """The stage that saves the encoder of a bi-encoder's best trial, and that encoder."""
        settings, trial = self.settings_for(variant, found.best["params"]), f"{variant}-{found.best['number']}"
        encoder = self.encoders[settings.encoder]
        inputs, keyed = (
            {"encoder": encoder, "weights": found.weights},
            settings.model_copy(update={"encoder": encoder.key}),
        )
        stage = cache.stage(f"{trial}/encoder", jobs.trained_encoder, inputs, {"settings": keyed})
        return stage, Embedder(
            stage.output / "encoder", Blueprint(precision=settings.precision), trial, settings.encoder
        )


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
    identity: Identity = {"held_out": config.held_out, "prune_after": config.prune_after}

    def read(role: str, *references: str) -> list[Pair]:
        pairs = [
            pair for ref in references for pair in read_role(sources.path(ref, f"pairs.{role}"), role, notes.append)
        ]
        rows = [(pair.id, pair.word, pair.usages, pair.label, bool(pair.wrong_span)) for pair in pairs]
        identity[f"{role} data"] = digest(rows)
        return pairs

    identity |= {"select data": "held out", "report data": "held out", "test data": None}
    senses = [text for ref in config.senses for text in read_senses(sources.path(ref, "pairs.senses"))]
    defined = read_definitions(sources.path(config.definitions, "pairs.definitions")) if config.definitions else []
    definitions = [definition.marked for definition in defined]
    identity["senses data"] = digest(senses + definitions) if senses else None
    train, augment = read("train", *config.train), read("augment", *config.augment)
    select, report, test = (
        read(role, reference) if reference else None
        for role, reference in (("select", config.select), ("report", config.report), ("test", config.test))
    )
    cache, data, folds = (
        sources.cache,
        {key: value for key, value in identity.items() if key != "prune_after"} | {"seed": seed},
        [],
    )
    for number, (own, reported) in enumerate(
        in_folds(train, config.folds, seed) if config.folds else [(train, report)]
    ):
        splits, remarks = make_splits(
            own, augment, select, reported, test or (), senses, definitions, held_out=config.held_out, seed=seed
        )
        notes += [f"Fold {number + 1}: " * bool(config.folds) + remark for remark in remarks]
        described = data | ({"fold": [number, config.folds]} if config.folds else {})
        folds.append(cache.made_here(jobs.save_splits, described, splits) / jobs.SPLITS)
    everything = folds[0]
    if config.final_fit or config.folds:
        everything = cache.made_here(jobs.save_splits, described | {"whole": True}, splits.whole(augment)) / jobs.SPLITS
    saved, plugins = everything if config.folds else folds[0], sources.plugins(config.named_code)
    identity |= {"folds": config.folds, "seeds": config.seeds, "plug-in data": [own.key for own in plugins]}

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
        vectors = cache.made_here(jobs.convert_vectors, {"content": content}, file)
    if experts:
        tagger = sources.tagger(config.tagger) if "pos" in experts else None
        identity["tagger data"] = tagger and tagger.key
        inputs = {"splits": saved, "vectors": vectors, "tagger": tagger}
        stages.append(
            cache.stage("pairs/lexicon", jobs.lexicon, inputs, {"clean": sorted({s.clean for s in extremes})})
        )
        lexicon = stages[-1].output
    taught, identity["teacher data"] = [], None
    if config.teacher:
        teacher = sources.embedder(TrainingSettings(encoder=config.teacher.model, max_length=128), None)
        shards = _taught_text(config.teacher, sources, seed)
        parts = _teaching(teacher, shards, [own for own in extremes if own.architecture == "bi"], sources)
        stages += [*parts.values(), cache.collected("pairs/teacher", parts)]
        taught = [(shard, part.output / VECTORS) for shard, part in zip(shards, parts.values(), strict=True)]
        identity["teacher data"] = digest(teacher.files.key, [shard.key for shard in shards])
    return PairsPlan(config, folds, everything, plugins, encoders, lexicon, taught, stages, notes, identity)


def _taught_text(config: TeacherConfig, sources: Sources, seed: int) -> list[Artifact]:
    shards: list[Artifact] = []
    for reference, words in config.texts.items():
        path, cache = sources.path(reference, "pairs.teacher.texts"), sources.cache
        described = {"content": content_hash(path), "words": words, "seed": seed}
        shards += cache.files_of(cache.made_here(jobs.sample_text, described, path, words, seed)).values()
    return shards


def _teaching(
    teacher: Embedder, shards: list[Artifact], students: list[PairSettings], sources: Sources
) -> dict[str, Stage]:
    size = vector_size(teacher.files.path)
    if any(vector_size(sources.encoder(student).path, student.vector_size) != size for student in students):
        raise InputError(f"pairs.teacher gives vectors of {size} numbers. Set pairs.settings.vector_size to that.")
    exact = all(student.precision == "exact" for student in students)
    reading = EmbeddingSettings(precision="exact" if exact else None).reading(teacher.blueprint)
    return {
        str(number): sources.cache.stage(
            f"pairs/teacher/{number}",
            jobs.teach,
            {"encoder": teacher.files, "pieces": shard},
            reading,
            "inference",
            "pairs/teacher",
        )
        for number, shard in enumerate(shards)
    }
