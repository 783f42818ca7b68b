"""Training only the rows of the word embeddings that the training text uses, with AdamW's result on all of them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import nn


class UsedRows:
    """A row that is never looked up has no gradient and no moments, so all that AdamW does to it is the weight decay.

    The matrix is half or more of a small or a multilingual encoder, and would otherwise be gone through several times
    in each step. `rows` stands in for it within `swapped_in`, and `write_back` brings the matrix itself up to date.
    """

    def __init__(self, embeddings: nn.Embedding, ids: Iterable[int]) -> None:
        self._embeddings, self._matrix = embeddings, embeddings.weight
        self._original = self._matrix.detach().clone()
        used, padding = sorted(set(ids)), embeddings.padding_idx
        self._ids = torch.tensor(used, device=self._matrix.device)
        self._padding = used.index(padding) if padding is not None and padding in used else None
        self._places = torch.full([len(self._matrix)], len(used), device=self._matrix.device)  # Others are an error.
        self._places[self._ids] = torch.arange(len(used), device=self._matrix.device)
        self.rows = nn.Parameter(self._original[self._ids])

    @contextmanager
    def swapped_in(self) -> Iterator[None]:
        embeddings, padding = self._embeddings, self._embeddings.padding_idx
        embeddings.weight, embeddings.padding_idx = self.rows, self._padding
        try:
            with embeddings.register_forward_pre_hook(lambda _, inputs: self._places[inputs[0]]):
                yield
        finally:
            embeddings.weight, embeddings.padding_idx = self._matrix, padding

    @torch.no_grad()
    def write_back(self, decay: float) -> None:
        """`decay` is the factor by which weight decay has shrunk the other rows since the start."""
        torch.mul(self._original, decay, out=self._matrix)[self._ids] = self.rows
