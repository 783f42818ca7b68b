"""A Hugging Face encoder, read at its target words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor, nn

from raysem.data.records import Usage
from raysem.encoder.batch import Batch, make_batch, to_device
from raysem.encoder.deberta import allow_autocast, fuse_layer_norms
from raysem.encoder.graphs import LENGTH_STEP, ROWS_STEP, Graphs, Layers
from raysem.encoder.inference import in_batches
from raysem.encoder.packed import FAMILIES, packed_states
from raysem.encoder.source import tokenizer_key
from raysem.encoder.tokens import Tokenizer, Tokens
from raysem.errors import InputError

Pooling = Literal["first", "mean", "first_last"]

_DEBERTAS = ("deberta", "deberta-v2")
# The relative positions of DeBERTa and MPNet feed every layer, so training them would need a pass through all.
_BELOW_ALL_LAYERS = re.compile(r"(embeddings|encoder\.(rel_embeddings|LayerNorm|relative_attention_bias))\.")

last_tokenizer: dict[str, Any] = {}
"""By its key. An ensemble's members, and an actor's trials, mostly have the same one."""


def _pretrained_tokenizer(folder: Path) -> Any:
    key = tokenizer_key(folder)
    if (tokenizer := last_tokenizer.get(key)) is None:
        last_tokenizer.clear()
        tokenizer = last_tokenizer[key] = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer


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
        allow_autocast(self.transformer)
        fuse_layer_norms(self.transformer)
        self.tokenizer = Tokenizer(_pretrained_tokenizer(folder), max_length=max_length)
        self.width: int = self.transformer.config.hidden_size
        self._is_bert = self.transformer.config.model_type in FAMILIES and not self.transformer.config.is_decoder
        self._graphs: Graphs | None = None

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    @property
    def word_embeddings(self) -> nn.Embedding:
        return self.transformer.get_input_embeddings()

    @property
    def padding_id(self) -> int:
        return self.tokenizer.pretrained.pad_token_id or 0

    def freeze(self, layers: int | None) -> None:
        """Fix the embeddings and the lowest `layers` layers. None fixes nothing."""
        for name, parameter in self.transformer.named_parameters() if layers is not None else ():
            layer = re.search(r"\.(?:layer|layers)\.(\d+)\.", f".{name}")
            if _BELOW_ALL_LAYERS.match(name) or (layer and int(layer[1]) < (layers or 0)):
                parameter.requires_grad_(False)

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """Within this, training on a GPU goes through `Graphs`, whose rules then hold."""
        known = self._is_bert or self.transformer.config.model_type in _DEBERTAS
        trained = known and any(weights.requires_grad for weights in self.transformer.encoder.parameters())
        if self.device.type == "cuda" and trained:
            self._graphs = Graphs(list(self.transformer.encoder.parameters()))
        try:
            yield
        finally:
            self._graphs = None

    def batch(self, rows: Sequence[Tokens]) -> Batch:
        multiple = LENGTH_STEP if self._graphs and self.training else 1
        return make_batch(rows, self.device, pad=self.padding_id, multiple=multiple, limit=self.tokenizer.max_length)

    def forward(self, batch: Batch) -> Tensor:
        """The last layer's states at `batch.read`, [batch, places, width]."""
        transformer = self.transformer
        inputs = {"input_ids": batch.ids}
        inputs |= {"token_type_ids": batch.types} if getattr(transformer.config, "type_vocab_size", 0) > 1 else {}
        bf16 = self.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=bf16, cache_enabled=False):
            if self._graphs and self.training:
                embedded = transformer.embeddings(**inputs, **({} if self._is_bert else {"mask": batch.mask}))
                rows = (torch.arange(len(embedded) + -len(embedded) % ROWS_STEP, device=self.device)) % len(embedded)
                states = self._graphs(lambda: self._layers(embedded), embedded[rows], batch.mask[rows])[: len(embedded)]
            elif self._is_bert:
                return packed_states(transformer.encoder.layer, transformer.embeddings(**inputs), batch).float()
            else:
                states = transformer(**inputs, attention_mask=batch.mask.long()).last_hidden_state
        return states.take_along_dim(batch.read[..., None], dim=1).float()

    def _layers(self, embedded: Tensor) -> Layers:
        """The model's own layers, without the steps before them that copy from or to the host."""
        layers = self.transformer.encoder
        if self._is_bert:
            return lambda states, mask: layers(states, attention_mask=mask[:, None, None])[0]
        relative = layers.get_rel_pos(embedded)
        return lambda states, mask: layers(states, mask, output_hidden_states=False, relative_pos=relative)[0]

    def save(self, folder: Path) -> None:
        self.transformer.save_pretrained(folder)
        self.tokenizer.pretrained.save_pretrained(folder)

    def embed(self, usages: Sequence[Usage]) -> NDArray[np.float32]:
        """A vector for each usage, [usages, width]: the mean of its subwords in the last layer."""
        return self.vectors(self.tokenizer.usages(usages))

    def vectors(self, rows: Sequence[Tokens]) -> NDArray[np.float32]:
        """The same for rows with one target each. A text that several share is encoded once."""
        sharing: dict[tuple[int, ...], list[int]] = {}
        for index, row in enumerate(rows):
            sharing.setdefault(tuple(row.ids), []).append(index)
        groups = list(sharing.values())
        spans = [list(dict.fromkeys(rows[index].targets[0] for index in group)) for group in groups]

        def compute(chosen: list[int]) -> Tensor:
            batch = self.batch([rows[groups[n][0]]._replace(targets=spans[n]) for n in chosen])
            places = [
                (at, spans[n].index(rows[index].targets[0])) for at, n in enumerate(chosen) for index in groups[n]
            ]
            text, target = to_device(places, self.device).T
            return pool(self(batch), batch.targets, "mean")[text, target]

        batches, vectors = in_batches(self, compute, list(map(len, sharing)))
        return vectors[np.argsort([index for chosen in batches for n in chosen for index in groups[n]])]


def pool(states: Tensor, targets: Tensor, pooling: Pooling) -> Tensor:
    """From [batch, places, H] and [batch, targets, 2] to [batch, targets, H], or 2H for first_last."""
    start, stop = targets.unbind(-1)
    if pooling == "mean":
        positions = torch.arange(states.shape[1], device=states.device)
        inside = ((positions >= start[..., None]) & (positions < stop[..., None])).to(states.dtype)
        return inside @ states / inside.sum(-1, keepdim=True)
    ends = [start] if pooling == "first" else [start, stop - 1]
    return torch.cat([states.take_along_dim(end[..., None], dim=1) for end in ends], dim=-1)
