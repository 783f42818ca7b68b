"""The functions of the first look, and of the stages that senses are named from."""

from functools import partial
from pathlib import Path
from typing import Unpack

from raysem.change.contexts import context_words
from raysem.change.samples import read_sample, vectors_at
from raysem.corpus.counts import Survey
from raysem.encoder.blueprint import EncoderReading
from raysem.files import write_json
from raysem.pipeline.embedding import embedded
from raysem.pipeline.stages import FOUND, Job, versioned
from raysem.senses.dictionary import make_dictionaries, save_dictionaries
from raysem.senses.first_look import by_promise, glimpse
from raysem.senses.glossary import Glossary


@versioned(2)
def look_first(
    job: Job, samples: list[Path], shards: list[Path], targets: list[str], grain: float | None, coarseness: float
) -> None:
    found = (glimpse(own, vectors_at(shards, places), grain, coarseness) for own, places in map(read_sample, samples))
    write_json(job.out / FOUND, by_promise(dict(zip(targets, found, strict=True))))


@versioned(5)
def glossary(job: Job, encoder: Path | None, survey: Path, **reading: Unpack[EncoderReading]) -> None:
    counts, embed = Survey.read(survey), partial(embedded, job, encoder, **reading) if encoder else None
    names, common = set(counts.names), context_words({word: own.total for word, own in counts.words.items()})
    Glossary.of([word for word in common if word not in names], counts.forms, counts.language, embed).save(job.out)


@versioned(1)
def define(job: Job, encoder: Path, wordnet: Path, targets: list[str], **reading: Unpack[EncoderReading]) -> None:
    save_dictionaries(job.out, make_dictionaries(wordnet, targets, partial(embedded, job, encoder, **reading)))
