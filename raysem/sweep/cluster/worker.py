"""What a Ray worker does around any piece of training or inference: its device, its threads, its checkpoints."""

import gc
import importlib
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import ray

from raysem.errors import Interrupted
from raysem.pipeline.stages import Whereabouts
from raysem.sweep.cluster.transfer import DriverFiles

if TYPE_CHECKING:
    import torch

    from raysem.encoder.training import Saving

_terminating = threading.Event()


@cache
def warm_up() -> None:
    """The imports make a million objects that never die. Left to the collector, they cost it a second."""
    gc.disable()
    try:
        for module in ("raysem.encoder.model", "transformers.modeling_utils", "transformers.modeling_layers"):
            importlib.import_module(module)
        gc.freeze()
    finally:
        gc.enable()


def device(threads: int) -> "torch.device":
    """The GPU that Ray gave this task, or the CPU. Also resets what a reused worker would keep: threads and models."""
    import torch

    warm_up()
    gc.collect()
    torch.set_num_threads(threads)
    if not (given := ray.get_gpu_ids()) or not torch.cuda.is_available():
        return torch.device("cpu")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    torch.cuda.set_device(visible.split(",").index(str(given[0])) if visible else int(given[0]))
    return torch.device("cuda", torch.cuda.current_device())


def drop_models() -> None:
    """Those that a task trained, since its worker lives on and the GPU goes to another."""
    import torch

    gc.collect()
    torch.cuda.empty_cache()


def give_back_memory() -> None:
    """What a task has freed. A worker would otherwise hold a large text's gigabytes beside its encoder."""
    import pyarrow

    pyarrow.system_memory_pool().release_unused()  # That pool is malloc's, so this covers numpy's arrays too.


def whereabouts(used: "torch.device | None") -> Whereabouts:
    unused = bool(ray.get_gpu_ids()) and used is not None and used.type == "cpu"
    node = f"{socket.gethostname()}/{ray.get_runtime_context().get_node_id()[:8]}"
    return {"node": node, "device": "cpu, since torch cannot use the GPU" if unused else str(used or "cpu")}


def saving(driver: DriverFiles, folder: Path) -> "Saving":
    """Checkpoints on the driver's node. Training stops when the driver asks, or when this worker is told to end."""
    from raysem.encoder.training import Saving

    asked_at = time.monotonic()

    def should_stop() -> bool:
        nonlocal asked_at
        if _terminating.is_set() or time.monotonic() - asked_at < 0.5:
            return _terminating.is_set()
        asked_at = time.monotonic()
        return driver.stop_requested()

    return Saving(driver.shelf(folder), driver.checkpoint_seconds, should_stop)


@contextmanager
def checkpoint_on_sigterm() -> Iterator[None]:
    """Put off a SIGTERM until training has taken a checkpoint. The worker then dies, and Ray retries its work."""
    signal.signal(signal.SIGTERM, lambda *_: _terminating.set())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})  # Local workers are born with it blocked.
    try:
        yield
    except Interrupted:
        if _terminating.is_set():
            os._exit(1)
        raise
