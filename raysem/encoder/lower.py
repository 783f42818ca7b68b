"""The states that an encoder's frozen layers gave, kept for when the same batch comes again."""

from collections.abc import Callable

from torch import Tensor

from raysem.encoder.batch import Batch

MOST_BYTES = 2**31
"""Batches beyond this are computed each time."""


class LowerStates:
    """States by whole batches, not by rows: rounding depends on a row's company, and a resumed run must agree."""

    def __init__(self) -> None:
        self._kept: dict[tuple[bytes, ...], Tensor] = {}
        self._bytes = 0

    def of(self, batch: Batch, compute: Callable[[], Tensor]) -> Tensor:
        key = tuple(part.numpy().tobytes() for part in (batch.ids, batch.types, batch.mask, batch.mask.sum(1)))
        if (states := self._kept.get(key)) is None:
            states = compute()
            if self._bytes + states.nbytes <= MOST_BYTES:
                self._kept[key] = states
                self._bytes += states.nbytes
        return states
