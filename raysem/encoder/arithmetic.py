"""Matrix products in the shorter number types that a processor has instructions for."""

from functools import cache
from typing import Any

import torch
from torch import Tensor

from raysem.encoder.settings import Precision
from raysem.encoder.torch_private import int8_product, pack_int8

NARROWEST = 256
"""The least width of an encoder at which converting its numbers costs less than it saves."""


@cache
def _has(*instructions: str) -> bool:
    capabilities = torch.cpu.get_capabilities()
    return torch.backends.mkldnn.is_available() and any(capabilities.get(name) for name in instructions)


def uses_bf16(precision: Precision, device: torch.device, width: int) -> bool:
    if device.type == "cuda":
        return precision != "exact" and torch.cuda.is_bf16_supported(including_emulation=False)
    return precision in ("bfloat16", "int8") and width >= NARROWEST and _has("avx512_bf16", "amx_bf16")


def uses_int8(precision: Precision, width: int) -> bool:
    """On a CPU. A GPU has no need of it."""
    return precision == "int8" and width >= NARROWEST and _has("avx2")


def _largest(rows: Tensor) -> Tensor:
    """Each row's largest size. Sizes are ordered as their bits are, and whole numbers compare eight times as fast."""
    bits = torch.int16 if rows.dtype == torch.bfloat16 else torch.int32
    return rows.abs().view(bits).amax(1, keepdim=True).view(rows.dtype)


class Int8Matrix:
    """A fixed matrix [outputs, inputs], with a scale for each output.

    Each row of the other factor gets a scale of its own, so its result does not depend on the rest of its batch.
    """

    def __init__(self, matrix: Tensor, input_sizes: Tensor | None = None) -> None:
        """`input_sizes` holds each input's root mean square. A few inputs are so large that the others would round to
        nothing, so half of each one's size is moved into the matrix (Xiao et al. 2023, SmoothQuant)."""
        self.damping = None
        if input_sizes is not None:
            sizes = matrix.square().mean(0).sqrt().clamp(min=1e-8) / input_sizes.clamp(min=0.05)
            self.damping = sizes.sqrt().bfloat16()
            matrix = matrix / self.damping
        # Without VNNI, two products are added in 16 bits, which overflow unless one factor has only 7.
        largest = 127 if _has("avx512_vnni", "avx_vnni", "amx_int8") else 63
        self.scales = matrix.abs().amax(1).clamp(min=1e-12) / largest
        self.packed = pack_int8((matrix / self.scales[:, None]).round_().to(torch.int8))

    def times(self, rows: Tensor, bias: Tensor | None = None) -> Tensor:
        """`rows @ matrix.T + bias` for [rows, inputs], in the type of `rows`."""
        damped = rows if self.damping is None else rows * self.damping
        steps = _largest(damped).clamp_(min=1e-20) / 126  # 127 could round up to 128 in bf16.
        # Dividing in bf16 takes six times as long.
        rounded = torch.mul(damped, steps.reciprocal(), out=None if damped is rows else damped).round_().to(torch.int8)
        product = int8_product(rounded, self.packed, self.scales, rows.dtype)
        return product.mul_(steps) if bias is None else torch.addcmul(bias.to(rows.dtype), product, steps, out=product)


class Int8Product(torch.autograd.Function):
    """The gradient passes straight through the rounding, and is itself multiplied in int8."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, matrix: Int8Matrix, transposed: Int8Matrix, bias: Tensor | None) -> Tensor:
        ctx.transposed = transposed
        return matrix.times(rows, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return ctx.transposed.times(gradient), None, None, None
