"""Options and output that several commands share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from raysem.errors import InputError
from raysem.files import make_writable

Set = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one key of the config.")]
WorkspaceDir = Annotated[
    Path | None, typer.Option("--workspace", metavar="DIR", help="Where mlflow.db and mlruns/ lie. Default: here.")
]
Address = Annotated[str | None, typer.Option(help="A Ray cluster to join. Default: RAY_ADDRESS, or this machine.")]
TrackingUri = Annotated[
    str | None, typer.Option(envvar="MLFLOW_TRACKING_URI", help="An MLflow server or database to log to.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OutFile = Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="The file to write.")]
Exact = Annotated[bool, typer.Option("--exact", help="Turn off every approximation and fast path.")]


def warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def prepare_file(out: Path, *inputs: Path) -> None:
    if out.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"{out} is an input, and would be overwritten. Choose another --out.")
    make_writable(out.parent)
