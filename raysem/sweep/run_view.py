"""The ledger as MLflow's runs."""

import re
from collections.abc import Iterator
from typing import Any

from raysem.pairs.selection import SCORE
from raysem.sweep.ledger import Ledger, TrialRecord
from raysem.sweep.workspace import SweepFolder
from raysem.tracking.runs import Point, Run, Status

_STATUS: dict[str, Status] = {"complete": "FINISHED", "pruned": "FINISHED", "failed": "FAILED", "running": "RUNNING"}


class RunView:
    """The runs that MLflow should hold. Those of finished trials and stages are built once."""

    def __init__(self, ledger: Ledger, folder: SweepFolder) -> None:
        self.ledger, self.folder = ledger, folder
        self.outcome: dict[str, Any] | None = None
        """Stands in for the ledger's outcome when a full disk kept it from being written."""
        self._finished: dict[str, Run] = {}

    def __call__(self) -> list[Run]:
        facts = self.ledger.facts
        sweep, outcome = facts["sweep"], self.outcome or facts["outcome"]
        ensemble = facts.get("ensemble")
        scores = list(_score_points(ensemble)) if ensemble else []
        runs = [
            Run(
                "sweep",
                self.folder.path.name,
                "sweep",
                _STATUS.get(outcome["state"], "KILLED"),
                sweep["started"],
                outcome.get("ended"),
                params={_key(key): value for key, value in sweep["identity"].items()},
                tags={"raysem.state": outcome["state"], "raysem.failure": outcome.get("reason", "")}
                | {"raysem.encoders": " ".join(facts["encoders"])}
                | {f"version.{name}": number for name, number in facts["versions"].items()},
                points=scores,
            )
        ]
        for study in self.ledger.studies:
            for trial in self.ledger.trials(study):
                if "settings" in trial.facts:  # The last thing noted before a trial starts.
                    runs.append(self._finished.get(f"{study}/{trial.number}") or self._trial(trial, outcome))
        runs += [self._finished.get(key) or self._stage(key, stage) for key, stage in self.ledger.stages.items()]
        if ensemble and outcome["state"] != "running" and self.folder.results.exists():
            runs.append(self._ensemble(ensemble, scores))
        return runs

    def _trial(self, trial: TrialRecord, outcome: dict[str, Any]) -> Run:
        facts, key = trial.facts, f"{trial.study}/{trial.number}"
        tags = {"raysem.variant": trial.subject if trial.track == "pairs" else "theta", "raysem.state": trial.state}
        tags |= {f"raysem.{name}": facts[name] for name in ("failure", "node", "device", "gold") if facts.get(name)}
        points = _history_points(trial.history)
        if trial.state in ("complete", "pruned"):
            score = trial.score if trial.score is not None else max(row[SCORE] for row in trial.history)
            closing = {"score" if trial.track == "pairs" else "tuning_rho": score} | facts.get("report", {})
            points += [Point(name, value, 0, facts["ended"]) for name, value in closing.items()]
        status = _STATUS.get(trial.state, "RUNNING" if outcome["state"] == "running" else "KILLED")
        ended = facts["ended"] if trial.state != "unfinished" else outcome.get("ended")
        # The compare page starts with the first three parameters that differ. Those should be the searched ones.
        params = {k: v for k, v in facts["settings"].items() if k != "architecture" or k in trial.params}
        run = Run(key, trial.name, "trial", status, facts["started"], ended, params, tags, points)
        if trial.state != "unfinished":
            self._finished[key] = run
        return run

    def _stage(self, key: str, stage: dict[str, Any]) -> Run:
        points = [Point(name, value, 0, stage["ended"]) for name, value in stage["metrics"].items()]
        tags = {f"raysem.{name}": stage[name] for name in ("node", "device", "inputs")}
        self._finished[key] = Run(
            key,
            stage["name"],
            "stage",
            "FINISHED",
            stage["started"],
            stage["ended"],
            stage["params"],
            tags,
            points + _history_points(stage["history"]),
        )
        return self._finished[key]

    def _ensemble(self, ensemble: dict[str, Any], scores: list[Point]) -> Run:
        results = self.folder.results
        files = [path for path in sorted(results.rglob("*")) if path.is_file() and not path.name.startswith(".")]
        named = {path.relative_to(results).as_posix(): path for path in files}
        named = {name: path for name, path in named.items() if not name.startswith("model/")}
        tables = {
            name.removeprefix("rankings/").replace("/", "-").replace(".tsv", ".json"): path
            for name, path in named.items()
            if name.endswith(".tsv") and not name.startswith("answer/")
        }
        return Run(
            "ensemble",
            "ensemble",
            "ensemble",
            "FINISHED",
            ensemble["started"],
            ensemble["ended"],
            tags={f"member.{name}": f"{name}-{member['trial']}" for name, member in ensemble["members"].items()},
            points=scores,
            tables=tables,
            files=named,
            model=results / "model" if ensemble["members"] else None,
        )


def _key(text: str) -> str:
    """MLflow refuses a whole batch over one key with another character."""
    return re.sub(r"[^\w.-]+", "_", text)[:250]


def _history_points(history: list[dict[str, float]]) -> list[Point]:
    return [
        Point(name, value, int(row["step"]), row["time"])
        for row in history
        for name, value in row.items()
        if name not in ("step", "time")
    ]


def _score_points(ensemble: dict[str, Any]) -> Iterator[Point]:
    """An extended sweep makes the ensemble again, and its scores go to the next step of the same run."""
    for score in ensemble["scores"]:
        name = _key(f"{'synthetic.' * score['synthetic']}{score['subject']}.{score['metric']}")
        for suffix, field in (("", "value"), ("_low", "low"), ("_high", "high")):
            if score[field] is not None:
                yield Point(name + suffix, score[field], ensemble["edition"], ensemble["ended"])
