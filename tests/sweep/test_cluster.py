"""Three Ray nodes on this machine. Two have a fake GPU, and can see neither the driver's folders nor its code."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import tiny
from indexed import write
from sweeps import Sweep, environment, kill_tree

import raysem
from raysem.files import read_json
from raysem.pipeline.stages import RECORD

VARIABLES = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "for-this-test"}
VARIABLES |= {"RAY_health_check_period_ms": "1000", "RAY_health_check_initial_delay_ms": "0"}


@pytest.fixture
def cluster(project, tmp_path, unshare):
    """The head's address, and the processes of the GPU nodes by their ids."""
    (tmp_path / "w").mkdir()
    variables, nodes = environment(tmp_path / "home", **VARIABLES), {}
    with ExitStack() as stack:

        def start(*arguments, prefix=()):
            command = [*prefix, sys.executable, Path(__file__).parents[1] / "node.py", *arguments]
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
    with Sweep(project, tmp_path / "w", name="change", RAY_ADDRESS=address, **VARIABLES) as sweep:
        options = ("--set", "name=change", "--set", "pairs=null", "--set", "change.theta.trials=0")
        refusal = sweep.run(*options, "--set", "resources.cpus_per_trial=3", status=2)
        assert "A trial needs 3 CPUs and 1 GPUs on one node" in refusal
        sweep.run(*options)
        where = {stage["name"]: set(stage["node"].split()) for stage in sweep.ledger.stages.values()}
        assert len(where["words/mpe"] | where["words/words"]) > 1
        assert {node[-8:] for node in where["words/time-classifier"] | where["words/classifier-vectors"]} <= set(nodes)

    options = ("--set", "change=null", "--set", "pairs.variants={base: {}, j_gate: {}}", "--trials", "1")
    options += ("--set", "pairs.settings={epochs: 30, evaluations_per_epoch: 1}", "--address", address)
    with Sweep(project, tmp_path / "w", *options, **VARIABLES) as sweep:
        sweep.start().wait_for(lambda: len(sweep.checkpoints()) == 2)  # Only a trial that is running has one.
        saved = {f"{file.parts[-3]}-0": torch.load(file)["history"] for file in sweep.checkpoints()}
        lost, survivor = nodes
        kill_tree(nodes[lost])
        assert "died (1). The trial resumes from its checkpoint" in sweep.finish()
        for name, trial in sweep.trials.items():
            assert (trial.state, trial.facts["node"][-8:], len(trial.history)) == ("complete", survivor, 30)
            assert trial.history[: len(saved[name])] == saved[name]  # With their times: none was made again.
        sweep.check_mirror()
        assert (sweep.folder.results / "model/members/j_gate/head.safetensors").exists()


def test_reading_spreads_over_nodes_and_a_kill_loses_only_the_open_shards(project, tmp_path, cluster):
    address, nodes = cluster
    texts = {f"texts/{1900 + n}.txt": "\n".join(tiny.corpus(n >= 40, 60)[n % 3 :: 3]) * 3 for n in range(80)}
    dataset = f"{{path: {write(tmp_path / 'w', texts) / 'texts'}, periods: '1900-1939,1940-1979', language: none}}"
    change = f"{{datasets: {{words: null, t: {dataset}}}, method: sgns, sgns: {{epochs: 1}}, shard_bytes: 150000}}"
    with Sweep(
        project, tmp_path / "w", "--set", "pairs=null", "--set", f"change={change}", RAY_ADDRESS=address, **VARIABLES
    ) as sweep:

        def shards():
            return {
                own.parent: read_json(own.with_name(RECORD))
                for own in (tmp_path / "w/mlruns/cache").glob("[!.]*/tokens.npz")
            }

        sweep.start().wait_for(lambda: len(shards()) >= 8, pause=0.1)
        kill_tree(sweep.process)
        finished = shards()
        sweep.run()
        every = shards()
        assert len(finished) < len(every) and finished.items() <= every.items()
        assert {record["node"][-8:] for record in every.values()} >= set(nodes)


SHARES = """
from raysem.sweep.cluster.allotment import allot
from raysem.sweep.cluster.connection import choose_address, connected
from raysem.config.schema import Resources

with connected(choose_address(None), Resources(cpus=2)):
    import ray
    from ray.core.generated.autoscaler_pb2 import ClusterConfig, NodeGroupConfig

    print(allot(Resources(gpus_per_trial=0), 3), allot(Resources(cpus_per_trial=9, autoscale=True), 3).slots)
    promise = ClusterConfig(node_group_configs=[NodeGroupConfig(resources={"CPU": 16, "GPU": 2}, max_count=4)])
    ray._private.worker.global_worker.gcs_client.report_cluster_config(promise.SerializeToString())
    print(allot(Resources(cpus_per_trial=4, gpus_per_trial=0.5), 3))
"""


def test_resources_that_an_autoscaler_promises_are_waited_for(tmp_path):
    variables = environment(tmp_path, CUDA_VISIBLE_DEVICES="")
    printed = subprocess.run([sys.executable, "-c", SHARES], env=variables, capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines() == [
        "Allotment(cpus=1, gpus=0.0, slots=2) 3",
        "Allotment(cpus=4, gpus=0.5, slots=3)",
    ]
