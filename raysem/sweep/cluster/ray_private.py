"""The private parts of Ray that raysem replaces or calls. tests/sweep/test_private.py fails when Ray moves them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from unittest.mock import patch


def without_api_server() -> AbstractContextManager[object]:
    """The API server asks the cloud providers' metadata addresses where it runs, and no setting stops it."""
    return patch("ray._private.node.Node.start_api_server")


def without_command_line() -> AbstractContextManager[object]:
    """Ray records the driver's command line, which may hold the credentials of a tracking URI."""
    return patch("ray._private.utils.get_entrypoint_name", lambda: "raysem")


@contextmanager
def without_idle_services() -> Iterator[None]:
    """The autoscaler, the log forwarder and the dashboard agent's modules take seconds, and serve nothing here."""
    with (
        patch("ray._private.node.Node.start_monitor"),
        patch("ray._private.node.Node.start_log_monitor"),
        patch("ray._private.utils.get_dashboard_dependency_error", ImportError),
    ):
        yield


def ending_at_once() -> AbstractContextManager[object]:
    """Ray would give each local process a second to answer a SIGTERM, which raysem has blocked in all of them."""
    from ray._private.node import Node

    end = Node.kill_all_processes
    return patch.object(Node, "kill_all_processes", lambda node, **how: end(node, **how | {"allow_graceful": False}))


def autoscaled_nodes() -> list[tuple[float, float]]:
    """The CPUs and GPUs of each kind of node that the autoscaler may add. Ray has no public call for this."""
    from ray._private.state import state

    config = state.get_cluster_config()
    groups = [group for group in (config.node_group_configs if config else ()) if group.max_count]
    return [(group.resources.get("CPU", 0), group.resources.get("GPU", 0)) for group in groups]
