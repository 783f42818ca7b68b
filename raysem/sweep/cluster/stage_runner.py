"""Running stages on the cluster: each as a Ray task."""

import gc
import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from raysem.errors import Interrupted, RaysemError
from raysem.files import read_json, remove, write_json
from raysem.pipeline.stages import Job, Stage, listed, replace_artifacts
from raysem.sweep.cluster import worker
from raysem.sweep.cluster.allotment import Allotment
from raysem.sweep.cluster.transfer import DriverFiles
from raysem.sweep.control import Control, describe

RETRIES = 10
"""How often a stage starts again after its worker died."""

_PROGRESS = "progress.json"


@dataclass(frozen=True)
class _Order:
    stage: Stage
    driver: DriverFiles
    checkpoints: Path
    threads: int


def _execute(order: _Order, *_finished_first: object) -> None:
    stage, driver = order.stage, order.driver
    gc.set_threshold(200_000)  # As in the driver: the collector would take a quarter of the time of the imports.
    shelf = driver.shelf(stage.output.path.parent)
    if shelf.has(stage.output.path.name):
        return
    if driver.stop_requested():
        raise Interrupted
    reported_at, used, history = 0.0, [], list[dict[str, float]]()

    def report_progress(step: int, steps: int) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at > 1 and not stage.part_of:
            reported_at = time.monotonic()
            with driver.shelf(driver.scratch / stage.key).writing(_PROGRESS) as path:
                write_json(path, [step, steps, history])

    @cache
    def device() -> Any:
        used.append(worker.device(order.threads))
        return used[0]

    report_progress(0, 0)
    inputs = replace_artifacts(stage.inputs, driver.fetch)
    training = worker.checkpoint_on_sigterm() if stage.kind == "training" else nullcontext()
    with training, shelf.writing(stage.output.path.name) as out:
        job = Job(out, device, lambda: worker.saving(driver, order.checkpoints), report_progress, history=history)
        stage.run(job, inputs, lambda: worker.whereabouts(used[0] if used else None))
    if stage.kind == "training":
        worker.drop_models()
    if not stage.part_of or used:  # Other parts are short, and the next would need the same memory again.
        worker.give_back_memory()


# With max_calls=0 a worker lives on after a GPU task, and keeps its model.
_task = ray.remote(max_retries=RETRIES, max_calls=0)(_execute)


@ray.remote(max_retries=0)
def _warm_up() -> None:
    worker.warm_up()


class StageRunner:
    """The stages that were handed to Ray, which orders them by their inputs. `poll` notes those that ended."""

    def __init__(
        self, control: Control, driver: DriverFiles, allotment: Allotment, training_cpus: int, last_cpus: int
    ) -> None:
        self.control, self.driver, self.allotment = control, driver, allotment
        self._cpus = {"plain": 1, "inference": allotment.cpus, "training": training_cpus, "last": last_cpus}
        self._refs: dict[str, Any] = {}
        self._open: dict[Any, Stage] = {}
        self._training: set[str] = set()
        self._lock = threading.Lock()

    def warm_up(self, workers: int) -> None:
        """Ray gives a task the worker that came free last, so these will be the ones to run the encoder."""
        for _ in range(workers):
            _warm_up.remote()

    def submit(self, stages: Sequence[Stage]) -> None:
        """Each stage must come after those that it needs. Training needs none, and goes first, as it takes longest."""
        for stage in sorted(stages, key=lambda stage: stage.kind != "training"):
            if stage.done or stage.key in self._refs:
                continue
            needs = [key for artifact in listed(stage.inputs) if (key := artifact.made_by) and key in self._refs]
            cpus = self._cpus[self._share(stage, needs)]
            gpus = 0 if stage.kind == "plain" else self.allotment.gpus
            order = _Order(stage, self.driver, self.control.folder.stages / stage.key, cpus)
            task = _task.options(name=stage.kind, num_cpus=cpus, num_gpus=gpus)
            with self._lock:
                ref = task.remote(order, *(self._refs[key] for key in dict.fromkeys(needs)))
                self._refs[stage.key], self._open[ref] = ref, stage
                self._training |= {stage.key} if stage.kind == "training" else set()

    def _share(self, stage: Stage, needs: Sequence[str]) -> str:
        """A model is run on as many CPUs as it was trained on, so that no further worker need load it."""
        if stage.kind != "inference":
            return stage.kind
        return "last" if stage.published else "inference" if self._training.isdisjoint(needs) else "training"

    def poll(self) -> None:
        with self._lock:
            ended, _ = ray.wait(list(self._open), num_returns=len(self._open), timeout=0)
            for ref in ended:
                self._close(self._open[ref], ref)
                del self._open[ref]  # Only now, so that `wait` never returns before a failure is known.
            for stage in self._open.values():
                if not stage.part_of and (file := self.driver.scratch / stage.key / _PROGRESS).exists():
                    step, steps, self.control.running.histories[stage.key] = read_json(file)
                    self.control.running.advance(stage.key, step, steps)

    def wait(self, stages: Sequence[Stage]) -> None:
        """Return when all of `stages` are done, or raise why the sweep has stopped."""
        refs = {self._refs[stage.key] for stage in stages if stage.key in self._refs}
        while not self.control.stopping and not refs.isdisjoint(list(self._open)):
            time.sleep(0.05)
        self.control.raise_if_stopping()

    def drain(self) -> None:
        """After a stop, wait for the checkpoints of the stages that are training."""
        while not self.control.overdue and any(self.control.running.is_running(key) for key in self._training):
            self.poll()
            time.sleep(0.1)

    def _close(self, stage: Stage, ref: Any) -> None:
        try:
            ray.get(ref)
        except RayError as error:
            cause = error.cause if isinstance(error, RayTaskError) else error
            if not isinstance(cause, Interrupted):
                failure = RaysemError(f"The stage {stage.name} failed: {describe(cause)}")
                self.control.stop(
                    cause if isinstance(cause, RaysemError) and cause.exit_status == 2 else failure, error
                )
        else:
            self.control.stage_done(stage)
            remove(self.control.folder.stages / stage.key)
        self.control.running.leave(stage.key)
