"""The linear maps inside an encoder's layers: with low-rank adapters (Hu et al. 2022), and in short number types."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from raysem.encoder.arithmetic import Int8Matrix, Int8Product


class LayerLinear(nn.Linear):
    """A linear map in a layer: `weight·x + bias`, plus `up·down·x` once it has an adapter.

    Where `weight` is fixed, it is converted to the shorter type once, at its first use, and must not change after that.
    That type is int8 once `input_sizes` is known, and otherwise autocast's.
    """

    def __init__(self, original: nn.Linear) -> None:
        super().__init__(original.in_features, original.out_features, device="meta")
        self.weight, self.bias = original.weight, original.bias
        self.input_sizes: Tensor | None = None
        self.down: nn.Parameter | None = None
        self.up: nn.Parameter | None = None

    @classmethod
    def joined(cls, parts: Sequence["LayerLinear"]) -> "LayerLinear":
        """Fixed maps of one input as one map, so that the input is converted once."""
        whole = nn.Linear(parts[0].in_features, sum(part.out_features for part in parts), device="meta")
        whole.weight = nn.Parameter(torch.cat([part.weight for part in parts]), requires_grad=False)
        whole.bias = nn.Parameter(torch.cat([part.bias for part in parts]), requires_grad=False)
        (linear := cls(whole)).input_sizes = parts[0].input_sizes
        return linear

    def adapt(self, rank: int) -> None:
        """Add an adapter that changes nothing as yet."""
        bound = self.in_features**-0.5
        self.down = nn.Parameter(self.weight.new_empty(rank, self.in_features).uniform_(-bound, bound))
        self.up = nn.Parameter(self.weight.new_zeros(self.out_features, rank))

    def merge(self) -> None:
        """Add the adapter into `weight`, which computes the same with less work."""
        if self.down is not None and self.up is not None:
            merged = torch.addmm(self.weight.detach(), self.up.detach(), self.down.detach())
            self.weight, self.down, self.up = nn.Parameter(merged, self.weight.requires_grad), None, None
            for converted in ("_in_int8", "_transposed_in_int8", "_in_bf16"):
                self.__dict__.pop(converted, None)

    def drop_floats(self) -> None:
        """Keep a fixed `weight` in int8 alone, if it is multiplied so. The map can then run only on a CPU."""
        if self.input_sizes is not None:
            self._in_int8 = Int8Matrix(self.weight, self.input_sizes)
            self.weight = nn.Parameter(self.weight.new_empty(0), requires_grad=False)

    def forward(self, states: Tensor) -> Tensor:
        rows, converts = states.flatten(0, -2), states.is_cpu and not self.weight.requires_grad
        if bf16 := converts and torch.is_autocast_enabled("cpu"):
            rows = rows.bfloat16()
        if converts and self.input_sizes is not None and rows.requires_grad:
            result = Int8Product.apply(rows, self._in_int8, self._transposed_in_int8, self.bias)
        elif converts and self.input_sizes is not None:
            result = self._in_int8.times(rows, self.bias)
        else:
            result = nn.functional.linear(rows, self._in_bf16 if bf16 else self.weight, self.bias)
        if self.down is not None and self.up is not None:
            result.addmm_(nn.functional.linear(rows, self.down), self.up.T.to(result.dtype))
        return result.unflatten(0, states.shape[:-1])

    @cached_property
    def _in_int8(self) -> Int8Matrix:
        return Int8Matrix(self.weight, self.input_sizes)

    @cached_property
    def _transposed_in_int8(self) -> Int8Matrix:
        return Int8Matrix(self.weight.T)

    @cached_property
    def _in_bf16(self) -> Tensor:
        return self.weight.bfloat16()
