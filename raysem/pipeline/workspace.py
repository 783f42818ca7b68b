"""Where a sweep's files lie."""

import os
from dataclasses import dataclass
from pathlib import Path

from raysem.errors import InputError, suggest


@dataclass(frozen=True)
class Workspace:
    """The folder of all sweeps. It follows MLflow's convention, so a bare `mlflow ui` in `root` shows them."""

    root: Path

    @classmethod
    def at(cls, given: Path | None) -> "Workspace":
        return cls(lasting(given or Path()))

    @property
    def database(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def artifacts(self) -> Path:
        return self.root / "mlruns" / "artifacts"

    @property
    def cache(self) -> Path:
        return self.root / "mlruns" / "cache"

    @property
    def sweeps(self) -> Path:
        return self.root / "mlruns" / "sweeps"

    def folders(self) -> list["SweepFolder"]:
        return [SweepFolder(journal.parent) for journal in sorted(self.sweeps.glob("*/ledger.jsonl"))]

    def sweep_named(self, name: str) -> "SweepFolder":
        if name not in (known := {folder.path.name: folder for folder in self.folders()}):
            raise InputError(
                f"There is no sweep {name} in {self.root}. {suggest(name, known) if known else 'Give its --workspace.'}"
            )
        return known[name]


def lasting(path: Path) -> Path:
    """`path` made absolute. `ray job submit` starts in a folder that Ray deletes, so there it goes under `~/raysem`."""
    path = path.expanduser()
    in_job = "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ and "runtime_resources" in Path.cwd().parts
    return (Path.home() / "raysem" / path if in_job else path).resolve()


@dataclass(frozen=True)
class SweepFolder:
    """One sweep's own files."""

    path: Path

    @property
    def journal(self) -> Path:
        return self.path / "ledger.jsonl"

    @property
    def lock(self) -> Path:
        return self.path / "driver.lock"

    @property
    def scratch(self) -> Path:
        """Half-written files and the request to stop. Each launch empties it."""
        return self.path / "scratch"

    @property
    def results(self) -> Path:
        return self.path / "results"

    @property
    def needs(self) -> Path:
        """The keys of what it uses of the cache."""
        return self.path / "needs.json"

    @property
    def receipt(self) -> Path:
        """Of its runs in MLflow."""
        return self.path / "mirrored.json"

    @property
    def trials(self) -> Path:
        return self.path / "trials"

    def trial(self, variant: str, number: int) -> Path:
        return self.trials / variant / str(number)

    @property
    def stages(self) -> Path:
        """Checkpoints of unfinished stages."""
        return self.path / "stages"
