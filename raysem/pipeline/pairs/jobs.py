"""The functions that the pairs track's stages run. Each imports what is heavy itself: the driver only names them."""

import shutil
from pathlib import Path
from typing import Unpack

import numpy as np

from raysem.change.settings import SgnsSettings
from raysem.change.sgns import train_sgns
from raysem.corpus.unlabelled import sample_pieces, words_in
from raysem.data.cleaning import clean_pair
from raysem.data.vectors import VectorTable, read_vectors
from raysem.encoder.blueprint import EncoderReading
from raysem.files import read_json, write_json
from raysem.pairs.lexicon import Lexicon, split_usage
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
from raysem.pairs.tagger import tagger_files
from raysem.pipeline.embedding import VECTORS, embedded
from raysem.pipeline.stages import FOUND, Job, versioned

SPLITS = "splits.json"
TAUGHT_PIECES = 2000
"""Pieces of text that one task has the teacher read."""


@versioned(2)
def save_splits(folder: Path, splits: Splits) -> None:
    splits.save(folder / SPLITS)


@versioned(1)
def convert_vectors(folder: Path, file: Path) -> None:
    VectorTable.write(folder, read_vectors(file))


@versioned(1)
def sample_text(folder: Path, source: Path, words: int, seed: int) -> None:
    pieces = sample_pieces(source, words, seed)
    for at in range(0, len(pieces), TAUGHT_PIECES):
        write_json(folder / f"{at:09}.json", pieces[at : at + TAUGHT_PIECES])


@versioned(1)
def teach(job: Job, encoder: Path, pieces: Path, **reading: Unpack[EncoderReading]) -> None:
    """The teacher's vector for each word of the pieces."""
    usages = [usage for piece in read_json(pieces) for usage in words_in(piece)]
    stored = np.float32 if reading["precision"] == "exact" else np.float16
    np.save(job.out / VECTORS, embedded(job, encoder, usages, **reading).astype(stored))
    write_json(job.out / FOUND, len(usages))


@versioned(4)
def trained_encoder(job: Job, encoder: Path, weights: Path, settings: PairSettings) -> None:
    """A bi-encoder trial's encoder, as a folder of its own."""
    from safetensors.torch import load_file

    from raysem.encoder.training import load_trainable
    from raysem.pairs.members import build_model

    model = build_model(encoder, settings, {})
    load_trainable(model, load_file(weights))
    model.encoder.save(job.out / "encoder")


@versioned(3)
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


@versioned(3)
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
