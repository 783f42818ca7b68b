"""The private parts of Ray that raysem replaces or calls. tests/sweep/test_private.py fails when Ray moves them."""

from contextlib import AbstractContextManager
from unittest.mock import DEFAULT, patch


def without_api_server() -> AbstractContextManager[object]:
    """The API server asks the cloud providers' metadata addresses where it runs, and no setting stops it."""
    return patch("ray._private.node.Node.start_api_server")


def without_monitors() -> AbstractContextManager[object]:
    """One machine has nothing to scale, and no worker's log goes to the driver. Each costs a Python's start-up."""
    return patch.multiple("ray._private.node.Node", start_monitor=DEFAULT, start_log_monitor=DEFAULT)


def without_command_line() -> AbstractContextManager[object]:
    """Ray records the driver's command line, which may hold the credentials of a tracking URI."""
    return patch("ray._private.utils.get_entrypoint_name", lambda: "raysem")


def without_agent_servers() -> AbstractContextManager[object]:
    """With the dashboard's dependencies, a node's agent would open an HTTP server that takes jobs."""
    return patch("ray._private.utils.get_dashboard_dependency_error", ImportError)


def ending_at_once() -> AbstractContextManager[object]:
    """Ray would wait over two seconds for its processes to answer a SIGTERM, which raysem has blocked in them."""
    from ray._private.node import Node

    end = Node.kill_all_processes
    return patch.object(Node, "kill_all_processes", lambda node, **how: end(node, **how | {"allow_graceful": False}))


def autoscaled_nodes() -> list[tuple[float, float]]:
    """The CPUs and GPUs of each kind of node that the autoscaler may add. Ray has no public call for this."""
    from ray._private.state import state

    config = state.get_cluster_config()
    groups = [group for group in (config.node_group_configs if config else ()) if group.max_count]
    return [(group.resources.get("CPU", 0), group.resources.get("GPU", 0)) for group in groups]
