"""Stages: pieces of work that are named by their inputs' content and their settings, and so are done once."""

import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic_core import to_jsonable_python

from raysem.files import ASIDE, content_hash, digest, files_under, read_json, remove, write_json, written_aside

if TYPE_CHECKING:
    import torch

    from raysem.encoder.training import Saving

CACHE_VERSION = 3
"""Raise it when a stage would give another result for the same inputs and settings."""

RECORD = ".stage.json"


@dataclass(frozen=True)
class Artifact:
    """A file or folder on the driver's machine, and a key that changes with its content.

    `only` limits a folder to those files. `made_by` is the key of the stage that has to finish first.
    """

    key: str
    path: Path
    only: tuple[str, ...] | None = None
    made_by: str | None = None

    @classmethod
    def of(cls, folder: Path, files: Sequence[Path]) -> "Artifact":
        return cls(content_hash(*files), folder, tuple(file.relative_to(folder).as_posix() for file in files))

    def __truediv__(self, name: str) -> "Artifact":
        return Artifact(digest(self.key, name), self.path / name, made_by=self.made_by)


Inputs = Mapping[str, Artifact | Sequence[Artifact] | None]


def listed(inputs: Inputs) -> list[Artifact]:
    return [one for value in inputs.values() if value for one in ([value] if isinstance(value, Artifact) else value)]


def replace_artifacts(inputs: Inputs, change: Callable[[Artifact], Any]) -> dict[str, Any]:
    return {
        name: change(value) if isinstance(value, Artifact) else value and [change(one) for one in value]
        for name, value in inputs.items()
    }


@dataclass
class Job:
    """What a stage's function works with: the folder to fill, and where to leave figures for the ledger."""

    out: Path
    device: Callable[[], "torch.device"]
    saving: Callable[[], "Saving"]
    report_progress: Callable[[int, int], None]
    metrics: dict[str, float] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Stage:
    """Runs `function(job, **inputs, **settings)`, with each artifact replaced by a local path.

    A `training` stage gets an actor and checkpoints; it and an `inference` stage get a trial's CPUs and GPUs. A stage
    that is `part_of` another is shown and recorded only through that one.
    """

    name: str
    function: Callable[..., None]
    inputs: Inputs
    settings: Mapping[str, Any]
    output: Artifact
    kind: Literal["plain", "inference", "training"] = "plain"
    part_of: str | None = None

    @property
    def key(self) -> str:
        return self.output.key

    @property
    def done(self) -> bool:
        return (self.output.path / RECORD).exists()

    def run(self, job: Job, inputs: Mapping[str, Any], whereabouts: Callable[[], dict[str, str]] | None = None) -> None:
        """Make `job.out`, fill it, and leave the record that marks it as done."""
        job.out.mkdir()
        started = time.time()
        self.function(job, **inputs, **self.settings)
        record = {"key": self.key, "started": started, "ended": time.time(), "metrics": job.metrics}
        place = whereabouts() if whereabouts else {"node": socket.gethostname(), "device": "local"}
        write_json(job.out / RECORD, record | {"history": job.history} | place)

    def record(self) -> dict[str, Any]:
        return read_json(self.output.path / RECORD)


@dataclass(frozen=True)
class Cache:
    folder: Path

    def sweep_up(self) -> None:
        """Delete what killed drivers left half-written. Anything newer than a day may belong to a living one."""
        for aside in self.folder.glob(f"{ASIDE}*"):
            with suppress(FileNotFoundError):
                if time.time() - aside.stat().st_mtime > 86_400:
                    remove(aside)

    def stage(
        self,
        name: str,
        function: Callable[..., None],
        inputs: Inputs,
        settings: Mapping[str, Any],
        kind: Literal["plain", "inference", "training"] = "plain",
        part_of: str | None = None,
    ) -> Stage:
        keys = replace_artifacts(inputs, lambda artifact: artifact.key)
        key = digest(CACHE_VERSION, function.__name__, keys, to_jsonable_python(settings))
        return Stage(name, function, inputs, settings, Artifact(key, self.folder / key, made_by=key), kind, part_of)

    def made_here(self, described: object, make: Callable[[Path], object]) -> Artifact:
        """A folder that the driver itself fills, unless one of the same description is there."""
        key = digest(CACHE_VERSION, to_jsonable_python(described))
        if not (self.folder / key).exists():
            with written_aside(self.folder / key) as folder:
                folder.mkdir()
                make(folder)
        return Artifact(key, self.folder / key)

    def files_made_here(self, described: object, make: Callable[[Path], object]) -> dict[str, Artifact]:
        """The same, with each file keyed by its own content, so that a stage depends only on those that it reads."""

        def make_and_hash(folder: Path) -> None:
            make(folder)
            hashes = {file.relative_to(folder).as_posix(): content_hash(file) for file in files_under(folder)}
            write_json(folder / "hashes.json", hashes)

        folder = self.made_here(described, make_and_hash).path
        return {name: Artifact(key, folder / name) for name, key in read_json(folder / "hashes.json").items()}
