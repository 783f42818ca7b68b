"""A plan: everything that a config asks for, with its data read and checked, before Ray starts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from raysem.change.assessment import Measured
from raysem.encoder.settings import TrainingSettings
from raysem.encoder.source import check_fits, transformer_files
from raysem.pairs.manifest import locate_encoder
from raysem.sweep.config import ChangeConfig, Config, PairsConfig
from raysem.sweep.dataset_plan import DatasetPlan
from raysem.sweep.plan_change import embedding_encoder, has_given_parts, open_dataset, plan_dataset
from raysem.sweep.plan_pairs import PairsPlan, plan_pairs, read_role, used_experts
from raysem.sweep.sources import Sources, find_tagger, is_synthetic, peek
from raysem.sweep.stages import Artifact, Cache, Stage
from raysem.sweep.word_stages import add_word_stages


@dataclass(frozen=True)
class Plan:
    """`identity` is what must not change while a sweep is resumed. Keys that end in " data" hold hashes."""

    config: Config
    cache: Cache
    pairs: PairsPlan | None
    datasets: list[DatasetPlan]
    stages: list[Stage]
    encoders: list[str]
    notes: list[str]
    identity: dict[str, Any]

    @property
    def screening(self) -> list[Stage]:
        return [stage for dataset in self.datasets for stage in dataset.screening]

    @cached_property
    def measured(self) -> dict[str, Measured]:
        """What the stages found, by data set. Ask only when they are all done."""
        return {dataset.known.name: dataset.measured() for dataset in self.datasets}

    def plan_close_looks(self, trained: Artifact | None = None) -> list[Stage]:
        """Plan what had to wait for `screening`, or for a `trained` encoder. Returns all the data sets' stages."""
        stages = []
        for dataset in self.datasets:
            if dataset.text and not dataset.examined:
                dataset.encoder = dataset.encoder or trained
                add_word_stages(dataset, dataset.text, self.cache, self.config.seed)
            stages += dataset.stages
        return stages


def make_plan(config: Config, cache: Cache, say: Callable[[str], None]) -> Plan:
    sources = Sources(cache, config.sotu, say)
    identity: dict[str, Any] = {"seed": config.seed, "tracks": [bool(config.pairs), bool(config.change)]}
    pairs = plan_pairs(config.pairs, sources, config.seed) if config.pairs else None
    stages, notes, datasets = list(pairs.stages if pairs else ()), list(pairs.notes if pairs else ()), []
    identity |= {f"pairs.{key}": value for key, value in (pairs.identity if pairs else {}).items()}
    if change := config.change:
        # Encoders count by their content, which each data set adds.
        apart = {"theta": {"trials"}, "classifier": {"encoder"}, "embedding": {"encoder", "model"}}
        shared = change.model_dump(mode="json", exclude={"datasets": True, **apart})
        shared["embedding"]["model is pairs"] = change.embedding.model == "pairs"
        identity |= {**flattened(shared, "change."), "change.datasets": sorted(change.datasets)}
        for name in change.datasets:
            datasets.append(dataset := plan_dataset(name, change, sources, config.seed))
            stages += dataset.stages
            notes += [f"{name}: {note}" for note in dataset.notes]
            identity |= flattened(dataset.identity, f"change.{name}.")
    return Plan(config, cache, pairs, datasets, stages, list(sources.encoders), notes, identity)


def flattened(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def preview(config: Config) -> list[str]:
    """Check all that can be checked without a download or a write, and say what the sweep would do."""
    lines = [f"Sweep {config.name}"]
    lines += _preview_pairs(config.pairs) if config.pairs else ()
    lines += _preview_change(config.change) if config.change else ()
    return [*lines, "Ensemble task: scores the report split and writes results/"]


def _origin(reference: str) -> str:
    if reference.startswith("sotu:"):
        return f"{reference} (made from the addresses{', synthetic' if is_synthetic(reference) else ''})"
    return f"{reference} (to be downloaded)"


def _check_local_encoder(settings: TrainingSettings) -> None:
    if Path(settings.encoder).is_absolute() and transformer_files(folder := locate_encoder(settings.encoder)):
        check_fits(folder, settings)


def _preview_pairs(config: PairsConfig) -> Iterator[str]:
    yield "Pairs track"
    roles: list[tuple[str, str | None]] = [("train", reference) for reference in config.train]
    roles += [("augment", reference) for reference in config.augment]
    for role, reference in [*roles, ("select", config.select), ("report", config.report), ("test", config.test)]:
        if reference and (path := peek(reference, f"pairs.{role}")):
            yield f"  {role}: {len(read_role(path, role, lambda _: None)):,} pairs from {path}"
        elif reference:
            yield f"  {role}: {_origin(reference)}"
        elif role != "test":
            yield f"  {role}: {config.held_out:.0%} of the training words"
    for reference in config.senses:
        yield f"  senses: {peek(reference, 'pairs.senses') or _origin(reference)}"
    for reference, words in config.teacher.texts.items() if config.teacher else ():
        yield f"  the teacher reads {words:,} words of {peek(reference, 'pairs.teacher.texts') or _origin(reference)}"
    experts = used_experts(config)
    if "word" in experts:
        vectors = "SGNS on the training text" if config.vectors == "sgns" else peek(config.vectors, "pairs.vectors")
        yield f"  word vectors: {vectors or _origin(config.vectors)}"
    if "pos" in experts:
        yield f"  tagger: {find_tagger(config.tagger) or _origin(config.tagger or '')}"
    for name in config.variants:
        variant = config.variant(name)
        for settings in variant.extremes:
            _check_local_encoder(settings)
        spans = [f"{key} {span.choices or f'{span.low:g} to {span.high:g}'}" for key, span in variant.search.items()]
        varied = f"searching {', '.join(spans)}" if spans else "with fixed settings, one for each seed"
        yield f"  {name}: {config.trials} trials on {variant.extremes[0].encoder}, {varied}"


def _preview_change(config: ChangeConfig) -> Iterator[str]:
    yield "Change track"
    for name, dataset in config.datasets.items():
        used = config
        given = [dataset.path, *(dataset.corpora or ()), dataset.targets, dataset.gold, dataset.tune_words]
        paths = {reference: peek(reference, f"change.datasets.{name}") for reference in given if reference}
        found = {reference: path for reference, path in paths.items() if path}
        if absent := [reference for reference in paths if reference not in found]:
            yield f"  {name}: {_origin(absent[0])}"
        elif dataset.path and has_given_parts(found[dataset.path]):
            yield f"  {name}: two finished rankings in {found[dataset.path]}"
            continue
        else:
            data = open_dataset(dataset, lambda reference, _, found=found: found[reference])  # type: ignore[misc]
            used = config.given(data.targets)
            yield f"  {name}: {len(data.targets) or 'the shared vocabulary as'} targets, {len(data.gold)} with gold"
        if "sgns" in used.parts:
            yield f"    {2 * config.sgns.seeds} SGNS tasks, then Procrustes"
        if "time_classifier" in used.parts:
            _check_local_encoder(classifier := config.classifier_for(dataset))
            yield f"    a time classifier on {classifier.encoder}, then an MPE task for each word"
        if used.uses_encoder:
            if config.embedding.model != "pairs":
                _check_local_encoder(embedding_encoder(config, dataset))
            source = config.embedding.model or dataset.encoder or config.embedding.encoder
            yield f"    a task for each word: its usage vectors from the encoder of {source}"
    if config.method == "circe":
        searched = f"{config.theta.trials} trials for each data set with gold, and otherwise the paper's heuristic"
        yield f"  theta: {searched if config.theta.value is None else config.theta.value}"
