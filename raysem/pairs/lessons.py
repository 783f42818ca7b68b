"""What a bi-encoder learns from besides pairs: sense-marked text, and a teacher's vectors. A lesson is one batch."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from raysem.corpus.concordance import unpunctuated
from raysem.corpus.unlabelled import words_in
from raysem.data.records import MarkedText, Pair, Usage
from raysem.encoder.batch import to_device
from raysem.encoder.tokens import Tokens
from raysem.encoder.training import Loss, epoch_batches
from raysem.files import read_json
from raysem.pairs.bi_encoder import BiEncoder
from raysem.pairs.borrowing import with_borrowed_senses
from raysem.pairs.bundles import Passage, bundles, packed
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.sense_loss import SenseLoss


class Lesson(NamedTuple):
    rows: list[Tokens]
    loss: Callable[[], Loss]


class Taught(NamedTuple):
    """The files of some pieces of text, and of the teacher's vector for each of their words."""

    pieces: Path
    vectors: Path


class Course(nn.Module):
    """A bi-encoder's lessons. They stay the same from epoch to epoch, so the frozen layers see each one once."""

    def __init__(
        self, model: BiEncoder, pairs: Sequence[Pair], senses: Sequence[MarkedText], taught: Sequence[Taught], seed: int
    ) -> None:
        super().__init__()
        self.model, self.seed, self._rng = model, seed, random.Random(seed)
        self.sense_loss: SenseLoss | None = None
        self.lessons = [*self._of_senses(senses), *(lesson for files in taught for lesson in self._of_teacher(files))]
        self._before_pairs = len(self.lessons)
        self.lessons += self._of_pairs(pairs)

    def batches(self, epoch: int) -> list[list[int]]:
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.lessons)).tolist()
        if self.model.settings.pairs_last:
            order.sort(key=lambda number: number >= self._before_pairs)
        return [[number] for number in order]

    def _of_senses(self, senses: Sequence[MarkedText]) -> Iterator[Lesson]:
        encoder, settings = self.model.encoder, self.model.settings
        if settings.borrowed_senses:
            senses = with_borrowed_senses(senses, settings.borrowed_senses, self._rng)
        if settings.unpunctuated:
            senses = [unpunctuated(text) if self._rng.random() < settings.unpunctuated else text for text in senses]
        found = encoder.passages([[Usage(text, mark.start, mark.end) for mark in marks] for text, marks in senses])
        passages = [
            Passage(row, [text.marks[number] for number in numbers])
            for text, own in zip(senses, found, strict=True)
            for row, numbers in own
        ]
        lengths = [len(passage.row.ids) for passage in passages]
        chosen = list(_within(bundles(passages, self._rng), lengths, settings.sense_tokens))
        self._rng.shuffle(chosen)
        if chosen:
            marks = (mark for bundle in chosen for number in bundle for mark in passages[number].marks)
            self.sense_loss = SenseLoss(marks, size=encoder.size, margin=settings.margin).to(encoder.device)
        for batch in packed(chosen, lengths, settings.batch_tokens):
            own = [passages[number] for number in batch]
            yield Lesson([passage.row for passage in own], partial(self._sense_loss, own))

    def _sense_loss(self, passages: list[Passage]) -> Loss:
        rows, marks = [passage.row for passage in passages], [mark for passage in passages for mark in passage.marks]
        loss = self.sense_loss
        assert loss is not None
        remembered, passes = loss.recall(marks), count()

        def of() -> Tensor:
            vectors = self.model.encoder.all_targets(rows)
            if not next(passes):  # FGM's second pass must leave no trace.
                loss.remember(vectors, marks)
            return loss(vectors, marks, remembered)

        return Loss(of)

    def _of_teacher(self, files: Taught) -> Iterator[Lesson]:
        words, teacher = [words_in(piece) for piece in read_json(files.pieces)], np.load(files.vectors, mmap_mode="r")
        written = [usage.target.lower() for own in words for usage in own]
        counts, starts = Counter(written), np.cumsum([0, *map(len, words)])
        weights = np.array([counts[word] for word in written], np.float32) ** -0.5
        found = self.model.encoder.passages(words)
        passages = [
            (row, start + np.array(own)) for start, text in zip(starts, found, strict=False) for row, own in text
        ]
        lengths = [len(row.ids) for row, _ in passages]
        by_length = ([number] for number in sorted(range(len(passages)), key=lengths.__getitem__))
        for batch in packed(by_length, lengths, self.model.settings.batch_tokens):
            rows, places = [passages[number][0] for number in batch], np.concatenate([passages[n][1] for n in batch])
            yield Lesson(rows, partial(self._teacher_loss, rows, teacher, places, weights[places]))

    def _teacher_loss(self, rows: list[Tokens], teacher: np.ndarray, places: np.ndarray, weights: np.ndarray) -> Loss:
        encoder = self.model.encoder
        wanted, shares = (to_device(a, encoder.device).float() for a in (teacher[places], weights / weights.sum()))
        return Loss(lambda: (1 - torch.cosine_similarity(encoder.all_targets(rows), wanted)) @ shares)

    def _of_pairs(self, pairs: Sequence[Pair]) -> Iterator[Lesson]:
        model, settings = self.model, self.model.settings
        examples, labels = model.prepare(pairs, Lexicon(Path())), torch.tensor([pair.label for pair in pairs])
        lengths = [model.length(example) for example in examples]
        batches = epoch_batches(lengths, settings, self.seed, 0, model.groups(examples))
        for batch in _within(batches, lengths, settings.pair_tokens):
            own = [examples[number] for number in batch]
            loss = partial(model.loss, own, to_device(labels[batch], model.encoder.device))
            yield Lesson([row for example in own for row in example], loss)


def _within(groups: Iterable[list[int]], lengths: Sequence[int], tokens: int | None) -> Iterator[list[int]]:
    """The first groups, until they have that many tokens."""
    spent = 0
    for group in groups:
        yield group
        if tokens and (spent := spent + sum(lengths[number] for number in group)) >= tokens:
            return
