"""Long fault campaigns on tiny models. `scripts/faults` runs them, and the tests use their short forms."""

import argparse
import os
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path

import psutil
import tiny
from sweeps import Sweep, free_port, mlflow_server

from raysem.files import content_hash

LONG = ("--set", "pairs.settings.epochs=12", "--set", "resources.checkpoint_seconds=0.2")
LONG += ("--set", "pairs.settings.evaluations_per_epoch=1", "--set", "change.classifier.epochs=8")
MOMENTS = ("start-up", "any time", "checkpoint write", "ensemble")
BLOWS = ("driver -9", "SIGTERM", "worker -9")


def outcome(sweep):
    """What an interrupted sweep must share with one that was left alone."""
    curves = {name: [row | {"time": 0} for row in t.history] for name, t in sweep.trials.items() if t.track == "pairs"}
    results = sweep.folder.results
    return curves, content_hash(results / "model/members"), (results / "rankings/words/ranking.tsv").read_text()


def strike(sweep, moment, blow, rng):
    """Wait for the moment and deal the blow. Returns False if the sweep ended first."""

    def writing(pattern):
        with suppress(OSError):
            return any(sweep.folder.scratch.glob(f".aside-*/{pattern}"))

    def victims():
        with suppress(psutil.Error):
            kinds = "ResourceTrainable", "training", "inference", "plain"
            return [worker for kind in kinds for worker in sweep.workers(f"ray::{kind}")]

    due = time.monotonic() + (rng.uniform(0.3, 7) if moment == "start-up" else rng.uniform(7, 25))
    has_come = {"checkpoint write": lambda: writing("checkpoint.pt"), "ensemble": lambda: writing("results-*")}.get(
        moment, lambda: time.monotonic() > due
    )
    targets = []
    while not (has_come() and (blow != "worker -9" or (targets := victims()))):
        if sweep.process.poll() is not None:
            return False
        time.sleep(0.002)
    if blow == "worker -9":
        with suppress(psutil.NoSuchProcess):
            rng.choice(targets).kill()
    elif blow == "SIGTERM":
        rng.choice([os.kill, os.killpg])(sweep.process.pid, signal.SIGTERM)
        # Before Python has set its handler, and after it has dropped it, the signal simply ends the process.
        assert sweep.process.wait(timeout=200) in (0, 130, -signal.SIGTERM), sweep.output
    else:
        sweep.process.kill()
        sweep.process.wait()
    return True


def endure(sweep, blows, rng):
    """Deal the blows, starting the sweep again as needed, then let it finish. Returns those that landed."""
    finished, landed = {}, []

    def check():
        now = sweep.finished()
        assert {key: now.get(key) for key in finished} == finished, "finished work was lost or done again"
        finished.update(now)

    sweep.start()
    for moment, blow in blows:
        if not strike(sweep, moment, blow, rng):
            break
        landed.append((moment, blow))
        check()
        if sweep.process.poll() is not None:
            sweep.start()
    sweep.finish()
    check()
    sweep.check_mirror()
    return landed


def kills(folder, wanted, seed):
    config, rng, tally = tiny.write_project(folder), random.Random(seed), Counter()
    with Sweep(config, folder / "undisturbed", *LONG) as control:
        control.run()
    for number in count(1):
        blows = [(rng.choice(MOMENTS[:3]), rng.choice(BLOWS)) for _ in range(14)]
        blows += [("ensemble", blow) for blow in rng.sample(BLOWS, 3)]
        with Sweep(config, folder / f"struck-{number}", *LONG) as sweep:
            tally.update(endure(sweep, blows, rng))
        assert outcome(sweep) == outcome(control), "the results differ from those of the undisturbed sweep"
        print(f"Sweep {number} ended as the undisturbed one did. {tally.total()} kills so far.", flush=True)
        if tally.total() >= wanted:
            break
    for moment in MOMENTS:
        print(f"{moment:18}", *(f"{blow}: {tally[moment, blow]:2}" for blow in BLOWS), sep="   ")


def many_trials(folder, trials, further=20):
    """Seconds between trials in each fifth of a sweep, and from a relaunch to the first finished trial."""
    options = ("--set", "change=null", "--set", "pairs.variants={s_gate: null, j_gate: null, base: {}}")
    options += ("--set", "pairs.settings={epochs: 1, batch_size: 64, evaluations_per_epoch: 1}")
    with Sweep(tiny.write_project(folder), folder / "many", *options) as sweep:
        sweep.start("--trials", str(trials + further))
        driver, cpu = psutil.Process(sweep.process.pid), []
        for fifth in range(6):
            reached = max(fifth * trials // 5, 2)
            sweep.wait_for(lambda n=reached: f" base-{n} " in sweep.output, pause=0.1)
            cpu.append((reached, sum(driver.cpu_times()[:2]), time.monotonic()))
        sweep.process.kill()
        sweep.process.wait()
        before, relaunched = sweep.finished(), time.time()
        sweep.run("--trials", str(trials + further))
        after = sweep.finished()
        assert {key: after[key] for key in before} == before
        runs = sweep.check_mirror()
    spans = [(b[0], (b[1] - a[1]) / (b[0] - a[0]), (b[2] - a[2]) / (b[0] - a[0])) for a, b in pairwise(cpu)]
    return (
        spans,
        min(after[key][0] for key in after.keys() - before.keys() if key.startswith("base")) - relaunched,
        runs,
    )


def outage(folder, seconds, backend):
    """Stop an MLflow server in mid-sweep, and compare it with the ledger at the end."""
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    with Sweep(tiny.write_project(folder), folder / "outage", *LONG, "--tracking-uri", uri) as sweep:
        with mlflow_server(folder, port, backend):
            sweep.start("--trials", str(seconds // 2)).wait_for(lambda: "j_gate-1  running" in sweep.output)
        before = len(sweep.finished())
        time.sleep(seconds)
        print(f"{len(sweep.finished()) - before} trials and stages finished while the server was down.")
        with mlflow_server(folder, port, backend):
            assert sweep.process.poll() is None, "the sweep ended before the server was back"
            output = sweep.finish()
            assert "MLflow is behind" in output and "not up to date" not in output
            print(f"The server holds the ledger's {sweep.check_mirror(uri)} runs, and each of its points once.")
            client, runs = sweep.runs(uri)
            (ensemble,) = (run for run in runs if run.info.run_name == "ensemble")
            copy = client.download_artifacts(ensemble.info.run_id, "model/data", str(folder))
            assert content_hash(Path(copy)) == content_hash(sweep.folder.results / "model")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/faults", description=__doc__)
    parser.add_argument("campaign", choices=["kills", "trials", "outage"])
    parser.add_argument("--count", type=int, help="kills (50 at least), trials (500), or seconds of outage (60)")
    parser.add_argument("--backend", help="the MLflow server's database, such as postgresql://... (default: SQLite)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    scratch = Path(tempfile.mkdtemp(prefix="raysem-faults-"))
    print(f"Working in {scratch}", flush=True)
    if arguments.campaign == "kills":
        kills(scratch, arguments.count or 50, arguments.seed)
    elif arguments.campaign == "outage":
        outage(scratch, arguments.count or 60, arguments.backend)
    else:
        spans, resumed, runs = many_trials(scratch, arguments.count or 500)
        for reached, cpu, wall in spans:
            print(f"Up to trial {reached}: {cpu * 1000:.0f} ms of driver CPU and {wall * 1000:.0f} ms for each trial")
        print(f"After a kill, the first trial was finished in {resumed:.1f} s. MLflow has {runs} runs.")
