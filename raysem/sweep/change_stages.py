"""The stages that lead from a data set's prepared files to the scores of its parts."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from raysem.change.assessment import Measured
from raysem.change.periods import sgns_word
from raysem.change.settings import EmbeddingSettings
from raysem.change.sgns import frequency_thresholds
from raysem.encoder.settings import TrainingSettings
from raysem.encoder.source import meaning_layer
from raysem.files import read_json
from raysem.pairs.manifest import Manifest
from raysem.sweep import jobs
from raysem.sweep.config import ChangeConfig, DatasetConfig
from raysem.sweep.sources import Sources
from raysem.sweep.stages import Artifact, Cache, Stage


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


def add_sgns(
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


def add_classifier(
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
