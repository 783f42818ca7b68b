"""What the driver's threads share while a sweep runs: the ledger, the live state, and the decision to stop."""

import os
import signal
import stat
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pydantic_core import to_jsonable_python

from raysem.errors import Interrupted, RaysemError, is_disk_full
from raysem.files import read_json, write_json, written_aside
from raysem.pipeline.plan import flattened
from raysem.pipeline.searches import Search
from raysem.pipeline.stages import Cache, Stage, listed
from raysem.pipeline.workspace import SweepFolder
from raysem.sweep.ledger.facts import Planned
from raysem.sweep.ledger.records import Ledger
from raysem.sweep.running import RunningWork

STOP = "stop"
"""The file in the scratch folder that asks the workers to stop."""

GRACE_SECONDS = 600
"""How long a stop waits for the last checkpoints."""


def describe(error: BaseException) -> str:
    """One line on what went wrong."""
    line = str(error).strip().partition("\n")[0][:500]
    if isinstance(error, MemoryError) or "OutOfMemory" in type(error).__name__ or "can't allocate memory" in line:
        return f"Out of memory. Lower batch_size or max_length, or run fewer trials at a time. ({line})"
    return line if isinstance(error, RaysemError) else f"{type(error).__name__}: {line}"


@dataclass
class Group:
    """A stage as users see it, with the stages that are part of it."""

    stage: Stage
    parts: list[Stage]

    @property
    def key(self) -> str:
        """In the ledger."""
        return f"stage/{self.stage.name}/{self.stage.key}"

    @property
    def params(self) -> dict[str, object]:
        settings = self.stage.settings
        lists = {
            key: f"{len(settings[key])} words" for key in settings.keys() & {"targets", "controls", "brief", "keep"}
        }
        params = to_jsonable_python({**settings, **lists})
        return flattened(params.pop("settings", {}) | params)


class Control:
    """The state of a launch, which the driver's threads share."""

    def __init__(self, folder: SweepFolder, ledger: Ledger, cache: Cache, say: Callable[[str], None]) -> None:
        self.folder, self.ledger, self.running, self._say = folder, ledger, RunningWork(), say
        self._cache, self._needs = cache, set[str]()
        self.reason: BaseException | None = None
        self.finished: set[str] = set()
        self.searches: list[Search] = []
        self.last: Stage | None = None
        self.slots = 1
        self._stopped_at = 0.0
        self._said: set[str] = set()
        self.groups: list[Group] = []
        # Creating a file can fail on the very disk whose filling stops the sweep. Renaming one does not.
        (folder.scratch / f"no-{STOP}").touch()

    def add_searches(self, searches: Sequence[Search]) -> list[Search]:
        """Returns them under the names of their studies in the ledger."""
        named = [replace(own, study=self.ledger.study_for(own.study, own.objective_key)) for own in searches]
        self.searches = list({search.study: search for search in [*self.searches, *named]}.values())
        return named

    def note_planned(self) -> None:
        trials = {search.study: search.trials for search in self.searches}
        self.ledger.note("planned", Planned(stages=len(self.groups), trials=trials))
        if not self._needs and self.folder.needs.is_file():  # Finished trials need what earlier launches named.
            self._needs = set(read_json(self.folder.needs))
        if not (self._cache.named <= self._needs and self.folder.needs.is_file()):
            self._needs |= self._cache.named
            with written_aside(self.folder.needs, self.folder.scratch) as aside:
                write_json(aside, sorted(self._needs))

    def add(self, stages: Sequence[Stage]) -> None:
        parts = defaultdict(list)
        for stage in stages:
            if stage.published:
                self.last = stage
            else:
                parts[stage.part_of].append(stage)
        known = {(group.stage.name, group.stage.key) for group in self.groups}
        self.groups = self.groups + [Group(s, parts[s.name]) for s in parts[None] if (s.name, s.key) not in known]
        for stage in stages:
            if stage.done:
                self.stage_done(stage)

    def say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._say(message)

    def check_device(self, device: str) -> None:
        if device.startswith("cpu,"):
            self.say(
                "A worker has a GPU that its torch cannot use, and runs on the CPU. A sweep on that node says why."
            )

    def stage_done(self, stage: Stage) -> None:
        known = self.ledger.stages if not stage.part_of else {}
        for group in (group for group in self.groups if group.stage.key == stage.key):
            if group.key not in known:
                records = [stage.record(), *(part.record() for part in group.parts if part.done)]
                inputs = " ".join(artifact.key for artifact in listed(stage.inputs)[:4])
                summary: dict[str, object] = {"name": group.stage.name, "params": group.params, "inputs": inputs}
                summary |= {"started": min(record["started"] for record in records)}
                summary |= {"node": " ".join(sorted({record["node"] for record in records[bool(group.parts) :]}))}
                self.ledger.note(group.key, {**records[0], **summary})
                self.check_device(records[0]["device"])
        self.finished.add(stage.key)

    @property
    def stopping(self) -> bool:
        return self.reason is not None

    @property
    def overdue(self) -> bool:
        return self.stopping and time.monotonic() - self._stopped_at > GRACE_SECONDS

    def stop(self, reason: BaseException, cause: BaseException | None = None) -> None:
        """Ask all work to take a checkpoint and end. The first reason given is the one reported."""
        if self.reason is None:
            if is_disk_full(reason) or is_disk_full(cause):
                reason = DiskFull(self.folder.path)
            self._stopped_at, self.reason = time.monotonic(), reason
            try:
                (self.folder.scratch / f"no-{STOP}").rename(self.folder.scratch / STOP)
            except OSError:
                self._stopped_at -= GRACE_SECONDS  # Nobody hears the request, so there is nothing to wait for.

    def raise_if_stopping(self) -> None:
        if self.reason is not None:
            raise self.reason

    @contextmanager
    def handling_signals(self) -> Iterator[None]:
        """The first SIGINT, SIGTERM or SIGHUP stops with checkpoints. A later one leaves at once, as a kill would."""

        def handle(number: int, _: object) -> None:
            if number == signal.SIGHUP:  # The terminal is gone, and writing to it would fail.
                for stream in (own for own in (1, 2) if not stat.S_ISREG(os.fstat(own).st_mode)):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            # `timeout` sends its signal twice: to the process, and to its group.
            elif isinstance(self.reason, Interrupted) and time.monotonic() - self._stopped_at > 1:
                os._exit(Interrupted.exit_status)
            self.stop(Interrupted())

        hangups = [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)  # As under nohup.
        numbers = [signal.SIGINT, signal.SIGTERM, *hangups] * (threading.current_thread() is threading.main_thread())
        before = {number: signal.signal(number, handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


class DiskFull(RaysemError):
    def __init__(self, place: object) -> None:
        super().__init__(f"The disk is full, under {place} or on a worker. Free some space, and run the command again.")
