"""Chooses the blend's defaults, and scores that choice by leaving each data set out in turn.

`python -m scripts.benchmarks.weights FOLDER...` takes folders of `change-benchmarks`' results/rankings, made with a
weight on each of `PARTS`. Folders of one name are one data set, measured with several encoders.
"""

import sys
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from raysem.change.blend import Blend, trusted
from raysem.files import read_json
from raysem.report.summary import Score
from raysem.stats.metrics import ranking_score, spearman

PARTS = ("sgns", "apd", "prt", "centred_prt")


class Choice(NamedTuple):
    weights: dict[str, int]
    sgns_words: int


CHOICES = [
    Choice(dict(zip(("sgns", "apd", prototypes), weights, strict=True)), words)
    for prototypes, words in product(PARTS[2:], (1, 1_000_000, 2_000_000, 4_000_000))
    for weights in product(range(5), repeat=3)
    if any(weights)
]


def main(folders: list[Path]) -> None:
    tables = {folder: pd.read_csv(folder / "ranking.tsv", sep="\t", index_col="word") for folder in folders}
    blends = {folder: Blend({part: table[part].to_dict() for part in PARTS}) for folder, table in tables.items()}
    sizes = {folder: min(own["words"] for own in read_json(folder / "words.json")["periods"]) for folder in folders}

    def ranking(folder: Path, choice: Choice) -> dict[str, float]:
        return blends[folder].ranking(trusted(choice.weights, sizes[folder], choice.sgns_words))

    rho = pd.DataFrame({f: [spearman([*ranking(f, c).values()], tables[f].gold) for c in CHOICES] for f in folders})

    def best(among: list[Path]) -> Choice:
        return CHOICES[int(rho[among].mean(axis=1).idxmax())]

    print("On all data sets:", default := best(folders))
    for folder in folders:
        choice, gold = best([other for other in folders if other.name != folder.name]), tables[folder].gold.to_dict()
        left_out, seen = (Score("", "", *ranking_score(ranking(folder, own), gold)) for own in (choice, default))
        print(f"{folder}\n  left out: {left_out} with {choice}; not left out: {seen}")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
