"""MLflow's UI on a workspace, opened at the table of runs."""

import os
import socket
import subprocess
import sys
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress

from raysem.errors import InputError, RaysemError
from raysem.tracking.store import Store


def runs_page(server: str, experiment_id: str) -> str:
    return f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs?workflowType=machine_learning"


def serve(store: Store, *, port: int, browser: bool, say: Callable[[str], object]) -> None:
    """Serve on the loopback address until interrupted, and open the latest experiment."""
    if not store.database.exists():
        raise InputError(f"{store.database} does not exist. Run a sweep here first, or give its --workspace.")
    if _listening(port):
        raise InputError(f"Port {port} is in use. Choose another with --port.")
    latest = store.client().search_experiments(order_by=["creation_time DESC"], max_results=1)
    # With MLflow's default workers and job runners, the UI takes ten times the memory.
    command = ["-m", "mlflow", "ui", "--backend-store-uri", store.uri, "--port", str(port), "--workers", "1"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen([sys.executable, *command], cwd=store.database.parent, env=environment) as server:
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(0.2)
            if server.poll() is not None:
                raise RaysemError("MLflow's UI did not start. Its own message stands above.")
            page = runs_page(f"http://127.0.0.1:{port}", latest[0].experiment_id if latest else "0")
            say(f"The runs are at {page} (Ctrl-C ends this).")
            if browser:
                webbrowser.open(page)
            with suppress(KeyboardInterrupt):
                server.wait()
        finally:
            server.terminate()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
