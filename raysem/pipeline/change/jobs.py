"""The functions that the change track's stages run. Each imports what is heavy itself: the driver only names them."""

import shutil
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NotRequired, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from raysem.change.contexts import ContextModel, ContextSpace, stop_words
from raysem.change.distances import DISTANCES, Centre
from raysem.change.explanation import Explanation, explain
from raysem.change.familiarity import merged_words, separation
from raysem.change.measures import difference, distance, effect_interval
from raysem.change.periods import Survey, sgns_word, write_periods
from raysem.change.samples import read_sample, sample_usages, usage_filter, write_samples
from raysem.change.settings import ClassifierSettings, SgnsSettings
from raysem.change.sgns import Space, aligned_distances, over_seeds, train_sgns
from raysem.change.vocabulary import Vocabulary, beyond_frequency, frequency
from raysem.data.records import ChangeData, Usage
from raysem.data.text import read_lines
from raysem.encoder.blueprint import EncoderReading
from raysem.files import read_json, write_json
from raysem.pipeline.embedding import VECTORS, embedded
from raysem.pipeline.stages import COLLECTED, FOUND, Job, versioned
from raysem.stats.metrics import Estimate
from raysem.stats.permutation import Difference

SCREEN, COMPANY = "screen.json", "company.json"


class Finding(TypedDict):
    """What a stage found out about one word. `distances` holds its value in each part of the ranking."""

    distances: dict[str, Estimate]
    difference: NotRequired[Difference | None]
    explanation: NotRequired[Explanation]


@versioned(1)
def read_periods(folder: Path, data: ChangeData) -> None:
    write_periods(folder, data)


@versioned(1)
def draw_samples(
    folder: Path,
    data: ChangeData,
    survey: Survey,
    vocabulary: Vocabulary | None,
    groups: list[list[str]],
    most: int | None,
    seed: int,
) -> None:
    """A folder of samples for each group of words."""
    wanted, counts = [word for words in groups for word in words], usage_filter(survey, vocabulary)
    samples = sample_usages(data, wanted, survey.documents, most=most, seed=seed, counts=counts)
    for number, words in enumerate(groups):
        write_samples(folder / str(number), {word: samples[word] for word in words})


@versioned(3)
def sgns(job: Job, corpus: Path, settings: SgnsSettings, seed: int, threshold: float, keep: list[str]) -> None:
    space = train_sgns(corpus, settings, seed=seed, threshold=threshold, keep=keep)
    space.save(job.out)
    job.metrics["vocabulary"] = len(space.words)


@versioned(3)
def procrustes(job: Job, first: list[Path], second: list[Path], targets: list[str]) -> None:
    words = [sgns_word(target) for target in targets]
    each = [aligned_distances(Space.load(a), Space.load(b), words) for a, b in zip(first, second, strict=True)]
    found = [Finding(distances={"sgns": estimate}) for estimate in over_seeds(each)]
    write_json(job.out / COLLECTED, dict(zip(targets, found, strict=True)))


@versioned(3)
def contexts(job: Job, corpora: list[Path], survey: Path, targets: list[str]) -> None:
    counts = {sgns_word(word): own.total for word, own in Survey.read(survey).words.items()}
    model = ContextModel(corpora, counts, [sgns_word(target) for target in targets])
    model.space.save(job.out)
    shifts = dict(zip(targets, model.shifts().values(), strict=True))
    write_json(job.out / SCREEN, beyond_frequency(shifts, {t: frequency(counts[sgns_word(t)]) for t in targets}))
    write_json(job.out / COMPANY, dict(zip(targets, model.company().values(), strict=True)))


@versioned(3)
def time_classifier(job: Job, encoder: Path, texts: list[Path], settings: ClassifierSettings, seed: int) -> None:
    from raysem.change.time_classifier import TRAINED, TimeClassifier

    device, saving = job.device(), job.saving()
    for progress in TimeClassifier(encoder, settings, seed=seed).to(device).fit(texts, saving):
        job.report_progress(progress.step, progress.steps)
    job.history, job.metrics = progress.history, {"classifier_accuracy": progress.history[-1]["accuracy"]}
    with saving.shelf.reading(TRAINED) as trained:
        shutil.copytree(trained, job.out / "encoder")


@versioned(3)
def embed(job: Job, encoder: Path, usages: Path, **reading: Unpack[EncoderReading]) -> None:
    rows = [Usage(*usage) for usage in read_json(usages)]
    np.save(job.out / VECTORS, embedded(job, encoder, rows, **reading))
    write_json(job.out / FOUND, len(rows))


@versioned(1)
def probe_language(job: Job, encoder: Path, texts: list[Path], seed: int, **reading: Unpack[EncoderReading]) -> None:
    if usages := merged_words([read_lines(text) for text in texts], seed):
        job.metrics["separation"] = separation(embedded(job, encoder, usages, **reading))


_context_space = lru_cache(maxsize=1)(ContextSpace.load)


def _vectors_at(shards: list[Path], places: Sequence[Sequence[int]]) -> NDArray[np.float32]:
    embedded = {shard: np.load(shards[shard], mmap_mode="r") for shard in {shard for shard, _ in places}}
    return np.array([embedded[shard][row] for shard, row in places])


@lru_cache(maxsize=2)
def _centre(*shards: Path) -> Centre:
    return Centre.of(map(np.load, shards))


@versioned([3, *Explanation.__annotations__])  # A new kind of explanation is a new version by itself.
def measure_word(
    job: Job,
    sample: Path,
    shards: list[Path],
    contexts: Path | None,
    distances: dict[str, str],
    permutations: int,
    periods: int,
    seed: int,
) -> None:
    """Each part's distance. With `contexts`, also the test and, unless `permutations` is 0, the explanation.

    With no `shards` of an encoder's vectors, the context words' stand in.
    """
    (sightings, places), space = read_sample(sample), _context_space(contexts) if contexts else None
    found = Finding(distances={})
    if shards:
        vectors = _vectors_at(shards, places)
        distinct = np.unique(places, axis=0, return_index=True)[1]  # Two periods may share a sentence.
        for part, name in distances.items():
            centre = _centre(*shards).without(vectors[distinct]) if DISTANCES[name].centred else 0
            found["distances"][part] = distance(DISTANCES[name].measure, sightings, vectors - centre, seed)
    elif space:
        vectors = space.embed([sighting.usage for sighting in sightings])
    if space:
        found["difference"] = tested = difference(sightings, vectors, permutations, seed)
        if tested and permutations:
            found["distances"]["effect"] = effect_interval(tested)
    if space and permutations:
        common = set(islice(space.rows, stop_words(len(space.rows))))
        found["explanation"] = explain(sightings, vectors, periods, common)
    write_json(job.out / FOUND, found)
