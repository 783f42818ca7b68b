"""A running sweep on the terminal: a live table, or plain lines where the output is not a terminal."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import Any, NamedTuple

from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from raysem.report import summary as summaries
from raysem.report.records import Summary

QUIET_SECONDS = 60
"""Plain output repeats a running row's progress this often."""

_STYLES = {"running": "cyan", "done": "green", "pruned": "yellow", "failed": "red", "waiting": "dim", "queued": "dim"}


class Row(NamedTuple):
    name: str
    state: str
    step: int = 0
    steps: int = 0
    seconds_left: float | None = None
    score: float | None = None
    detail: str = ""

    @property
    def cells(self) -> list[str]:
        progress = f"{self.step}/{self.steps}" if self.steps else ""
        left = "" if self.seconds_left is None else f"{timedelta(seconds=round(self.seconds_left))} left"
        return [
            self.name,
            self.state,
            progress,
            left,
            "" if self.score is None else f"score {self.score:.3f}",
            self.detail,
        ]


class Terminal:
    def __init__(self) -> None:
        # Without markup, brackets in a user's words stay text.
        self.console = Console(markup=False, highlight=False, emoji=False)
        if not self.console.is_terminal:
            self.console.width = 200

    def say(self, message: str) -> None:
        self.console.print(message, soft_wrap=True)

    def busy(self, message: str) -> Any:
        return self.console.status(message) if self.console.is_terminal else nullcontext()

    def table(self, table: summaries.Table) -> None:
        shown = Table(*table.header, box=box.SIMPLE_HEAD, show_edge=False)
        for row in table.rows:
            shown.add_row(*row)
        self.console.print(f"\n{table.title}", style="bold")
        if table.rows:
            self.console.print(shown)

    def summary(self, summary: Summary) -> None:
        for table in [*summaries.winners_tables(summary), *summaries.tables(summary)]:
            self.table(table)
        for name, ranking in summary["change"].items():
            self.console.print(f"\n{summaries.ranking_heading(name, ranking)}", style="bold")
            self.say("\n".join(filter(None, [", ".join(ranking["top"]), summaries.measured_with(ranking)])))
        for warning in summary["warnings"]:
            self.say(f"\n{warning}")

    @contextmanager
    def live(self, rows: Callable[[], list[Row]]) -> Iterator[None]:
        if self.console.is_terminal:
            with Live(get_renderable=lambda: self._fitted(rows()), console=self.console, refresh_per_second=2):
                yield
            return
        closing = threading.Event()
        thread = threading.Thread(target=self._narrate, args=(rows, closing), name="terminal", daemon=True)
        thread.start()
        try:
            yield
        finally:
            closing.set()
            thread.join()

    def _fitted(self, rows: list[Row]) -> Table:
        """The table, less as many settled rows as it takes to fit the screen."""
        room = max(self.console.height - 3, 5)
        urgency = {"running": 0, "failed": 1, "queued": 2, "waiting": 3}
        kept = set(sorted(rows, key=lambda row: -urgency.get(row.state, 4))[-room:])
        table = Table(box=None, show_header=False, caption=f"and {len(rows) - room} more" if len(rows) > room else None)
        for column in range(6):
            table.add_column(no_wrap=column < 5)
        for row in rows:
            if row in kept:
                *cells, detail = row.cells
                table.add_row(*cells, Text(detail, no_wrap=True, overflow="ellipsis"), style=_STYLES[row.state])
        return table

    def _narrate(self, rows: Callable[[], list[Row]], closing: threading.Event) -> None:
        told = {row.name: (row.state, time.monotonic()) for row in rows()}
        if earlier := sum(state in ("done", "pruned", "failed") for state, _ in told.values()):
            self.say(f"{earlier} trials and stages are finished already.")
        last = False
        while not last:
            last = closing.wait(0.5)
            for row in rows():
                state, when = told.get(row.name, ("", 0.0))
                stale = row.state == "running" and time.monotonic() - when > QUIET_SECONDS
                if (row.state != state or stale) and row.state not in ("waiting", "queued"):
                    told[row.name] = row.state, time.monotonic()
                    self.say("  ".join([time.strftime("%H:%M:%S"), *filter(None, row.cells)]))
