"""The driver's files, as a worker reaches them. No shared file system is needed."""

import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from filelock import FileLock
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysem.files import Shelf, files_under, move_into_place, remove, written_aside
from raysem.pipeline.stages import Artifact
from raysem.sweep.control import STOP

CHUNK = 2**25


@ray.remote(num_cpus=0, max_concurrency=8, max_restarts=-1, max_task_retries=-1)
class _FileServer:
    """An actor on the driver's node, which holds no state of its own."""

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)


def _sizes(path: Path, only: tuple[str, ...] | None) -> dict[Path, int]:
    files = [path / name for name in only] if only else files_under(path)
    return {file.relative_to(path): file.stat().st_size for file in files}


def _read(path: Path, offset: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(CHUNK)


def _write(path: Path, offset: int, chunk: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("r+b" if offset else "wb") as file:
        file.seek(offset)
        file.write(chunk)


@dataclass(frozen=True)
class DriverFiles:
    """A worker's way to the files on the driver's node. It travels with every task and trial."""

    node: str
    server: Any
    scratch: Path
    launch: str
    checkpoint_seconds: float

    @classmethod
    @contextmanager
    def serve(cls, scratch: Path, checkpoint_seconds: float, *, alone: bool) -> Iterator["DriverFiles"]:
        """`alone` says that there is no other node. At the end, the nodes delete their copies."""
        node = ray.get_runtime_context().get_node_id()
        server = None if alone else _FileServer.options(scheduling_strategy=_on(node)).remote()  # type: ignore[attr-defined]
        driver = cls(node, server, scratch, uuid.uuid4().hex[:12], checkpoint_seconds)
        try:
            yield driver
        finally:
            tidy = ray.remote(num_cpus=0, max_retries=0)(lambda: remove(driver.copies))
            others = [] if alone else [n["NodeID"] for n in ray.nodes() if n["Alive"] and n["NodeID"] != node]
            tasks = [tidy.options(scheduling_strategy=_on(other)).remote() for other in others]
            ray.wait(tasks, num_returns=len(tasks), timeout=10)

    @property
    def is_here(self) -> bool:
        return ray.get_runtime_context().get_node_id() == self.node

    @property
    def copies(self) -> Path:
        return Path(ray.get_runtime_context().get_temp_dir()) / f"raysem-{self.launch}"

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call `function` on the driver's node."""
        return function(*arguments) if self.is_here else ray.get(self.server.call.remote(function, *arguments))

    def fetch(self, artifact: Artifact) -> Path:
        """A local path with the artifact's content. A node copies each artifact once."""
        if self.is_here:
            return artifact.path
        copy = self.copies / artifact.key
        self.copies.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{copy}.lock"):
            if not copy.exists():
                with written_aside(copy) as aside:
                    self.download(artifact.path, aside, artifact.only)
        return copy

    def download(self, source: Path, target: Path, only: tuple[str, ...] | None = None) -> None:
        if not (sizes := self.call(_sizes, source, only)):
            target.mkdir()
        for name, size in sizes.items():
            for offset in range(0, size or 1, CHUNK):
                _write(target / name, offset, self.call(_read, source / name, offset))

    def upload(self, source: Path, target: Path) -> None:
        aside = self.scratch / uuid.uuid4().hex
        try:
            for name, size in _sizes(source, None).items():
                for offset in range(0, size or 1, CHUNK):
                    self.call(_write, aside / name, offset, _read(source / name, offset))
            self.call(move_into_place, aside, target)
        finally:
            self.call(remove, aside)

    def shelf(self, folder: Path) -> Shelf:
        return Shelf(folder, self.scratch) if self.is_here else _FarShelf(folder, self)

    def stop_requested(self) -> bool:
        return self.call(Path.exists, self.scratch / STOP)


def _on(node: str) -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(node, soft=False)


class _FarShelf(Shelf):
    def __init__(self, folder: Path, driver: DriverFiles) -> None:
        super().__init__(folder)
        self.driver = driver

    def has(self, name: str) -> bool:
        return self.driver.call(Path.exists, self.folder / name)

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        with self._temporary() as folder:
            self.driver.download(self.folder / name, Path(folder, name))
            yield Path(folder, name)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        with self._temporary() as folder:
            yield Path(folder, name)
            self.driver.upload(Path(folder, name), self.folder / name)

    def remove(self, name: str) -> None:
        self.driver.call(remove, self.folder / name)

    def _temporary(self) -> tempfile.TemporaryDirectory[str]:
        self.driver.copies.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=self.driver.copies)
