"""Which words are examined, and on how many usages: the samples, and the first look that sizes them."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import median_high
from typing import NamedTuple

from raysem.change.discovery import candidates
from raysem.change.measures import can_compare
from raysem.config.change import ChangeConfig
from raysem.encoder.blueprint import EncoderReading
from raysem.files import read_json
from raysem.pipeline.change import jobs, sense_jobs
from raysem.pipeline.change.dataset import DatasetPlan, TextPlan, Words
from raysem.pipeline.change.sense_stages import grain_of, naming
from raysem.pipeline.embedding import VECTORS, Embedder
from raysem.pipeline.stages import COLLECTED, FOUND, Artifact, Cache, Stage

LEAST_USAGES = 10
"""Of a word of the vocabulary, on each side of some cut in time, once names, fragments and repeats are gone."""


class Sampled(NamedTuple):
    """Each word's file, and the shards of the usages that no first look embedded."""

    words: dict[str, Artifact]
    shards: list[Artifact]


class FirstLook(NamedTuple):
    """`stages` embed a few usages of each word into `vectors`, and `choice` lists the words by their promise."""

    samples: Stage
    stages: list[Stage]
    vectors: list[Artifact]
    choice: Stage


def examined_words(plan: DatasetPlan, text: TextPlan) -> list[str]:
    """For a vocabulary, this reads what the screens found. A word that has labels is examined in any case."""
    words, config = text.words, plan.config
    if not words.vocabulary:
        return words.ranked
    # With the method sgns, nothing else has a say.
    screen = read_json(text.stages.contexts.output.path / jobs.SCREEN) if config.method != "sgns" else {}
    found: dict[str, jobs.Finding] = read_json(text.stages.sgns[-1].output.path / COLLECTED) if text.stages.sgns else {}
    sgns = {word: value for word, own in found.items() if (value := own["distances"]["sgns"][0]) is not None}
    chosen = candidates(screen, sgns, words.frequencies(words.ranked), config.candidates)
    return sorted({*chosen, *words.controls, *plan.corrections.keys() & words.ranked})


def _periods(text: TextPlan) -> int:
    return len(text.corpora.index.divided.periods)


def _samples(
    plan: DatasetPlan, text: TextPlan, seed: int, brief: list[str], few: int | None, first: Stage | None, label: str
) -> Stage:
    config, controls = plan.config, [] if text.words.vocabulary else text.words.controls
    how = {"most": config.usages_of_a_period(_periods(text)), "reach": config.context_words, "seed": seed}
    embedded = first.output / "0" if first else None
    return text.corpora.index.samples(
        label, examined_words(plan, text), controls, embedded, brief=brief, few=few, **how
    )


def first_samples(plan: DatasetPlan, text: TextPlan, seed: int) -> Stage | None:
    """None where no first look is taken."""
    few = plan.config.first_usages_of_a_period(_periods(text))
    if few is None or len(words := examined_words(plan, text)) <= plan.config.finalists:
        return None
    return _samples(plan, text, seed, words, few, None, "first-samples")


def first_look(plan: DatasetPlan, text: TextPlan, samples: Stage, embedder: Embedder, cache: Cache) -> FirstLook:
    """The senses' labels are made beside it, while there would otherwise be work for only one core."""
    _, own, _ = sampled(text, plan.config, cache.files_of(samples.output))
    reading, name = plan.config.embedding.reading(embedder.blueprint), f"{plan.name}/first-look"
    stages, vectors = embedding(f"{plan.name}/first-vectors", own, embedder.files, reading, cache)
    settings = {
        "targets": list(own.words),
        "grain": grain_of(text, embedder),
        "coarseness": plan.config.senses.coarseness,
    }
    choice = cache.stage(
        name, sense_jobs.look_first, {"samples": list(own.words.values()), "shards": vectors}, settings
    )
    labelling = naming(plan, text, examined_words(plan, text), embedder, cache)
    return FirstLook(samples, [*stages, choice, *labelling.values()], vectors, choice)


def sampling(plan: DatasetPlan, text: TextPlan, seed: int, look: FirstLook | None) -> Stage:
    """After a first look, all but the finalists keep their few usages. Controls get as many as a usual listed word."""
    if look:
        settled = read_json(look.choice.output.path / FOUND)[plan.config.finalists :]
        return _samples(plan, text, seed, sorted(settled), look.samples.settings["few"], look.samples, "samples")
    if text.words.vocabulary or not text.words.controls:
        return _samples(plan, text, seed, [], None, None, "samples")
    usual = median_high(map(max, text.corpora.by_period(text.words.ranked).values()))
    return _samples(plan, text, seed, text.words.controls, max(usual, LEAST_USAGES), None, "samples")


def embedding(
    name: str, samples: Sampled, encoder: Artifact, reading: EncoderReading, cache: Cache
) -> tuple[list[Stage], list[Artifact]]:
    """The stages, and each shard's vectors."""
    own = {
        str(n): cache.stage(
            f"{name}/{n}", jobs.embed, {"encoder": encoder, "usages": shard}, reading, "inference", name
        )
        for n, shard in enumerate(samples.shards)
    }
    return [*own.values(), cache.collected(name, own)] if own else [], [
        stage.output / VECTORS for stage in own.values()
    ]


def sampled(text: TextPlan, config: ChangeConfig, files: Mapping[str, Artifact]) -> tuple[Words, Sampled, Sampled]:
    """The words that have usages enough, the samples of the ranked ones, and those of the other controls."""
    words, most, vocabulary = text.words, config.max_usages, text.words.vocabulary
    least = min(LEAST_USAGES, most or LEAST_USAGES, config.vocabulary_count) if vocabulary else 1
    found, unscored = [], dict(words.unscored)
    for number in range(2):
        index = read_json(files[f"{number}/index.json"].path)
        found.append(Sampled({}, [files[f"{number}/shard-{n}.json"] for n in range(index["shards"])]))
        for place, (word, sizes) in enumerate(index["words"].items()):
            if can_compare(list(sizes.values()), least):
                found[-1].words[word] = files[f"{number}/word-{place}.json"]
            elif number == 0:
                unscored[word] = "mostly a fragment of another word or a name, or in repeated text"
    return (
        replace(words, ranked=[word for word in words.ranked if word not in unscored], unscored=unscored),
        found[0],
        found[1],
    )
