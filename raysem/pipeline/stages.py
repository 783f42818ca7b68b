"""Stages: pieces of work that are named by their inputs' content and their settings, and so are done once."""

import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from pydantic_core import to_jsonable_python

from raysem.files import ASIDE, content_hash, digest, files_under, read_json, remove, write_json, written_aside

if TYPE_CHECKING:
    import torch

    from raysem.encoder.training import Saving

RECORD, _HASHES = ".stage.json", "hashes.json"
FOUND, COLLECTED = "found.json", "words.json"
_NEUTRAL = {"precision": "float32", "adapter_rank": None}
"""Settings that came after their jobs, at the values with which those give what they gave before. They are no part of
a key, so that cached results and checkpoints outlive a setting's arrival."""


def versioned[Function: Callable[..., object]](version: object) -> Callable[[Function], Function]:
    """Marks a function whose results are cached. Raise its `version` when it, or anything that it calls, would give
    another result for the same inputs and settings. Only what depends on it is then done again."""

    def mark(function: Function) -> Function:
        vars(function)["version"] = version
        return function

    return mark


def key_of(function: Callable[..., object], inputs: "Inputs", settings: Mapping[str, object]) -> str:
    """The one rule: a result is keyed by its job and that job's version, its inputs' keys and its settings."""
    keys = replace_artifacts(inputs, lambda artifact: artifact.key)
    return digest(vars(function)["version"], function.__name__, keys, _telling(to_jsonable_python(settings)))


def _telling(settings: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in settings.items() if _NEUTRAL.get(name, ...) != value}
    return kept | ({"settings": _telling(kept["settings"])} if "settings" in kept else {})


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


Identity = dict[str, object]
"""What must not change while a sweep is resumed, by dotted key. Keys that end in " data" hold hashes."""

Inputs = Mapping[str, Artifact | Sequence[Artifact] | None]


def listed(inputs: Inputs) -> list[Artifact]:
    return [one for value in inputs.values() if value for one in ([value] if isinstance(value, Artifact) else value)]


def replace_artifacts(inputs: Inputs, change: Callable[[Artifact], Any]) -> dict[str, Any]:
    return {
        name: change(value) if isinstance(value, Artifact) else value and [change(one) for one in value]
        for name, value in inputs.items()
    }


class Whereabouts(TypedDict):
    node: str
    device: str


class StageRecord(Whereabouts):
    """The file that marks a stage as done."""

    key: str
    started: float
    ended: float
    metrics: dict[str, float]
    history: list[dict[str, float]]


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
    """A piece of work: `function(job, **inputs, **settings)`, with each artifact replaced by a local path.

    A `training` stage gets checkpoints; it and an `inference` stage get a trial's CPUs and GPUs. A stage
    that is `part_of` another is shown and recorded only through that one. The last stage's output moves to
    `published`.
    """

    name: str
    function: Callable[..., None]
    inputs: Inputs
    settings: Mapping[str, Any]
    output: Artifact
    kind: Literal["plain", "inference", "training"] = "plain"
    part_of: str | None = None
    published: Path | None = None

    @property
    def key(self) -> str:
        return self.output.key

    @property
    def done(self) -> bool:
        return (self.output.path / RECORD).exists() or self.is_published

    @property
    def is_published(self) -> bool:
        return bool(self.published and (self.published / RECORD).exists() and self.record()["key"] == self.key)

    def run(self, job: Job, inputs: Mapping[str, object], whereabouts: Callable[[], Whereabouts] | None = None) -> None:
        """Make `job.out`, fill it, and leave the record that marks it as done."""
        job.out.mkdir()
        started = time.time()
        self.function(job, **inputs, **self.settings)
        place = whereabouts() if whereabouts else Whereabouts(node=socket.gethostname(), device="local")
        times = {"started": started, "ended": time.time()}
        write_json(
            job.out / RECORD, {"key": self.key, **times, "metrics": job.metrics, "history": job.history, **place}
        )

    def record(self) -> StageRecord:
        return read_json((self.published or self.output.path) / RECORD)


@dataclass(frozen=True)
class Cache:
    """A folder of results, each under its key. `named` are the keys that it has been asked for."""

    folder: Path
    named: set[str] = field(default_factory=set)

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
        self.named.add(key := key_of(function, inputs, settings))
        return Stage(name, function, inputs, settings, Artifact(key, self.folder / key, made_by=key), kind, part_of)

    def collected(self, name: str, parts: Mapping[str, Stage]) -> Stage:
        """The stage that `parts` are part of. Its `COLLECTED` holds each one's `FOUND`, under its name."""
        found = [part.output / FOUND for part in parts.values()]
        return self.stage(name, collect, {"found": found}, {"targets": list(parts)})

    def made_here(self, make: Callable[..., object], described: Mapping[str, object], *arguments: object) -> Artifact:
        """A folder that the driver fills by `make(folder, *arguments)`. `described` stands for those in the key."""
        self.named.add(key := key_of(make, {}, described))
        if not (self.folder / key).exists():
            with written_aside(self.folder / key) as folder:
                folder.mkdir()
                make(folder, *arguments)
        return Artifact(key, self.folder / key)

    def files_of(self, folder: Artifact) -> dict[str, Artifact]:
        """Each file keyed by its own content, so that a stage depends only on those that it reads."""
        if not (listing := folder.path / _HASHES).exists():
            files = [file for file in files_under(folder.path) if file != listing and file.name != RECORD]
            with written_aside(listing, self.folder) as aside:
                write_json(aside, {file.relative_to(folder.path).as_posix(): content_hash(file) for file in files})
        return {name: Artifact(key, folder.path / name) for name, key in read_json(listing).items()}


@versioned(3)
def collect(job: Job, found: list[Path], targets: list[str]) -> None:
    write_json(job.out / COLLECTED, dict(zip(targets, map(read_json, found), strict=True)))
