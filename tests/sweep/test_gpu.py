"""A real sweep under Ray on a real GPU."""

import pytest
import torch
from sweeps import Sweep

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def test_four_trials_share_a_card_and_a_killed_one_resumes(project, tmp_path):
    options = ("--set", "resources={cpus: 4, gpus_per_trial: 0.25}", "--trials", "1")
    options += ("--set", "pairs.variants={base: {}, s_gate: {}, j_gate: {}, bi: {}}")
    options += ("--set", "pairs.settings.epochs=100", "--set", "change=null")
    options += ("--set", "pairs.settings.evaluations_per_epoch=1", "--set", "resources.checkpoint_seconds=0.2")
    with Sweep(project, tmp_path / "w", *options) as sweep:
        sweep.start().wait_for(lambda: len(sweep.checkpoints()) == 4, pause=0.2)
        before = {name: trial.history for name, trial in sweep.trials.items()}
        workers = sweep.workers("ray::ResourceTrainable")
        assert len(workers) == 4 and all(len(history) < 100 for history in before.values())
        workers[0].kill()
        sweep.finish()
        for name, history in before.items():
            trial = sweep.trials[name]
            assert trial.state == "complete" and trial.facts["device"].startswith("cuda")
            assert len(trial.history) == 100 and trial.history[: len(history)] == history
        assert sweep.check_mirror() >= 4 + 2
