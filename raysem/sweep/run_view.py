"""The ledger as MLflow's runs."""

import math
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

from raysem.files import digest, read_json
from raysem.pairs.selection import SCORE
from raysem.pipeline.stages import RECORD
from raysem.pipeline.workspace import SweepFolder
from raysem.report.records import ScoreRow
from raysem.sweep.control import Control
from raysem.sweep.ledger.facts import Edition, Ending, StageFacts
from raysem.sweep.ledger.records import Ledger, TrialRecord
from raysem.tracking.runs import Point, Run, Status

_STATUS: dict[str, Status] = {"complete": "FINISHED", "pruned": "FINISHED", "failed": "FAILED", "running": "RUNNING"}
FIRST_SCREEN = "raysem.first_screen"
"""The tag of the runs that `raysem ui` opens on: the winners, and what is running."""
_NOTHING = digest([])
LARGEST_TABLE = 3_000_000
"""Bytes of a file that MLflow also shows as a table. Its UI stalls on more."""


class RunView:
    """The runs that MLflow should hold. Those of finished trials and stages are built once."""

    def __init__(self, ledger: Ledger, folder: SweepFolder, launch: Control | None = None) -> None:
        self.ledger, self.folder, self._launch = ledger, folder, launch
        self.outcome: Ending | None = None
        """Stands in for the ledger's outcome when a full disk kept it from being written."""
        self._finished: dict[str, Run] = {}

    def __call__(self) -> list[Run]:
        facts = self.ledger.facts
        sweep, outcome = facts["sweep"], self.outcome or facts["outcome"]
        ensemble = facts.get("ensemble")
        scores = list(_score_points(ensemble["scores"], ensemble)) if ensemble else []
        # MLflow cannot delete a metric, so a score that is gone becomes NaN.
        withdrawn = _score_points(ensemble.get("withdrawn", ()), ensemble) if ensemble else ()
        datasets = {
            _key(key.removesuffix(" data")): str(value)
            for key, value in sweep["identity"].items()
            if re.search(r"\.(train|augment|select|report|test|senses|text|corpus|gold) data$", key)
            and value not in (None, "held out", _NOTHING)
        }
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
                | {"raysem.encoders": " ".join(facts["encoders"]), FIRST_SCREEN: "yes"}
                | {f"version.{name}": number for name, number in facts["versions"].items()},
                points=scores + [point._replace(value=math.nan) for point in withdrawn],
                datasets=datasets,
            )
        ]
        for study in self.ledger.studies:
            best = self.ledger.best(study)
            for trial in self.ledger.trials(study):
                if "settings" in trial.facts:  # The last thing noted before a trial starts.
                    run = self._finished.get(f"{study}/{trial.number}") or self._trial(trial, outcome)
                    wins = best is not None and best.number == trial.number
                    shown = {
                        "raysem.winner": trial.subject * wins,
                        FIRST_SCREEN: "yes" if wins or run.status == "RUNNING" else "no",
                    }
                    runs.append(replace(run, tags={**run.tags, **shown}))
        stages = self.ledger.stages
        runs += [self._finished.get(key) or self._stage(key, stage) for key, stage in stages.items()]
        runs += self._running_stages(stages) if outcome["state"] == "running" else []
        if ensemble and outcome["state"] != "running" and self._holds(ensemble):
            runs.append(replace(self._ensemble(ensemble, scores), datasets=datasets))
        return runs

    def _holds(self, ensemble: Edition) -> bool:
        """Whether results/ is that very edition, and so may be logged to its run."""
        record = self.folder.results / RECORD
        return record.exists() and read_json(record)["ended"] == ensemble["ended"]

    def _trial(self, trial: TrialRecord, outcome: Ending) -> Run:
        facts, key = trial.facts, f"{trial.study}/{trial.number}"
        tags = {
            "raysem.variant": trial.subject.partition("@")[0] if trial.track == "pairs" else trial.track,
            "raysem.state": trial.state,
        }
        tags |= {f"raysem.{k}": str(v) for k, v in facts.items() if v and k in ("failure", "node", "device", "gold")}
        points = _history_points(trial.history)
        if trial.state in ("complete", "pruned"):
            score = trial.score if trial.score is not None else max(row[SCORE] for row in trial.history)
            closing = {"tuning_rho" if trial.track == "theta" else "score": score} | facts.get("report", {})
            closing |= {"seconds": facts["seconds"]} if "seconds" in facts else {}
            points += [Point(name, value, 0, facts["ended"]) for name, value in closing.items()]
        unfinished: Status = "RUNNING" if self._launch and self._launch.running.is_running(key) else "SCHEDULED"
        status = _STATUS.get(trial.state, unfinished if outcome["state"] == "running" else "KILLED")
        ended = facts["ended"] if trial.state != "unfinished" else outcome.get("ended")
        # The compare page starts with the first three parameters that differ. Those should be the searched ones.
        params = {k: v for k, v in facts["settings"].items() if k != "architecture" or k in trial.params}
        run = Run(key, trial.name, "trial", status, facts["started"], ended, params, tags, points)
        if trial.state != "unfinished":
            self._finished[key] = run
        return run

    def _running_stages(self, done: Container[str]) -> Iterator[Run]:
        for group in self._launch.groups if self._launch else ():
            assert self._launch
            running, key = self._launch.running, group.stage.key
            if group.key not in done and key not in self._launch.finished and running.is_running(key):
                curves, tags = _history_points(running.histories.get(key, [])), {FIRST_SCREEN: "yes"}
                yield Run(
                    group.key,
                    group.stage.name,
                    "stage",
                    "RUNNING",
                    running.started[key],
                    None,
                    group.params,
                    tags,
                    curves,
                )

    def _stage(self, key: str, stage: StageFacts) -> Run:
        points = [Point(name, value, 0, stage["ended"]) for name, value in stage["metrics"].items()]
        tags = {"raysem.node": stage["node"], "raysem.device": stage["device"], "raysem.inputs": stage["inputs"]}
        tags[FIRST_SCREEN] = "no"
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

    def _ensemble(self, ensemble: Edition, scores: list[Point]) -> Run:
        results = self.folder.results
        files = [path for path in sorted(results.rglob("*")) if path.is_file() and not path.name.startswith(".")]
        named = {path.relative_to(results).as_posix(): path for path in files}
        named = {name: path for name, path in named.items() if not name.startswith("model/")}
        tables = {
            name.removeprefix("rankings/").replace("/", "-").replace(".tsv", ".json"): path
            for name, path in named.items()
            if name.endswith(".tsv") and not name.startswith("answer/") and path.stat().st_size < LARGEST_TABLE
        }
        return Run(
            ensemble.get("run", "ensemble"),
            "ensemble",
            "ensemble",
            "FINISHED",
            ensemble["started"],
            ensemble["ended"],
            tags={_key(f"member.{name}"): f"{name}-{member['trial']}" for name, member in ensemble["members"].items()}
            | {FIRST_SCREEN: "yes"},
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


def _score_points(scores: Iterable[ScoreRow], ensemble: Edition) -> Iterator[Point]:
    """An extended sweep makes the ensemble again, and its scores go to the next step."""
    for score in scores:
        name = _key(f"{'synthetic.' * score['synthetic']}{score['subject']}.{score['metric']}")
        for suffix, value in (("", score["value"]), ("_low", score["low"]), ("_high", score["high"])):
            if value is not None:
                yield Point(name + suffix, value, ensemble["edition"], ensemble["ended"])
