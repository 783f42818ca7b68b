"""Two repairs to transformers' DeBERTa v1, neither of which changes what it computes."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


def allow_autocast(transformer: Any) -> None:
    """DeBERTa v1 adds a float32 bias to its queries, and then masks bf16 scores with float32's minimum, which fails."""
    for layer in transformer.encoder.layer if transformer.config.model_type == "deberta" else ():
        attention = layer.attention.self
        attention.transpose_for_scores = partial(_heads_in_autocast_type, attention.num_attention_heads)


def _heads_in_autocast_type(heads: int, states: Tensor) -> Tensor:
    split, device = states.unflatten(-1, (heads, -1)).transpose(1, 2), states.device.type
    return split.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else split


def fuse_layer_norms(transformer: Any) -> None:
    """Its layer norm is spelt out in ten steps, which torch's own does in one."""
    for module in list(transformer.modules()) if transformer.config.model_type == "deberta" else ():
        if spelt_out := getattr(module, "LayerNorm", None):
            module.LayerNorm = nn.LayerNorm(len(spelt_out.weight), spelt_out.variance_epsilon)
            module.LayerNorm.load_state_dict(spelt_out.state_dict())
