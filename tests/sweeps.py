"""Running real sweeps as processes, and checking what they leave behind."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import psutil

from raysem.pipeline.workspace import SweepFolder
from raysem.sweep.ledger.records import Ledger
from raysem.tracking.store import sqlite_uri


def environment(home, **more):
    """A private home, whose `ray_bootstrap_config.yaml` keeps Ray from asking cloud metadata addresses."""
    home.mkdir(parents=True, exist_ok=True)
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    # Without its bytecode, each of a sweep's processes would compile raysem anew.
    dropped = ("RAY_ADDRESS", "MLFLOW_TRACKING_URI", "RAYSEM_DATA", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if name not in dropped}
    return inherited | {"HOME": str(home), "HF_HUB_OFFLINE": "1", "RAY_USAGE_STATS_REPORT_URL": "disabled://"} | more


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=240, unless=lambda: False, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert not unless() and time.monotonic() < deadline, "the awaited moment never came"
        time.sleep(pause)
    return found


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def mlflow_server(folder, port, backend=None):
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", backend or sqlite_uri(folder / "db")]
    command += ["--artifacts-destination", folder / "served", "--port", str(port), "--workers", "1"]
    variables = environment(folder / "home", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    server = subprocess.Popen(command, env=variables, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def answers():
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True

    try:
        wait_for(answers, unless=lambda: server.poll() is not None, pause=0.2)
        yield
    finally:
        kill_tree(server)


class Sweep:
    def __init__(self, config, workspace, *options, name="tiny", **variables):
        self.config, self.workspace, self.options, self.variables = config, workspace, options, variables
        self.folder = SweepFolder(workspace / "mlruns/sweeps" / name)
        self.log = workspace.parent / f"{workspace.name}-{name}.log"
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process and self.process.poll() is None:
            kill_tree(self.process)

    def start(self, *options, prefix=()):
        command = [sys.executable, "-m", "raysem.sweep", self.config, "--workspace", self.workspace]
        variables = environment(self.workspace.parent / "home", **self.variables)
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, *command, *self.options, *options],
                env=variables,
                stdout=log,
                stderr=log,
                process_group=0,
                preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # Also if the tests run under nohup.
            )
        return self

    def finish(self, status=0):
        assert self.process.wait(timeout=900) == status, self.output
        return self.output

    def run(self, *options, status=0):
        return self.start(*options).finish(status)

    def wait_for(self, condition, **options):
        try:
            return wait_for(condition, unless=lambda: self.process.poll() is not None, **options)
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{self.output}") from None

    @property
    def output(self):
        return self.log.read_text()

    @property
    def ledger(self):
        return Ledger(self.folder.journal)

    @property
    def trials(self):
        ledger = self.ledger
        return {trial.name: trial for study in ledger.studies for trial in ledger.trials(study)}

    def finished(self):
        """Everything that is finished, with when it ended: a repeat would change the time."""
        trials = {name: (t.facts["ended"], t.score) for name, t in self.trials.items() if t.state != "unfinished"}
        records = self.workspace.glob("mlruns/cache/*/.stage.json")
        cached = {record.parent.name: record.read_text() for record in records}
        return trials | cached | {key: stage["ended"] for key, stage in self.ledger.stages.items()}

    def checkpoints(self):
        return list(self.folder.path.glob("trials/*/*/checkpoint.pt"))

    def workers(self, title="ray::"):
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [child] if "".join(child.cmdline()[:1]).startswith(title) else []
        return found

    def runs(self, uri=None):
        from mlflow import MlflowClient

        client = MlflowClient(uri or sqlite_uri(self.workspace / "mlflow.db"))
        experiment = client.get_experiment_by_name(self.folder.path.name)
        return client, client.search_runs([experiment.experiment_id], max_results=5000)

    def check_mirror(self, uri=None):
        """MLflow holds each run and each point of the ledger once, and nothing is left running."""
        client, runs = self.runs(uri)
        trials, stages = self.trials, self.ledger.stages
        editions = {run.data.tags["raysem.key"] for run in runs if run.info.run_name == "ensemble"}
        assert self.ledger.facts["ensemble"]["run"] in editions
        expected = [
            self.folder.path.name,
            *["ensemble"] * len(editions),
            *trials,
            *(stage["name"] for stage in stages.values()),
        ]
        assert Counter(run.info.run_name for run in runs) == Counter(expected)
        (parent,) = (run for run in runs if run.data.tags["raysem.kind"] == "sweep")
        for run in runs:
            trial = trials.get(run.info.run_name)
            assert run.info.status == ("FAILED" if trial and trial.state == "failed" else "FINISHED")
            assert run is parent or run.data.tags["mlflow.parentRunId"] == parent.info.run_id
            for key in run.data.metrics:
                points = sorted((point.step, point.value) for point in client.get_metric_history(run.info.run_id, key))
                assert len(points) == len(dict(points)), f"{run.info.run_name} has a doubled point of {key}"
                if trial and key == "select_macro_f1":
                    assert points == [(row["step"], row[key]) for row in trial.history]
            assert not trial or bool(trial.history) == ("select_macro_f1" in run.data.metrics)
        return len(runs)
