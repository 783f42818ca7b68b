"""The change track's part of a plan: each data set, found and checked."""

from dataclasses import replace
from pathlib import Path

from raysem.change.assessment import Measured
from raysem.change.circe import CIRCE_PARTS
from raysem.change.settings import EmbeddingSettings
from raysem.config.change import ChangeConfig
from raysem.data.scores import read_graded, read_words
from raysem.encoder.settings import TrainingSettings
from raysem.errors import InputError
from raysem.files import digest
from raysem.pairs.manifest import DEFAULT_MODEL, SHIPPED, Manifest
from raysem.pipeline.change.dataset import DatasetPlan
from raysem.pipeline.change.indexing import Index
from raysem.pipeline.change.reading import GIVEN_PARTS, has_given_parts, open_dataset
from raysem.pipeline.change.text_plan import gold_notes
from raysem.pipeline.sources import Sources, is_synthetic
from raysem.pipeline.stages import Identity
from raysem.report.records import Note
from raysem.senses.corrections import read_corrections


def embedding_source(given: EmbeddingSettings, own_encoder: str | None = None) -> tuple[TrainingSettings, str | None]:
    """The encoder that embeds usages, and the model that it is from. No folder can pass for the default by its name."""
    name, model = own_encoder or given.encoder, given.model
    if model or not name:
        name, model = str(Manifest.read(model or SHIPPED / DEFAULT_MODEL).usage_encoder()), model or DEFAULT_MODEL
    return TrainingSettings(encoder=name, layers=given.layers, max_length=given.max_length), model


def plan_dataset(name: str, config: ChangeConfig, sources: Sources, seed: int) -> DatasetPlan:
    dataset = config.datasets[name]

    def path(reference: str, key: str) -> Path:
        return sources.path(reference, f"change.datasets.{name}.{key}")

    tune_words = read_words(path(dataset.tune_words, "tune_words")) if dataset.tune_words else []
    known = Measured(name, {}, dataset.accuracy, tune_words=tune_words, synthetic=is_synthetic(dataset.path))
    index, lemma_index, embedder, classifier, wordnet = None, None, None, None, None
    corrections = read_corrections(path(dataset.labels, "labels")) if dataset.labels else {}
    if dataset.path and has_given_parts(folder := path(dataset.path, "path")):
        known = _with_given_parts(known, folder, path(dataset.gold, "gold") if dataset.gold else None, config)
        identity = Identity({"corpus data": digest(known.parts, known.accuracy)})
        notes = list(gold_notes(known, known.circe.words if known.circe else [], {}))
    else:
        data = open_dataset(dataset, path)
        known, config = replace(known, gold=data.gold, binary_gold=data.binary_gold), config.given(data.targets)
        if data.as_lemmas and config.parts == ["sgns"]:
            data = data.as_lemmas
        elif data.as_lemmas and data.targets and config.parts_from("sgns"):
            lemma_index = Index(f"{name}/as-lemmas", data.as_lemmas, sources.cache, config.shard_bytes, trains=True)
        trains = bool(config.parts_from("sgns") or config.parts_from("classifier") or config.asks_familiarity)
        index, notes = Index(name, data, sources.cache, config.shard_bytes, trains=trains), list(map(Note, data.notes))
        if config.parts_from("encoder") and config.embedding.model != "pairs":
            embedder = sources.embedder(*embedding_source(config.embedding, dataset.encoder))
        classifier = sources.encoder(config.classifier_for(dataset)) if config.parts_from("classifier") else None
        identity = {"text data": index.key, "named periods": data.periods, "every": data.every}
        identity |= {"like years": data.like_years} | ({"labels data": digest(corrections)} if corrections else {})
        wordnet = sources.wordnet(config.senses.definitions) if config.parts_from("encoder") else None
        identity |= {"lemma data": lemma_index.key} if lemma_index else {}
        identity |= {"encoder data": embedder.files.key} if embedder else {}
        identity |= {"classifier data": classifier.key} if classifier else {}
    identity["gold data"] = digest(known.gold, known.binary_gold, tune_words)
    plugins = sources.plugins(config.parts)
    return DatasetPlan(
        known,
        dataset.group,
        config,
        index,
        embedder,
        classifier,
        notes,
        identity,
        plugins,
        wordnet,
        corrections,
        lemma_index,
    )


def _with_given_parts(known: Measured, folder: Path, gold: Path | None, config: ChangeConfig) -> Measured:
    if config.method != "circe" or (known.accuracy is None and config.theta.value is None):
        raise InputError(
            f"change.datasets.{known.name} holds CIRCE's two finished parts. Set the method circe, and give the "
            "classifier's accuracy as accuracy."
        )
    parts = {part: read_graded(folder / file) for part, file in zip(CIRCE_PARTS, GIVEN_PARTS, strict=True)}
    gold = gold or folder / "truth.tsv"
    return replace(known, parts=parts, gold=read_graded(gold) if gold.exists() else {})
