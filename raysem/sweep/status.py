"""The state of a workspace's sweeps, from their ledgers alone."""

from collections import Counter
from typing import TypedDict

from filelock import FileLock, Timeout

from raysem.pipeline.workspace import SweepFolder, Workspace
from raysem.sweep.ledger.facts import Ending, Planned
from raysem.sweep.ledger.records import Ledger


class SearchState(TypedDict):
    planned: int
    complete: int
    pruned: int
    failed: int
    unfinished: int
    best_score: float | None


class SweepState(TypedDict):
    name: str
    state: str
    reason: str | None
    stages: dict[str, int]
    trials: dict[str, SearchState]
    results: str | None


def sweep_states(workspace: Workspace) -> list[SweepState]:
    return list(map(_state, workspace.folders()))


def _state(folder: SweepFolder) -> SweepState:
    ledger = Ledger(folder.journal)
    outcome = ledger.facts.get("outcome", Ending(state="running"))
    state, planned = outcome["state"], ledger.facts.get("planned", Planned(stages=0, trials={}))
    if state == "running" and not _has_driver(folder):
        state = "interrupted"
    trials: dict[str, SearchState] = {}
    for study in dict.fromkeys([*planned["trials"], *ledger.studies]):
        begun, best = ledger.trials(study), ledger.best(study)
        counts = Counter(trial.state for trial in begun)
        trials[study.removeprefix("pairs/")] = {
            "planned": max(planned["trials"].get(study, 0), len(begun)),
            "complete": counts["complete"],
            "pruned": counts["pruned"],
            "failed": counts["failed"],
            "unfinished": counts["unfinished"],
            "best_score": best.score if best else None,
        }
    return {
        "name": folder.path.name,
        "state": state,
        "reason": outcome.get("reason"),
        "stages": {"done": len(ledger.stages), "planned": max(planned["stages"], len(ledger.stages))},
        "trials": trials,
        "results": str(folder.results) if folder.results.exists() else None,
    }


def _has_driver(folder: SweepFolder) -> bool:
    try:
        with FileLock(folder.lock, timeout=0):
            return False
    except Timeout:
        return True
