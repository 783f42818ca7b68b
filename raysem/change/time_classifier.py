"""CIRCE's context-dependent model: an encoder tuned to tell a sentence's period (Pömsl and Lyapin 2020, 4.2)."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from raysem.change.settings import ClassifierSettings
from raysem.data.text import WORD, read_lines, split_words
from raysem.encoder.batch import to_device
from raysem.encoder.inference import infer
from raysem.encoder.model import Encoder
from raysem.encoder.tokens import Tokens, token_ids
from raysem.encoder.training import Loss, Progress, Saving, Task, Trainer
from raysem.errors import InputError

TRAINED = "encoder"


class Sample(NamedTuple):
    sentences: list[str]
    periods: list[int]


def unique_words(texts: Sequence[Path]) -> set[str]:
    """The words that occur in only one of the two corpora."""
    first, second = ({word for line in read_lines(text) for word in split_words(line)} for text in texts)
    return first ^ second


def balanced_samples(texts: Sequence[Path], max_sentences: int | None, seed: int) -> tuple[Sample, Sample]:
    """As many sentences from each corpus as from the other, split 80/20 into training and held-out."""
    rng = np.random.default_rng(seed)
    sizes = [sum(1 for _ in read_lines(text)) for text in texts]
    size = min(*sizes, (max_sentences or sum(sizes)) // 2)
    if size < 5:
        raise InputError(f"The time classifier needs 5 sentences in each period, and has {size}. Give more text.")
    train, held_out = Sample([], []), Sample([], [])
    for period, (text, available) in enumerate(zip(texts, sizes, strict=True)):
        chosen = {int(line): place for place, line in enumerate(rng.choice(available, size, replace=False))}
        for number, line in enumerate(read_lines(text)):
            if number in chosen:
                sample = held_out if chosen[number] < size // 5 else train
                sample.sentences.append(line.strip())
                sample.periods.append(period)
    return train, held_out


class TimeClassifier(nn.Module):
    def __init__(self, encoder: Path, settings: ClassifierSettings, *, seed: int = 0) -> None:
        super().__init__()
        self.settings, self.seed = settings, seed
        torch.manual_seed(seed)
        self.encoder = Encoder.for_training(encoder, settings)
        width = self.encoder.width
        self.head = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Dropout(0.1), nn.Linear(width, 2))

    def forward(self, rows: Sequence[Tokens]) -> Tensor:
        """Logits of the two periods, [rows, 2]."""
        return self.head(self.encoder(self.encoder.batch(rows))[:, 0])

    def fit(self, texts: Sequence[Path], saving: Saving) -> Iterator[Progress]:
        """Train on two files of one sentence a line. The tuned encoder is left on the shelf, as `TRAINED`."""
        train, held_out = balanced_samples(texts, self.settings.max_sentences, self.seed)
        masked = unique_words(texts) if self.settings.mask else set()
        rows, held_out_rows = (self._tokens(sample.sentences, masked) for sample in (train, held_out))
        periods = torch.tensor(train.periods)

        def loss(batch: list[int]) -> Loss:
            labels = to_device(periods[batch], self.encoder.device)
            return Loss(lambda: nn.functional.cross_entropy(self([rows[index] for index in batch]), labels))

        def evaluate(step: int) -> dict[str, float]:
            lengths = [len(row.ids) for row in held_out_rows]
            logits = infer(self, lambda batch: self([held_out_rows[index] for index in batch]), lengths)
            if step == trainer.steps:
                with saving.shelf.writing(TRAINED) as folder:
                    self.encoder.save(folder)
            return {"accuracy": float(np.mean(logits.argmax(1) == held_out.periods))}

        sizes, ids = [len(row.ids) for row in rows], token_ids(rows)
        task = Task(self, self.encoder, sizes, loss, evaluate, self.settings.lr_encoder, token_ids=ids)
        trainer = Trainer(task, self.settings, seed=self.seed, saving=saving)
        return trainer.run()

    def _tokens(self, sentences: list[str], masked: set[str]) -> list[Tokens]:
        tokenizer = self.encoder.tokenizer
        if masked:
            mask = tokenizer.pretrained.mask_token
            sentences = [WORD.sub(lambda word: mask if word[0] in masked else word[0], text) for text in sentences]
        return [row for at in range(0, len(sentences), 4096) for row in tokenizer.texts(sentences[at : at + 4096])]
