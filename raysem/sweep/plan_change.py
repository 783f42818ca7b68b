"""The change track's part of a plan: for each data set, the stages that lead to its parts' scores."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from raysem.change.assessment import PARTS, Measured
from raysem.change.periods import sgns_word, shared_vocabulary, write_periods
from raysem.change.settings import EmbeddingSettings
from raysem.change.sgns import frequency_thresholds
from raysem.data.corpora import read_corpora, read_folder
from raysem.data.records import ChangeData
from raysem.data.scores import read_graded, read_words
from raysem.encoder.settings import TrainingSettings
from raysem.encoder.source import meaning_layer
from raysem.errors import InputError, some
from raysem.files import content_hash, digest, files_under, read_json, write_json
from raysem.pairs.manifest import Manifest
from raysem.sweep import jobs
from raysem.sweep.config import ChangeConfig, DatasetConfig
from raysem.sweep.sources import Sources, is_synthetic
from raysem.sweep.stages import Artifact, Cache, Stage

GIVEN_PARTS = ("context_free.tsv", "context_dependent.tsv")


@dataclass
class DatasetPlan:
    """`known` is what is known before any stage runs; `parts` are the stages whose scores complete it."""

    known: Measured
    group: str
    counts: dict[str, list[int]] = field(default_factory=dict)
    usages: dict[str, Artifact] = field(default_factory=dict)
    stages: list[Stage] = field(default_factory=list)
    parts: dict[str, Stage] = field(default_factory=dict)
    classifier: Stage | None = None
    notes: list[str] = field(default_factory=list)
    identity: dict[str, Any] = field(default_factory=dict)

    def measured(self) -> Measured:
        parts = {part: read_json(stage.output.path / jobs.SCORES) for part, stage in self.parts.items()}
        accuracy = self.classifier.record()["metrics"]["classifier_accuracy"] if self.classifier else None
        return replace(self.known, parts=parts, accuracy=accuracy) if parts else self.known


def has_given_parts(folder: Path) -> bool:
    return all((folder / name).is_file() for name in GIVEN_PARTS)


def open_dataset(dataset: DatasetConfig, path: Callable[[str, str], Path]) -> ChangeData:
    """Read the targets and the gold. The corpora are only found, and are read later."""
    targets = read_words(path(dataset.targets, "targets")) if dataset.targets else None
    gold = read_graded(path(dataset.gold, "gold")) if dataset.gold else None
    if dataset.path:
        data = read_folder(path(dataset.path, "path"), form=dataset.form, targets=targets, groupings=dataset.groupings)
    else:
        corpora = [[path(corpus, "corpora")] for corpus in dataset.corpora or ()]
        data = read_corpora(corpora, targets or list(gold or ()), form=dataset.form or "token")
    return replace(data, gold=gold or data.gold)


def plan_dataset(name: str, config: ChangeConfig, sources: Sources, seed: int) -> DatasetPlan:
    dataset = config.datasets[name]

    def path(reference: str, key: str) -> Path:
        return sources.path(reference, f"change.datasets.{name}.{key}")

    tune_words = read_words(path(dataset.tune_words, "tune_words")) if dataset.tune_words else []
    known = Measured(name, {}, dataset.accuracy, tune_words=tune_words, synthetic=is_synthetic(dataset.path))
    if dataset.path and has_given_parts(folder := path(dataset.path, "path")):
        truth = path(dataset.gold, "gold") if dataset.gold else folder / "truth.tsv"
        parts = {part: read_graded(folder / file) for part, file in zip(PARTS, GIVEN_PARTS, strict=True)}
        plan = DatasetPlan(
            replace(known, parts=parts, gold=read_graded(truth) if truth.exists() else {}), dataset.group
        )
        if dataset.accuracy is None and config.theta.value is None:
            raise InputError(
                f"change.datasets.{name} holds finished parts. Give its classifier's accuracy as accuracy."
            )
        plan.identity["corpus data"] = digest(parts, dataset.accuracy)
        scored = [word for word in parts[PARTS[0]] if word in parts[PARTS[1]]]
    else:
        data = open_dataset(dataset, path)
        plan = DatasetPlan(replace(known, gold=data.gold, binary_gold=data.binary_gold), dataset.group)
        files = _prepare(data, dataset, config, sources.cache, seed)
        counts = read_json(files["counts.json"].path)
        plan.counts = counts["targets"]
        plan.identity["corpus data"] = digest([file.key for name, file in files.items() if "/" not in name])
        scored = _frequent(plan, config.min_count)
        if config.method != "sgns":
            usages = {word: files[f"usages/{number}.json"] for number, word in enumerate(plan.counts)}
            plan.usages = {word: usages[word] for word in scored}
        if config.uses_sgns:
            _add_sgns(plan, files, scored, counts["sentences"], config, sources.cache, seed)
        if config.uses_classifier:
            _add_classifier(plan, files, config, sources, seed)
        if config.method == "encoder" and config.embedding.model != "pairs":
            encoder = sources.encoder(embedding_encoder(config, dataset))
            plan.identity["encoder data"] = encoder.key
            add_embedding(plan, encoder, config.embedding, sources.cache)
    _check_gold(plan, scored)
    plan.identity["gold data"] = digest(plan.known.gold, plan.known.binary_gold, tune_words)
    return plan


def _prepare(
    data: ChangeData, dataset: DatasetConfig, config: ChangeConfig, cache: Cache, seed: int
) -> dict[str, Artifact]:
    """The files of `write_periods`, each keyed by its own content, so that a stage depends only on those it reads."""

    max_usages = 0 if config.method == "sgns" else config.max_usages

    def make(folder: Path) -> None:
        targets = data.targets or shared_vocabulary(data, config.vocabulary_count)
        write_periods(folder, replace(data, targets=targets), max_usages=max_usages, seed=seed)
        hashes = {file.relative_to(folder).as_posix(): content_hash(file) for file in files_under(folder)}
        write_json(folder / "hashes.json", hashes)

    corpora = [content_hash(*files) for files in data.files]
    reading = (data.targets or config.vocabulary_count, data.form, dataset.groupings)
    folder = cache.made_here(("periods", corpora, reading, max_usages, seed), make).path
    return {name: Artifact(key, folder / name) for name, key in read_json(folder / "hashes.json").items()}


def _frequent(plan: DatasetPlan, min_count: int) -> list[str]:
    rare = {word: counts for word, counts in plan.counts.items() if min(counts) < min_count}
    listed = some(f"{word} ({first} and {second})" for word, (first, second) in rare.items())
    if len(rare) == len(plan.counts):
        raise InputError(
            f"{plan.known.name}: no target occurs {min_count} times in both periods: {listed}. "
            "Check their spelling, or lower change.min_count."
        )
    if rare:
        plan.notes.append(f"{len(rare)} targets occur under {min_count} times in a period, and get no score: {listed}.")
    return [word for word in plan.counts if word not in rare]


def _check_gold(plan: DatasetPlan, scored: list[str]) -> None:
    known, words = plan.known, set(scored)
    if strays := [word for word in known.tune_words if word not in known.gold]:
        raise InputError(f"{known.name}: the tuning words {some(strays)} have no gold. Remove them from tune_words.")
    if known.gold and len(words & known.report_gold.keys()) < 2:
        raise InputError(f"{known.name}: the gold ({some(known.gold)}) covers under 2 scored words. Check both lists.")
    if known.gold and (ungraded := [word for word in scored if word not in known.gold]):
        plan.notes.append(f"{len(ungraded)} ranked words have no gold, and do not count in ρ: {some(ungraded)}.")
    if unscored := [word for word in known.gold if word not in words and word not in plan.counts]:
        plan.notes.append(f"{len(unscored)} words have gold but are not ranked: {some(unscored)}.")


def _add_sgns(
    plan: DatasetPlan,
    files: dict[str, Artifact],
    targets: list[str],
    sentences: list[int],
    config: ChangeConfig,
    cache: Cache,
    seed: int,
) -> None:
    name = plan.known.name
    settings = config.sgns.model_copy(update={"seeds": 1, "frequency_filter": "auto"})  # Neither alters one run.
    spaces = [
        [
            cache.stage(
                f"{name}/sgns-{period}-seed-{number}",
                jobs.sgns,
                {"corpus": files[f"words{period}.txt"]},
                {"settings": settings, "seed": number, "threshold": threshold}
                | {"keep": [sgns_word(target) for target in targets] if threshold > 1 else []},
            )
            for number in range(seed, seed + config.sgns.seeds)
        ]
        for period, threshold in enumerate(frequency_thresholds(sentences, config.sgns), 1)
    ]
    inputs = {"first": [stage.output for stage in spaces[0]], "second": [stage.output for stage in spaces[1]]}
    plan.parts["sgns"] = cache.stage(f"{name}/procrustes", jobs.procrustes, inputs, {"targets": targets})
    plan.stages += [*spaces[1], *spaces[0], plan.parts["sgns"]]


def _add_classifier(
    plan: DatasetPlan, files: dict[str, Artifact], config: ChangeConfig, sources: Sources, seed: int
) -> None:
    name, cache = plan.known.name, sources.cache
    settings = config.classifier_for(config.datasets[name])
    encoder = sources.encoder(settings)
    plan.identity["encoder data"] = encoder.key
    plan.classifier = cache.stage(
        f"{name}/time-classifier",
        jobs.time_classifier,
        {"encoder": encoder, "texts": [files["text1.txt"], files["text2.txt"]]},
        {"settings": settings.model_copy(update={"encoder": encoder.key}), "seed": seed},
        "training",
    )
    plan.stages.append(plan.classifier)
    reading = {"max_length": settings.max_length, "layers": None, "distance": "mpe"}
    _add_distances(plan, "time_classifier", plan.classifier.output / "encoder", reading, cache)


def embedding_encoder(config: ChangeConfig, dataset: DatasetConfig) -> TrainingSettings:
    """The saved or the untuned encoder of the method `encoder`."""
    given = config.embedding
    name = str(Manifest.read(Path(given.model)).usage_encoder()) if given.model else dataset.encoder or given.encoder
    return TrainingSettings(encoder=name, layers=given.layers, max_length=given.max_length)


def add_embedding(plan: DatasetPlan, encoder: Artifact, settings: EmbeddingSettings, cache: Cache) -> list[Stage]:
    layers = settings.layers or (None if settings.model else meaning_layer(encoder.path))
    reading = {"max_length": settings.max_length, "layers": layers, "distance": settings.distance}
    return _add_distances(plan, "encoder", encoder, reading, cache)


def _add_distances(
    plan: DatasetPlan, part: str, encoder: Artifact, reading: dict[str, Any], cache: Cache
) -> list[Stage]:
    """A task for each word, and one that collects their distances."""
    name = f"{plan.known.name}/{reading['distance']}"
    words = [
        cache.stage(
            f"{name}/{word}", jobs.word_distance, {"encoder": encoder, "usages": usages}, reading, "inference", name
        )
        for word, usages in plan.usages.items()
    ]
    distances = {"distances": [stage.output / "distance.json" for stage in words]}
    plan.parts[part] = cache.stage(name, jobs.collect, distances, {"targets": list(plan.usages)})
    plan.stages += [*words, plan.parts[part]]
    return [*words, plan.parts[part]]
