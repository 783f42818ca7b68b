"""MLflow's UI on a workspace, opened at the table of runs."""

import json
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

_COLUMNS = [
    "tags.`raysem.winner`",
    "tags.`raysem.state`",
    "metrics.`score`",
    "metrics.`seconds`",
    "attributes.`Models`",
]
_VIEW = {"searchFilter": "tags.`raysem.first_screen` = 'yes'", "orderByKey": "metrics.`score`", "orderByAsc": False}
FIRST_SCREEN = {
    "mlflow.experimentKind": "custom_model_development",
    "mlflow.sharedViewState.winners": json.dumps(_VIEW | {"selectedColumns": _COLUMNS}),
}
"""An experiment's tags, as MLflow's UI writes them when its kind is chosen and a view is shared."""


def runs_page(server: str, experiment_id: str) -> str:
    page = f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs"
    return f"{page}?workflowType=machine_learning&viewStateShareKey=winners"


def open_runs(store: Store, *, port: int, browser: bool, say: Callable[[str], object]) -> None:
    """Open the latest experiment. A database is served on the loopback address until that is interrupted."""
    latest = store.client().search_experiments(order_by=["creation_time DESC"], max_results=1)

    def show(server: str, ending: str = "") -> None:
        say(f"The runs are at {(page := runs_page(server, latest[0].experiment_id if latest else '0'))}{ending}")
        if browser:
            webbrowser.open(page)

    if store.is_server:
        show(store.redact(store.uri))
        return
    if _listening(port):
        raise InputError(f"Port {port} is in use. Choose another with --port.")
    # With MLflow's default workers and job runners, the UI takes ten times the memory.
    command = ["-m", "mlflow", "ui", "--port", str(port), "--workers", "1"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_BACKEND_STORE_URI": store.uri}
    with subprocess.Popen([sys.executable, *command], cwd=store.database.parent, env=environment) as server:
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(0.2)
            if server.poll() is not None:
                raise RaysemError("MLflow's UI did not start. Its own message stands above.")
            show(f"http://127.0.0.1:{port}", " (Ctrl-C ends this).")
            with suppress(KeyboardInterrupt):
                server.wait()
        finally:
            server.terminate()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
