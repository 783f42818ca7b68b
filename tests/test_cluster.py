"""Three Ray nodes on this machine. Two have a fake GPU, and can see neither the driver's folders nor its code."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import campaign
import pytest
from sweeps import Sweep, environment, kill_tree

import raysem

# Ray's fake GPUs must stay fake on a machine that has real ones.
VARIABLES = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "for-this-test"}
VARIABLES |= {"RAY_health_check_period_ms": "1000", "RAY_health_check_initial_delay_ms": "0"}


@pytest.fixture
def cluster(project, tmp_path, unshare):
    """The head's address, and the processes of the GPU nodes by their ids."""
    (tmp_path / "w").mkdir()
    variables, nodes = environment(tmp_path / "home", **VARIABLES), {}
    with ExitStack() as stack:

        def start(*arguments, prefix=()):
            command = [*prefix, sys.executable, Path(__file__).with_name("node.py"), *arguments]
            process = subprocess.Popen(command, env=variables, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
            stack.callback(kill_tree, process)
            address, node = process.stdout.readline().split()
            nodes[node] = process
            return address

        address = start("1", "0")
        nodes.clear()
        hide = 'for folder in "$0" "$1" "$2"; do mount -t tmpfs tmpfs "$folder" || exit; done; shift 2; exec "$@"'
        hidden = [tmp_path / "w", project.parent, Path(raysem.__file__).parent]
        for _ in range(2):
            start("2", "1", address, prefix=[*unshare, "sh", "-c", hide, *hidden])
        yield address, nodes


def test_a_sweep_spreads_over_nodes_and_survives_losing_one(project, tmp_path, cluster):
    import torch

    address, nodes = cluster
    options = (*campaign.LONG, "--trials", "1", "--set", "change.sgns={seeds: 3, epochs: 100}")
    with Sweep(project, tmp_path / "w", *options, RAY_ADDRESS=address, **VARIABLES) as sweep:
        refusal = sweep.run("--set", "resources.cpus_per_trial=3", status=2)
        assert "A trial needs 3 CPUs and 1 GPUs on one node" in refusal

        def both_train():
            running = {t.name: t for t in sweep.trials.values() if t.state == "unfinished" and t.history}
            return running if len(running) == 2 else None

        running = sweep.start().wait_for(both_train, pause=0.1)
        saved = {file.parts[-3]: torch.load(file)["history"] for file in sweep.checkpoints()}
        lost, survivor = nodes
        kill_tree(nodes[lost])
        assert "died (1). The trial resumes from its checkpoint" in sweep.finish()

        for trial in running.values():  # The times in the history show that no evaluation was made again.
            assert sweep.trials[trial.name].history[: len(saved[trial.subject])] == saved[trial.subject]
        pairs = [trial for trial in sweep.trials.values() if trial.track == "pairs"]
        assert all(trial.state == "complete" and trial.facts["node"][-8:] in nodes for trial in pairs)
        assert survivor in {trial.facts["node"][-8:] for trial in pairs}
        stages = sweep.ledger.stages.values()
        assert len({stage["node"] for stage in stages if "sgns" in stage["name"]}) > 1
        sweep.check_mirror()
        assert (sweep.folder.results / "model/members/j_gate/head.safetensors").exists()
