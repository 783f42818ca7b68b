"""The private parts of torch that raysem calls. tests/encoder/test_arithmetic.py fails when torch moves them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def pack_int8(matrix: Tensor) -> Any:
    """oneDNN's layout of [outputs, inputs]. The public quantised modules are deprecated, and have one scale a batch."""
    return torch.ops.onednn.qlinear_prepack(matrix.contiguous(), [1024, matrix.shape[1]])  # A usual batch's shape.


def int8_product(rows: Tensor, packed: Any, scales: Tensor, dtype: torch.dtype) -> Tensor:
    """`rows @ matrix.T * scales`, from int8 `rows`, which this overwrites."""
    unsigned, zeros = rows.view(torch.uint8).bitwise_xor_(128), torch.zeros(len(scales), dtype=torch.int64)
    return torch.ops.onednn.qlinear_pointwise(
        unsigned, 1.0, 128, packed, scales, zeros, None, 1.0, 0, dtype, "none", [], ""
    )


def add_each(sums: list[Any], terms: Sequence[Tensor]) -> None:
    """In a few kernels on a GPU, where a loop would launch one for each tensor."""
    torch._foreach_add_(sums, list(terms))
