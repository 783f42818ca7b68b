"""The functions that stages run. Each imports what is heavy itself, since the driver only names them."""

import shutil
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from raysem.change.contexts import ContextModel, ContextSpace, stop_words
from raysem.change.distances import distance_named
from raysem.change.explanation import explain
from raysem.change.measures import Z_95, difference, distance
from raysem.change.periods import Survey, sgns_word
from raysem.change.samples import read_sample
from raysem.change.settings import ClassifierSettings, Distance, SgnsSettings
from raysem.change.sgns import Space, aligned_distances, train_sgns
from raysem.change.vocabulary import beyond_frequency, frequency
from raysem.data.cleaning import clean_pair
from raysem.data.records import Usage
from raysem.data.unlabelled import words_in
from raysem.data.vectors import VectorTable
from raysem.encoder.settings import Precision
from raysem.files import read_json, write_json
from raysem.pairs.lexicon import Lexicon, split_usage
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
from raysem.pairs.tagger import tagger_files
from raysem.stats.metrics import Estimate
from raysem.sweep.stages import Cache, Job, Stage

if TYPE_CHECKING:
    from raysem.encoder.model import Encoder

FOUND, WORDS, SCREEN, COMPANY, VECTORS = "found.json", "words.json", "screen.json", "company.json", "vectors.npy"


def sgns(job: Job, corpus: Path, settings: SgnsSettings, seed: int, threshold: float, keep: list[str]) -> None:
    space = train_sgns(corpus, settings, seed=seed, threshold=threshold, keep=keep)
    space.save(job.out)
    job.metrics["vocabulary"] = len(space.words)


def procrustes(job: Job, first: list[Path], second: list[Path], targets: list[str]) -> None:
    """The mean over seeds of each target's distance. Where there are several seeds, their extremes bound it."""
    words = [sgns_word(target) for target in targets]
    each = np.array(
        [aligned_distances(Space.load(a), Space.load(b), words) for a, b in zip(first, second, strict=True)]
    )
    found = np.array([each.mean(0), each.min(0), each.max(0)]).T.tolist()
    estimates = [Estimate(*values[: 3 if len(each) > 1 else 1]) for values in found]
    write_json(job.out / WORDS, {t: {"distances": {"sgns": e}} for t, e in zip(targets, estimates, strict=True)})


def contexts(job: Job, corpora: list[Path], survey: Path, targets: list[str]) -> None:
    counts = {sgns_word(word): own.total for word, own in Survey.read(survey).words.items()}
    model = ContextModel(corpora, counts, [sgns_word(target) for target in targets])
    model.space.save(job.out)
    shifts = dict(zip(targets, model.shifts().values(), strict=True))
    write_json(job.out / SCREEN, beyond_frequency(shifts, {t: frequency(counts[sgns_word(t)]) for t in targets}))
    write_json(job.out / COMPANY, dict(zip(targets, model.company().values(), strict=True)))


def time_classifier(job: Job, encoder: Path, texts: list[Path], settings: ClassifierSettings, seed: int) -> None:
    from raysem.change.time_classifier import TRAINED, TimeClassifier

    device, saving = job.device(), job.saving()
    for progress in TimeClassifier(encoder, settings, seed=seed).to(device).fit(texts, saving):
        job.report_progress(progress.step, progress.steps)
    job.history, job.metrics = progress.history, {"classifier_accuracy": progress.history[-1]["accuracy"]}
    with saving.shelf.reading(TRAINED) as trained:
        shutil.copytree(trained, job.out / "encoder")


@lru_cache(maxsize=1)
def _loaded(folder: Path, max_length: int, layers: int | None, precision: Precision) -> "Encoder":
    """A folder's name holds its content's key, so a worker can keep the model from word to word."""
    from raysem.encoder.model import Encoder

    return Encoder(folder, max_length=max_length, layers=layers, precision=precision).fix()


def _embedded(job: Job, usages: list[Usage], *reading: Any) -> NDArray[np.float32]:
    import torch

    device, model = job.device(), _loaded(*reading)
    write_json(job.out / FOUND, len(usages))
    try:
        return model.to(device).embed(usages)
    finally:  # The GPU is this task's only while it runs.
        model.to("cpu")
        torch.cuda.empty_cache()


def embed(job: Job, encoder: Path, usages: Path, max_length: int, layers: int | None, precision: Precision) -> None:
    rows = [Usage(*usage) for usage in read_json(usages)]
    np.save(job.out / VECTORS, _embedded(job, rows, encoder, max_length, layers, precision))


def teach(job: Job, encoder: Path, pieces: Path, layers: int | None, precision: Precision) -> None:
    """The teacher's vector for each word of the pieces."""
    usages = [usage for piece in read_json(pieces) for usage in words_in(piece)]
    np.save(job.out / VECTORS, _embedded(job, usages, encoder, 128, layers, precision).astype(np.float16))


_context_space = lru_cache(maxsize=1)(ContextSpace.load)


@lru_cache(maxsize=2)
def _sum_and_count(*shards: Path) -> tuple[NDArray[np.float64], int]:
    each = [(rows.sum(0, np.float64), len(rows)) for rows in map(np.load, shards)]
    return np.sum([total for total, _ in each], axis=0), sum(count for _, count in each)


def _vectors_at(shards: list[Path], places: Sequence[Sequence[int]]) -> NDArray[np.float32]:
    embedded = {shard: np.load(shards[shard], mmap_mode="r") for shard in {shard for shard, _ in places}}
    return np.array([embedded[shard][row] for shard, row in places])


def _mean_of_others(shards: list[Path], places: Sequence[Sequence[int]]) -> NDArray[np.float64]:
    """Of the vectors that are not at `places`, or 0 if there are none."""
    own, (total, count) = _vectors_at(shards, sorted(set(map(tuple, places)))), _sum_and_count(*shards)
    return (total - own.sum(0, np.float64)) / max(count - len(own), 1)


def measure_word(
    job: Job,
    sample: Path,
    shards: list[Path],
    contexts: Path | None,
    distances: dict[str, Distance],
    permutations: int,
    periods: int,
    seed: int,
) -> None:
    """Each part's distance. With `contexts`, also the test and, unless `permutations` is 0, the explanation.

    With no `shards` of an encoder's vectors, the context words' stand in.
    """
    (sightings, places), space = read_sample(sample), _context_space(contexts) if contexts else None
    found: dict[str, Any] = {"distances": {}}
    if shards:
        vectors = _vectors_at(shards, places)
        centre = _mean_of_others(shards, places) if "centred_prt" in distances.values() else 0
        for part, name in distances.items():
            found["distances"][part] = distance(distance_named(name, centre), sightings, vectors, seed)
    elif space:
        vectors = space.embed([sighting.usage for sighting in sightings])
    if space:
        found["difference"] = tested = difference(sightings, vectors, permutations, seed)
        if tested and permutations:
            found["distances"]["effect"] = [tested.effect + Z_95 * side * tested.error for side in (0, -1, 1)]
    if space and permutations:
        common = set(islice(space.rows, stop_words(len(space.rows))))
        found["explanation"] = explain(sightings, vectors, periods, common)
    write_json(job.out / FOUND, found)


def trained_encoder(job: Job, encoder: Path, weights: Path, settings: PairSettings) -> None:
    """A bi-encoder trial's encoder, as a folder of its own."""
    from safetensors.torch import load_file

    from raysem.encoder.training import load_trainable
    from raysem.pairs.members import build_model

    model = build_model(encoder, settings, {})
    load_trainable(model, load_file(weights))
    model.encoder.save(job.out / "encoder")


def collect(job: Job, found: list[Path], targets: list[str]) -> None:
    write_json(job.out / WORDS, dict(zip(targets, map(read_json, found), strict=True)))


def collecting(name: str, stages: Mapping[str, Stage], cache: Cache) -> Stage:
    """The stage that `stages` are part of."""
    found = [stage.output / FOUND for stage in stages.values()]
    return cache.stage(name, collect, {"found": found}, {"targets": list(stages)})


def training_vectors(job: Job, splits: Path, seed: int) -> None:
    """Word vectors from SGNS on the training pairs' own text."""
    pairs = Splits.load(splits)
    usages = [usage for pair in pairs.train + pairs.augment for usage in clean_pair(pair).usages]
    lines = dict.fromkeys(" ".join(split_usage(usage).words).lower() + "\n" for usage in usages)
    corpus = job.out / "corpus.txt"
    corpus.write_text("".join(lines), encoding="utf-8")
    settings = SgnsSettings(dimensions=50, window=5, negative=5, epochs=10)
    space = train_sgns(corpus, settings, seed=seed, threshold=0, keep=())
    VectorTable.write(job.out / "vectors", zip(space.words, space.vectors, strict=True))
    corpus.unlink()


def lexicon(job: Job, splits: Path, vectors: Path | None, tagger: Path | None, clean: list[bool]) -> None:
    """`whole/` goes into the final model. The trials read `excerpt/`, which covers this sweep's texts alone."""
    whole = job.out / "whole"
    whole.mkdir()
    if vectors:
        shutil.copytree(vectors, whole / "vectors")
    if tagger:
        (whole / "tagger").mkdir()
        for file in tagger_files(tagger):
            shutil.copyfile(file, whole / "tagger" / file.name)
    data = Splits.load(splits)
    pairs = data.train + data.augment + data.select + data.report
    usages = (usage for on in clean for pair in pairs for usage in (clean_pair(pair) if on else pair).usages)
    Lexicon(whole).write_excerpt(job.out / "excerpt", usages)
