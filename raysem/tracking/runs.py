"""What a run should hold, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from raysem.files import digest

Status = Literal["SCHEDULED", "RUNNING", "FINISHED", "FAILED", "KILLED"]


class Point(NamedTuple):
    """A metric's value. Its time is a stored one, so that logging it again adds nothing."""

    key: str
    value: float
    step: int
    time: float


@dataclass(frozen=True)
class Run:
    """An MLflow run. `key` is unique within the sweep.

    `tables` (TSV) and `files` are paths, each under its artifact's name. `datasets` are hashes, by the data's role.
    """

    key: str
    name: str
    kind: Literal["sweep", "trial", "stage", "ensemble"]
    status: Status
    started: float
    ended: float | None = None
    params: Mapping[str, object] = field(default_factory=dict)
    tags: Mapping[str, object] = field(default_factory=dict)
    points: list[Point] = field(default_factory=list)
    tables: dict[str, Path] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    model: Path | None = None
    datasets: Mapping[str, str] = field(default_factory=dict)

    @property
    def state(self) -> str:
        """Changes with anything that MLflow would have to be told."""
        return digest(self.status, self.ended, self.params, self.tags, self.points, list(self.tables), list(self.files))
