"""`raysem predict`."""

from pathlib import Path
from typing import Annotated

import typer

from raysem.cli.options import Exact, OutFile, prepare_file, warn


def predict(
    model: Annotated[str, typer.Argument(help="small, large, large-en, or a sweep's results/model folder.")],
    pairs: Annotated[Path, typer.Argument(help="A file of pairs.")],
    out: OutFile,
    details: Annotated[bool, typer.Option("--details", help="Write a table with the probabilities too.")] = False,
    exact: Exact = False,
    plugin: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="The module of the model's own architecture.")
    ] = None,
) -> None:
    """Say for each pair whether the word means the same in both texts (1) or not (0)."""
    from raysem.data.pair_files import read_pairs

    rows = read_pairs(pairs)
    prepare_file(out, pairs)
    if wrong := [pair.wrong_span for pair in rows if pair.wrong_span]:
        warn(f"{len(wrong)} pairs have a wrong span, which moves to the word if the text holds it. First: {wrong[0]}.")
    from raysem.pairs.ensemble import Ensemble, write_predictions

    ensemble = Ensemble(model, exact=exact, plugins=plugin or ())
    write_predictions(out, rows, ensemble.member_probabilities(rows), details=details)
    print(f"Wrote {len(rows):,} predictions to {out}")
