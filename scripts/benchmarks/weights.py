"""Chooses the blend's default weights, and scores that choice by leaving each data set out in turn.

`python -m scripts.benchmarks.weights RANKING...` takes the ranking.tsv files of `change-benchmarks`. Files in folders
of one name are one data set, measured with several encoders.
"""

import sys
from itertools import product
from pathlib import Path

import pandas as pd

from raysem.change.blend import Blend
from raysem.report.summary import Score
from raysem.stats.metrics import ranking_score, spearman

PARTS = ("sgns", "apd", "prt")
GRID = [dict(zip(PARTS, weights, strict=True)) for weights in product(range(5), repeat=len(PARTS)) if any(weights)]


def main(files: list[Path]) -> None:
    tables = {file: pd.read_csv(file, sep="\t", index_col="word") for file in files}
    blends = {file: Blend({part: table[part].to_dict() for part in PARTS}) for file, table in tables.items()}
    rho = {file: [spearman([*blends[file].ranking(w).values()], tables[file].gold) for w in GRID] for file in files}

    def best(among: list[Path]) -> dict[str, int]:
        return GRID[int(pd.DataFrame({file: rho[file] for file in among}).mean(axis=1).idxmax())]

    print("On all data sets:", default := best(files))
    for file in files:
        weights = best([other for other in files if other.parent.name != file.parent.name])
        left_out, seen = (
            ranking_score(blends[file].ranking(w), tables[file].gold.to_dict()) for w in (weights, default)
        )
        print(f"{file}\n  left out: {Score('', '', *left_out)} with {weights}; not left out: {Score('', '', *seen)}")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
