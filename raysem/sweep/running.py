"""How far the work that is running has got."""

import time
from typing import NamedTuple


class Pace(NamedTuple):
    """How far a piece of work is, and where and when this launch first saw it."""

    step: int
    steps: int
    first_step: int
    first_seen: float

    @property
    def seconds_in_all(self) -> float | None:
        done = self.step - self.first_step
        return (time.monotonic() - self.first_seen) / done * self.steps if done > 0 else None

    @property
    def seconds_left(self) -> float | None:
        return self.seconds_in_all and self.seconds_in_all * (1 - self.step / self.steps)


class RunningWork:
    """The work that is running now. Unlike the ledger, it is not kept."""

    def __init__(self) -> None:
        self.paces: dict[str, Pace] = {}
        self.histories: dict[str, list[dict[str, float]]] = {}
        self.started: dict[str, float] = {}

    def advance(self, key: str, step: int, steps: int) -> None:
        pace = self.paces.get(key)
        self.started.setdefault(key, time.time())
        fresh = pace is None or pace.steps != steps or step < pace.step
        self.paces[key] = Pace(step, steps, step, time.monotonic()) if fresh or not pace else pace._replace(step=step)

    def leave(self, key: str) -> None:
        self.paces.pop(key, None)

    def is_running(self, key: str) -> bool:
        return key in self.paces
