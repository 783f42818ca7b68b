"""What a real MLflow server shows while a sweep runs, when it is cut off, and of its model."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from threading import Timer
from urllib.request import Request, urlopen

import pandas as pd
import psutil
import pytest
from sweeps import Sweep, environment, free_port, kill_tree, mlflow_server, wait_for

from raysem.tracking.mirror import Mirror
from raysem.tracking.runs import Run
from raysem.tracking.store import Store

PAIRS = pd.DataFrame({"word": "balta", "text1": "the river balta", "text2": ["balta of money", "boat balta"]})


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with mlflow_server(tmp_path_factory.mktemp("server"), port := free_port()):
        yield f"http://127.0.0.1:{port}"


def test_the_server_shows_the_true_state_after_a_hang_up_and_a_kill(project, server, tmp_path, command):
    from mlflow import MlflowClient

    endless = (
        "change.classifier.epochs=500",
        "pairs.settings.epochs=5000",
        "pairs.variants={base: {}}",
        "resources.cpus=2",
    )
    options = [part for option in endless for part in ("--set", option)]
    with Sweep(project, tmp_path / "work", *options, "--trials", "1", MLFLOW_TRACKING_URI=server) as sweep:
        client = MlflowClient(server)

        def runs():
            ids = [own.experiment_id for own in client.search_experiments()]
            return {run.info.run_name: run for run in client.search_runs(ids)}

        def states():
            return [
                run.info.status for name in ("tiny", "base-0", "words/time-classifier") if (run := runs().get(name))
            ]

        for stop in (signal.SIGHUP, signal.SIGKILL):
            sweep.start().wait_for(lambda: states() == ["RUNNING"] * 3, pause=0.5)
            sweep.wait_for(lambda: "accuracy" in runs()["words/time-classifier"].data.metrics, pause=0.5)
            os.killpg(sweep.process.pid, stop)
            if stop == signal.SIGHUP:
                sweep.finish(130)
                assert sweep.checkpoints() and list(sweep.folder.stages.glob("*/checkpoint.pt"))
                client.rename_experiment(runs()["tiny"].info.experiment_id, "renamed")
            else:
                sweep.process.wait()
                assert states() == ["RUNNING"] * 3
                said = command("ui", "--workspace", sweep.workspace, "--tracking-uri", server, "--no-browser").err
                assert f"{server}/#/experiments/{runs()['tiny'].info.experiment_id}/runs" in said
            assert states() == ["KILLED"] * 3 and {run.info.status for run in runs().values()} == {"KILLED", "FINISHED"}
        assert client.get_experiment_by_name("tiny") is None


def test_a_registered_model_outlives_the_extension_of_its_sweep_and_is_served(project, server, tmp_path):
    import mlflow

    options = ["--set", "change=null", "--set", "name=served", "--set", "pairs.variants={base: {}}", "--trials", "1"]
    with Sweep(project, tmp_path / "work", *options, name="served", MLFLOW_TRACKING_URI=server) as sweep:
        sweep.run()
        mlflow.set_tracking_uri(server)
        client, runs = sweep.runs(server)
        (run,) = (run for run in runs if run.info.run_name == "ensemble")
        assert {own.dataset.name for own in run.inputs.dataset_inputs} == {"pairs.train", "pairs.report"}
        mlflow.register_model(f"runs:/{run.info.run_id}/model", "pairs")
        before = mlflow.pyfunc.load_model("models:/pairs/1").predict(PAIRS)
        sweep.run("--trials", "3")
        pd.testing.assert_frame_equal(mlflow.pyfunc.load_model("models:/pairs/1").predict(PAIRS), before)
        assert len(client.search_logged_models([run.info.experiment_id])) == 2
        winners = [own for own in sweep.runs(server)[1] if own.data.tags.get("raysem.winner")]
        assert [own.info.run_name for own in winners] == [sweep.ledger.best("pairs/base").name]
        assert winners[0].data.params["lr_encoder"].startswith("0.0000") and winners[0].data.metrics["seconds"] > 0
    serve = [sys.executable, "-m", "mlflow", "models", "serve", "-m", "models:/pairs/1", "--env-manager", "local"]
    path = os.pathsep.join([sys.executable.rpartition("/")[0], os.environ["PATH"]])
    variables = environment(tmp_path / "home", MLFLOW_TRACKING_URI=server, PATH=path)
    process = subprocess.Popen([*serve, "--port", str(port := free_port())], env=variables)
    body = json.dumps({"dataframe_records": PAIRS.to_dict("records")}).encode()

    def answer():
        request = Request(f"http://127.0.0.1:{port}/invocations", body, {"Content-Type": "application/json"})
        with suppress(OSError), urlopen(request, timeout=60) as response:
            return json.load(response)["predictions"]

    try:
        found = wait_for(answer, unless=lambda: process.poll() is not None, pause=0.5)
    finally:
        kill_tree(process)
    assert [row["probability"] for row in found] == pytest.approx(before.probability.tolist(), abs=1e-5)


def test_an_upload_outlasts_the_timeout_of_other_requests(server, tmp_path, monkeypatch):
    """The server is held still from the start of the upload until that timeout is over."""
    (report := tmp_path / "report.html").write_text("x")
    port, upload = server.rpartition(":")[2], Mirror._write_artifacts
    (head,) = (own for own in psutil.Process().children() if own.status() != "zombie" and port in own.cmdline())
    processes = [head, *head.children(recursive=True)]

    def held(*arguments):
        for process in processes:
            process.suspend()
            Timer(4, process.resume).start()
        upload(*arguments)

    monkeypatch.setattr(Mirror, "_write_artifacts", held)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "3")
    mirror = Mirror(store := Store(server, tmp_path / "unused.db", tmp_path), name="slow", sweep_id="slow")
    mirror.sync([Run("sweep", "sweep", "sweep", "RUNNING", 1.0, files={"report.html": report})])
    assert [file.path for file in store.client().list_artifacts(mirror.run_ids["sweep"])] == ["report.html"]
