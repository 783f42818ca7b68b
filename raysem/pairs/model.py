"""What every model of pairs can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from raysem import plugins
from raysem.data.cleaning import clean_pair
from raysem.data.records import Pair
from raysem.encoder.model import Encoder
from raysem.encoder.tokens import Tokens
from raysem.encoder.training import Loss
from raysem.pairs.experts import SymbolTable
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.settings import Expert, PairSettings

Criterion = Callable[[Tensor, Tensor], Tensor]
"""From a batch's logits or cosines, and its labels, to its loss."""


def cleaned(pairs: Sequence[Pair], settings: PairSettings) -> Sequence[Pair]:
    return [clean_pair(pair) for pair in pairs] if settings.clean else pairs


def in_parts[E](examples: Sequence[E]) -> Iterator[Sequence[E]]:
    """Within a part, a text that several pairs share is read once. Its size bounds the vectors that are held."""
    return (examples[at : at + 10_000] for at in range(0, len(examples), 10_000))


class PairModel[E](nn.Module, ABC):
    """A model of pairs. `E` is a pair in the form in which the model reads it."""

    def __init__(self, encoder: Path, settings: PairSettings, vocabularies: Mapping[Expert, SymbolTable]) -> None:
        super().__init__()
        self.settings, self.vocabularies = settings, vocabularies
        self.encoder = Encoder.for_training(encoder, settings)

    @abstractmethod
    def prepare(self, pairs: Sequence[Pair], lexicon: Lexicon) -> list[E]: ...

    @abstractmethod
    def rows(self, example: E) -> Sequence[Tokens]:
        """What the encoder reads of the example."""

    def length(self, example: E) -> int:
        """The tokens that the example takes up in a padded batch."""
        return len(rows := self.rows(example)) * max(len(row.ids) for row in rows)

    @abstractmethod
    def loss(self, examples: Sequence[E], labels: Tensor) -> Loss: ...

    @abstractmethod
    def probabilities(self, examples: Sequence[E]) -> NDArray[np.float32]:
        """The probability of the same meaning, for each example."""

    def criterion(self, own: Criterion) -> Criterion:
        """The model's `own` loss, unless the settings name the user's."""
        return own if self.settings.loss == "own" else plugins.load(self.settings.loss)

    def groups(self, examples: Sequence[E]) -> list[list[int]]:
        """The examples that are cheaper to train on together, if there are any."""
        return []

    @contextmanager
    def watching_gate(self) -> Iterator[dict[str, float]]:
        """Yields what afterwards holds the mean weight that the gate gave each expert, if there is a gate."""
        yield {}

    def calibrate(self, examples: Sequence[E], labels: Sequence[int | None]) -> NDArray[np.float32]:
        """Fit whatever training leaves open to held-out examples, and return their probabilities."""
        return self.probabilities(examples)
