"""`raysem blend`."""

from pathlib import Path
from typing import Annotated

import typer

from raysem.cli.options import OutFile, prepare_file, warn
from raysem.errors import InputError, some


def blend(
    context_free: Annotated[Path, typer.Argument(help="Scores from SGNS.")],
    context_dependent: Annotated[Path, typer.Argument(help="Scores from the time classifier.")],
    out: OutFile,
    theta: Annotated[float | None, typer.Option(help="The weight of the second ranking, from 0 to 1.")] = None,
    accuracy: Annotated[float | None, typer.Option(help="The classifier's accuracy, for the paper's θ.")] = None,
    binary: Annotated[bool, typer.Option("--binary", help="Write 1 for the upper half, and 0 for the rest.")] = False,
) -> None:
    """Blend two rankings as CIRCE does, and write a SemEval answer file."""
    from raysem.change.circe import Circe, heuristic_theta, upper_half
    from raysem.data.scores import read_graded
    from raysem.data.tables import write_table

    given = [value for value in (theta, accuracy) if value is not None]
    if len(given) != 1 or not 0 <= given[0] <= 1:
        raise InputError("Give either --theta or --accuracy, as a number from 0 to 1.")
    weight = heuristic_theta(given[0]) if theta is None else theta
    first, second = read_graded(context_free), read_graded(context_dependent)
    if not (ranking := Circe(first, second).blend(weight)):
        raise InputError(f"{context_free} and {context_dependent} share no word. Give two rankings of the same words.")
    if left_out := sorted(first.keys() ^ second.keys()):
        warn(f"{len(left_out)} words have a score in only one file, and are left out: {some(left_out)}.")
    prepare_file(out, context_free, context_dependent)
    write_table(out, (upper_half(ranking) if binary else ranking).items())
    print(f"Wrote {len(ranking):,} words to {out}, with θ = {weight:.3g}")
