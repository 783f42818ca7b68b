"""The seconds that the commands and the notebook's functions take, each as a whole process."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import pandas as pd

from raysem.data.pair_files import write_pairs

from .bench import Bench, raysem_command
from .processes import sweep_config
from .ranking import listed

ALLOWED = {"rank": 15, "rank, again": 3}
"""Seconds, on the small input."""

_EMBED = "embed(read_csv(argv[1], keep_default_na=False))"
_RANK = "rank(read_csv(argv[1]), targets={word: [word] for word in read_csv(argv[2], sep='\\t').word})"


def _notebook(call: str, *files: object) -> None:
    code = f"from sys import argv; from pandas import read_csv; from raysem.notebook import embed, rank; {call}"
    subprocess.run([sys.executable, "-c", code, *map(str, files)], check=True, stdout=subprocess.DEVNULL)


def _calls(bench: Bench, large: bool) -> Iterator[tuple[str, Callable[[], None]]]:
    """Some work on what an earlier one left."""
    folder, rankings = bench.kept(), bench.data("circe_predictions") / "ln-semeval"
    table, targets = listed(bench, 10, 50, 8) if large else listed(bench, 3, 5, 10)
    pairs = bench.mcl_wic("dev", 300 if large else 10)
    write_pairs(folder / "pairs.jsonl", pairs)
    pd.DataFrame(usage for pair in pairs for usage in pair.usages).to_csv(folder / "usages.csv")
    parts, place = [rankings / "context_free.tsv", rankings / "context_dependent.tsv"], ["--workspace", folder]
    rank = ["rank", table, "--targets", targets, "--out", folder / "out", "--workspace"]
    sweep = ["sweep", sweep_config(bench, 64, 8 if large else 1), *place]
    raysem_command(*sweep)
    yield "rank", lambda: raysem_command(*rank, bench.scratch())
    commands = {
        "rank, again": [*rank, bench.folder / "scratch"],
        "sweep, again": sweep,
        "predict": ["predict", "small", folder / "pairs.jsonl", "--out", folder / "labels.tsv"],
        "status": ["status", *place],
        "compare": ["compare", "bench:base", "bench:j_gate", *place],
        "clean": ["clean", "--dry-run", *place],
    }
    if not large:
        commands["--help"] = ["--help"]
        commands["evaluate"] = ["evaluate", parts[0], rankings / "truth.tsv"]
        commands["blend"] = ["blend", *parts, "--theta", 0.5, "--out", folder / "blend.tsv"]
    yield from ((name, partial(raysem_command, *arguments)) for name, arguments in commands.items())
    yield "notebook.embed", partial(_notebook, _EMBED, folder / "usages.csv")
    yield "notebook.rank", partial(_notebook, _RANK, table, targets)


def commands(bench: Bench, sizes: list[str], repeats: int, patience: float) -> Iterator[dict[str, object]]:
    """Where a time is allowed, the ratio is that over the time taken."""
    for size in sizes:
        for name, call in _calls(bench, size == "large"):
            times = list[float]()
            while len(times) < repeats and sum(times) < patience:
                began = time.perf_counter()
                call()
                times.append(time.perf_counter() - began)
            seconds = round(median(times), 2)
            print(name, size, seconds, file=sys.stderr, flush=True)
            race = {"ratio": ALLOWED[name] / seconds, "target": 1} if size == "small" and name in ALLOWED else {}
            yield {"name": name, "size": size, "seconds": seconds, "rounds": len(times), **race}
