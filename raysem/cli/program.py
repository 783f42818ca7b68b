"""The commands as one program."""

import atexit
import gc
import signal
import sys
from typing import Any

import typer

from raysem.cli.blend import blend
from raysem.cli.clean import clean
from raysem.cli.compare import compare
from raysem.cli.data import data
from raysem.cli.evaluate import evaluate
from raysem.cli.options import warn
from raysem.cli.predict import predict
from raysem.cli.rank import rank
from raysem.cli.status import status
from raysem.cli.sweep import sweep
from raysem.cli.ui import ui
from raysem.errors import Interrupted, RaysemError

app = typer.Typer(help="Find the words whose meaning has changed.", no_args_is_help=True, add_completion=False)
for function in (sweep, rank, predict, blend, evaluate, compare, status, clean, ui):
    app.command()(function)
app.add_typer(data, name="data")


def _skip_last_collection() -> None:
    """It would spend a second on what was imported. Triton, which torch may load, reports what is left as a leak."""
    if "triton" not in sys.modules:
        gc.freeze()


def main(command: str | None = None) -> None:
    """Run the whole program, or as `python -m raysem.<command>` one command of it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(200_000)  # At 700, the collector takes a quarter of the time of the imports.
    atexit.register(_skip_last_collection)
    program: Any = typer.main.get_command(app)
    try:
        if command:
            program.commands[command](prog_name=f"python -m raysem.{command}")
        program()
    except RaysemError as error:
        warn(str(error) if isinstance(error, Interrupted) else f"Error: {error}")
        sys.exit(error.exit_status)
