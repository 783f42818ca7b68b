"""Kills, failing trials, a full disk and a dead MLflow server. `scripts/faults` runs the long forms."""

import base64
import random
import signal
from pathlib import Path

import campaign
from sweeps import Sweep, free_port, mlflow_server

PAIRS_ONLY = ("--set", "change=null", "--set", "pairs.variants={base: {}}")


def test_kills_lose_nothing_and_double_nothing(project, tmp_path):
    blows = [("checkpoint write", "driver -9"), ("checkpoint write", "worker -9"), ("checkpoint write", "SIGTERM")]
    blows += [("ensemble", "driver -9")]
    with Sweep(project, tmp_path / "struck", *campaign.LONG, "--trials", "1") as sweep:
        assert campaign.endure(sweep, blows, random.Random(0)) == blows
        assert [trial.state for trial in sweep.trials.values()] == ["complete"] * (3 + 5)
        assert all(len(trial.history) == 12 for trial in sweep.trials.values() if trial.track == "pairs")


def test_an_interrupt_takes_a_checkpoint_inside_the_epoch(project, tmp_path):
    import torch

    slow = "pairs.settings={epochs: 1, batch_size: 1, evaluations_per_epoch: 1, mlp_size: 150000}"
    with Sweep(project, tmp_path / "w", *PAIRS_ONLY, "--set", slow, "--trials", "1") as sweep:
        sweep.start().wait_for(lambda: "base-0  running" in sweep.output)
        assert not sweep.checkpoints()
        sweep.process.send_signal(signal.SIGINT)
        assert "Run the same command again" in sweep.finish(status=130)
        assert 0 < torch.load(sweep.checkpoints()[0])["step"] < 56
        assert {run.info.status for run in sweep.runs()[1]} == {"KILLED"}


def test_failures_stay_with_their_trials_and_a_lost_variant_ends_the_sweep(project, tmp_path):
    variants = "pairs.variants={base: {}, huge: {mlp_size: 100000000000}, wild: {fgm_epsilon: 1.0e+38}}"
    with Sweep(project, tmp_path / "w", "--set", "change=null", "--set", variants) as sweep:
        output = sweep.run("--trials", "8", "--set", "pairs.prune_after=1", "--set", "resources.cpus=1", status=1)
        assert "All 8 trials of huge failed" in output and not sweep.folder.results.exists()
        assert "Out of memory" in output and "NaN" in output
        assert {t.state for t in sweep.trials.values() if t.subject == "base"} == {"complete", "pruned"}
        runs = {run.info.run_name: run for run in sweep.runs()[1]}
        assert {runs[name].info.status for name in ("tiny", "huge-0", "wild-0")} == {"FAILED"}
        assert "NaN" in runs["wild-0"].data.tags["raysem.failure"]


def test_a_full_disk_stops_the_sweep_and_it_resumes(project, tmp_path, unshare):
    """The trial's 20 MB of weights and checkpoint do not fit in 8 MB. The disk then grows, and the sweep goes on."""
    (tmp_path / "w").mkdir()
    script = 'mount -t tmpfs -o size=8m tmpfs "$0" && { "$@"; echo "first status $?"; }'
    script += ' && mount -o remount,size=300m "$0" && "$@" && cp -r "$0" "$0-after"'
    options = (*PAIRS_ONLY, "--set", "pairs.settings.mlp_size=10000", "--trials", "1")
    with Sweep(project, tmp_path / "w", *options) as sweep:
        output = sweep.start(prefix=[*unshare, "sh", "-c", script, tmp_path / "w"]).finish()
    assert "The disk is full" in output and "first status 1" in output and "Traceback" not in output
    after = Sweep(project, tmp_path / "w-after")
    assert [trial.state for trial in after.trials.values()] == ["complete"] and after.check_mirror() == 3


def test_a_dead_server_holds_nothing_up_and_catches_up_later(project, tmp_path):
    port, secret = free_port(), base64.b32encode(random.randbytes(10)).decode()
    plain = f"http://127.0.0.1:{port}"
    options = (*PAIRS_ONLY, "--tracking-uri", f"http://someone:{secret}@127.0.0.1:{port}")
    with Sweep(project, tmp_path / "w", *options) as sweep:
        with mlflow_server(tmp_path, port):
            sweep.start().wait_for(lambda: sweep.workers("ray::ResourceTrainable"), pause=0.2)
            (raylet,) = (worker for worker in sweep.workers("") if worker.name() == "raylet")
            (session,) = (Path(a.partition("=")[2]) for a in raylet.cmdline() if a.startswith("--session_dir="))
            logs = b"".join(file.read_bytes() for file in session.rglob("*") if file.is_file())
        output = sweep.finish()
        assert logs and secret.encode() not in logs and not session.exists()
        assert "MLflow is not up to date" in output and sweep.folder.results.exists()
        with mlflow_server(tmp_path, port):
            output += sweep.run()
            assert sweep.check_mirror(plain) == 4
            client, runs = sweep.runs(plain)
            (ensemble,) = (run for run in runs if run.info.run_name == "ensemble")
            (model,) = client.search_logged_models([ensemble.info.experiment_id])
            assert (model.status, model.source_run_id) == ("READY", ensemble.info.run_id)
    assert secret not in output
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert not [file for file in files if secret.encode() in file.read_bytes()]


def test_many_trials_resume_with_one_run_each(tmp_path):
    *_, runs = campaign.many_trials(tmp_path, 15, further=5)
    assert runs == 20 + 2
