"""The functions that the change track's stages run. Each imports what is heavy itself: the driver only names them."""

import shutil
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import NotRequired, TypedDict, Unpack

import numpy as np

from raysem.change.contexts import LEAST_COUNT, ContextModel, ContextSpace, context_words, count_contexts
from raysem.change.distances import Centre, distance_named
from raysem.change.examples import telling
from raysem.change.familiarity import merged_words, separation
from raysem.change.measures import difference, distance, effect_interval
from raysem.change.samples import read_sample, vectors_at
from raysem.change.settings import ClassifierSettings, SgnsSettings
from raysem.change.sgns import Space, aligned_distances, over_seeds, sgns_word, train_sgns
from raysem.change.vocabulary import beyond_frequency, frequency
from raysem.corpus.counts import SURVEY, Survey
from raysem.data.records import Usage
from raysem.data.text import read_lines
from raysem.encoder.blueprint import EncoderReading
from raysem.files import read_json, write_json
from raysem.pipeline.embedding import VECTORS, embedded
from raysem.pipeline.stages import COLLECTED, FOUND, Job, versioned
from raysem.plugins import allow_packed
from raysem.senses.corrections import Correction, given_senses
from raysem.senses.dictionary import load_dictionaries
from raysem.senses.glossary import Glossary
from raysem.senses.profile import Inquiry, Profile, Sense, profile
from raysem.stats.metrics import Estimate
from raysem.stats.permutation import Difference

SCREEN, COMPANY = "screen.json", "company.json"
_COUNTS, _ROWS = "counts.npz", "rows.json"


class Finding(TypedDict):
    """What a stage found out about one word. `distances` holds its value in each part of the ranking."""

    distances: dict[str, Estimate]
    difference: NotRequired[Difference | None]
    profile: NotRequired[Profile]
    telling: NotRequired[list[list[int]]]


@versioned(3)
def sgns(job: Job, corpus: Path, settings: SgnsSettings, seed: int, threshold: float, keep: list[str]) -> None:
    space = train_sgns(corpus, settings, seed=seed, threshold=threshold, keep=keep)
    space.save(job.out)
    job.metrics["vocabulary"] = len(space.words)


@versioned(3)
def procrustes(job: Job, first: list[Path], second: list[Path], targets: list[str]) -> None:
    """`targets` are in both eras."""
    words = [sgns_word(target) for target in targets]
    each = [aligned_distances(Space.load(a), Space.load(b), words) for a, b in zip(first, second, strict=True)]
    found = [Finding(distances={"sgns": estimate}) for estimate in over_seeds(each)]
    write_json(job.out / COLLECTED, dict(zip(targets, found, strict=True)))


@versioned(1)
def count_era(job: Job, survey: Path, era: Path, targets: list[str]) -> None:
    from scipy.sparse import save_npz

    from raysem.corpus.era import EraText
    from raysem.corpus.survey import Words

    contexts = context_words({word: own.total for word, own in Survey.read(survey / SURVEY).words.items()})
    rows = {word: row for row, word in enumerate(dict.fromkeys([*contexts, *targets]))}
    of_form, text = (words := Words(survey)).rows(list(rows)), words.joined(EraText(era))
    matrix = count_contexts(
        lambda: ((of_form[forms], own) for forms, own in text.blocks(2**20)), len(rows), len(contexts)
    )
    save_npz(job.out / _COUNTS, matrix, compressed=False)
    occurrences = np.bincount(of_form[text.forms] + 1, minlength=len(rows) + 1)[1 : len(contexts) + 1]
    write_json(job.out / _ROWS, [contexts, occurrences.tolist(), [rows[target] for target in targets]])


@versioned(5)
def contexts(job: Job, counts: list[Path], survey: Path, targets: list[str], least: int) -> None:
    """A word's screen value is its highest between any two eras that have it `least` times."""
    from scipy.sparse import load_npz

    (words, _, rows), found = read_json(counts[0] / _ROWS), Survey.read(survey)
    totals = {word: own.total for word, own in found.words.items()}
    matrices, forms = (
        (load_npz(folder / _COUNTS) for folder in counts),
        {word: found.forms.get(word, []) for word in words},
    )
    model = ContextModel.fit(matrices, forms, np.array([sum(totals[word]) for word in words]))
    model.save(job.out)
    screen: dict[str, float] = {}
    for two in combinations(range(len(counts)), 2):
        both = {word: own for word in targets if min(own := [totals[word][era] for era in two]) >= least}
        if both:
            own_rows = [row for word, row in zip(targets, rows, strict=True) if word in both]
            shifts = dict(
                zip(both, model.shifts((load_npz(counts[era] / _COUNTS) for era in two), own_rows), strict=True)
            )
            scores = beyond_frequency(shifts, {word: frequency(own) for word, own in both.items()})
            screen |= {word: max(score, screen.get(word, score)) for word, score in scores.items()}
    write_json(job.out / SCREEN, screen)


@versioned(1)
def context_distances(job: Job, counts: list[Path], contexts: Path, targets: list[str]) -> None:
    """Between the earlier half of the eras and the later."""
    from scipy.sparse import load_npz

    sides = counts[: len(counts) // 2], counts[-(len(counts) // 2) :]
    occurrences = [np.sum([read_json(era / _ROWS)[1] for era in side], axis=0) for side in sides]
    found = ContextModel.load(contexts).distances(
        (sum(load_npz(era / _COUNTS) for era in side) for side in sides),
        read_json(counts[0] / _ROWS)[2],
        np.minimum(*occurrences) >= LEAST_COUNT,
    )
    findings = (Finding(distances={"contexts": Estimate(value)}) for value in found)
    write_json(job.out / COLLECTED, dict(zip(targets, findings, strict=True)))


@versioned(1)
def company(job: Job, counts: Path, contexts: Path) -> None:
    from scipy.sparse import load_npz

    _, occurrences, rows = read_json(counts / _ROWS)
    write_json(
        job.out / COMPANY, ContextModel.load(contexts).company(load_npz(counts / _COUNTS), rows, np.array(occurrences))
    )


@versioned(3)
def time_classifier(job: Job, encoder: Path, texts: list[Path], settings: ClassifierSettings, seed: int) -> None:
    from raysem.change.time_classifier import TRAINED, TimeClassifier

    device, saving = job.device(), job.saving()
    for progress in TimeClassifier(encoder, settings, seed=seed).to(device).fit(texts, saving):
        job.history[:] = progress.history
        job.report_progress(progress.step, progress.steps)
    job.metrics = {"classifier_accuracy": progress.history[-1]["accuracy"]}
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
_glossary = lru_cache(maxsize=1)(Glossary.load)
_dictionaries = lru_cache(maxsize=1)(load_dictionaries)


@lru_cache(maxsize=2)
def _centre(*shards: Path) -> Centre:
    return Centre.of(map(np.load, shards))


@versioned([9, *Profile.__annotations__, *Sense.__annotations__])  # A new field is a new version by itself.
def measure_word(
    job: Job,
    sample: Path,
    shards: list[Path],
    contexts: Path | None,
    distances: dict[str, str],
    permutations: int,
    periods: int,
    seed: int,
    glossary: Path | None = None,
    definitions: Path | None = None,
    plugins: Sequence[Path] = (),
    word: str = "",
    grain: float | None = None,
    coarseness: float = 1.0,
    corrections: Sequence[Correction] = (),
) -> None:
    """Each part's distance. With `contexts`, also the test, and with a `glossary` the word's senses.

    With no `shards` of an encoder's vectors, the context words' stand in.
    """
    (sightings, places), space = read_sample(sample), _context_space(contexts) if contexts else None
    found = Finding(distances={})
    allow_packed(plugins)
    if shards:
        vectors = vectors_at(shards, places)
        distinct = np.unique(places, axis=0, return_index=True)[1]  # Two periods may share a sentence.
        for part, name in distances.items():
            named = distance_named(name)
            centre = _centre(*shards).without(vectors[distinct]) if named.centred else 0
            found["distances"][part] = distance(named.measure, sightings, vectors - centre, seed)
    elif space:
        vectors = space.embed([sighting.view for sighting in sightings])
    if space:
        found["difference"] = tested = difference(sightings, vectors, permutations, seed)
        if tested and permutations:
            found["distances"]["effect"] = effect_interval(tested)
    if glossary:
        dictionary = _dictionaries(definitions).get(word) if definitions else None
        given, _ = given_senses(sightings, corrections)
        inquiry = Inquiry(periods, _glossary(glossary), grain, coarseness, dictionary, given, seed)
        found["profile"] = own = profile(word, sightings, vectors, inquiry)
        found["distances"]["sense_shift"] = Estimate(own["free_shift"] * (not own["is_function_word"]))
        found["telling"] = telling(sightings, vectors, periods)
    write_json(job.out / FOUND, found)
