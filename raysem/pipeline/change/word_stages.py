"""Examining chosen words: their usages are embedded, and then each word gets a task."""

from collections.abc import Mapping

from raysem.change.distances import DISTANCES
from raysem.change.parts import PARTS
from raysem.encoder.blueprint import EncoderReading
from raysem.pipeline.change import jobs
from raysem.pipeline.change.dataset import DatasetPlan, Examination, TextPlan
from raysem.pipeline.change.sample_stages import FirstLook, Sampled, embedding, examined_words, sampled
from raysem.pipeline.change.sense_stages import grain_of, naming, sense_notes
from raysem.pipeline.embedding import Embedder
from raysem.pipeline.stages import Artifact, Cache, Inputs, Stage
from raysem.report.records import Note
from raysem.stats.permutation import PERMUTATIONS


def examine(
    plan: DatasetPlan,
    text: TextPlan,
    samples: Stage,
    look: FirstLook | None,
    embedder: Embedder | None,
    cache: Cache,
    seed: int,
) -> Examination:
    name, config, stages = plan.name, plan.config, [samples]
    words, ranked, controls = sampled(text, config, cache.files_of(samples.output))
    shared = {"periods": len(text.corpora.index.divided.periods), "seed": seed}
    parts = dict.fromkeys(config.parts_from("sgns"), text.stages.screens[-1])
    if text.stages.context_distances:
        parts["contexts"] = text.stages.context_distances

    def collect(group: str, own: Mapping[str, Stage]) -> Stage:
        stages.extend([*own.values(), cache.collected(f"{name}/{group}", own)])
        return stages[-1]

    def embed(label: str, samples: Sampled, encoder: Artifact, reading: EncoderReading) -> list[Artifact]:
        own, vectors = embedding(f"{name}/{label}", samples, encoder, reading, cache)
        stages.extend(own)
        return vectors

    def measure(label: str, samples: Sampled, inputs: Inputs, **settings: object) -> dict[str, Stage]:
        group, settings = f"{name}/{label}", settings | shared
        return {
            word: cache.stage(
                f"{group}/{word}",
                jobs.measure_word,
                {"sample": sample, **inputs},
                settings
                | ({"word": word, "corrections": plan.corrections.get(word, [])} if "glossary" in inputs else {}),
                part_of=group,
            )
            for word, sample in samples.words.items()
        }

    if classifier := text.stages.classifier:
        given = config.classifier
        reading = EncoderReading(max_length=given.max_length, layers=None, precision=given.precision)
        inputs: Inputs = {"shards": embed("classifier-vectors", ranked, classifier.output / "encoder", reading)}
        own = measure("mpe", ranked, {**inputs, "contexts": None}, distances={"time_classifier": "mpe"}, permutations=0)
        parts["time_classifier"] = collect("mpe", own)
    probe = None
    if embedder and config.asks_familiarity and not embedder.was_trained_in(text.corpora.survey.language):
        inputs = {"encoder": embedder.files, "texts": text.corpora.ends("text")}
        settings = {"seed": seed, **config.embedding.reading(embedder.blueprint)}
        stages.append(probe := cache.stage(f"{name}/language", jobs.probe_language, inputs, settings, "inference"))
    distances = {part: part for part in config.parts if part in DISTANCES or part not in PARTS}
    labelling, contexts = naming(plan, text, examined_words(plan, text), embedder, cache), text.stages.contexts.output
    stages += labelling.values()  # Before the shards, which are shorter and so keep all workers busy to the end.
    vectors, control_vectors = (
        embed(label, group, embedder.files, config.embedding.reading(embedder.blueprint)) if embedder else []
        for label, group in (("vectors", ranked), ("control-vectors", controls))
    )
    vectors = [*(look.vectors if look else ()), *vectors]
    inputs = {key: own.output for key, own in labelling.items()}
    inputs = {**inputs, "shards": vectors, "contexts": contexts, "plugins": plan.plugins}
    senses = {"grain": grain_of(text, embedder), "coarseness": config.senses.coarseness}
    own = measure("words", ranked, inputs, distances=distances, permutations=PERMUTATIONS, **senses)
    inputs = {"shards": control_vectors, "contexts": contexts}
    findings = collect("words", own | measure("words", controls, inputs, distances={}, permutations=0))
    parts |= dict.fromkeys(config.parts_from("encoder"), findings)
    notes = list(sense_notes(plan, text, ranked.words, embedder))
    if look:
        notes.append(Note(f"A first look at a few usages chose the {config.finalists} words that got a whole sample."))
    return Examination(words, stages, parts, findings, probe, embedder, samples.output / "0", vectors, notes)
