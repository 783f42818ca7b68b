"""`raysem data`."""

from typing import Annotated

import typer

data = typer.Typer(help="List and download the public data sets.", no_args_is_help=True)


@data.command("list")
def list_data() -> None:
    """List the data sets, and say which are here."""
    from raysem.data.catalogue import CATALOGUE
    from raysem.data.downloads import data_home

    for name, source in CATALOGUE.items():
        print(f"{name:18} {'here' if (data_home() / name).exists() else '':5} {source.about}")
    print(f"\nThey go to {data_home()}. Set RAYSEM_DATA to change that.")


@data.command("get")
def get_data(name: Annotated[str, typer.Argument(help="A name from `raysem data list`.")]) -> None:
    """Download a data set from its publisher, and unpack it."""
    from raysem.data.downloads import data_home, fetch, source_named

    source, folder = source_named(name), data_home() / name
    if folder.exists():
        print(source.terms)
    print(f"{name} is in {fetch(source, folder)}")
