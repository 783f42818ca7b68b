"""`raysem rank` as a function, from a DataFrame to a DataFrame. It runs in this process, without Ray or MLflow."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from raysem.data.tables import write_table
from raysem.errors import InputError
from raysem.files import read_json
from raysem.sweep.in_process import run_in_process
from raysem.sweep.ranking import export_ranking, rank_config
from raysem.sweep.stages import Cache
from raysem.sweep.workspace import Workspace


def rank(
    table: pd.DataFrame,
    periods: str | Sequence[str | int] | None = None,
    *,
    targets: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    language: str | None = None,
    text_column: str | None = None,
    date_column: str | None = None,
    document_column: str | None = None,
    method: str | None = None,
    encoder: str | None = None,
    model: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    out: Path | str | None = None,
    workspace: Path | str | None = None,
) -> pd.DataFrame:
    """Rank the words of `table`, which has a text column and a date or group column. The most changed come first.

    `targets` may map each word to its forms. `settings` changes the config, as `{"change.max_usages": 50}` does.
    `out` is a folder for report.html and the other files. A `workspace` keeps finished stages for the next call.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        named_index = table.index.name is not None and table.index.name not in table.columns
        table.reset_index(drop=not named_index).astype("string").rename(columns=str).to_parquet(
            folder / "table.parquet"
        )
        if isinstance(targets, str):
            raise InputError(f'targets is the text "{targets}". Give a list of words.')
        if targets is not None:
            forms = targets if isinstance(targets, Mapping) else dict.fromkeys(targets, ())
            write_table(folder / "targets.tsv", ([word, " ".join(forms[word])] for word in forms), ["word", "forms"])
        config = rank_config(
            [str(folder / "table.parquet")],
            method,
            str(model) if model else None,
            [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in (settings or {}).items()],
            periods=periods,
            targets=None if targets is None else str(folder / "targets.tsv"),
            language=language,
            text_column=text_column,
            date_column=date_column,
            document_column=document_column,
            encoder=encoder and str(encoder),
        )
        (results := folder / "results").mkdir()
        if out:
            Path(out).mkdir(parents=True, exist_ok=True)
        try:
            run_in_process(config, Cache(Workspace.at(Path(workspace or folder)).cache), results, print)
        except InputError as error:
            message = str(error).replace(f"{folder / 'table.parquet'}, line", "The table, row")
            raise InputError(message.replace(str(folder / "table.parquet"), "The table")) from None
        if out:
            export_ranking(results, Path(out))
        return pd.DataFrame(read_json(results / "rankings/table/words.json")["words"]).drop(
            columns="map", errors="ignore"
        )
