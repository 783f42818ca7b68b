"""The base model and the mixture-of-experts models (Chen et al. 2022, section 3.1)."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from raysem.data.records import Pair
from raysem.encoder.batch import Batch, to_device
from raysem.encoder.inference import infer
from raysem.encoder.model import pool
from raysem.encoder.tokens import Tokens
from raysem.encoder.training import Loss
from raysem.pairs.experts import POS_WIDTH, BiLstmExpert, JointGate, Reading, SeparateGate, SymbolTable, symbols
from raysem.pairs.lexicon import Lexicon, split_usage
from raysem.pairs.model import PairModel, cleaned, in_parts
from raysem.pairs.settings import Expert, Feature, PairSettings


class Example(NamedTuple):
    """A pair, ready for the model: its tokens, and for each expert its two texts."""

    tokens: Tokens
    readings: list[list[Reading]]


def match(first: Tensor, second: Tensor, cls: Tensor, features: Sequence[Feature]) -> Tensor:
    """E_match = [E_1; E_2; E_1 − E_2; E_1 * E_2; E_CLS], or the parts of it that `features` names."""
    parts = {"targets": [first, second], "difference": [first - second], "product": [first * second], "cls": [cls]}
    return torch.cat([part for name in parts if name in features for part in parts[name]], dim=-1)


def vocabularies(pairs: Sequence[Pair], settings: PairSettings, lexicon: Lexicon) -> dict[Expert, SymbolTable]:
    """Each expert's symbols in the training pairs."""
    if not settings.used_experts:
        return {}
    texts = [split_usage(usage).words for pair in cleaned(pairs, settings) for usage in pair.usages]
    return {
        kind: SymbolTable(
            sorted({symbol for words in texts for symbol in symbols(kind, words, lexicon)}),
            POS_WIDTH if kind == "pos" else lexicon.vectors.width,
        )
        for kind in settings.used_experts
    }


class CrossEncoder(PairModel[Example]):
    def __init__(self, encoder: Path, settings: PairSettings, vocabularies: Mapping[Expert, SymbolTable]) -> None:
        super().__init__(encoder, settings, vocabularies)
        hidden = self.encoder.width
        width = hidden * (2 if settings.pooling == "first_last" else 1)
        self.experts = nn.ModuleList(
            BiLstmExpert(kind, vocabulary, size=settings.expert_size or hidden, width=width)
            for kind, vocabulary in vocabularies.items()
        )
        self.gate: nn.Module | None = None
        if settings.architecture == "s_gate":
            self.gate = SeparateGate(width=width)
        elif settings.architecture == "j_gate":
            self.gate = JointGate(width=width, experts=1 + len(self.experts))
        target = torch.empty(0, width)
        matched = match(target, target, torch.empty(0, hidden), settings.matching).shape[-1]
        self.mlp = nn.Sequential(nn.Linear(matched, settings.mlp_size), nn.GELU(), nn.Linear(settings.mlp_size, 2))

    @property
    def _experts(self) -> list[BiLstmExpert]:
        return [expert for expert in self.experts if isinstance(expert, BiLstmExpert)]

    def prepare(self, pairs: Sequence[Pair], lexicon: Lexicon) -> list[Example]:
        usages = [pair.usages for pair in cleaned(pairs, self.settings)]
        texts = {usage: split_usage(usage) for usage in dict.fromkeys(chain(*usages))} if self.experts else {}
        read = [{usage: expert.read(text, lexicon) for usage, text in texts.items()} for expert in self._experts]
        return [
            Example(tokens, [[readings[usage] for usage in both] for readings in read])
            for tokens, both in zip(self.encoder.tokenizer.pairs(usages), usages, strict=True)
        ]

    def _other_encodings(self, examples: Sequence[Example]) -> list[Tensor]:
        """Each expert's encodings of the targets, [examples, 2, width]."""
        return [
            expert([text for example in examples for text in example.readings[number]]).unflatten(0, (-1, 2))
            for number, expert in enumerate(self.experts)
        ]

    def _logits(self, batch: Batch, others: Sequence[Tensor]) -> Tensor:
        """Of different and same meaning, [examples, 2]."""
        states = self.encoder(batch)
        targets = pool(states, batch.targets, self.settings.pooling)
        if self.gate is not None:
            encodings = torch.stack([targets, *others], dim=-2)
            targets = (self.gate(encodings)[..., None] * encodings).sum(-2)
        first, second = targets.unbind(1)
        return self.mlp(match(first, second, states[:, 0], self.settings.matching))

    @contextmanager
    def watching_gate(self) -> Iterator[dict[str, float]]:
        seen, means = list[Tensor](), dict[str, float]()
        with self.gate.register_forward_hook(lambda *call: seen.append(call[-1])) if self.gate else nullcontext():
            yield means
        if seen:
            means.update(zip(["encoder", *self.vocabularies], torch.cat(seen).mean((0, 1)).tolist(), strict=True))

    def rows(self, example: Example) -> Sequence[Tokens]:
        return [example.tokens]

    def loss(self, examples: Sequence[Example], labels: Tensor) -> Loss:
        batch = self.encoder.batch([example.tokens for example in examples])
        criterion = self.criterion(nn.functional.cross_entropy)
        return Loss(lambda *others: criterion(self._logits(batch, others), labels), self._other_encodings(examples))

    def probabilities(self, examples: Sequence[Example]) -> NDArray[np.float32]:
        return np.concatenate([self._probabilities_of_part(part) for part in in_parts(examples)])

    def _probabilities_of_part(self, examples: Sequence[Example]) -> NDArray[np.float32]:
        others = [
            expert.encodings([text for example in examples for text in example.readings[number]]).unflatten(0, (-1, 2))
            for number, expert in enumerate(self._experts)
        ]

        def compute(indices: list[int]) -> Tensor:
            batch = self.encoder.batch([examples[index].tokens for index in indices])
            encodings = [to_device(own[indices], self.encoder.device) for own in others]
            return self._logits(batch, encodings).softmax(-1)[:, 1]

        return infer(self, compute, list(map(self.length, examples)))
