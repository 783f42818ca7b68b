"""The POS and word experts, and the gates that mix them with the encoder (Chen et al. 2022, section 3.1 B)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from raysem.encoder.batch import to_device
from raysem.encoder.inference import infer
from raysem.pairs.lexicon import Lexicon, Words
from raysem.pairs.settings import Expert

POS_WIDTH = 50
TASK_WIDTH = 64


class SymbolTable(NamedTuple):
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

    def __init__(self, kind: Expert, vocabulary: SymbolTable, *, size: int, width: int) -> None:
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
        vectors = torch.from_numpy(lexicon.vectors.of(text.words)) if self.kind == "word" else None
        return Reading(ids, vectors, text.target)

    def forward(self, texts: Sequence[Reading]) -> Tensor:
        """[texts, width]"""
        device = self.embeddings.weight.device
        inputs = self.embeddings(to_device(torch.cat([text.ids for text in texts]), device))
        if fixed := [text.vectors for text in texts if text.vectors is not None]:
            inputs = inputs + to_device(torch.cat(fixed), device)
        sizes, targets = np.array([(len(text.ids), text.target) for text in texts]).T
        ends = sizes.cumsum()
        rightward = _last_states(self.rightward, inputs, ends - sizes, targets + 1, step=1)
        leftward = _last_states(self.leftward, inputs, ends - 1, sizes - targets, step=-1)
        return self.projection(torch.cat([rightward, leftward], dim=-1))

    def encodings(self, texts: Sequence[Reading]) -> Tensor:
        """The same for any number of texts, on the CPU and with no gradients. A repeated one is read once."""
        distinct = list({id(text): text for text in texts}.values())
        places = {id(text): place for place, text in enumerate(distinct)}
        # A word costs an LSTM far less than a token costs a transformer, so its batches can be larger.
        found = infer(self, lambda rows: self([distinct[row] for row in rows]), [len(t.ids) // 4 + 1 for t in distinct])
        return torch.from_numpy(found[[places[id(text)] for text in texts]])


def _last_states(
    lstm: nn.LSTM, inputs: Tensor, starts: NDArray[np.int64], lengths: NDArray[np.int64], *, step: int
) -> Tensor:
    """The state after each run of `lengths` rows of `inputs`, from `starts`.

    On a CPU the batch shrinks whenever half of its runs have ended, which is twice as fast as padding or packing.
    """
    device, order = inputs.device, np.argsort(-lengths, kind="stable")
    starts, lengths = starts[order], lengths[order]
    at, state, last = 0, None, list[Tensor]()
    while running := int((lengths > at).sum()):
        until = lengths[running // 2 if running > 4 and device.type == "cpu" else 0]
        rows = starts[:running] + step * np.minimum(np.arange(at, until)[:, None], lengths[:running] - 1)
        states, state = lstm(inputs[to_device(rows, device)], state and tuple(part[:, :running] for part in state))
        ended = np.flatnonzero(lengths[:running] <= until)
        last.insert(0, states[to_device(lengths[ended] - 1 - at, device), to_device(ended, device)])
        at = until
    return torch.cat(last)[to_device(np.argsort(order), device)]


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
