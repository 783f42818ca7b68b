"""The POS and word experts, and the gates that mix them with the encoder (Chen et al. 2022, section 3.1 B)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from raysem.pairs.lexicon import Lexicon, Words
from raysem.pairs.settings import Expert

POS_WIDTH = 50
TASK_WIDTH = 64


class Vocabulary(NamedTuple):
    """The symbols that an expert saw in training, and the width of their vectors."""

    symbols: list[str]
    width: int


class Reading(NamedTuple):
    """One text as an expert reads it: `ids` [words], for the word expert `vectors` [words, width], and the target."""

    ids: Tensor
    vectors: Tensor | None
    target: int


def symbols(kind: Expert, words: Sequence[str], lexicon: Lexicon) -> list[str]:
    return lexicon.tags(words) if kind == "pos" else [word.lower() for word in words]


class BiLstmExpert(nn.Module):
    """A BiLSTM over one text, read at the target. Each direction stops there, as nothing past it reaches the output.

    The word expert's embeddings are the lexicon's vectors plus a learned correction, which starts at zero. That
    trains like embeddings that start from those vectors, and leaves a word that training never saw its own vector.
    """

    def __init__(self, kind: Expert, vocabulary: Vocabulary, *, size: int, width: int) -> None:
        super().__init__()
        self.kind = kind
        self._ids = {symbol: number for number, symbol in enumerate(vocabulary.symbols, 1)}
        self.embeddings = nn.Embedding(len(self._ids) + 1, vocabulary.width, padding_idx=0)
        if kind == "word":
            nn.init.zeros_(self.embeddings.weight)
        self.rightward = nn.LSTM(vocabulary.width, size)
        self.leftward = nn.LSTM(vocabulary.width, size)
        self.projection = nn.Identity() if 2 * size == width else nn.Linear(2 * size, width)

    def read(self, text: Words, lexicon: Lexicon) -> Reading:
        ids = torch.tensor([self._ids.get(symbol, 0) for symbol in symbols(self.kind, text.words, lexicon)])
        vectors = torch.from_numpy(np.stack([lexicon.vectors[w] for w in text.words])) if self.kind == "word" else None
        return Reading(ids, vectors, text.target)

    def forward(self, texts: Sequence[Reading]) -> Tensor:
        """[texts, width]"""
        device = self.embeddings.weight.device
        inputs = self.embeddings(torch.cat([text.ids for text in texts]).to(device))
        if fixed := [text.vectors for text in texts if text.vectors is not None]:
            inputs = inputs + torch.cat(fixed).to(device)
        each = list(zip(inputs.split([len(text.ids) for text in texts]), texts, strict=True))
        rightward = _last_state(self.rightward, [words[: text.target + 1] for words, text in each])
        leftward = _last_state(self.leftward, [words[text.target :].flip(0) for words, text in each])
        return self.projection(torch.cat([rightward, leftward], dim=-1))


def _last_state(lstm: nn.LSTM, sequences: list[Tensor]) -> Tensor:
    states, _ = lstm(pad_sequence(sequences))
    return states[[len(sequence) - 1 for sequence in sequences], range(len(sequences))]


class SeparateGate(nn.Module):
    """S-Gate: w_i = σ(θ[V_t, E^i]), with no normalisation."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.task = nn.Parameter(torch.randn(TASK_WIDTH) * 0.02)
        self.theta = nn.Linear(TASK_WIDTH + width, 1)

    def forward(self, encodings: Tensor) -> Tensor:
        """From [..., experts, width] to [..., experts]."""
        task = self.task.expand(*encodings.shape[:-1], -1)
        return self.theta(torch.cat([task, encodings], dim=-1)).squeeze(-1).sigmoid()


class JointGate(nn.Module):
    """J-Gate: W = softmax(θ[E^1, E^2, E^3])."""

    def __init__(self, *, width: int, experts: int) -> None:
        super().__init__()
        self.theta = nn.Linear(experts * width, experts)

    def forward(self, encodings: Tensor) -> Tensor:
        """From [..., experts, width] to [..., experts]."""
        return self.theta(encodings.flatten(-2)).softmax(-1)
