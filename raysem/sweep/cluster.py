"""Starting or joining Ray, and sharing out its CPUs and GPUs."""

import logging
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import raysem
from raysem.errors import InputError, Interrupted
from raysem.sweep.config import Resources

# Ray would bind a reused worker to the first GPU that it was given. `worker.device` picks the GPU instead.
_WORKER_VARIABLES = {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1", "TOKENIZERS_PARALLELISM": "false"}
# glibc would hand each step's activations back to the system, and fault them in again for the next.
_WORKER_VARIABLES |= {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
# Ray would end a worker that is idle for a second, and its successor would spend five on importing transformers.
_LOCAL_SYSTEM = {"idle_worker_killing_time_threshold_ms": 120_000, "enable_metrics_collection": False}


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
        try:
            # Ray records the driver's command line, which may hold them too.
            with patch("ray._private.utils.get_entrypoint_name", lambda: "raysem"):
                if address:
                    _join(address, options)
                else:
                    _start(resources, options)
            yield
        finally:
            _disconnect()
    except SystemExit:  # Ray's own answer to a SIGTERM while it starts or ends.
        raise Interrupted from None


def _start(resources: Resources, options: dict[str, Any]) -> None:
    import ray

    os.environ.update(_WORKER_VARIABLES)
    options = options | {"include_dashboard": False, "object_store_memory": 2**29}
    # Ray's processes inherit the blocked signal. A SIGTERM to the whole process group then reaches the driver alone,
    # which has the trials take their checkpoints.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    try:
        with (
            # The API server asks the cloud providers' metadata addresses where it runs, and no setting stops it.
            patch("ray._private.node.Node.start_api_server"),
            # The autoscaler, the log forwarder and the dashboard agent's modules take seconds, and serve nothing here.
            patch("ray._private.node.Node.start_monitor"),
            patch("ray._private.node.Node.start_log_monitor"),
            patch("ray._private.utils.get_dashboard_dependency_error", ImportError),
        ):
            ray.init("local", num_cpus=resources.cpus, _system_config=_LOCAL_SYSTEM, **options)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _disconnect() -> None:
    """Ray would give each local process a second to answer a SIGTERM, which `_start` has blocked in all of them."""
    import ray
    from ray._private.node import Node

    end = Node.kill_all_processes
    with patch.object(Node, "kill_all_processes", lambda node, **how: end(node, **how | {"allow_graceful": False})):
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


@dataclass(frozen=True)
class Share:
    """What one trial gets, and how many trials run at a time."""

    cpus: int
    gpus: float
    slots: int


def share_out(resources: Resources, variants: int) -> Share:
    """By default a trial gets a GPU if there is one, and as many CPUs as still let all variants run side by side."""
    import ray

    nodes = [
        (node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0)) for node in ray.nodes() if node["Alive"]
    ]
    promised = _autoscaled_nodes()
    possible = nodes + promised
    gpus = resources.gpus_per_trial if resources.gpus_per_trial is not None else float(any(g for _, g in possible))
    hosts = [(c, g) for c, g in possible if c and g >= gpus]
    if gpus:
        even = min((min(c * gpus / g / 2, 4) for c, g in hosts), default=1)
    else:
        even = min([sum(c for c, _ in nodes) / (variants + 1), *(c for c, _ in hosts)])
    cpus = resources.cpus_per_trial or max(int(even), 1)

    def fit(candidates: list[tuple[float, float]]) -> int:
        return sum(int(min(c / cpus, g / gpus if gpus else c) + 1e-9) for c, g in candidates)

    if not fit(possible) and not resources.autoscale:
        have = ", ".join(sorted({f"{c:g} CPUs and {g:g} GPUs" for c, g in possible}))
        raise InputError(
            f"A trial needs {cpus} CPUs and {gpus:g} GPUs on one node, and the nodes have {have}. Lower "
            "resources.cpus_per_trial or gpus_per_trial, or set resources.autoscale if larger nodes will come."
        )
    can_grow = resources.autoscale or fit(promised)
    return Share(cpus, gpus, resources.parallel_trials or max(fit(nodes), variants if can_grow else 1))


def lone_training_cpus(resources: Resources, share: Share) -> int:
    """For the only model that a sweep trains. On a few cores it takes all, or half would idle once SGNS is done."""
    import ray

    nodes = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]
    small = len(nodes) == 1 and nodes[0] <= 4 and not share.gpus and not resources.cpus_per_trial
    return max(int(nodes[0]), share.cpus) if small else share.cpus


def _autoscaled_nodes() -> list[tuple[float, float]]:
    """The CPUs and GPUs of each kind of node that the autoscaler may add. Ray has no public call for this."""
    from ray._private.state import state

    config = state.get_cluster_config()
    groups = [group for group in (config.node_group_configs if config else ()) if group.max_count]
    return [(group.resources.get("CPU", 0), group.resources.get("GPU", 0)) for group in groups]
