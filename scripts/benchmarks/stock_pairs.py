"""The TempoWiC system as one would write it from the docs of transformers and PyTorch.

It has dynamic padding, fused AdamW, and bf16 where that is faster. raysem lends it the word vectors, and the workaround
without which DeBERTa cannot use bf16.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from sklearn.metrics import f1_score
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from raysem.data.records import Pair
from raysem.encoder.arithmetic import NARROWEST
from raysem.encoder.deberta import allow_autocast
from raysem.pairs.lexicon import Lexicon, split_usage
from raysem.pairs.tagger import nltk_tagger

from .processor import has_bf16

Example = dict[str, Any]


def autocast(encoder: Any) -> torch.autocast:
    faster = encoder.device.type == "cuda" or (has_bf16() and encoder.config.hidden_size >= NARROWEST)
    return torch.autocast(encoder.device.type, torch.bfloat16, enabled=faster)


class Data:
    """Tokenises and tags once, and pads each batch to its longest row."""

    def __init__(self, encoder: Path, experts: Sequence[str] = (), lexicon: Lexicon | None = None) -> None:
        self.tokenizer, self.lexicon = AutoTokenizer.from_pretrained(encoder), lexicon
        self.symbols: dict[str, dict[str, int]] = {kind: {} for kind in experts}
        tagger = nltk_tagger(lexicon.folder / "tagger") if "pos" in experts else None
        self.tags = cache(lambda *words: [tag for _, tag in tagger.tag(words)])

    def encode(self, pairs: Sequence[Pair]) -> list[Example]:
        texts = [[pair.usages[n].text for pair in pairs] for n in (0, 1)]
        encoded, examples = self.tokenizer(*texts, truncation=True, max_length=256), []
        for row, pair in enumerate(pairs):
            example = {"tokens": {key: values[row] for key, values in encoded.items()}, "label": pair.label}
            example["ends"] = [
                encoded.char_to_token(row, char, n) or 0
                for n, u in enumerate(pair.usages)
                for char in (u.start, u.end - 1)
            ]
            split = [split_usage(usage) for usage in pair.usages] if self.symbols else []
            example["places"] = [text.target for text in split]
            for kind, known in self.symbols.items():
                read = [self.tags(*t.words) if kind == "pos" else map(str.lower, t.words) for t in split]
                example[kind] = [torch.tensor([known.setdefault(s, len(known)) for s in own]) for own in read]
            examples.append(example)
        return examples

    def collate(self, examples: list[Example]) -> Example:
        batch = {"tokens": self.tokenizer.pad([example["tokens"] for example in examples], return_tensors="pt")}
        batch |= {key: torch.tensor([example[key] for example in examples]) for key in ("label", "ends", "places")}
        for kind in self.symbols:
            texts = [text for example in examples for text in example[kind]]
            batch |= {kind: pad_sequence(texts, batch_first=True), "lengths": [len(text) for text in texts]}
        return batch

    def batches(self, examples: list[Example], size: int, device: str, shuffle: bool = False) -> Iterator[Example]:
        for batch in DataLoader(examples, size, shuffle, collate_fn=self.collate):
            yield {key: value if key == "lengths" else value.to(device) for key, value in batch.items()}


class Model(nn.Module):
    def __init__(self, encoder: Path, architecture: str, data: Data) -> None:
        super().__init__()
        self.encoder, self.architecture = AutoModel.from_pretrained(encoder, dtype=torch.float32), architecture
        allow_autocast(self.encoder)
        hidden, experts = self.encoder.config.hidden_size, {} if architecture == "base" else data.symbols
        widths = {kind: 50 if kind == "pos" else data.lexicon.vectors.width for kind in experts}
        self.tables = nn.ModuleDict({kind: nn.Embedding(len(experts[kind]), w) for kind, w in widths.items()})
        if "word" in experts:
            self.tables["word"].weight.data = torch.from_numpy(data.lexicon.vectors.of(list(experts["word"])))
        self.lstms = nn.ModuleDict(
            {k: nn.LSTM(w, hidden, batch_first=True, bidirectional=True) for k, w in widths.items()}
        )
        self.task = nn.Parameter(torch.zeros(64))
        count = 1 + len(experts)
        self.gate = nn.Linear(64 + 2 * hidden, 1) if architecture == "s_gate" else nn.Linear(count * 2 * hidden, count)
        self.mlp = nn.Sequential(nn.Linear(9 * hidden, 256), nn.GELU(), nn.Linear(256, 2))

    def forward(self, batch: Example) -> Tensor:
        states = self.encoder(**batch["tokens"]).last_hidden_state
        targets = states.take_along_dim(batch["ends"][..., None], dim=1).view(len(states), 2, -1)
        if self.lstms:
            encodings = [targets]
            for kind, lstm in self.lstms.items():
                packed = pack_padded_sequence(self.tables[kind](batch[kind]), batch["lengths"], True, False)
                read = pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]
                encodings.append(read.take_along_dim(batch["places"].view(-1, 1, 1), dim=1).view_as(targets).float())
            stacked = torch.stack(encodings, dim=2)
            if self.architecture == "s_gate":
                weights = self.gate(torch.cat([self.task.expand(*stacked.shape[:3], -1), stacked], -1)).sigmoid()
            else:
                weights = self.gate(stacked.flatten(2)).softmax(-1)[..., None]
            targets = (weights * stacked).sum(2)
        first, second = targets.unbind(1)
        return self.mlp(torch.cat([first, second, first - second, first * second, states[:, 0]], dim=-1))


def train(model: Model, data: Data, examples: list[Example], device: str, **recipe: Any) -> Iterator[int]:
    """Yields after each step. `recipe` has epochs, lr_encoder, lr_experts and fgm_epsilon."""
    new = [weights for name, weights in model.named_parameters() if not name.startswith("encoder.")]
    groups = [{"params": model.encoder.parameters(), "lr": recipe["lr_encoder"]}, {"params": new}]
    optimizer, steps = (
        torch.optim.AdamW(groups, recipe["lr_experts"], fused=True),
        -(-len(examples) // 8) * recipe["epochs"],
    )
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    matrix = model.encoder.get_input_embeddings().weight

    def backward(batch: Example) -> None:
        with autocast(model.encoder):
            loss = nn.functional.cross_entropy(model(batch), batch["label"])
        loss.backward()

    for _ in range(recipe["epochs"]):
        for batch in data.batches(examples, 8, device, shuffle=True):
            model.train()
            backward(batch)
            saved, norm = matrix.data.clone(), matrix.grad.norm()
            if norm > 0:
                matrix.data.add_(matrix.grad, alpha=recipe["fgm_epsilon"] / norm.item())
                backward(batch)
                matrix.data = saved
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            yield schedule.last_epoch


@torch.inference_mode()
def probabilities(model: Model, data: Data, examples: list[Example], device: str) -> Tensor:
    """In batches of like length."""
    model.eval()
    order = torch.tensor([len(example["tokens"]["input_ids"]) for example in examples]).argsort()
    with autocast(model.encoder):
        batches = data.batches([examples[row] for row in order], 128 if device == "cuda" else 32, device)
        return torch.cat([model(batch).float().softmax(-1)[:, 1] for batch in batches]).cpu()[order.argsort()]


def macro_f1(model: Model, data: Data, examples: list[Example], device: str) -> float:
    labels = [example["label"] for example in examples]
    return float(f1_score(labels, probabilities(model, data, examples, device) > 0.5, average="macro"))
