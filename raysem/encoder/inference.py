"""Running a model on many rows with no gradients, in batches of like length."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

TOKENS = {"cpu": 1024, "cuda": 16_384}
"""In a batch. A GPU needs many to be kept busy."""


def infer(model: nn.Module, compute: Callable[[list[int]], Tensor], lengths: Sequence[int]) -> NDArray[np.float32]:
    """Run `compute` on batches of indices, and return the rows that it gives for them in their own order."""
    batches, computed = in_batches(model, compute, lengths)
    return computed[np.argsort(np.concatenate(batches))]


def in_batches(
    model: nn.Module, compute: Callable[[list[int]], Tensor], lengths: Sequence[int]
) -> tuple[list[list[int]], NDArray[np.float32]]:
    """The batches, and all that `compute` gives for them, joined. It runs without dropout, and in several threads."""
    device, threads = next(model.eval().parameters()).device, torch.get_num_threads()
    batches, run = list(_batches(lengths, TOKENS[device.type])), torch.no_grad()(compute)
    side_by_side = min(threads, len(batches)) if device.type == "cpu" else 1
    if side_by_side == 1:
        computed = list(map(run, batches))
    else:  # Cores that share one batch spend a sixth of their time waiting for each other.
        try:
            with ThreadPoolExecutor(
                side_by_side, initializer=lambda: torch.set_num_threads(threads // side_by_side)
            ) as pool:
                computed = list(pool.map(run, batches))
        finally:
            torch.set_num_threads(threads)
    return batches, torch.cat(computed).float().cpu().numpy()


def _batches(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    order, at = sorted(range(len(lengths)), key=lambda index: -lengths[index]), 0
    while at < len(order):
        size = max(tokens // lengths[order[at]], 1)
        yield order[at : at + size]
        at += size
