"""Rows of tokens as tensors. Every index is worked out on the host, so that a GPU is never waited for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from raysem.encoder.tokens import Tokens


class Batch(NamedTuple):
    """Rows of tokens, padded. `ids`, `types` and `mask` are [batch, length].

    `real` [tokens] lists the places in the flattened batch that are not padding, and `slots` [batch, length] leads back
    from there. `read` [batch, places] holds the positions whose last states are wanted: the first, then the targets'.
    `targets` [batch, targets, 2] holds ranges of those places. A row with fewer targets repeats its last one.
    """

    ids: Tensor
    types: Tensor
    mask: Tensor
    real: Tensor
    slots: Tensor
    read: Tensor
    targets: Tensor


def to_device(values: ArrayLike | Tensor, device: torch.device) -> Tensor:
    tensor = torch.as_tensor(values)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def make_batch(
    rows: Sequence[Tokens], device: torch.device, *, pad: int, multiple: int, limit: int, real_multiple: int = 1
) -> Batch:
    """The length is rounded up to a `multiple`, though not past `limit`, and `real` to one with spare first places."""
    lengths = np.array([len(row.ids) for row in rows])
    longest = int(lengths.max())
    mask = np.arange(max(longest, min(longest + -longest % multiple, limit))) < lengths[:, None]
    ids, types = np.full(mask.shape, pad), np.zeros(mask.shape, dtype=np.int64)
    ids[mask], types[mask] = [n for row in rows for n in row.ids], [n for row in rows for n in row.types]
    read, targets = [[0] for _ in rows], [list[tuple[int, int]]() for _ in rows]
    for row, places, ranges in zip(rows, read, targets, strict=True):
        for start, stop in row.targets:
            ranges.append((len(places), len(places) + stop - start))
            places.extend(range(start, stop))
    slots = mask.cumsum().reshape(mask.shape) - 1
    real = np.pad(np.flatnonzero(mask), (0, -int(lengths.sum()) % real_multiple))
    arrays = ids, types, mask, real, slots, _filled(read), _filled(targets)
    return Batch(*(to_device(array, device) for array in arrays))


def _filled(lists: Sequence[list]) -> np.ndarray:
    longest = max(map(len, lists))
    return np.array([values + values[-1:] * (longest - len(values)) for values in lists], dtype=np.int64)
