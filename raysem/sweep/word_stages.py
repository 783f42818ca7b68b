"""The close look at chosen words: their usages are sampled and embedded, and then each word gets a task."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from raysem.change.blend import Blend
from raysem.change.samples import is_own_word, sample_usages, write_samples
from raysem.change.significance import permutations_for
from raysem.data.records import Usage
from raysem.files import read_json
from raysem.sweep import jobs
from raysem.sweep.config import ChangeConfig
from raysem.sweep.dataset_plan import DatasetPlan, Text
from raysem.sweep.stages import Artifact, Cache, Stage

LEAST_USAGES = 10
"""Of a word of the vocabulary, in the first and in the last period, once names, fragments and repeats are gone."""


class _Samples(NamedTuple):
    words: dict[str, Artifact]
    shards: list[Artifact]


def add_word_stages(plan: DatasetPlan, text: Text, cache: Cache, seed: int) -> None:
    """Call it when `plan.screening` is done and `plan.encoder` is known."""
    assert plan.contexts
    name, config = plan.known.name, plan.config
    ranked, controls = _sample(plan, text, config, cache, seed)
    shared = {"periods": len(text.data.periods), "seed": seed}

    def embed(label: str, samples: _Samples, encoder: Artifact | None, **reading: Any) -> list[Artifact]:
        if not (encoder and samples.shards):
            return []
        group = f"{name}/{label}"
        stages = {
            str(n): cache.stage(
                f"{group}/{n}", jobs.embed, {"encoder": encoder, "usages": shard}, reading, "inference", group
            )
            for n, shard in enumerate(samples.shards)
        }
        _collect(plan, group, stages, cache)
        return [stage.output / jobs.VECTORS for stage in stages.values()]

    def measure(label: str, samples: _Samples, inputs: dict[str, Any], **settings: Any) -> dict[str, Stage]:
        group = f"{name}/{label}"
        return {
            word: cache.stage(
                f"{group}/{word}", jobs.measure_word, {"sample": sample} | inputs, settings | shared, part_of=group
            )
            for word, sample in samples.words.items()
        }

    if plan.classifier:
        trained, length = plan.classifier.output / "encoder", config.classifier.max_length
        shards = embed(
            "classifier-vectors", ranked, trained, max_length=length, layers=None, precision=config.classifier.precision
        )
        words = measure(
            "mpe", ranked, {"shards": shards, "contexts": None}, distances={"time_classifier": "mpe"}, permutations=0
        )
        plan.parts["time_classifier"] = _collect(plan, f"{name}/mpe", words, cache)
    words = {}
    for label, samples, distances, permutations in (
        ("vectors", ranked, config.distances, permutations_for(len(plan.words), config.alpha)),
        ("control-vectors", controls, [], 0),
    ):
        shards = embed(label, samples, plan.encoder, **plan.reading)
        inputs = {"shards": shards, "contexts": plan.contexts.output}
        words |= measure("words", samples, inputs, distances={d: d for d in distances}, permutations=permutations)
    plan.examined = _collect(plan, f"{name}/words", words, cache)
    plan.parts |= {part: plan.examined for part in config.parts if part in (*config.distances, "effect")}


def _collect(plan: DatasetPlan, name: str, stages: Mapping[str, Stage], cache: Cache) -> Stage:
    plan.stages += [*stages.values(), jobs.collecting(name, stages, cache)]
    return plan.stages[-1]


def _candidates(plan: DatasetPlan, config: ChangeConfig) -> list[str]:
    parts = plan.measured().parts
    ranking = Blend(parts).ranking({part: 1 for part in parts if part == "sgns" or config.method != "sgns"})
    return sorted(ranking, key=lambda word: (-ranking[word], word))[: config.candidates]


def _sample(plan: DatasetPlan, text: Text, config: ChangeConfig, cache: Cache, seed: int) -> list[_Samples]:
    """The samples of the ranked words, and of the controls that are not among them."""
    vocabulary, survey = plan.vocabulary, text.survey
    groups = [sorted({*_candidates(plan, config), *plan.controls}), []] if vocabulary else [plan.words, plan.controls]
    by_capitals = bool(vocabulary and vocabulary.capitals_mark_names)

    def counts(usage: Usage) -> bool:
        return not vocabulary or is_own_word(usage, survey.words, capitals_mark_names=by_capitals)

    def make(folder: Path) -> None:
        wanted = [*groups[0], *groups[1]]
        samples = sample_usages(text.data, wanted, survey.documents, most=config.max_usages, seed=seed, counts=counts)
        for number, words in enumerate(groups):
            write_samples(folder / str(number), {word: samples[word] for word in words})

    files = cache.files_made_here(("samples", text.key, groups, bool(vocabulary), config.max_usages, seed), make)
    least = min(LEAST_USAGES, config.max_usages or LEAST_USAGES, config.vocabulary_count) if vocabulary else 1
    found = []
    for number in range(len(groups)):
        index = read_json(files[f"{number}/index.json"].path)
        found.append(_Samples({}, [files[f"{number}/shard-{n}.json"] for n in range(index["shards"])]))
        for place, (word, sizes) in enumerate(index["words"].items()):
            if min(sizes.get(str(period), 0) for period in (0, len(text.data.periods) - 1)) >= least:
                found[-1].words[word] = files[f"{number}/word-{place}.json"]
            elif number == 0:
                plan.unscored[word] = "mostly a fragment of another word, or in repeated text"
    plan.words = [word for word in plan.words if word not in plan.unscored]
    return found
