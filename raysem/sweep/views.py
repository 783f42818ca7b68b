"""The ledger as others see it: MLflow's runs, and the terminal's rows."""

import re
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from raysem.pairs.selection import SCORE
from raysem.report.terminal import Row
from raysem.sweep.control import Control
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
        tables = {f"{name.removeprefix('rankings/')[:-4].replace('/', '-')}.json": path for name, path in named.items()
                  if name.endswith(".tsv") and not name.startswith("answer/")}  # fmt: skip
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


def rows(control: Control) -> list[Row]:
    """A row for each stage, each trial that has begun, and each search's trials to come."""
    paces, table = dict(control.board.paces), []
    for group in control.groups:
        key, parts_done = group.stage.key, sum(part.key in control.finished for part in group.parts)
        if key in control.finished:
            table.append(Row(group.stage.name, "done"))
            continue
        if 0 < parts_done < len(group.parts):
            control.board.advance(key, parts_done, len(group.parts))
        pace = paces.get(key)
        table.append(
            Row(group.stage.name, "running", pace.step, pace.steps, pace.seconds_left)
            if pace
            else Row(group.stage.name, "waiting")
        )
    for search in control.searches:
        trials = control.ledger.trials(search.study)
        durations = [t.facts["ended"] - t.facts["started"] for t in trials[-10:] if t.state != "unfinished"]
        name = search.study.removeprefix("pairs/")
        if search.study.startswith("theta/"):
            done = sum(trial.state != "unfinished" for trial in trials)
            table.append(Row(name, "done" if done >= search.trials else "running", done, search.trials))
            continue
        for trial in trials:
            best = max((row[SCORE] for row in trial.history), default=None)
            values = (
                f"{key}={value:.2g}" if isinstance(value, float) else f"{key}={value}"
                for key, value in trial.params.items()
            )
            detail = trial.facts.get("failure") or " ".join(values)
            if pace := paces.get(f"{search.study}/{trial.number}"):
                table.append(Row(trial.name, "running", pace.step, pace.steps, pace.seconds_left, best, detail))
                durations += [pace.seconds_in_all] if pace.seconds_in_all else []
            else:
                state = {"unfinished": "waiting", "complete": "done"}.get(trial.state, trial.state)
                table.append(Row(trial.name, state, score=best, detail=detail))
        if (to_come := search.trials - len(trials)) > 0:
            left = to_come * fmean(durations) / control.slots if durations else None
            table.append(Row(name, "queued", seconds_left=left, detail=f"{to_come} more"))
    state = "waiting" if not control.last else "done" if control.last.key in control.finished else "running"
    return [*table, Row("ensemble", state)]
