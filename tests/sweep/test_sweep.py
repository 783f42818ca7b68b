"""One sweep over both tracks with real Ray and MLflow, and what users then do with it."""

import ipaddress
import json
import shutil
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import psutil
import pytest
import tiny
from sweeps import Sweep, environment

from raysem.files import read_json


@pytest.fixture(scope="module")
def done(project, tmp_path_factory):
    """The finished sweep, with the listeners and the processes that were seen while it ran."""
    with Sweep(project, tmp_path_factory.mktemp("sweep") / "work space 100%") as sweep:
        sweep.start().wait_for(lambda: sweep.workers("ray::ResourceTrainable"), pause=0.2)
        sweep.sockets, sweep.commands, sweep.niceness = [], [], set()
        for process in psutil.Process(sweep.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                sweep.sockets += process.net_connections()
                sweep.niceness.add(process.nice())
                sweep.commands.append(" ".join(process.cmdline()))
        sweep.second = Sweep(project, sweep.workspace)
        sweep.second.log = sweep.log.with_suffix(".second")
        sweep.second.run(status=2)
        sweep.finish()
        sweep.first_output = sweep.output
        yield sweep


def test_workers_run_at_the_drivers_priority_and_ray_says_nothing(done):
    assert done.niceness == {psutil.Process().nice()}
    assert "token" not in done.first_output.lower() and "INFO" not in done.first_output


def test_local_ray_stays_on_loopback_and_starts_no_api_server(done):
    assert any(found.status == "LISTEN" for found in done.sockets)
    for found in done.sockets:
        address = ipaddress.ip_address(found.laddr.ip)
        assert (getattr(address, "ipv4_mapped", None) or address).is_loopback, found
    assert any("raylet" in command for command in done.commands)
    assert not any("dashboard.py" in command or "monitor.py" in command for command in done.commands)


def test_a_second_driver_is_refused(done):
    assert "is running already" in done.second.output


def test_every_trial_and_stage_has_one_run(done):
    assert done.check_mirror() == 1 + 3 * 2 + 5 + 25 + 1
    _, runs = done.runs()
    for run in runs:
        if run.data.tags.get("raysem.variant") in ("base", "s_gate", "j_gate"):
            assert {"fgm_epsilon", "lr_encoder", "lr_experts"} <= run.data.params.keys()
            assert run.data.metrics["score"] == done.trials[run.info.run_name].score
    assert {"0.0", "1.0"} <= {run.data.params.get("theta") for run in runs}


def test_the_terminal_ends_with_scores_words_and_places(done):
    assert "\x1b" not in done.first_output and "pid=" not in done.first_output
    for expected in ("macro-F1 [95% over words]", "oracle θ", "Most changed in words", "Results: ", "raysem ui"):
        assert expected in done.first_output


def test_the_ranking_finds_the_change_and_reports_the_absent_word(done, command):
    folder = done.folder.results / "rankings/words"
    ranking = pd.read_csv(folder / "ranking.tsv", sep="\t")
    assert set(ranking.word) == set(tiny.WORDS) and ranking.score.is_monotonic_decreasing
    assert ranking.sgns.corr(ranking.gold, method="spearman") > 0.7
    assert (folder / "unscored.tsv").read_text().splitlines()[1] == "absent\t0\t0\ttoo rare"
    gold = done.config.parent / "words/truth/graded.txt"
    for file in (folder / "ranking.tsv", done.folder.results / "answer/task2/words.txt"):
        rho = json.loads(command("evaluate", file, gold, "--json").out)["spearman"]
        assert rho == pytest.approx(ranking.score.corr(ranking.gold, method="spearman"))


def test_predict_evaluate_and_pyfunc_agree_with_the_summary(done, command, tmp_path):
    import mlflow

    results, pairs = done.folder.results, done.config.parent / "report.jsonl"
    model = shutil.copytree(results / "model", tmp_path / "moved")
    command("predict", model, pairs, "--out", tmp_path / "answer.tsv")
    assert (tmp_path / "answer.tsv").read_text() == (results / "answer/predictions.tsv").read_text()
    scores = json.loads(command("evaluate", tmp_path / "answer.tsv", pairs, "--json").out)
    reported = {
        s["metric"]: s["value"] for s in read_json(results / "summary.json")["scores"] if s["subject"] == "ensemble"
    }
    assert reported == {key: scores[key] for key in ("accuracy", "macro_f1")}

    client, runs = done.runs()
    (run,) = (run for run in runs if run.data.tags["raysem.kind"] == "ensemble")
    mlflow.set_tracking_uri(client.tracking_uri)
    predicted = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model").predict(pd.read_json(pairs, lines=True))
    table = pd.read_csv(results / "predictions.tsv", sep="\t")
    assert predicted.probability.tolist() == pytest.approx(table.probability.tolist(), abs=1e-4)
    assert table.probability.tolist() == pytest.approx(table.filter(like="p_").mean(axis=1).tolist(), abs=1e-4)
    assert len(client.load_table(run.info.experiment_id, "tables/predictions.json")) == len(table)
    assert not [file for file in model.rglob("*") if file.suffix in (".pt", ".pkl", ".bin")]


def test_only_the_best_weights_are_kept(done):
    kept = [file.relative_to(done.folder.path) for file in done.folder.path.glob("trials/*/*/*")]
    best = {(name, str(done.ledger.best(f"pairs/{name}").number)) for name in ("base", "s_gate", "j_gate")}
    assert sorted(file.parts[1:3] for file in kept) == sorted(best)
    assert not done.folder.stages.exists() and not done.folder.scratch.exists()


def test_status(done, command):
    (state,) = json.loads(command("status", "--workspace", done.workspace, "--json").out)
    assert (state["state"], state["stages"]) == ("complete", {"done": 25, "planned": 25})
    assert state["trials"]["j_gate"]["complete"] == 2
    assert "tiny: complete" in command("status", "--workspace", done.workspace).out


def test_a_finished_sweep_imports_mlflow_only_if_its_database_has_changed(done, tmp_path):
    workspace = shutil.copytree(done.workspace, tmp_path / "copy")
    with Sweep(done.config, workspace, PYTHONPROFILEIMPORTTIME="1") as copy:
        assert [" mlflow.entities\n" in copy.run() for _ in range(2)] == [True, False]
        (workspace / "mlflow.db").unlink()
        copy.run()
        assert copy.check_mirror() == done.check_mirror()


def test_predict_as_a_whole_process_prints_one_line(done, tmp_path):
    files = done.folder.results / "model", done.config.parent / "report.jsonl", "--out", tmp_path / "answer.tsv"
    ran = subprocess.run(
        [sys.executable, "-m", "raysem", "predict", *files], capture_output=True, text=True, check=True
    )
    assert (ran.stdout.count("\n"), ran.stderr) == (1, "")


def test_a_changed_search_or_changed_data_is_refused(done, tmp_path):
    lines = (done.config.parent / "train.jsonl").read_text().splitlines()
    (tmp_path / "train.jsonl").write_text("\n".join(lines[1:]))
    search = "{fgm_epsilon: {low: 1, high: 3}}"
    output = done.run("--set", f"pairs.train={tmp_path}/train.jsonl", "--set", f"pairs.search={search}", status=2)
    assert "pairs.train data differs" in output and "--set name=tiny-2" in output
    assert "pairs.base.search.fgm_epsilon: was {'low': 0.05, 'high': 2.0, 'log': True}, is {'low': 1.0" in output


def test_a_copied_workspace_is_extended_and_leaves_the_original_alone(done, tmp_path):
    def snapshot():
        return {file: file.stat().st_mtime_ns for file in done.workspace.rglob("*")}

    before, original = done.finished(), snapshot()
    with Sweep(done.config, shutil.copytree(done.workspace, tmp_path / "copy")) as copy:
        assert "running" not in copy.run() and copy.finished() == before
        copy.run("--trials", "3", "--set", "resources.cpus=1")
        assert before.items() < copy.finished().items()
        assert copy.check_mirror() == 1 + 3 * 3 + 5 + 25 + 2
        assert len(read_json(copy.folder.results / "summary.json")["pairs"]["trials"]["base"]) == 3
        assert all(run.info.artifact_uri.startswith(copy.workspace.as_uri()) for run in copy.runs()[1])
    assert snapshot() == original


def test_rank_reuses_the_cache_and_sees_changed_data(done, tmp_path):
    workspace = shutil.copytree(done.workspace, tmp_path / "copy")
    data = shutil.copytree(done.config.parent / "words", tmp_path / "words")
    with (data / "corpus2/token/text.txt").open("a") as corpus:
        corpus.write("\nBalta, said the river.")
    command = [sys.executable, "-m", "raysem", "rank", data, "--method", "sgns"]
    command += ["--targets", data / "targets.txt", "--out", tmp_path / "out", "--workspace", workspace]
    command += ["--set", "change.sgns={dimensions: 16, window: 4, negative: 5, epochs: 20}"]
    output = subprocess.run(
        command, env=environment(tmp_path / "home"), capture_output=True, text=True, check=True
    ).stdout

    def spaces(root):
        return {
            file.parent.name
            for file in root.glob("mlruns/cache/*/vectors.npy")
            if (file.parent / "words.json").exists()
        }

    assert "sgns-2-seed-0  done" in output and len(spaces(workspace) - spaces(done.workspace)) == 1
    ranking = pd.read_csv(tmp_path / "out/ranking.tsv", sep="\t", index_col="word")
    assert ranking.loc["balta", ["count1", "count2"]].tolist() == [40, 41]
    assert ranking.changed[["gimmu", "balta"]].tolist() == [1, 0]


def test_a_lone_classifier_takes_both_cores_and_measures_the_same(done, tmp_path):
    with Sweep(done.config, tmp_path / "w", "--set", "pairs=null", "--set", "change.theta.trials=0") as alone:
        alone.run()
    found, expected = (
        pd.read_csv(sweep.folder.results / "rankings/words/ranking.tsv", sep="\t", index_col="word").time_classifier
        for sweep in (alone, done)
    )
    assert found.to_dict() == pytest.approx(expected.to_dict(), rel=1e-3)


def test_change_is_measured_with_the_sweeps_own_bi_encoder_or_a_saved_one(project, tmp_path):
    options = ("--set", "pairs.variants={bi: {}}", "--set", "change={method: encoder, embedding: {model: pairs}}")
    with Sweep(project, tmp_path / "w", *options) as sweep:
        assert "frozen" in sweep.run()
        assert "running" not in sweep.run() and sweep.check_mirror() == 1 + 2 + 18 + 1
    results = sweep.folder.results
    ranking = pd.read_csv(results / "rankings/words/ranking.tsv", sep="\t", index_col="word")
    rank = [sys.executable, "-m", "raysem", "rank", project.parent / "words", "--model", results / "model"]
    rank += ["--method", "encoder"]
    rank += ["--out", tmp_path / "out", "--workspace", sweep.workspace, "--set", "change.max_usages=10"]
    subprocess.run(rank, env=environment(tmp_path / "home"), check=True, capture_output=True)
    again = pd.read_csv(tmp_path / "out/ranking.tsv", sep="\t", index_col="word")
    assert again.score.to_dict() == pytest.approx(ranking.score.to_dict()) and len(again) == len(tiny.WORDS)
