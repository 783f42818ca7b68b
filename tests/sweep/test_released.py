"""What the released commit stored opens whole. These tests run that commit, from git's history."""

import io
import re
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pandas as pd
import pytest
import tiny
import torch
from sweeps import Sweep

from raysem.files import read_json

RELEASED = "158b323"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The start of a command in which `python -m raysem` is the released code."""
    git = ["git", "-C", Path(__file__).parents[2], "archive", RELEASED, "raysem", "tuning"]
    if not shutil.which("git") or (archive := subprocess.run(git, capture_output=True)).returncode:
        pytest.skip(f"git's history, with the commit {RELEASED}, is not here")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return ["env", "--chdir", folder, f"PYTHONPATH={folder}"]


def table(file, index):
    return pd.read_csv(file, sep="\t", index_col=index).sort_index()


@pytest.fixture(scope="module")
def finished(released, project, wide_encoder, tmp_path_factory):
    """Its encoder is wide enough for bf16, and it leaves the precision and the blend to their defaults."""
    options = ["--set", f"pairs={{variants: {{bi: {{}}, j_gate: {{}}}}, settings: {{encoder: {wide_encoder}}}}}"]
    options += ["--set", f"change={{method: blend, controls: 0, embedding: {{encoder: {wide_encoder}}}}}"]
    with Sweep(project, tmp_path_factory.mktemp("finished") / "w", *options) as sweep:
        sweep.start("--trials", "1", prefix=released).finish()
        assert sweep.ledger.facts["sweep"]["format"] == 1
        return sweep, shutil.copytree(sweep.folder.results, sweep.workspace.parent / "results")


def test_its_model_predicts_alike(finished, project, command, tmp_path):
    _, results = finished
    command("predict", results / "model", project.parent / "report.jsonl", "--details", "--out", tmp_path / "out.tsv")
    found, expected = (table(file, "id") for file in (tmp_path / "out.tsv", results / "predictions.tsv"))
    pd.testing.assert_frame_equal(found, expected, atol=1e-4)


def test_its_finished_sweep_extends_with_its_own_defaults_and_keeps_its_logged_model(finished):
    sweep, results = finished
    client, runs = sweep.runs()
    (old,) = (run for run in runs if run.info.run_name == "ensemble")
    logged = Path(client.download_artifacts(old.info.run_id, "model/data"))
    before = sweep.finished(), {file: file.stat().st_mtime_ns for file in logged.rglob("*")}
    output = sweep.run("--trials", "2", "--set", "pairs.ensemble=[bi]")
    assert set(re.findall(r"((?:bi|j_gate)-\d+) +running", output)) == {"bi-1", "j_gate-1"}
    assert before[0].items() < sweep.finished().items()
    assert sweep.trials["bi-1"].facts["settings"]["precision"] == "float32"
    found, expected = (table(own / "rankings/words/ranking.tsv", "word") for own in (sweep.folder.results, results))
    assert found.columns.drop(["gained", "lost", "kind"]).equals(expected.columns) and found.index.equals(
        expected.index
    )

    sweep.check_mirror()
    runs = sweep.runs()[1]
    newest, first = (run for run in runs if run.info.run_name == "ensemble")
    assert first.data.to_dictionary() == old.data.to_dictionary()
    assert before[1] == {file: file.stat().st_mtime_ns for file in logged.rglob("*")}
    assert not [key for key in [*newest.data.tags, *newest.data.metrics] if "j_gate" in key]
    (model,) = client.search_logged_models([newest.info.experiment_id], f"source_run_id = '{newest.info.run_id}'")
    (manifest,) = Path(url2pathname(urlparse(model.artifact_location).path)).rglob("raysem.json")
    assert read_json(manifest)["members"] == ["bi"]
    (parent,) = (run for run in runs if run.data.tags["raysem.kind"] == "sweep")
    assert pd.isna(parent.data.metrics["j_gate.macro_f1"])


def test_its_sweep_in_mid_trial_resumes_from_the_checkpoints(released, project, tmp_path):
    options = ["--trials", "1", "--set", "pairs={variants: {base: {}}, settings: {epochs: 20}}"]
    options += ["--set", "change={method: time-classifier, controls: 0, classifier: {epochs: 20}}"]
    with Sweep(project, tmp_path / "w", *options) as sweep:

        def checkpoints():
            return [*sweep.folder.stages.glob("*/checkpoint.pt"), *sweep.checkpoints()]

        # Whichever gets to its first checkpoint sooner is held there until the other has one too.
        sweep.start(prefix=released).wait_for(checkpoints)
        (sooner,) = sweep.workers("ray::ResourceTrainable" if sweep.checkpoints() else "ray::_StageActor")
        sooner.suspend()
        sweep.wait_for(lambda: len(checkpoints()) == 2)
        sweep.process.send_signal(signal.SIGINT)
        sweep.wait_for((sweep.folder.scratch / "stop").exists)
        sooner.resume()
        sweep.finish(status=130)
        classifier, trial = (torch.load(file)["history"] for file in checkpoints())
        assert 0 < len(trial) < 40 and 0 < len(classifier) < 20
        sweep.run()
        (stage,) = (own for own in sweep.ledger.stages.values() if own["name"] == "words/time-classifier")
        assert sweep.trials["base-0"].history[: len(trial)] == trial  # With their times: none was made again.
        assert stage["history"][: len(classifier)] == classifier
        assert set(table(sweep.folder.results / "rankings/words/ranking.tsv", "word").index) == set(tiny.WORDS)
        sweep.check_mirror()
