"""A contrastive loss over all of a word's usages in a batch, and one remembered usage of each of its senses."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from raysem.data.records import Mark
from raysem.encoder.batch import to_device


class SenseLoss(nn.Module):
    """The loss, with its memory.

    Most marked words of a passage meet no other usage of their word in its batch. The memory lets them teach too.
    """

    def __init__(self, marks: Iterable[Mark], *, size: int, margin: float) -> None:
        super().__init__()
        self.margin = margin
        counts = Counter((mark.word, mark.group, mark.sense) for mark in marks)
        self._numbers = {sense: number for number, sense in enumerate(counts)}
        self._senses_of: dict[str, list[int]] = defaultdict(list)
        for (word, _, _), number in self._numbers.items():
            self._senses_of[word].append(number)
        first: dict[tuple[str, ...], int] = {}
        self._kin = torch.tensor([[first.setdefault(s[:n], len(first)) for n in (1, 2, 3)] for s in counts])
        self._weights = torch.tensor(list(counts.values())) ** -0.5  # Or be, have and say would be most of the loss.
        # A parameter, so that checkpoints hold it. No loss reaches it: `remember` sets it.
        self.memory = nn.Parameter(torch.zeros(len(counts), size))

    def _numbered(self, marks: Sequence[Mark]) -> list[int]:
        return [self._numbers[mark.word, mark.group, mark.sense] for mark in marks]

    def _kindred(self, marks: Sequence[Mark]) -> list[int]:
        return sorted({number for mark in marks for number in self._senses_of[mark.word]})

    def recall(self, marks: Sequence[Mark]) -> Tensor:
        """The last usage of each sense of these words, or zeros where there was none yet."""
        return self.memory.detach()[to_device(self._kindred(marks), self.memory.device)]

    def forward(self, vectors: Tensor, marks: Sequence[Mark], remembered: Tensor) -> Tensor:
        """`vectors` is [marks, size]. A usage counts with the mean over its own sense, and that over other groups."""
        own, others, device = self._numbered(marks), self._kindred(marks), vectors.device
        units = nn.functional.normalize(vectors)
        distances = 1 - units @ torch.cat([units, remembered]).T
        word, group, sense = to_device(self._kin[own, None] == self._kin[own + others], device).unbind(-1)
        itself = torch.eye(*distances.shape, dtype=torch.bool, device=device)
        known = ~itself & torch.cat([torch.ones_like(itself[:, 0]), remembered.any(1)])
        weights = to_device(self._weights[own], device)
        together = _mean(distances.square(), sense & known, weights)
        apart = _mean((self.margin - distances).relu().square(), word & ~group & known, weights)
        return (together + apart) / 4

    @torch.no_grad()
    def remember(self, vectors: Tensor, marks: Sequence[Mark]) -> None:
        """Keep the last usage of each sense."""
        last = {number: place for place, number in enumerate(self._numbered(marks))}
        numbers, places = to_device([list(last), list(last.values())], vectors.device)
        self.memory[numbers] = nn.functional.normalize(vectors[places])


def _mean(losses: Tensor, counted: Tensor, weights: Tensor) -> Tensor:
    partners = counted.sum(1)
    weights = weights * (partners > 0)
    return (losses * counted).sum(1) / partners.clamp(min=1) @ weights / weights.sum().clamp(min=1e-6)
