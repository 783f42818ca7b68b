"""Keeping MLflow equal to the ledger, from a thread of its own, so that a slow or dead server holds nothing up."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag, ViewType

from raysem.tracking import patient
from raysem.tracking.pyfunc import log_model
from raysem.tracking.runs import Run
from raysem.tracking.store import Store
from raysem.tracking.ui import FIRST_SCREEN

INTERVAL = 2.0
_OPEN = ("SCHEDULED", "RUNNING")


class Mirror:
    """A sweep's runs in MLflow. They are found by their tags and written so that writing them again changes nothing."""

    def __init__(self, store: Store, *, name: str, sweep_id: str) -> None:
        self.store, self.name, self.sweep_id = store, name, sweep_id
        self._ours = f"tags.`raysem.sweep_id` = '{sweep_id}'"
        self.experiment_id: str | None = None
        self.run_ids: dict[str, str] = {}
        self._client: Any = None
        self._written: dict[str, Run] = {}
        self._digests: dict[str, str | None] = {}
        self._deleted: set[str] = set()
        self._open_runs: set[str] = set()
        self._params: dict[str, set[str]] = {}

    def sync(self, runs: Sequence[Run]) -> None:
        """Write what has changed. The first run is the parent of the others, and one that is not given has stopped."""
        try:
            if self.experiment_id is None:
                self._open()
            for run in runs:
                if run.key not in self._deleted and self._written.get(run.key) != run:
                    self._write(run, parent=None if run is runs[0] else self.run_ids[runs[0].key])
                    self._written[run.key] = run
            for key in self._open_runs - self._deleted - {run.key for run in runs}:  # Stages that were cut off.
                self._client.set_tag(self.run_ids[key], "raysem.digest", "")
                self._client.set_terminated(self.run_ids[key], "KILLED")
                self._open_runs.discard(key)
                self._digests.pop(key, None)
                self._written.pop(key, None)
        except Exception:
            # The failed call may have gone through, or have met something that a user deleted: look again.
            self.experiment_id = None
            raise

    def _open(self) -> None:
        client = self._client = self._client or self.store.client()
        experiment, token = self._own_experiment() or self._named_experiment(), None
        self.run_ids, self._written, self._digests, self._params = {}, {}, {}, {}
        self._deleted, self._open_runs = set(), set()
        while True:
            page = client.search_runs([experiment], self._ours, ViewType.ALL, page_token=token)
            for found in page:
                key = found.data.tags["raysem.key"]
                self.run_ids[key], self._digests[key] = found.info.run_id, found.data.tags.get("raysem.digest")
                self._params[key] = set(found.data.params)
                self._deleted |= {key} if found.info.lifecycle_stage != "active" else set()
                self._open_runs |= {key} if found.info.status in _OPEN else set()
            if not (token := page.token):
                break
        for key, value in FIRST_SCREEN.items():
            client.set_experiment_tag(experiment, key, value)
        self.experiment_id = experiment

    def has_runs(self) -> bool:
        self._client = self._client or self.store.client()
        return self._own_experiment() is not None

    def _own_experiment(self) -> str | None:
        """The one that has the sweep's runs, whatever it is called by now."""
        client, token = self._client, None
        while True:
            page = client.search_experiments(max_results=100, page_token=token)
            for run in (
                client.search_runs([own.experiment_id for own in page], self._ours, ViewType.ALL, 1) if page else ()
            ):
                return run.info.experiment_id
            if not (token := page.token):
                return None

    def _named_experiment(self) -> str:
        """A deleted experiment keeps its name and refuses writes."""
        client = self._client
        for name in (self.name if number == 1 else f"{self.name} ({number})" for number in count(1)):
            if (found := client.get_experiment_by_name(name)) is None or found.lifecycle_stage == "active":
                break
        location = None if self.store.is_server else (self.store.artifacts / self.name).as_uri()
        return found.experiment_id if found else client.create_experiment(name, location)

    def _write(self, run: Run, parent: str | None) -> None:
        client, state = self._client, run.state
        if self._digests.get(run.key) == state:
            return
        if run.key not in self.run_ids:
            tags = {"raysem.kind": run.kind, "raysem.sweep_id": self.sweep_id, "raysem.key": run.key}
            tags |= {"mlflow.parentRunId": parent} if parent else {}
            created = client.create_run(self.experiment_id, _milliseconds(run.started), tags, run.name)
            self.run_ids[run.key] = created.info.run_id
        run_id, logged = self.run_ids[run.key], self._params.setdefault(run.key, set())
        self._open_runs.add(run.key)
        params = [Param(key, _shown(value)[:6000]) for key, value in run.params.items() if key not in logged]
        sent = set(earlier.points) if (earlier := self._written.get(run.key)) else set()
        metrics = [Metric(p.key, p.value, _milliseconds(p.time), p.step) for p in run.points if p not in sent]
        client.log_batch(run_id, metrics, params, [RunTag(key, str(value)[:5000]) for key, value in run.tags.items()])
        logged.update(run.params)
        if run.datasets:
            client.log_inputs(run_id, [_input(role, content) for role, content in run.datasets.items()])
        with patient() if run.files else nullcontext():
            self._write_artifacts(run_id, run)
        if run.status in _OPEN:
            client.update_run(run_id, run.status)
        else:
            client.set_terminated(run_id, run.status, _milliseconds(run.ended or run.started))
            self._open_runs.discard(run.key)
        client.set_tag(run_id, "raysem.digest", state)  # Last, so that it vouches for all the rest.
        self._digests[run.key] = state

    def _write_artifacts(self, run_id: str, run: Run) -> None:
        for name, path in run.files.items():
            self._client.log_artifact(run_id, str(path), name.rpartition("/")[0] or None)
        # The UI shows JSON of this shape as a table. `log_table` would append the rows again on a second write.
        for name, path in run.tables.items():
            table = pd.read_csv(path, sep="\t", dtype={"id": str, "word": str}, keep_default_na=False, na_values=[""])
            self._client.log_text(run_id, table.to_json(orient="split", index=False), f"tables/{name}")
        if run.tables:
            listing = [{"path": f"tables/{name}", "type": "table"} for name in run.tables]
            self._client.set_tag(run_id, "mlflow.loggedArtifacts", json.dumps(listing))
        if run.model:
            log_model(self._client, self._client.get_run(run_id).info.experiment_id, run_id, run.model)


class BackgroundMirror:
    """A thread that syncs every few seconds. `problem` says why the last attempt failed, if it did."""

    def __init__(self, mirror: Mirror, runs: Callable[[], Sequence[Run]], say: Callable[[str], None]) -> None:
        self.mirror, self._runs, self._say = mirror, runs, say
        self.problem: str | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="mirror", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Wait for the last sync."""
        self._closing.set()
        self._thread.join()

    def _work(self) -> None:
        while not self._closing.is_set():
            if problem := self._attempt():
                self._say(f"MLflow is behind, and will catch up when it can. The sweep goes on. ({problem})")
            self._closing.wait(INTERVAL)
        self._attempt()
        if self.problem:  # The first failure may be only a run that was deleted.
            self._attempt()

    def _attempt(self) -> str | None:
        """Sync once, and return the problem if it is a new one."""
        before, self.problem = self.problem, None
        try:
            self.mirror.sync(self._runs())
        except Exception as error:  # Each store has its own errors, and none of them may end the sweep.
            self.problem = self.mirror.store.redact(f"{type(error).__name__}: {error}").partition("\n")[0][:200]
        return None if before else self.problem


def _shown(value: object) -> str:
    """MLflow cuts a parameter short and sorts it as text, so 6.3e-05 would read and sort as 6.3."""
    return np.format_float_positional(value, trim="0") if isinstance(value, float) else str(value)


def _input(role: str, content: str) -> Any:
    dataset = Dataset(role, content[:36], "code", json.dumps({"tags": {"raysem.hash": content}}))
    return DatasetInput(dataset, [InputTag("mlflow.data.context", role.partition(".")[2] or role)])


def _milliseconds(seconds: float) -> int:
    return int(seconds * 1000)
