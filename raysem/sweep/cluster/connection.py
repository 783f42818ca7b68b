"""Starting or joining Ray."""

import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import raysem
from raysem.config.schema import Resources
from raysem.errors import InputError, Interrupted
from raysem.files import remove
from raysem.sweep.cluster import ray_private

# Ray would bind a reused worker to the first GPU that it was given. `worker.device` picks the GPU instead.
_WORKER_VARIABLES = {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1", "TOKENIZERS_PARALLELISM": "false"}
# glibc would hand each step's activations back to the system, and fault them in again for the next.
_WORKER_VARIABLES |= {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
# Arrow's own allocator would keep part of what `worker.give_back_memory` frees.
_WORKER_VARIABLES |= {"ARROW_DEFAULT_MEMORY_POOL": "system"}
# Ray would end a worker that is idle for a second, and its successor would spend five on importing transformers.
_LOCAL_SYSTEM = {"idle_worker_killing_time_threshold_ms": 120_000, "enable_metrics_collection": False}
_HELD = "held.lock"


def choose_address(given: str | None) -> str | None:
    """The cluster to join, or None for one of our own. Call it before anything imports Ray."""
    address = given or os.environ.get("RAY_ADDRESS") or "local"
    if "://" in address:
        raise InputError(
            f"{address} is not a cluster's own address. The driver keeps the ledger, and must run on a node: "
            "give HOST:6379 or auto there, or use `ray job submit`."
        )
    if address != "local":
        _probe(address)
        return address
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Keeps every listener on 127.0.0.1, on Linux too.
    return None


def _probe(address: str) -> None:
    """Ray itself goes on trying a dead address for many minutes, without a word."""
    host, _, port = address.rpartition(":")
    try:
        if address != "auto":
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"No Ray cluster answers at {address} ({error}). Give its head's HOST:PORT.") from None


@contextmanager
def connected(address: str | None, resources: Resources) -> Iterator[None]:
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # Workers have no use for it, and it may hold credentials.
    try:
        with ExitStack() as ending:
            folder = None if address else ending.enter_context(ray_folder())
            ending.callback(_disconnect)
            with ray_private.without_command_line():
                if address:
                    _join(address, options)
                else:
                    _start(resources, options | {"_temp_dir": str(folder)})
            yield
    except SystemExit:  # Ray's own answer to a SIGTERM while it starts or ends.
        raise Interrupted from None


@contextmanager
def ray_folder() -> Iterator[Path]:
    """For a local Ray's sockets and logs, which Ray would leave behind. Those of killed launches go too.

    A socket's path is so short that the folder must lie in /tmp, unless RAY_TMPDIR names another place.
    """
    root = Path(os.environ.get("RAY_TMPDIR") or "/tmp")
    root.mkdir(parents=True, exist_ok=True)
    for lock in root.glob(f"raysem-{os.getuid()}-*/{_HELD}"):
        with suppress(Timeout, OSError), FileLock(lock, timeout=0):
            remove(lock.parent)
    made = tempfile.TemporaryDirectory(prefix=f"raysem-{os.getuid()}-", dir=root, ignore_cleanup_errors=True)
    with made as folder, FileLock(Path(folder, "new.lock")):
        Path(folder, "new.lock").rename(Path(folder, _HELD))  # Only once it is locked may others see it.
        yield Path(folder)


def _start(resources: Resources, options: dict[str, Any]) -> None:
    import ray

    os.environ.update(_WORKER_VARIABLES)
    os.environ.setdefault("RAY_worker_niceness", "0")
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)  # Or Ray would write one to HOME, and log that it did.
    if sys.platform == "darwin":  # Ray counts Apple's GPU, which raysem does not use.
        options = options | {"num_gpus": 0}
    options = options | {"include_dashboard": False, "object_store_memory": 2**29}
    # Ray's processes inherit the blocked signals. One to the whole process group then reaches the driver alone,
    # which has the trials take their checkpoints.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP})
    try:
        with ray_private.without_api_server(), ray_private.without_agent_servers(), ray_private.without_monitors():
            ray.init("local", num_cpus=resources.cpus, _system_config=_LOCAL_SYSTEM, **options)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _disconnect() -> None:
    import ray

    with ray_private.ending_at_once():
        ray.shutdown()


def _join(address: str, options: dict[str, Any]) -> None:
    import ray

    environment: dict[str, Any] = {"env_vars": _WORKER_VARIABLES}
    if '"py_modules"' not in os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", ""):  # Ray refuses two such lists.
        environment["py_modules"] = [str(Path(raysem.__file__).parent)]
    try:
        ray.init(address, runtime_env=environment, **options)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"Could not join the Ray cluster at {address}: {error} Check it with `ray status`.") from None
