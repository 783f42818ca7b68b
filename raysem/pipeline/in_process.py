"""Running a change track's plan in this process, one stage after another, with no Ray, ledger or MLflow."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from raysem.config.schema import Config
from raysem.errors import InputError
from raysem.files import Shelf, remove, written_aside
from raysem.pipeline.order import Work, carry_out
from raysem.pipeline.plan import make_plan
from raysem.pipeline.searches import Search, Searched
from raysem.pipeline.stages import Cache, Job, Stage, replace_artifacts


def run_in_process(config: Config, cache: Cache, scratch: Path, say: Callable[[str], None]) -> Path:
    """Returns the results' folder, which lies in `scratch`."""
    if config.pairs:
        raise InputError("The pairs track needs Ray, which runs its trials. Use `raysem sweep`.")
    if config.change and config.change.search:
        raise InputError("change.search needs a sweep's ledger, which keeps its trials. Use `raysem sweep`.")
    plan = make_plan(config, cache, say)
    for note in plan.notes:
        say(note.text)
    return carry_out(Work(plan, scratch, scratch / "results", say), InProcess(say)).output.path


class InProcess:
    """A runner that does each stage as it is started."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say

    def start(self, stages: Sequence[Stage]) -> None:
        begun = set()
        for stage in (stage for stage in stages if not stage.done):
            if (name := stage.part_of or stage.name) not in begun:
                begun.add(name)
                self.say(f"{time.strftime('%H:%M:%S')}  {name}")
            checkpoints = stage.output.path.with_suffix(".checkpoints")
            with written_aside(stage.output.path) as out:
                stage.run(_job(out, checkpoints), replace_artifacts(stage.inputs, lambda artifact: artifact.path))
            remove(checkpoints)

    def wait(self, stages: Sequence[Stage]) -> None:
        """They were done as they were started."""

    def search(self, searches: Sequence[Search]) -> dict[str, Searched]:
        """θ is not searched, and so is the paper's heuristic."""
        return {}


def _job(out: Path, checkpoints: Path) -> Job:
    def device() -> Any:
        import torch

        return torch.device("cuda" if torch.cuda.is_available() else "cpu")

    def saving() -> Any:
        from raysem.encoder.training import Saving

        return Saving(Shelf(checkpoints))

    return Job(out, device, saving, lambda *_: None)
