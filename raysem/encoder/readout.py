"""The map from a target's mean state to its sense vector."""

import torch
from torch import Tensor, nn


class Readout(nn.Module):
    """A map that standardises each dimension, since a few dwarf all the others, and then projects."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        # Parameters, so that they are saved with the trained weights. No loss reaches them: `standardise` sets them.
        self.mean, self.spread = nn.Parameter(torch.zeros(width)), nn.Parameter(torch.ones(width))
        self.projection = nn.Linear(width, size)
        nn.init.orthogonal_(self.projection.weight)
        nn.init.zeros_(self.projection.bias)

    @torch.no_grad()
    def standardise(self, states: Tensor) -> None:
        """`states` is a sample, [usages, width]."""
        self.mean.copy_(states.mean(0))
        self.spread.copy_(states.std(0, correction=0).clamp(min=1e-6))

    def forward(self, states: Tensor) -> Tensor:
        return self.projection((states - self.mean.detach()) / self.spread.detach())
