"""`raysem rank`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from raysem.cli.options import Address, Exact, Set, TrackingUri, WorkspaceDir
from raysem.cli.sweep import conclude


class Method(StrEnum):
    BLEND = "blend"
    SGNS = "sgns"
    TIME_CLASSIFIER = "time-classifier"
    CIRCE = "circe"
    ENCODER = "encoder"


def rank(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="A table or a folder of dated text, or each period's file or folder, or a data set.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="The folder for report.html and ranking.tsv.")
    ],
    periods: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Such as 1790-1899,1946-2026, or the names of groups.")
    ] = None,
    every: Annotated[
        int | None, typer.Option(metavar="YEARS", help="Or else periods of that many years, for a timeline.")
    ] = None,
    targets: Annotated[str | None, typer.Option(metavar="FILE", help="The words to rank. Default: all.")] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="en, de, la, ... or none. Default: told from the text.")
    ] = None,
    text_column: Annotated[str | None, typer.Option(metavar="NAME", help="Default: text, body, ...")] = None,
    date_column: Annotated[str | None, typer.Option(metavar="NAME", help="Default: date, year, group, ...")] = None,
    document_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Joins rows into documents. Default: document, id, ...")
    ] = None,
    metadata: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table with a row, and a date, for each file of the folder.")
    ] = None,
    all_years: Annotated[
        bool, typer.Option("--all-years", help="Compare groups whole, and not only within like years.")
    ] = False,
    labels: Annotated[
        str | None, typer.Option(metavar="FILE", help="A run's usages.tsv, with senses renamed, merged or corrected.")
    ] = None,
    vectors: Annotated[bool, typer.Option("--vectors", help="Also write a vector for each row of usages.tsv.")] = False,
    method: Annotated[Method | None, typer.Option(help="Default: blend.")] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="A hub encoder or a folder, in place of a model.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="small|large|DIR", help="Default: small. Also large-en. DIR is a sweep's model."),
    ] = None,
    exact: Exact = False,
    options: Set = None,
    workspace: WorkspaceDir = None,
    address: Address = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Rank words by how much their meaning changed over the periods, and say how."""
    from raysem.config.ranking import rank_config
    from raysem.pipeline.export import export_ranking, prepare_out
    from raysem.pipeline.workspace import Workspace, lasting
    from raysem.report.terminal import Terminal
    from raysem.sweep.driver import run_sweep

    dataset: dict[str, object] = {
        "periods": periods,
        "targets": targets,
        "language": language,
        "encoder": encoder,
        "metadata": metadata,
    }
    dataset |= {"text_column": text_column, "date_column": date_column, "document_column": document_column}
    dataset |= {"every": every, "labels": labels, "like_years": not all_years}
    options = [*(options or ()), *["exact=true"] * exact, *["change.senses.vectors=true"] * vectors]
    config, terminal = rank_config(inputs, method and method.value, model, options, **dataset), Terminal()
    prepare_out(out := lasting(out), config, Workspace.at(workspace).root)
    places = {"address": address, "tracking_uri": tracking_uri}
    outcome = run_sweep(config, Workspace.at(workspace), terminal=terminal, name_by_content=True, **places)
    export_ranking(outcome.results, out)
    conclude(outcome, out, terminal)
