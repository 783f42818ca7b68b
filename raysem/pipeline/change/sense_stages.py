"""The stages that senses get their labels from, and what users are told of the senses."""

from collections.abc import Iterator, Mapping

from raysem.change.samples import read_sample
from raysem.corpus.counts import SURVEY
from raysem.errors import InputError, counted, some
from raysem.pipeline.change import sense_jobs
from raysem.pipeline.change.dataset import DatasetPlan, TextPlan
from raysem.pipeline.embedding import Embedder
from raysem.pipeline.stages import Artifact, Cache, Stage
from raysem.report.records import Note
from raysem.senses.corrections import given_senses


def _can_define(plan: DatasetPlan, text: TextPlan, embedder: Embedder | None) -> bool:
    return bool(embedder and embedder.grain and text.corpora.survey.language == "en" and plan.config.senses.definitions)


def grain_of(text: TextPlan, embedder: Embedder | None) -> float | None:
    return embedder.grain.in_language(text.corpora.survey.language) if embedder and embedder.grain else None


def naming(
    plan: DatasetPlan, text: TextPlan, words: list[str], embedder: Embedder | None, cache: Cache
) -> dict[str, Stage]:
    """By the input of a word's task that each gives."""
    reading = dict(plan.config.embedding.reading(embedder.blueprint)) if embedder else {}
    encoder, survey = embedder.files if embedder else None, text.corpora.index.survey.output / SURVEY
    inputs = {"encoder": encoder, "survey": survey}
    name = f"{plan.name}/glossary"
    stages = {"glossary": cache.stage(name, sense_jobs.glossary, inputs, reading, "inference" if embedder else "plain")}
    if plan.wordnet and _can_define(plan, text, embedder):
        inputs, name = {"encoder": encoder, "wordnet": plan.wordnet}, f"{plan.name}/definitions"
        stages["definitions"] = cache.stage(name, sense_jobs.define, inputs, {"targets": words, **reading}, "inference")
    return stages


def sense_notes(
    plan: DatasetPlan, text: TextPlan, samples: Mapping[str, Artifact], embedder: Embedder | None
) -> Iterator[Note]:
    if not (embedder and embedder.grain):
        yield Note("The vectors are not from a model with calibrated senses, so a word's senses may be mere topics.")
    if _can_define(plan, text, embedder) and not plan.wordnet:
        yield Note("The senses have no definitions, as WordNet is not here. `raysem data get wordnet` adds them.")
    unused = {
        word: given_senses(read_sample(samples[word].path)[0], own)[1] if word in samples else len(own)
        for word, own in plan.corrections.items()
    }
    listed = some(f"{word} ({count})" for word, count in unused.items() if count)
    if unused and all(count == len(plan.corrections[word]) for word, count in unused.items()):
        raise InputError(
            f"{plan.name}: none of the labelled usages is among those of this run: {listed}. Give the text, the "
            "periods and the settings that usages.tsv was made with."
        )
    if listed:
        usages = counted(sum(unused.values()), "usage")
        yield Note(f"Labels were not used for {usages} that this run does not have: {listed}.", "warning")
