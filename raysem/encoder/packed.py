"""The layers of BERT's family, run on no padding, and the last one only where it is read."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from raysem.encoder.batch import Batch
from raysem.encoder.dropout import dropout
from raysem.encoder.linear import LayerLinear

FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")
"""The model types whose layers are BERT's."""
_JOINT = "joint_projection"


def packed(states: Tensor, batch: Batch) -> Tensor:
    """From [batch, length, width] to [tokens, width], with no padding."""
    return states.flatten(0, 1).index_select(0, batch.real)


def packed_states(layers: Sequence[Any], states: Tensor, batch: Batch, *, read: bool) -> Tensor:
    """Takes and gives packed states. With `read`, it gives those at `batch.read`, [batch, places, width]."""

    def rows(states: Tensor, slots: Tensor = batch.slots) -> Tensor:
        return states.index_select(0, slots.flatten()).unflatten(0, slots.shape)

    drops = any(_rate(layer.attention.self) for layer in layers)
    lengths = _unlike_lengths(batch.mask) if drops and states.is_cpu else None
    for layer in layers:
        attention = layer.attention.self
        if states.is_cpu and (joint := getattr(attention, _JOINT, None)):
            queries, keys, values = rows(joint(states)).tensor_split(3, -1)
            context = packed(_attend(attention, queries, keys, values, batch.mask), batch)
        elif read and layer is layers[-1]:
            keys, values = attention.key(states), attention.value(states)
            states = rows(states, batch.slots.gather(1, batch.read))
            context = _attend(attention, attention.query(states), rows(keys), rows(values), batch.mask)
        elif lengths:
            sizes = [*lengths, len(states) - sum(lengths)] if len(states) > sum(lengths) else lengths
            each = zip(*(part[None].split(sizes, 1) for part in _projected(attention, states)), strict=True)
            context = torch.cat([_attend(attention, *row)[0] for row in each])
        else:
            queries, keys, values = map(rows, _projected(attention, states))
            context = packed(_attend(attention, queries, keys, values, batch.mask), batch)
        states = _add_and_norm(layer.attention.output, context, states)
        states = _add_and_norm(layer.output, layer.intermediate(states), states)
    return states


def _projected(attention: Any, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    keys, values = attention.key(states), attention.value(states)
    return attention.query(states), keys, values


def join_projections(layers: Sequence[Any]) -> None:
    """For fixed layers on a CPU. The last layer has queries only where it is read, and so keeps its three maps."""
    for attention in (layer.attention.self for layer in layers[:-1]):
        # Past `nn.Module`, so that it is neither saved nor moved to a GPU.
        vars(attention)[_JOINT] = LayerLinear.joined([attention.query, attention.key, attention.value])


def keep_joint_projections(layers: Sequence[Any]) -> None:
    """In place of their parts, which only a GPU and saving need."""
    for attention in (layer.attention.self for layer in layers[:-1]):
        del attention.query, attention.key, attention.value
        attention.add_module(_JOINT, vars(attention).pop(_JOINT))


def _unlike_lengths(mask: Tensor) -> list[int] | None:
    """With dropout, a CPU has no fused attention and pays for every padded cell. If many, each row attends alone."""
    lengths = mask.sum(1).tolist()
    return lengths if mask.numel() * mask.shape[1] > 1.5 * sum(length**2 for length in lengths) else None


def _rate(module: Any) -> float:
    return module.dropout.p * module.training


def _add_and_norm(output: Any, inner: Tensor, states: Tensor) -> Tensor:
    return output.LayerNorm(dropout(output.dense(inner), _rate(output)) + states)


def _attend(attention: Any, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    heads = (part.unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2) for part in (queries, keys, values))
    (q, k, v), rate = heads, _rate(attention)
    allowed = None if mask is None else mask[:, None, None]
    # On a CPU, torch's fused attention has no dropout, and its backward pass in bf16 takes ten times as long as this.
    if q.is_cpu and (rate or (q.requires_grad and q.dtype == torch.bfloat16)):
        scores = q * q.shape[-1] ** -0.5 @ k.mT
        context = dropout((scores if allowed is None else scores + allowed.log().to(q.dtype)).softmax(-1), rate) @ v
    elif q.is_cpu and q.dtype == torch.bfloat16:  # On short rows, that of its forward pass takes twice as long.
        scores = (q @ k.mT).float().mul_(q.shape[-1] ** -0.5)
        context = (scores if allowed is None else scores.add_(allowed.log())).softmax(-1).bfloat16() @ v
    else:
        context = nn.functional.scaled_dot_product_attention(q, k, v, allowed, rate)
    return context.transpose(1, 2).flatten(2)
