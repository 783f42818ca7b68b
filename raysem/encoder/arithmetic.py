"""Matrix products in the shorter number types that a processor has instructions for."""

from functools import cache
from typing import Any

import torch
from torch import Tensor

from raysem.encoder.settings import Precision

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


class Int8Matrix:
    """A fixed matrix [outputs, inputs], with a scale for each output.

    Each row of the other factor gets a scale of its own, so its result does not depend on the rest of its batch.
    The product is oneDNN's, through the operators that torch's own quantised models compile to.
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
        self.zeros = torch.zeros(len(matrix), dtype=torch.int64)
        rounded = (matrix / self.scales[:, None]).round_().to(torch.int8).contiguous()
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, [1024, matrix.shape[1]])  # A usual batch's shape.

    def times(self, rows: Tensor, bias: Tensor | None = None) -> Tensor:
        """`rows @ matrix.T + bias` for [rows, inputs], in the type of `rows`."""
        flat = rows if self.damping is None else rows * self.damping
        steps = flat.abs().amax(1, keepdim=True).clamp_(min=1e-20) / 126  # 127 could round up to 128 in bf16.
        unsigned = (flat * steps.reciprocal()).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        product = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, rows.dtype, "none", [], ""
        )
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
