"""Loading a transformer and its tokenizer from a folder."""

from pathlib import Path
from typing import Any

import torch
import transformers

from raysem.encoder.deberta import allow_autocast, fuse_layer_norms
from raysem.encoder.source import NO_OFFSETS, tokenizer_key
from raysem.errors import InputError

last_tokenizer: dict[str, Any] = {}
"""By its key. An ensemble's members, and an actor's trials, mostly have the same one."""


def load_tokenizer(folder: Path) -> Any:
    key = tokenizer_key(folder)
    if (tokenizer := last_tokenizer.get(key)) is None:
        last_tokenizer.clear()
        if not (tokenizer := transformers.AutoTokenizer.from_pretrained(folder)).is_fast:
            raise InputError(f"{folder} cannot serve as the encoder: {NO_OFFSETS}. Use one with a tokenizer.json.")
        last_tokenizer[key] = tokenizer
    return tokenizer


def load_transformer(folder: Path, layers: int | None) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # A saved config may ask for eager attention, which takes another kind of mask, or for further outputs.
    plain = {"attn_implementation": None, "output_attentions": False, "output_hidden_states": False}
    depth = {"num_hidden_layers": layers} if layers else {}
    transformer, loading = transformers.AutoModel.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True, return_dict=True, **plain, **depth
    )
    if absent := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(f"{folder}: the weights lack {absent[0]}. Give the folder of a whole encoder.")
    if hasattr(transformer, "pooler"):
        transformer.pooler = None
    allow_autocast(transformer)
    fuse_layer_norms(transformer)
    return transformer
