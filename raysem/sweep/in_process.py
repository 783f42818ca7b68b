"""Running a change track's plan in this process, one stage after another, with no Ray, ledger or MLflow."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from raysem.files import Shelf, remove, written_aside
from raysem.sweep import final
from raysem.sweep.config import Config
from raysem.sweep.final_change import Dataset
from raysem.sweep.plan import make_plan
from raysem.sweep.stages import Cache, Job, Stage, replace_artifacts


def run_in_process(config: Config, cache: Cache, results: Path, say: Callable[[str], None]) -> None:
    """`results` is an empty folder. θ is not searched."""
    assert config.change and not config.pairs
    plan = make_plan(config, cache, say)
    for note in plan.notes:
        say(note)
    _run(plan.stages, say)
    _run(plan.plan_close_looks(), say)
    datasets = [Dataset.of(dataset, dataset.measured()) for dataset in plan.datasets]
    summary: dict[str, Any] = {"name": config.name, "paper": None, "pairs": None, "scores": []}
    summary |= {"notes": plan.notes, "config": config.model_dump(mode="json")}
    final.ensemble(_job(results, results), None, None, [], [], [], datasets, config.change.theta.value, summary)


def _run(stages: Iterable[Stage], say: Callable[[str], None]) -> None:
    begun = set()
    for stage in (stage for stage in stages if not stage.done):
        if (name := stage.part_of or stage.name) not in begun:
            begun.add(name)
            say(f"{time.strftime('%H:%M:%S')}  {name}")
        checkpoints = stage.output.path.with_suffix(".checkpoints")
        with written_aside(stage.output.path) as out:
            stage.run(_job(out, checkpoints), replace_artifacts(stage.inputs, lambda artifact: artifact.path))
        remove(checkpoints)


def _job(out: Path, checkpoints: Path) -> Job:
    def device() -> Any:
        import torch

        return torch.device("cuda" if torch.cuda.is_available() else "cpu")

    def saving() -> Any:
        from raysem.encoder.training import Saving

        return Saving(Shelf(checkpoints))

    return Job(out, device, saving, lambda *_: None)
