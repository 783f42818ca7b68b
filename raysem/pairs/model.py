"""The base model and the mixture-of-experts models (Chen et al. 2022, section 3.1)."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from raysem.data.cleaning import clean_pair
from raysem.data.records import Pair
from raysem.encoder.model import Encoder, infer, pool
from raysem.encoder.tokens import Tokens
from raysem.files import read_json, write_json
from raysem.pairs.experts import POS_WIDTH, BiLstmExpert, JointGate, Reading, SeparateGate, Vocabulary, symbols
from raysem.pairs.lexicon import Lexicon, split_usage
from raysem.pairs.settings import Expert, Feature, PairSettings


class Example(NamedTuple):
    """A pair, ready for the model: its tokens, and for each expert its two texts."""

    tokens: Tokens
    readings: list[list[Reading]]


def match(first: Tensor, second: Tensor, cls: Tensor, features: Sequence[Feature]) -> Tensor:
    """E_match = [E_1; E_2; E_1 − E_2; E_1 * E_2; E_CLS], or the parts of it that `features` names."""
    parts = {"targets": [first, second], "difference": [first - second], "product": [first * second], "cls": [cls]}
    return torch.cat([part for name in parts if name in features for part in parts[name]], dim=-1)


def cleaned(pairs: Sequence[Pair], settings: PairSettings) -> Sequence[Pair]:
    return [clean_pair(pair) for pair in pairs] if settings.clean else pairs


def vocabularies(pairs: Sequence[Pair], settings: PairSettings, lexicon: Lexicon) -> dict[Expert, Vocabulary]:
    """Each expert's symbols in the training pairs."""
    if not settings.used_experts:
        return {}
    texts = [split_usage(usage).words for pair in cleaned(pairs, settings) for usage in pair.usages]
    return {
        kind: Vocabulary(
            sorted({symbol for words in texts for symbol in symbols(kind, words, lexicon)}),
            POS_WIDTH if kind == "pos" else lexicon.vectors.width,
        )
        for kind in settings.used_experts
    }


class PairModel(nn.Module):
    def __init__(self, encoder: Path, settings: PairSettings, vocabularies: Mapping[Expert, Vocabulary]) -> None:
        super().__init__()
        self.settings, self.vocabularies = settings, vocabularies
        self.encoder = Encoder(encoder, max_length=settings.max_length, layers=settings.layers)
        self.encoder.freeze(settings.frozen_layers)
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

    def prepare(self, pairs: Sequence[Pair], lexicon: Lexicon) -> list[Example]:
        usages = [pair.usages for pair in cleaned(pairs, self.settings)]
        experts = [expert for expert in self.experts if isinstance(expert, BiLstmExpert)]
        return [
            Example(tokens, [[expert.read(split_usage(usage), lexicon) for usage in both] for expert in experts])
            for tokens, both in zip(self.encoder.tokenizer.pairs(usages), usages, strict=True)
        ]

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """Logits of different and same meaning, [examples, 2]."""
        batch = self.encoder.tokenizer.batch([example.tokens for example in examples], self.encoder.device)
        states = self.encoder(batch)
        targets = pool(states, batch.targets, self.settings.pooling)
        if self.gate is not None:
            others = [
                expert([text for example in examples for text in example.readings[number]]).view_as(targets)
                for number, expert in enumerate(self.experts)
            ]
            encodings = torch.stack([targets, *others], dim=-2)
            targets = (self.gate(encodings)[..., None] * encodings).sum(-2)
        first, second = targets.unbind(1)
        return self.mlp(match(first, second, states[:, 0], self.settings.matching))

    def probabilities(self, examples: Sequence[Example]) -> NDArray[np.float32]:
        """The probability of the same meaning, for each example."""
        lengths = [len(example.tokens.ids) for example in examples]
        return infer(self, lambda indices: self([examples[index] for index in indices]).softmax(-1)[:, 1], lengths)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / "encoder")
        head = {name: weights for name, weights in self.state_dict().items() if not name.startswith("encoder.")}
        # cuDNN keeps an LSTM's weights in one block, which safetensors refuses to split.
        save_file({name: weights.cpu().clone() for name, weights in head.items()}, folder / "head.safetensors")
        write_json(folder / "member.json", {"settings": self.settings.model_dump(), "vocabularies": self.vocabularies})

    @classmethod
    def load(cls, folder: Path) -> "PairModel":
        saved = read_json(folder / "member.json")
        known = {kind: Vocabulary(*vocabulary) for kind, vocabulary in saved["vocabularies"].items()}
        model = cls(folder / "encoder", PairSettings(**saved["settings"]), known)
        model.load_state_dict(model.encoder.state_dict(prefix="encoder.") | load_file(folder / "head.safetensors"))
        return model
