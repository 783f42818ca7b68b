"""Whole commands: a sweep, and one worker against two."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from raysem.data.pair_files import write_pairs
from raysem.encoder.source import find_encoder
from raysem.files import read_json, write_json

from .bench import Bench, Race, raysem_command
from .change import eras

SWEEP_ENCODER = "google/bert_uncased_L-2_H-128_A-2"


def sweep_config(bench: Bench, pairs: int, trials: int) -> Path:
    """The selection pairs have the training pairs' words, since so small a model is at chance on any others."""
    folder, encoder, (corpora, _) = bench.kept(), str(find_encoder(SWEEP_ENCODER)), eras(bench, 400, 10)
    drawn = bench.pairs("train", pairs + pairs // 2)
    for role, rows in (("train", drawn[:pairs]), ("select", drawn[pairs:])):
        write_pairs(folder / f"{role}.jsonl", rows)
    words = read_json(bench.lexicon_folder / "vectors/words.json")["words"]
    vectors = zip(words, bench.lexicon().vectors.of(words), strict=True)
    (folder / "vectors.txt").write_text("".join(f"{w} {' '.join(map(str, v))}\n" for w, v in vectors), "utf-8")
    ranges = {"fgm_epsilon": (0.05, 2), "lr_encoder": (1e-5, 3e-4), "lr_experts": (1e-4, 3e-3)}
    track = {
        role: str(folder / f"{file}.jsonl") for role, file in (("train",) * 2, ("select",) * 2, ("report", "select"))
    }
    track |= {"trials": trials, "vectors": str(folder / "vectors.txt")}
    track["settings"] = {"encoder": encoder, "experts": ["word"], "epochs": 2}
    track["search"] = {key: {"low": low, "high": high, "log": True} for key, (low, high) in ranges.items()}
    change = {"datasets": {"eras": {"path": str(corpora[0].parent), "form": "token"}}, "method": "circe"}
    change |= {"classifier": {"encoder": encoder}, "max_usages": None}
    write_json(folder / "bench.yaml", {"seed": 0, "pairs": track, "change": change})
    return folder / "bench.yaml"


def _stock_sweep(bench: Bench, config: Path) -> float:
    command = [sys.executable, "-m", "scripts.benchmarks.stock_sweep", config, workspace := bench.kept()]
    subprocess.run([*command, bench.lexicon_folder], check=True, stdout=subprocess.DEVNULL)
    return round(read_json(workspace / "best.json"), 3)


def _own_sweep(bench: Bench, config: Path) -> float:
    raysem_command("sweep", config, "--workspace", workspace := bench.kept())
    members = read_json(workspace / "mlruns/sweeps/bench/results/summary.json")["pairs"]["members"]
    return round(max(member["score"] for member in members.values()), 3)


def sweep(bench: Bench, large: bool) -> Race:
    """24 trials of a two-layer BERT, and CIRCE."""
    config = sweep_config(bench, 192 if large else 64, 8)
    return Race(lambda: {"best": _stock_sweep(bench, config)}, lambda: {"best": _own_sweep(bench, config)})


def sweep_scores(bench: Bench) -> dict[str, object]:
    """The best scores of the small sweep's trials under ten seeds. Nothing is timed, so two sweeps run at once."""
    given = read_json(sweep_config(bench, 64, 8))
    configs = [bench.kept() / "bench.yaml" for _ in range(10)]
    for seed, config in enumerate(configs):
        write_json(config, given | {"seed": seed, "change": None})
    with ThreadPoolExecutor(2) as pool:
        stock, own = (pool.map(partial(side, bench), configs) for side in (_stock_sweep, _own_sweep))
        found = {"baseline": list(stock), "raysem": list(own)}
    print("sweep-scores", found, file=sys.stderr)
    return {"name": "sweep-scores", **found}


def _scaling(stages: tuple[str, ...], options: list[object], bench: Bench, sentences: int, targets: int) -> Race:
    """One worker against two, from the start of the first of `stages` to the end of the last."""
    from raysem.sweep.ledger.records import Ledger

    folder = eras(bench, sentences, targets)[0][0].parent

    def with_workers(count: int) -> dict[str, float]:
        settings = [f"resources.cpus={count}", "change.controls=0", f"change.datasets.{folder.name}.form=token"]
        places = ["--out", out := bench.scratch(), "--workspace", out]
        raysem_command("rank", folder, *places, *options, *(part for key in settings for part in ("--set", key)))
        records = Ledger(next(out.glob("mlruns/sweeps/*/ledger.jsonl"))).stages.values()
        timed = [record for record in records if record["name"].partition("/")[2].startswith(stages)]
        return {"seconds": max(record["ended"] for record in timed) - min(record["started"] for record in timed)}

    return Race(partial(with_workers, 1), partial(with_workers, 2))


def workers(bench: Bench, large: bool) -> Race:
    options: list[object] = ["--method", "sgns", "--set", "change.sgns.seeds=4"]
    return _scaling(("contexts", "sgns"), options, bench, 25_000 if large else 6000, 4)


def word_workers(bench: Bench, large: bool) -> Race:
    options = ["--method", "encoder", "--encoder", bench.encoder]
    return _scaling(("vectors", "words"), options, bench, 10_000, 100 if large else 30)
