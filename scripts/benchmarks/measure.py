"""`python -m scripts.benchmarks.measure ARGUMENT...` runs `raysem ARGUMENT...` in a new workspace, on Linux.

It prints the seconds, the most memory that all its processes held, with shared pages counted once, the workspace's
size, and when each stage ran and for how long. Where there is a report, and Chromium, it times that too.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from raysem.files import files_under
from raysem.sweep.ledger.records import Ledger


def peak_memory(process: psutil.Popen) -> int:
    """Waits for its end. Reading the pages takes time, so it is done only every two seconds."""
    peak = 0
    while True:
        with suppress(psutil.TimeoutExpired):
            if status := process.wait(2):
                sys.exit(status)
            return peak
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(own.memory_full_info().pss for own in [process, *process.children(recursive=True)]))


def stages(workspace: Path, began: float) -> Iterator[str]:
    for journal in workspace.glob("mlruns/sweeps/*/ledger.jsonl"):
        for stage in sorted(Ledger(journal).stages.values(), key=lambda own: own["started"]):
            yield f"{stage['started'] - began:7.1f} s {stage['ended'] - stage['started']:+7.1f}  {stage['name']}"


def seconds_to_show(page: Path) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        tab.goto(page.as_uri())
        tab.locator(".list tbody a").first.wait_for()
        return time.perf_counter() - began


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        began, workspace = time.time(), Path(folder)
        peak = peak_memory(psutil.Popen([sys.executable, "-m", "raysem", *sys.argv[1:], "--workspace", folder]))
        seconds, size = time.time() - began, sum(file.lstat().st_size for file in files_under(workspace))
        print(*stages(workspace, began), sep="\n")
        print(f"{seconds:.0f} s, {peak / 1e9:.1f} GB of memory, {size / 1e9:.1f} GB in the workspace")
        for page in workspace.glob("mlruns/sweeps/*/results/report.html") if shutil.which("chromium") else ():
            print(f"The report has {page.stat().st_size / 1e6:.1f} MB, and shows in {seconds_to_show(page):.1f} s")
