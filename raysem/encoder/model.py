"""A Hugging Face encoder, read at its target words."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor, nn

from raysem.data.records import Usage
from raysem.encoder.tokens import Batch, Tokenizer
from raysem.errors import InputError

Pooling = Literal["first", "mean", "first_last"]

INFERENCE_TOKENS = 2048
"""Tokens in a batch that needs no gradients."""


class Encoder(nn.Module):
    def __init__(self, folder: Path, *, max_length: int, layers: int | None = None) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        depth = {"num_hidden_layers": layers} if layers else {}
        self.transformer, loading = transformers.AutoModel.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **depth
        )
        if absent := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
            raise InputError(f"{folder}: the weights lack {absent[0]}. Give the folder of a whole encoder.")
        if hasattr(self.transformer, "pooler"):
            self.transformer.pooler = None
        self.tokenizer = Tokenizer(transformers.AutoTokenizer.from_pretrained(folder), max_length=max_length)
        self.width: int = self.transformer.config.hidden_size

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    @property
    def word_embeddings(self) -> nn.Module:
        return self.transformer.get_input_embeddings()

    def freeze(self, layers: int | None) -> None:
        """Fix the embeddings and the lowest `layers` layers. None fixes nothing."""
        for name, parameter in self.transformer.named_parameters() if layers is not None else ():
            layer = re.search(r"\.(?:layer|layers)\.(\d+)\.", f".{name}")
            if name.startswith("embeddings.") or (layer and int(layer[1]) < (layers or 0)):
                parameter.requires_grad_(False)

    def forward(self, batch: Batch) -> Tensor:
        """The last layer's states, [batch, length, width]."""
        segments = {"token_type_ids": batch.types} if getattr(self.transformer.config, "type_vocab_size", 0) > 1 else {}
        return self.transformer(input_ids=batch.ids, attention_mask=batch.mask, **segments).last_hidden_state

    def save(self, folder: Path) -> None:
        self.transformer.save_pretrained(folder)
        self.tokenizer.pretrained.save_pretrained(folder)

    def embed(self, usages: Sequence[Usage]) -> NDArray[np.float32]:
        """A vector for each usage, [usages, width]: the mean of its subwords in the last layer."""
        rows = self.tokenizer.usages(usages)

        def vectors(indices: list[int]) -> Tensor:
            batch = self.tokenizer.batch([rows[index] for index in indices], self.device)
            return pool(self(batch), batch.targets, "mean")[:, 0]

        return infer(self, vectors, [len(row.ids) for row in rows])


def pool(states: Tensor, targets: Tensor, pooling: Pooling) -> Tensor:
    """From [batch, length, H] and [batch, targets, 2] to [batch, targets, H], or 2H for first_last."""
    start, stop = targets.unbind(-1)
    if pooling == "mean":
        positions = torch.arange(states.shape[1], device=states.device)
        inside = ((positions >= start[..., None]) & (positions < stop[..., None])).to(states.dtype)
        return inside @ states / inside.sum(-1, keepdim=True)
    ends = [start] if pooling == "first" else [start, stop - 1]
    return torch.cat([states.take_along_dim(end[..., None], dim=1) for end in ends], dim=-1)


def infer(model: nn.Module, compute: Callable[[list[int]], Tensor], lengths: Sequence[int]) -> NDArray[np.float32]:
    """Run `compute` on batches of rows of like length, without dropout, and return its rows in their own order."""
    model.eval()
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])

    def batches() -> Iterator[list[int]]:
        at = 0
        while at < len(order):
            size = max(INFERENCE_TOKENS // lengths[order[at]], 1)
            yield order[at : at + size]
            at += size

    with torch.no_grad():
        computed = torch.cat([compute(indices) for indices in batches()])
    return computed.float().cpu().numpy()[np.argsort(order)]
