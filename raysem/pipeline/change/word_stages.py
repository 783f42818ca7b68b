"""Examining chosen words: their usages are sampled and embedded, and then each word gets a task."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from raysem.change.discovery import candidates
from raysem.change.distances import DISTANCES
from raysem.config.change import ChangeConfig
from raysem.encoder.blueprint import EncoderReading
from raysem.files import read_json
from raysem.pipeline.change import jobs
from raysem.pipeline.change.dataset import DatasetPlan, Examination, TextPlan, Words
from raysem.pipeline.embedding import VECTORS, Embedder
from raysem.pipeline.stages import COLLECTED, Artifact, Cache, Inputs, Stage
from raysem.stats.permutation import PERMUTATIONS

LEAST_USAGES = 10
"""Of a word of the vocabulary, in the first and in the last period, once names, fragments and repeats are gone."""


class _Samples(NamedTuple):
    words: dict[str, Artifact]
    shards: list[Artifact]


def examine(
    plan: DatasetPlan, text: TextPlan, samples: Stage, embedder: Embedder | None, cache: Cache, seed: int
) -> Examination:
    name, config, stages = plan.name, plan.config, [samples]
    words, ranked, controls = _sampled(text, config, cache.files_of(samples.output))
    shared = {"periods": len(text.corpora.index.periods), "seed": seed}
    parts = dict.fromkeys(config.parts_from("sgns"), text.stages.screens[-1])

    def collect(group: str, own: Mapping[str, Stage]) -> Stage:
        stages.extend([*own.values(), cache.collected(f"{name}/{group}", own)])
        return stages[-1]

    def embed(label: str, samples: _Samples, encoder: Artifact, reading: EncoderReading) -> list[Artifact]:
        group = f"{name}/{label}"
        own = {
            str(n): cache.stage(
                f"{group}/{n}", jobs.embed, {"encoder": encoder, "usages": shard}, reading, "inference", group
            )
            for n, shard in enumerate(samples.shards)
        }
        if own:
            collect(label, own)
        return [stage.output / VECTORS for stage in own.values()]

    def measure(label: str, samples: _Samples, inputs: Inputs, **settings: object) -> dict[str, Stage]:
        group = f"{name}/{label}"
        return {
            word: cache.stage(
                f"{group}/{word}", jobs.measure_word, {"sample": sample, **inputs}, settings | shared, part_of=group
            )
            for word, sample in samples.words.items()
        }

    if classifier := text.stages.classifier:
        given = config.classifier
        reading = EncoderReading(max_length=given.max_length, layers=None, precision=given.precision)
        inputs: Inputs = {"shards": embed("classifier-vectors", ranked, classifier.output / "encoder", reading)}
        own = measure("mpe", ranked, {**inputs, "contexts": None}, distances={"time_classifier": "mpe"}, permutations=0)
        parts["time_classifier"] = collect("mpe", own)
    probe, own = None, {}
    if embedder and config.asks_familiarity:
        inputs = {"encoder": embedder.files, "texts": text.corpora.ends("text")}
        settings = {"seed": seed, **config.embedding.reading(embedder.blueprint)}
        stages.append(probe := cache.stage(f"{name}/language", jobs.probe_language, inputs, settings, "inference"))
    distances = {part: part for part in config.parts if part in DISTANCES}
    for label, group, measures, permutations in (
        ("vectors", ranked, distances, PERMUTATIONS),
        ("control-vectors", controls, {}, 0),
    ):
        shards = embed(label, group, embedder.files, config.embedding.reading(embedder.blueprint)) if embedder else []
        inputs = {"shards": shards, "contexts": text.stages.contexts.output}
        own |= measure("words", group, inputs, distances=measures, permutations=permutations)
    findings = collect("words", own)
    parts |= dict.fromkeys(config.parts_from("encoder"), findings)
    return Examination(words, stages, parts, findings, probe, embedder)


def _candidates(text: TextPlan, config: ChangeConfig) -> list[str]:
    """With the method sgns, nothing else has a say."""
    screen = read_json(text.stages.contexts.output.path / jobs.SCREEN) if config.method != "sgns" else {}
    found: dict[str, jobs.Finding] = read_json(text.stages.sgns[-1].output.path / COLLECTED) if text.stages.sgns else {}
    sgns = {word: value for word, own in found.items() if (value := own["distances"]["sgns"][0]) is not None}
    return candidates(screen, sgns, text.words.frequencies(text.words.ranked), config.candidates)


def sampling(text: TextPlan, config: ChangeConfig, seed: int) -> Stage:
    """For a vocabulary, this reads what the screens found."""
    words = text.words
    groups = (
        (sorted({*_candidates(text, config), *words.controls}), [])
        if words.vocabulary
        else (words.ranked, words.controls)
    )
    return text.corpora.index.samples(*groups, most=config.max_usages, reach=config.context_words, seed=seed)


def _sampled(text: TextPlan, config: ChangeConfig, files: Mapping[str, Artifact]) -> tuple[Words, _Samples, _Samples]:
    """The words that have usages enough, the samples of the ranked ones, and those of the other controls."""
    words, most, vocabulary = text.words, config.max_usages, text.words.vocabulary
    least = min(LEAST_USAGES, most or LEAST_USAGES, config.vocabulary_count) if vocabulary else 1
    found, unscored = [], dict(words.unscored)
    for number in range(2):
        index = read_json(files[f"{number}/index.json"].path)
        found.append(_Samples({}, [files[f"{number}/shard-{n}.json"] for n in range(index["shards"])]))
        for place, (word, sizes) in enumerate(index["words"].items()):
            if min(sizes.get(str(period), 0) for period in (0, len(text.corpora.index.periods) - 1)) >= least:
                found[-1].words[word] = files[f"{number}/word-{place}.json"]
            elif number == 0:
                unscored[word] = "mostly a fragment of another word, or in repeated text"
    return (
        replace(words, ranked=[word for word in words.ranked if word not in unscored], unscored=unscored),
        found[0],
        found[1],
    )
