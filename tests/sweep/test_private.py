"""The private parts of Ray that raysem replaces are still the ones that Ray calls."""

import inspect

import ray
from ray._private import services
from ray._private.node import Node

from raysem.sweep.cluster import ray_private


def test_a_head_starts_its_services_through_the_replaced_methods():
    started = inspect.getsource(Node.start_head_processes) + inspect.getsource(Node.start_ray_processes)
    with ray_private.without_api_server():
        assert "self.start_api_server(" in started and not inspect.isfunction(Node.start_api_server)
    with ray_private.without_monitors():
        for name in ("start_monitor", "start_log_monitor"):
            assert f"self.{name}(" in started and not inspect.isfunction(getattr(Node, name))
    with ray_private.without_agent_servers():
        assert ray._private.utils.get_dashboard_dependency_error()
    assert "ray._private.utils.get_dashboard_dependency_error()" in inspect.getsource(services.start_raylet)


def test_the_command_line_is_read_through_the_replaced_function():
    assert "ray._private.utils.get_entrypoint_name()" in inspect.getsource(ray._private.worker)
    with ray_private.without_command_line():
        assert ray._private.utils.get_entrypoint_name() == "raysem"


def test_shutting_down_can_be_told_not_to_wait():
    assert "allow_graceful" in inspect.signature(Node.kill_all_processes).parameters
    assert ".kill_all_processes(" in inspect.getsource(ray._private.worker)
