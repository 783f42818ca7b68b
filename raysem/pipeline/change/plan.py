"""The change track's part of a plan: each data set, read, checked and prepared."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from raysem.change.assessment import Measured
from raysem.change.circe import CIRCE_PARTS
from raysem.change.periods import Survey
from raysem.change.settings import EmbeddingSettings
from raysem.change.significance import size_warnings
from raysem.change.vocabulary import choose_controls, shared_vocabulary
from raysem.config.change import ChangeConfig
from raysem.data.records import ChangeData
from raysem.data.scores import read_graded, read_words
from raysem.encoder.settings import TrainingSettings
from raysem.errors import InputError, counted, some
from raysem.files import content_hash, digest
from raysem.pairs.manifest import DEFAULT_MODEL, SHIPPED, Manifest
from raysem.pipeline.change import jobs
from raysem.pipeline.change.corpus_stages import corpus_stages
from raysem.pipeline.change.dataset import Corpora, DatasetPlan, TextPlan, Words
from raysem.pipeline.change.reading import GIVEN_PARTS, has_given_parts, open_dataset
from raysem.pipeline.sources import Sources, is_synthetic
from raysem.pipeline.stages import Cache, Identity
from raysem.report.records import Note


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
    if dataset.path and has_given_parts(folder := path(dataset.path, "path")):
        known = _with_given_parts(known, folder, path(dataset.gold, "gold") if dataset.gold else None, config)
        text, identity = None, Identity({"corpus data": digest(known.parts, known.accuracy)})
        notes = list(_gold_notes(known, known.circe.words if known.circe else [], {}))
    else:
        corpora = _first_pass(open_dataset(dataset, path), sources.cache)
        known = replace(known, gold=corpora.data.gold, binary_gold=corpora.data.binary_gold)
        config = config.given(corpora.data.targets)
        words, notes = _choose_words(name, corpora, config, seed)
        notes += _gold_notes(known, words.ranked, words.unscored)
        embeds = config.parts_from("encoder") and config.embedding.model != "pairs"
        embedder = sources.embedder(*embedding_source(config.embedding, dataset.encoder)) if embeds else None
        text = TextPlan(corpora, words, corpus_stages(name, corpora, words.ranked, config, sources, seed), embedder)
        identity = {
            "corpus data": digest([file.key for file in corpora.files.values()], corpora.data.reading),
            "periods": corpora.data.periods,
        }
        identity |= {"encoder data": embedder.files.key} if embedder else {}
        if text.stages.classifier:
            identity["classifier data"] = sources.encoder(config.classifier_for(dataset)).key
    identity["gold data"] = digest(known.gold, known.binary_gold, tune_words)
    return DatasetPlan(known, dataset.group, config, text, notes, identity)


def _with_given_parts(known: Measured, folder: Path, gold: Path | None, config: ChangeConfig) -> Measured:
    if config.method != "circe" or (known.accuracy is None and config.theta.value is None):
        raise InputError(
            f"change.datasets.{known.name} holds CIRCE's two finished parts. Set the method circe, and give the "
            "classifier's accuracy as accuracy."
        )
    parts = {part: read_graded(folder / file) for part, file in zip(CIRCE_PARTS, GIVEN_PARTS, strict=True)}
    gold = gold or folder / "truth.tsv"
    return replace(known, parts=parts, gold=read_graded(gold) if gold.exists() else {})


def _first_pass(data: ChangeData, cache: Cache) -> Corpora:
    content = [content_hash(*files) for files in data.files]
    described = {"content": content, "reading": data.reading, "periods": data.periods, "targets": data.targets}
    files = cache.files_of(folder := cache.made_here(jobs.read_periods, described, data))
    return Corpora(data, folder.key, files, Survey.read(files["survey.json"].path))


def _choose_words(name: str, corpora: Corpora, config: ChangeConfig, seed: int) -> tuple[Words, list[Note]]:
    survey, targets, least = corpora.survey, corpora.data.targets, config.vocabulary_count
    vocabulary, remarks = shared_vocabulary(survey, least), list(corpora.data.notes)
    if targets:
        counts = {word: survey.words[word].total for word in targets}
        rare = {word: own for word, own in counts.items() if min(own[0], own[-1]) < config.min_count}
        remarks += _rare_targets(name, rare, len(counts), config.min_count)
        words = Words(survey, None, [word for word in counts if word not in rare], dict.fromkeys(rare, "too rare"))
    elif len(vocabulary.words) < 2:
        raise InputError(
            f"{name}: the corpus is too small, as under two words occur {least} times in both periods. Give more "
            "text, list the targets, or lower change.vocabulary_count. Words must have spaces between them."
        )
    else:
        words = Words(survey, vocabulary, vocabulary.words, vocabulary.set_aside)
        remarks.append(
            f"Ranked: {counted(len(words.ranked), 'word')} with {least} usages in the first and in the last period. "
            f"Set aside as names or debris: {len(words.unscored):,} more, which unscored.tsv lists."
            + " Capitals do not mark names in this text, so names stay in."
            * (not vocabulary.capitals_mark_names)
        )
    pool = words.frequencies(sorted(set(vocabulary.words) - set(targets)))
    controls = choose_controls(pool, words.frequencies(words.ranked).values(), config.controls, seed)
    warnings = size_warnings(survey, corpora.data.periods, len(controls) if config.controls else None)
    return replace(words, controls=controls), [*map(Note, remarks), *(Note(text, "warning") for text in warnings)]


def _rare_targets(name: str, rare: dict[str, list[int]], targets: int, min_count: int) -> Iterator[str]:
    listed = some(f"{word} ({own[0]} and {own[-1]})" for word, own in rare.items())
    if len(rare) == targets:
        raise InputError(
            f"{name}: no target occurs {min_count} times in both periods: {listed}. "
            "Check their spelling, or lower change.min_count."
        )
    if rare:
        yield f"No score for {counted(len(rare), 'target')} with under {min_count} usages in a period: {listed}."


def _gold_notes(known: Measured, ranked: list[str], unscored: dict[str, str]) -> Iterator[Note]:
    words = set(ranked)
    if strays := [word for word in known.tune_words if word not in known.gold]:
        raise InputError(f"{known.name}: the tuning words {some(strays)} have no gold. Remove them from tune_words.")
    if known.gold and len(words & known.report_gold.keys()) < 2:
        raise InputError(f"{known.name}: the gold ({some(known.gold)}) covers under 2 scored words. Check both lists.")
    if known.gold and (ungraded := [word for word in ranked if word not in known.gold]):
        yield Note(f"ρ leaves out {counted(len(ungraded), 'ranked word')} without gold: {some(ungraded)}.")
    if unranked := [word for word in known.gold if word not in words and word not in unscored]:
        yield Note(f"ρ leaves out {counted(len(unranked), 'word')} with gold but no rank: {some(unranked)}.")
