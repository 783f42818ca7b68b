"""A running sweep as the terminal's rows."""

from collections.abc import Iterator
from statistics import fmean

from raysem.pairs.selection import SCORE
from raysem.pipeline.searches import Search
from raysem.report.terminal import Row
from raysem.sweep.control import Control, Group


def rows(control: Control) -> list[Row]:
    """A row for each stage, each trial that has begun, and each search's trials to come."""
    stages = [_stage_row(group, control) for group in control.groups]
    trials = [row for search in control.searches for row in _search_rows(search, control)]
    state = "waiting" if not control.last else "done" if control.last.key in control.finished else "running"
    return [*stages, *trials, Row("ensemble", state)]


def _stage_row(group: Group, control: Control) -> Row:
    name, key = group.stage.name, group.stage.key
    if key in control.finished:
        return Row(name, "done")
    if 0 < (parts_done := sum(part.key in control.finished for part in group.parts)) < len(group.parts):
        control.running.advance(key, parts_done, len(group.parts))
    pace = control.running.paces.get(key)
    return Row(name, "running", pace.step, pace.steps, pace.seconds_left) if pace else Row(name, "waiting")


def _search_rows(search: Search, control: Control) -> Iterator[Row]:
    trials = control.ledger.trials(search.study)
    if search.study.startswith("theta/"):
        done = sum(trial.state != "unfinished" for trial in trials)
        yield Row(f"{search.subject}/theta", "done" if done >= search.trials else "running", done, search.trials)
        return
    durations = [t.facts["ended"] - t.facts["started"] for t in trials[-10:] if t.state != "unfinished"]
    for trial in trials:
        best = max((row[SCORE] for row in trial.history), default=trial.score)
        values = (f"{k}={v:.2g}" if isinstance(v, float) else f"{k}={v}" for k, v in trial.params.items())
        detail = trial.facts.get("failure") or " ".join(values)
        if pace := control.running.paces.get(f"{search.study}/{trial.number}"):
            yield Row(trial.name, "running", pace.step, pace.steps, pace.seconds_left, best, detail)
            durations += [pace.seconds_in_all] if pace.seconds_in_all else []
        else:
            state = {"unfinished": "waiting", "complete": "done"}.get(trial.state, trial.state)
            yield Row(trial.name, state, score=best, detail=detail)
    if (to_come := search.trials - len(trials)) > 0:
        left = to_come * fmean(durations) / control.slots if durations else None
        yield Row(search.subject, "queued", seconds_left=left, detail=f"{to_come} more")
