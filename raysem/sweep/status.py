"""The state of a workspace's sweeps, from their ledgers alone."""

from collections import Counter
from typing import Any

from filelock import FileLock, Timeout

from raysem.sweep.ledger import Ledger
from raysem.sweep.workspace import SweepFolder, Workspace


def sweep_states(workspace: Workspace) -> list[dict[str, Any]]:
    return [_state(SweepFolder(journal.parent)) for journal in sorted(workspace.sweeps.glob("*/ledger.jsonl"))]


def _state(folder: SweepFolder) -> dict[str, Any]:
    ledger = Ledger(folder.journal)
    outcome, planned = ledger.facts.get("outcome", {}), ledger.facts.get("planned", {"stages": 0, "trials": {}})
    state = outcome.get("state", "running")
    if state == "running" and not _has_driver(folder):
        state = "interrupted"
    trials = {}
    for study in dict.fromkeys([*planned["trials"], *ledger.studies]):
        begun, best = ledger.trials(study), ledger.best(study)
        counts = Counter(trial.state for trial in begun)
        trials[study.removeprefix("pairs/")] = {
            "planned": max(planned["trials"].get(study, 0), len(begun)),
            **{name: counts[name] for name in ("complete", "pruned", "failed", "unfinished")},
            "best_score": best and best.score,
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
