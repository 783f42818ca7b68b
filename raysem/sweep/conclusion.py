"""Telling from the ledger and the cache whether a sweep is finished, and publishing its results."""

from collections.abc import Sequence

from raysem.files import read_json, remove
from raysem.pipeline.order import Work, carry_out
from raysem.pipeline.searches import Search, Searched
from raysem.pipeline.stages import Stage
from raysem.pipeline.workspace import SweepFolder
from raysem.report.records import Summary
from raysem.sweep.control import Control
from raysem.sweep.ledger.facts import Edition
from raysem.sweep.ledger.records import Ledger
from raysem.sweep.ledger.trials import found_by, missing


class _Unfinished(Exception):
    """Something has yet to be run."""


class _Inspector:
    """A runner that runs nothing, and gives up at the first thing that would have to be."""

    def __init__(self, control: Control) -> None:
        self.control = control

    def start(self, stages: Sequence[Stage]) -> None:
        self.control.add(stages)

    def wait(self, stages: Sequence[Stage]) -> None:
        if not all(stage.key in self.control.finished for stage in stages):
            raise _Unfinished

    def search(self, searches: Sequence[Search]) -> dict[str, Searched]:
        control = self.control
        named = control.add_searches(searches)
        if any(missing(search, control.ledger) for search in named):
            raise _Unfinished
        return {search.subject: found_by(search, control.ledger, control.folder) for search in named}


def finished_ensemble(work: Work, control: Control) -> Stage | None:
    """The ensemble task, if it and all before it are done, so that Ray need not start."""
    try:
        return carry_out(work, _Inspector(control))
    except _Unfinished:
        return None
    finally:
        control.note_planned()


def publish(stage: Stage, ledger: Ledger, folder: SweepFolder) -> None:
    """Make the task's output the results, and note them in the ledger. A kill between any two steps does no harm."""
    if not stage.is_published:
        if folder.results.exists():
            folder.results.rename(folder.scratch / "old-results")
        stage.output.path.rename(folder.results)
    last, record = ledger.facts.get("ensemble"), stage.record()
    if not last or last["ended"] != record["ended"]:
        summary: Summary = read_json(folder.results / "summary.json")
        earlier = (
            {(row["subject"], row["metric"]): row for row in (*last.get("withdrawn", ()), *last["scores"])}
            if last
            else {}
        )
        kept, number = (
            {(row["subject"], row["metric"]) for row in summary["scores"]},
            last["edition"] + 1 if last else 0,
        )
        edition = Edition(
            edition=number,
            started=record["started"],
            ended=record["ended"],
            scores=summary["scores"],
            members=summary["pairs"]["members"] if summary["pairs"] else {},
            run=f"ensemble/{number}",
            withdrawn=[row for name, row in earlier.items() if name not in kept],
        )
        ledger.note("ensemble", edition)
    remove(folder.scratch / "old-results")
    remove(folder.stages)
