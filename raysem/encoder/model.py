"""A Hugging Face encoder, read at its target words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from raysem.data.records import Usage
from raysem.encoder.arithmetic import uses_bf16, uses_int8
from raysem.encoder.batch import Batch, make_batch, to_device
from raysem.encoder.blueprint import MARKS, READOUT_BIAS, TUNED_WEIGHTS, Blueprint, EncoderReading, read_blueprint
from raysem.encoder.graphs import LENGTH_STEP, ROWS_STEP, Graphs, Layers
from raysem.encoder.inference import in_batches
from raysem.encoder.linear import LayerLinear
from raysem.encoder.loading import load_tokenizer, load_transformer
from raysem.encoder.lower import LowerStates
from raysem.encoder.packed import FAMILIES, join_projections, keep_joint_projections, packed, packed_states
from raysem.encoder.readout import Readout
from raysem.encoder.settings import Precision, TrainingSettings
from raysem.encoder.source import is_local, own_layers, transformer_folder
from raysem.encoder.tokens import Tokenizer, Tokens
from raysem.errors import InputError

Pooling = Literal["first", "mean", "first_last"]

_DEBERTAS = ("deberta", "deberta-v2")
# The relative positions of DeBERTa and MPNet feed every layer, so training them would need a pass through all.
_BELOW_ALL_LAYERS = re.compile(r"(embeddings|encoder\.(rel_embeddings|LayerNorm|relative_attention_bias))\.")

_ADAPTER = (".down", ".up")


def _layer_of(name: str) -> int | None:
    found = re.search(r"(?:^|\.)layers?\.(\d+)\.", name)
    return int(found[1]) if found else None


class Encoder(nn.Module):
    """A transformer with its tokenizer, and any adapters and readout that were trained on it."""

    def __init__(
        self, folder: Path, *, max_length: int, layers: int | None = None, precision: Precision = "float32"
    ) -> None:
        super().__init__()
        self.blueprint, self.precision = read_blueprint(folder), precision
        layers = layers or own_layers(folder)
        own, folder = folder, transformer_folder(folder)
        self.transformer = load_transformer(folder, layers)
        self.tokenizer = Tokenizer(load_tokenizer(folder), max_length=max_length)
        self.width: int = self.transformer.config.hidden_size
        self.readout: Readout | None = None
        self._is_bert = self.transformer.config.model_type in FAMILIES and precision != "exact"
        self._graphs: Graphs | None = None
        self._frozen = 0
        self._lower: LowerStates | None = None
        for name, module in list(self.transformer.named_modules()):
            if type(module) is nn.Linear and _layer_of(name) is not None:
                self.transformer.set_submodule(name, LayerLinear(module))
        if self.transformer.config.model_type not in FAMILIES:
            self._check_reads_both_ways(own)
        if uses_int8(precision, self.width):
            self._measure_inputs()
        if (own / TUNED_WEIGHTS).is_file():
            self._load_tuned(load_file(own / TUNED_WEIGHTS))

    @classmethod
    def for_training(cls, folder: Path, settings: TrainingSettings) -> "Encoder":
        encoder = cls(folder, max_length=settings.max_length, layers=settings.layers, precision=settings.precision)
        encoder.freeze(settings.frozen_layers, settings.adapter_rank)
        return encoder

    @classmethod
    def for_embedding(cls, folder: Path, device: torch.device, **reading: Unpack[EncoderReading]) -> "Encoder":
        """One for a CPU drops the originals of the weights that it joins or rounds, so it cannot be moved or saved."""
        encoder = cls(folder, **reading).fix()
        if device.type == "cpu":
            if encoder._is_bert:
                keep_joint_projections(encoder.transformer.encoder.layer)
            for _, linear in encoder._linears():
                linear.drop_floats()
        return encoder

    @torch.no_grad()
    def _check_reads_both_ways(self, folder: Path) -> None:
        last = len(self.tokenizer.pretrained) // 2
        rows = [self.tokenizer.around([last, last + number])._replace(targets=[(0, 1)]) for number in (1, 2)]
        if torch.equal(*self.eval()(self.batch(rows))):
            raise InputError(
                f"{folder} cannot serve as the encoder: it is a decoder, in which a word sees nothing of the text to "
                "its right. Use one such as FacebookAI/xlm-roberta-base."
            )

    @torch.no_grad()
    def _measure_inputs(self) -> None:
        """Which dimensions are large depends little on the text, so a fixed draw of random tokens shows it."""
        ids = np.random.default_rng(0).integers(len(self.tokenizer.pretrained), size=(8, 14)).tolist()
        sizes: dict[nn.Module, Tensor] = {}

        def measure(linear: nn.Module, inputs: tuple[Tensor]) -> None:
            sizes[linear] = inputs[0].flatten(0, -2).float().square().mean(0).sqrt()

        with ExitStack() as hooks:
            for _, linear in self._linears():
                hooks.enter_context(linear.register_forward_pre_hook(measure))
            self.eval()(self.batch([self.tokenizer.around(row) for row in ids]))
        for _, linear in self._linears():
            linear.input_sizes = sizes.get(linear)

    def _load_tuned(self, weights: dict[str, Tensor]) -> None:
        for name, linear in self._linears():
            if (down := weights.get(f"transformer.{name}.down")) is not None:
                linear.adapt(len(down))
        if READOUT_BIAS in weights:
            self.readout = Readout(self.width, len(weights[READOUT_BIAS]))
        self.load_state_dict(weights, strict=False)

    def _linears(self) -> list[tuple[str, LayerLinear]]:
        return [(name, module) for name, module in self.transformer.named_modules() if isinstance(module, LayerLinear)]

    @property
    def size(self) -> int:
        """Of a usage's vector."""
        return self.readout.projection.out_features if self.readout else self.width

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    @property
    def word_embeddings(self) -> nn.Embedding:
        return self.transformer.get_input_embeddings()

    @property
    def padding_id(self) -> int:
        return self.tokenizer.pretrained.pad_token_id or 0

    def freeze(self, layers: int | None, adapter_rank: int | None = None) -> None:
        """Fix the embeddings and the lowest `layers` layers, or with None nothing.

        With `adapter_rank`, all is fixed, and the other layers get adapters unless they have them. Without, any
        adapters become part of the weights.
        """
        self._frozen = layers or 0
        for name, linear in self._linears():
            if not adapter_rank:
                linear.merge()
            elif linear.down is None and (_layer_of(name) or 0) >= self._frozen:
                linear.adapt(adapter_rank)
        if adapter_rank and not self._linears():
            kind = self.transformer.config.model_type
            raise InputError(
                f"raysem finds no layers to adapt in an encoder of the type {kind}. Leave adapter_rank out."
            )
        for name, parameter in self.transformer.named_parameters():
            layer = _layer_of(name)
            low = _BELOW_ALL_LAYERS.match(name) or (layer is not None and layer < self._frozen)
            if (low and layers is not None) or (adapter_rank and not name.endswith(_ADAPTER)):
                parameter.requires_grad_(False)

    def fix(self) -> "Encoder":
        """End all training, which lets the weights be converted for speed."""
        for _, linear in self._linears():
            linear.merge()
        if self._is_bert:
            join_projections(self.transformer.encoder.layer)
        return self.requires_grad_(False).eval()

    @contextmanager
    def reusing_frozen(self, lower: LowerStates) -> Iterator[None]:
        """Within this, a batch passes the frozen layers once. No dropout or FGM may act on them."""
        self._lower = lower if self._frozen and self.device.type == "cpu" else None
        try:
            yield
        finally:
            self._lower = None

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """Within this, training on a GPU goes through `Graphs`, whose rules then hold."""
        known = self._is_bert or self.transformer.config.model_type in _DEBERTAS
        trained = known and any(weights.requires_grad for weights in self.transformer.encoder.parameters())
        if self.device.type == "cuda" and trained and self.precision != "exact":
            self._graphs = Graphs(list(self.transformer.encoder.parameters()))
        try:
            yield
        finally:
            self._graphs = None

    def batch(self, rows: Sequence[Tokens]) -> Batch:
        multiple = LENGTH_STEP if self._graphs and self.training else 1
        # oneDNN compiles a kernel for each shape of a product in bf16 or int8.
        real = 32 if self.device.type == "cpu" and uses_bf16(self.precision, self.device, self.width) else 1
        limit = self.tokenizer.max_length
        return make_batch(rows, self.device, pad=self.padding_id, multiple=multiple, limit=limit, real_multiple=real)

    def forward(self, batch: Batch) -> Tensor:
        """The last layer's states at `batch.read`, [batch, places, width]."""
        transformer = self.transformer
        inputs = {"input_ids": batch.ids}
        inputs |= {"token_type_ids": batch.types} if getattr(transformer.config, "type_vocab_size", 0) > 1 else {}
        bf16 = uses_bf16(self.precision, self.device, self.width)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=bf16, cache_enabled=False):
            if self._graphs and self.training:
                embedded = transformer.embeddings(**inputs, **({} if self._is_bert else {"mask": batch.mask}))
                rows = (torch.arange(len(embedded) + -len(embedded) % ROWS_STEP, device=self.device)) % len(embedded)
                states = self._graphs(lambda: self._layers(embedded), embedded[rows], batch.mask[rows])[: len(embedded)]
            elif self._is_bert:
                layers = list(transformer.encoder.layer)
                split = min(self._frozen, len(layers) - 1)

                def lower() -> Tensor:
                    embedded = packed(transformer.embeddings(**inputs), batch)
                    return packed_states(layers[:split], embedded, batch, read=False)

                states = lower() if self._lower is None else self._lower.of(batch, lower)
                return packed_states(layers[split:], states, batch, read=True).float()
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

    def save(self, folder: Path, base: str | None = None) -> None:
        """`base` is the encoder that this one started from. If it is pinned, and only adapters differ, it is noted."""
        state = self.state_dict()
        tuned = {name: state[name].cpu() for name in state if name.endswith(_ADAPTER) or name.startswith("readout.")}
        own = {name: weights for name, weights in self.transformer.state_dict().items() if not name.endswith(_ADAPTER)}
        self.transformer.save_pretrained(folder, state_dict=own)
        self.tokenizer.pretrained.save_pretrained(folder)
        if tuned:
            save_file(tuned, folder / TUNED_WEIGHTS)
        adapted = any(name.endswith(_ADAPTER) for name in tuned)
        pinned = base if base and "@" in base and not is_local(base) else None
        Blueprint(
            base=(self.blueprint.base or pinned) if adapted else None,
            layers=self.transformer.config.num_hidden_layers,
            precision=self.precision,
            sentence_pooling=self.blueprint.sentence_pooling,
        ).write(folder)

    def rows(self, usages: Sequence[Usage]) -> list[Tokens]:
        """A row for each usage. Its one target is the tokens whose mean is the usage's vector."""
        if not (pooling := self.blueprint.sentence_pooling):
            return self.tokenizer.usages(usages)
        rows = self.tokenizer.with_marks(usages, MARKS)
        return [row._replace(targets=[(0, len(row.ids) if pooling == "mean" else 1)]) for row in rows]

    def passages(self, texts: Sequence[Sequence[Usage]]) -> list[list[tuple[Tokens, list[int]]]]:
        """As `Tokenizer.passages`. Where the target is marked, a row can hold only one."""
        if not self.blueprint.sentence_pooling:
            return self.tokenizer.passages(texts)
        return [[(row, [number]) for number, row in enumerate(self.rows(usages))] for usages in texts]

    def targets(self, batch: Batch) -> Tensor:
        """The vectors of the batch's targets, [batch, targets, size]."""
        means = pool(self(batch), batch.targets, "mean")
        return self.readout(means) if self.readout else means

    def all_targets(self, rows: Sequence[Tokens]) -> Tensor:
        """The same, one row's after another's, [all targets, size]."""
        vectors = self.targets(self.batch(rows))
        places = [at * vectors.shape[1] + number for at, row in enumerate(rows) for number in range(len(row.targets))]
        return vectors.flatten(0, 1).index_select(0, to_device(places, self.device))

    def embed(self, usages: Sequence[Usage]) -> NDArray[np.float32]:
        """A vector for each usage, [usages, size]."""
        return self.vectors(self.rows(usages)) if usages else np.empty((0, self.size), np.float32)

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
            return self.targets(batch)[text, target]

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
