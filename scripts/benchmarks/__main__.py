"""Times raysem beside the stock way of doing the same work, in turns, on the same data."""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import torch

from . import change, cuda, pairs, processes, ranking, time_to_score
from .bench import Bench, Race
from .commands import commands
from .processor import instruction_sets

RACES = {
    "embed": (change.embed, 1.25),
    "rank": (ranking.rank_small, 20),
    "rank-large": (ranking.rank_large, 3),
    "discover": (ranking.discover, 2),
    "train-base": (pairs.train_base, 2),
    "train-moe": (pairs.train_moe, 2),
    "time-to-score": (time_to_score.time_to_score, time_to_score.TARGET),
    "sweep": (processes.sweep, 2),
    "circe": (change.circe, 4),
    "predict": (pairs.predict, 2),
}
EXTRAS = {
    "embed-other": (change.embed_other, 1.25),
    "mpe": (change.mpe, 10),
    "workers": (processes.workers, 1.7),
    "word-workers": (processes.word_workers, 1.7),
}
UNRACED = ("commands", "sweep-scores")
ON_A_GPU = {"embed": (cuda.embed, 2)} | {name: RACES[name] for name in ("train-base", "train-moe", "predict")}


def run(race: Race, repeats: int, patience: float) -> dict[str, object]:
    """Rounds of the baseline and then raysem, until there are `repeats` or `patience` seconds have gone by."""
    rounds, notes, began = [], [None, None], time.perf_counter()
    while len(rounds) < repeats and time.perf_counter() - began < patience:
        seconds = []
        for side, work in enumerate(race):
            start = time.perf_counter()
            notes[side] = work()
            if torch.cuda.is_available():
                torch.cuda.synchronize()
            seconds.append((notes[side] or {}).pop("seconds", time.perf_counter() - start))
        rounds.append(seconds)
    found = {"ratio": median(theirs / ours for theirs, ours in rounds), "rounds": len(rounds)}
    found |= {"baseline_seconds": median(r[0] for r in rounds), "raysem_seconds": median(r[1] for r in rounds)}
    return {key: round(value, 2) for key, value in found.items()} | {"baseline": notes[0], "raysem": notes[1]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Of {', '.join([*RACES, *EXTRAS, *UNRACED])}.")
    parser.add_argument("--json", action="store_true", help="Print a list of objects with name, ratio and target.")
    parser.add_argument("--size", choices=["small", "large"], help="Default: both. The ratio is then the lower one.")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--cuda", action="store_true", help="On a GPU, with a random DeBERTa-large and without Ray.")
    parser.add_argument("--tokenizer", default="FacebookAI/roberta-base", help="For the random DeBERTa-large.")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--patience", type=float, default=20, help="Seconds after which no further round starts.")
    options = parser.parse_args()
    if unknown := set(options.names) - {*RACES, *EXTRAS, *UNRACED}:
        parser.error(f"there is no benchmark {unknown.pop()}")
    results, wanted = [], [options.size] if options.size else ["small", "large"]
    print("The processor has", ", ".join(instruction_sets()), file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.encoder, options.tokenizer if options.cuda else None)
        for name in options.names or (ON_A_GPU if options.cuda else RACES):
            if name == "commands":
                results += commands(bench, wanted, options.repeats, options.patience)
                continue
            if name == "sweep-scores":
                results.append(processes.sweep_scores(bench))
                continue
            prepare, target = (RACES | EXTRAS | (ON_A_GPU if options.cuda else {}))[name]
            sizes = {}
            for size in wanted:
                began = time.perf_counter()
                sizes[size] = run(prepare(bench, size == "large"), options.repeats, options.patience)
                print(name, size, sizes[size], f"in {time.perf_counter() - began:.0f} s", file=sys.stderr, flush=True)
            results.append({"name": name, "ratio": min(s["ratio"] for s in sizes.values()), "target": target} | sizes)
    lines = (f"{r['name']:16} {r['ratio']:6.2f}×  (target {r['target']}×)" for r in results if "ratio" in r)
    print(json.dumps(results, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
