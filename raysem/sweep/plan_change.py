"""The change track's part of a plan: each data set, read, checked and prepared."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from raysem.change.assessment import PARTS, Measured
from raysem.change.periods import shared_vocabulary, write_periods
from raysem.data.corpora import read_corpora, read_folder
from raysem.data.records import ChangeData
from raysem.data.scores import read_graded, read_words
from raysem.errors import InputError, counted, some
from raysem.files import content_hash, digest, files_under, read_json, write_json
from raysem.sweep.change_stages import DatasetPlan, add_classifier, add_embedding, add_sgns, embedding_encoder
from raysem.sweep.config import ChangeConfig, DatasetConfig
from raysem.sweep.sources import Sources, is_synthetic
from raysem.sweep.stages import Artifact, Cache

GIVEN_PARTS = ("context_free.tsv", "context_dependent.tsv")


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
            add_sgns(plan, files, scored, counts["sentences"], config, sources.cache, seed)
        if config.uses_classifier:
            add_classifier(plan, files, config, sources, seed)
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
        plan.notes.append(
            f"No score for {counted(len(rare), 'target')} with under {min_count} usages in a period: {listed}."
        )
    return [word for word in plan.counts if word not in rare]


def _check_gold(plan: DatasetPlan, scored: list[str]) -> None:
    known, words = plan.known, set(scored)
    if strays := [word for word in known.tune_words if word not in known.gold]:
        raise InputError(f"{known.name}: the tuning words {some(strays)} have no gold. Remove them from tune_words.")
    if known.gold and len(words & known.report_gold.keys()) < 2:
        raise InputError(f"{known.name}: the gold ({some(known.gold)}) covers under 2 scored words. Check both lists.")
    if known.gold and (ungraded := [word for word in scored if word not in known.gold]):
        plan.notes.append(f"ρ leaves out {counted(len(ungraded), 'ranked word')} without gold: {some(ungraded)}.")
    if unscored := [word for word in known.gold if word not in words and word not in plan.counts]:
        plan.notes.append(f"ρ leaves out {counted(len(unscored), 'word')} with gold but no rank: {some(unscored)}.")
