"""The change track's part of a plan: each data set, read, checked and prepared."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from raysem.change.assessment import Measured
from raysem.change.circe import PARTS
from raysem.change.periods import Survey, write_periods
from raysem.change.significance import size_warnings
from raysem.change.vocabulary import choose_controls, shared_vocabulary
from raysem.data.corpora import read_corpora, read_folder
from raysem.data.dated import ColumnNames
from raysem.data.own_text import read_dated, read_texts
from raysem.data.records import ChangeData
from raysem.data.scores import read_graded, read_targets, read_words
from raysem.encoder.blueprint import read_blueprint
from raysem.encoder.settings import TrainingSettings
from raysem.errors import InputError, counted, some
from raysem.files import content_hash, digest
from raysem.pairs.manifest import SHIPPED, Manifest, locate_encoder
from raysem.sweep.config import ChangeConfig, DatasetConfig
from raysem.sweep.corpus_stages import add_classifier, add_contexts, add_sgns
from raysem.sweep.dataset_plan import DatasetPlan, Text
from raysem.sweep.sources import Sources, is_synthetic
from raysem.sweep.stages import Cache
from raysem.sweep.word_stages import add_word_stages

GIVEN_PARTS = ("context_free.tsv", "context_dependent.tsv")

Finder = Callable[[str, str], Path]
"""From a reference, and the key that holds it, to its path."""


def has_given_parts(folder: Path) -> bool:
    return all((folder / name).is_file() for name in GIVEN_PARTS)


def open_dataset(dataset: DatasetConfig, path: Finder) -> ChangeData:
    """Read the targets and the gold. The corpora are only found, and are read later."""
    gold = read_graded(path(dataset.gold, "gold")) if dataset.gold else {}
    listed = read_targets(path(dataset.targets, "targets")) if dataset.targets else {}
    targets = listed or {word: [] for word in gold}
    corpora = [path(corpus, "corpora") for corpus in dataset.corpora or ()]
    source = path(dataset.path, "path") if dataset.path else None
    columns = ColumnNames(dataset.text_column, dataset.date_column, dataset.document_column)
    if source and source.is_file():
        data = read_dated(source, dataset.periods, columns, targets, dataset.language)
    elif any(columns):
        raise InputError(f"{source or corpora[0]} is not one table, so it has no columns. Leave their names out.")
    elif not source and dataset.form != "lemma":
        data = read_texts(corpora, dataset.periods, targets, dataset.language)
    elif dataset.periods or dataset.language != "auto" or any(listed.values()):
        raise InputError(
            f"{source or corpora[0]}: periods, a language and listed forms are for raw text, not for a data set's "
            "folder or for lemmas. Leave them out, or give a table, or a file or a folder for each period."
        )
    elif source:
        data = read_folder(source, form=dataset.form, targets=list(listed), groupings=dataset.groupings)
    else:
        data = read_corpora([[corpus] for corpus in corpora], list(targets), form="lemma")
    return replace(data, gold=gold or data.gold)


def embedding_encoder(config: ChangeConfig, dataset: DatasetConfig) -> TrainingSettings:
    """The encoder that embeds the usages. No folder that happens to be called `small` can take the default's place."""
    given = config.embedding
    if given.model or not (name := dataset.encoder or given.encoder):
        name = str(Manifest.read(given.model or SHIPPED / "small").usage_encoder())
    return TrainingSettings(encoder=name, layers=given.layers, max_length=given.max_length)


def plan_dataset(name: str, config: ChangeConfig, sources: Sources, seed: int) -> DatasetPlan:
    dataset = config.datasets[name]

    def path(reference: str, key: str) -> Path:
        return sources.path(reference, f"change.datasets.{name}.{key}")

    tune_words = read_words(path(dataset.tune_words, "tune_words")) if dataset.tune_words else []
    known = Measured(name, {}, dataset.accuracy, tune_words=tune_words, synthetic=is_synthetic(dataset.path))
    plan = DatasetPlan(known, dataset.group, config)
    if dataset.path and has_given_parts(folder := path(dataset.path, "path")):
        _take_given_parts(plan, folder, path(dataset.gold, "gold") if dataset.gold else folder / "truth.tsv", config)
        _check_gold(plan)
    else:
        text = plan.text = _prepare(open_dataset(dataset, path), sources.cache)
        config = plan.config = config.given(text.data.targets)
        _choose_words(plan, text, config, seed)
        weights = _blend_weights(plan, text)
        plan.known = replace(known, gold=text.data.gold, binary_gold=text.data.binary_gold, weights=weights)
        plan.identity["corpus data"] = digest([file.key for file in text.files.values()], text.data.reading)
        plan.identity["periods"] = text.data.periods
        _check_gold(plan)
        _add_stages(plan, text, config, sources, seed)
    plan.identity["gold data"] = digest(plan.known.gold, plan.known.binary_gold, tune_words)
    return plan


def _take_given_parts(plan: DatasetPlan, folder: Path, truth: Path, config: ChangeConfig) -> None:
    known = plan.known
    if config.method != "circe" or (known.accuracy is None and config.theta.value is None):
        raise InputError(
            f"change.datasets.{known.name} holds CIRCE's two finished parts. Set the method circe, and give the "
            "classifier's accuracy as accuracy."
        )
    parts = {part: read_graded(folder / file) for part, file in zip(PARTS, GIVEN_PARTS, strict=True)}
    plan.known = replace(known, parts=parts, gold=read_graded(truth) if truth.exists() else {})
    plan.identity["corpus data"] = digest(parts, known.accuracy)
    plan.words = [word for word in parts[PARTS[0]] if word in parts[PARTS[1]]]


def _prepare(data: ChangeData, cache: Cache) -> Text:
    key = digest([content_hash(*files) for files in data.files], data.reading, data.periods, data.targets)
    files = cache.files_made_here(("periods", key), lambda folder: write_periods(folder, data))
    return Text(data, key, files, Survey.read(files["survey.json"].path))


def _choose_words(plan: DatasetPlan, text: Text, config: ChangeConfig, seed: int) -> None:
    name, targets, least = plan.known.name, text.data.targets, config.vocabulary_count
    vocabulary = shared_vocabulary(text.survey, least)
    plan.notes += text.data.notes
    if targets:
        _keep_frequent(plan, {word: text.survey.words[word].total for word in targets}, config.min_count)
    elif len(vocabulary.words) < 2:
        raise InputError(
            f"{name}: the corpus is too small, as under two words occur {least} times in both periods. Give more "
            "text, list the targets, or lower change.vocabulary_count. Words must have spaces between them."
        )
    else:
        plan.vocabulary, plan.words, plan.unscored = vocabulary, vocabulary.words, dict(vocabulary.set_aside)
        plan.notes.append(
            f"Ranked: {counted(len(plan.words), 'word')} with {least} usages in the first and in the last period. "
            f"Set aside as names or debris: {len(plan.unscored):,} more, which unscored.tsv lists."
            + " Capitals do not mark names in this text, so names stay in."
            * (not vocabulary.capitals_mark_names)
        )
    pool = plan.frequencies(sorted(set(vocabulary.words) - set(targets)))
    plan.controls = choose_controls(pool, plan.frequencies(plan.words).values(), config.controls, seed)
    plan.notes += size_warnings(text.survey, text.data.periods, len(plan.controls) if config.controls else None)


def _blend_weights(plan: DatasetPlan, text: Text) -> dict[str, float] | None:
    config, words = plan.config, min(text.survey.tokens[0], text.survey.tokens[-1])
    weights = config.blend_weights(screened=bool(plan.vocabulary), words=words)
    if weights and config.method == "blend" and weights.get("sgns", 0) < config.weights.get("sgns", 0):
        plan.notes.append(f"With {words:,} words in the smaller period, SGNS weighs {weights['sgns']:.2g}.")
    return weights


def _keep_frequent(plan: DatasetPlan, counts: dict[str, list[int]], min_count: int) -> None:
    rare = {word: own for word, own in counts.items() if min(own[0], own[-1]) < min_count}
    listed = some(f"{word} ({own[0]} and {own[-1]})" for word, own in rare.items())
    if len(rare) == len(counts):
        raise InputError(
            f"{plan.known.name}: no target occurs {min_count} times in both periods: {listed}. "
            "Check their spelling, or lower change.min_count."
        )
    if rare:
        plan.notes.append(
            f"No score for {counted(len(rare), 'target')} with under {min_count} usages in a period: {listed}."
        )
    plan.words, plan.unscored = [word for word in counts if word not in rare], dict.fromkeys(rare, "too rare")


def _add_stages(plan: DatasetPlan, text: Text, config: ChangeConfig, sources: Sources, seed: int) -> None:
    add_contexts(plan, text, sources.cache)
    if "sgns" in config.parts:
        add_sgns(plan, text, config, sources.cache, seed)
    if "time_classifier" in config.parts:
        add_classifier(plan, text, config, sources, seed)
    if config.embedding.model != "pairs":
        if config.uses_encoder:
            settings = embedding_encoder(config, config.datasets[plan.known.name])
            plan.encoder, plan.blueprint = sources.encoder(settings), read_blueprint(locate_encoder(settings.encoder))
            plan.identity["encoder data"] = plan.encoder.key
        if not plan.screening:
            add_word_stages(plan, text, sources.cache, seed)


def _check_gold(plan: DatasetPlan) -> None:
    known, words = plan.known, set(plan.words)
    if strays := [word for word in known.tune_words if word not in known.gold]:
        raise InputError(f"{known.name}: the tuning words {some(strays)} have no gold. Remove them from tune_words.")
    if known.gold and len(words & known.report_gold.keys()) < 2:
        raise InputError(f"{known.name}: the gold ({some(known.gold)}) covers under 2 scored words. Check both lists.")
    if known.gold and (ungraded := [word for word in plan.words if word not in known.gold]):
        plan.notes.append(f"ρ leaves out {counted(len(ungraded), 'ranked word')} without gold: {some(ungraded)}.")
    if unscored := [word for word in known.gold if word not in words and word not in plan.unscored]:
        plan.notes.append(f"ρ leaves out {counted(len(unscored), 'word')} with gold but no rank: {some(unscored)}.")
