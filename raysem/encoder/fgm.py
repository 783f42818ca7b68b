"""Adversarial training by the fast gradient method (Chen et al. 2022, section 3.3)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from raysem.errors import RaysemError


def backward_with_fgm(loss: Callable[[], Tensor], embeddings: nn.Module, epsilon: float) -> Tensor:
    """Add the gradients of `loss()` at the embedding matrix E and at E + r, with r = ε·g/‖g‖₂. Returns the clean loss.

    Only the batch's own rows of g are not zero, so r is added to the looked-up vectors and E is never touched. That
    needs no restoring, and it works when E is frozen.
    """
    looked_up: list[tuple[Tensor, Tensor]] = []

    def record(_: nn.Module, inputs: tuple[Tensor], vectors: Tensor) -> Tensor:
        vectors.requires_grad_().retain_grad()
        looked_up.append((inputs[0], vectors))
        return vectors.clone()  # Some encoders add the positions in place.

    with embeddings.register_forward_hook(record):
        clean = loss()
    clean.backward()
    if len(looked_up) != 1 or (gradient := looked_up[0][1].grad) is None:
        raise RaysemError("FGM cannot reach this encoder's word embeddings. Set fgm_epsilon to 0, or use another one.")
    # Each word's row is its first place among the sorted ids. `unique` and an `if` on the norm would stall a GPU.
    ids, gradient = looked_up[0][0], gradient.flatten(0, -2)
    rows = torch.searchsorted(ids.flatten().sort().values, ids)
    g = torch.zeros_like(gradient).index_put_((rows.flatten(),), gradient, accumulate=True)
    norm = torch.linalg.vector_norm(g)
    usable = (norm > 0) & norm.isfinite()
    r = torch.where(usable, epsilon * g / norm, 0)
    with embeddings.register_forward_hook(lambda _, __, vectors: vectors + r[rows]):
        (loss() * usable).backward()
    return clean.detach()
