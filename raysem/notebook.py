"""Ranking and embedding as functions of a DataFrame. They run in this process, without Ray or MLflow."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raysem.config.ranking import rank_config
from raysem.data.records import Usage
from raysem.data.tables import match_columns, unguard, write_table
from raysem.encoder.blueprint import read_blueprint
from raysem.encoder.source import check_fits
from raysem.errors import InputError, suggest
from raysem.files import read_json
from raysem.pairs.manifest import locate_encoder
from raysem.pipeline.change.plan import embedding_source
from raysem.pipeline.export import export_ranking, prepare_out
from raysem.pipeline.in_process import run_in_process
from raysem.pipeline.stages import Cache
from raysem.pipeline.workspace import Workspace
from raysem.report.plots import plot_senses
from raysem.report.tables import TURN_COLUMNS

_NUMBERS = re.compile(r"(share|count)\d*|low|high|usages|examined|per_million|p_value|p_corrected")


def _options(settings: Mapping[str, Any] | None) -> list[str]:
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in (settings or {}).items()]


class Study(NamedTuple):
    """The tables that `raysem rank` writes, and the `vectors` of the `usages` if they were asked for."""

    ranking: pd.DataFrame
    senses: pd.DataFrame
    timeline: pd.DataFrame
    turns: pd.DataFrame
    usages: pd.DataFrame
    turnover: pd.DataFrame
    vectors: NDArray[np.float32] | None

    def plot(self, word: str, axes: Any = None) -> Any:
        """The word's senses over time, on matplotlib's `axes` or on new ones, which are returned."""
        from matplotlib import pyplot

        if word not in set(self.senses.word):
            raise InputError(f"{word} was not examined. {suggest(word, self.senses.word.unique())}")
        own = [table[table.word == word] for table in (self.senses, self.timeline, self.turns)]
        return plot_senses(axes or pyplot.subplots(layout="constrained")[1], *own)


def rank(table: pd.DataFrame, periods: str | Sequence[str | int] | None = None, **arguments: Any) -> pd.DataFrame:
    """The ranking alone, with the arguments of `study`. The most changed words come first."""
    return study(table, periods, **arguments).ranking


def study(
    table: pd.DataFrame,
    periods: str | Sequence[str | int] | None = None,
    *,
    every: int | None = None,
    targets: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    labels: pd.DataFrame | Path | str | None = None,
    vectors: bool = False,
    all_years: bool = False,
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
) -> Study:
    """Rank the words of `table`, which has a text column and a date or group column, and find their senses.

    `targets` may map each word to its forms. `labels` are an earlier study's `usages`, with their senses corrected.
    `settings` changes the config, as `{"change.max_usages": 50}` does. `out` is a folder for report.html and the other
    files. A `workspace` keeps finished stages for the next call.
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
        if isinstance(labels, pd.DataFrame):
            labels.to_csv(labels := folder / "labels.tsv", sep="\t", index=False)
        config = rank_config(
            [str(folder / "table.parquet")],
            method,
            str(model) if model else None,
            _options({"change.senses.vectors": vectors, **(settings or {})}),
            periods=periods,
            every=every,
            labels=labels and str(labels),
            like_years=not all_years,
            targets=None if targets is None else str(folder / "targets.tsv"),
            language=language,
            text_column=text_column,
            date_column=date_column,
            document_column=document_column,
            encoder=encoder and str(encoder),
        )
        if out:
            prepare_out(Path(out), config, None)
        try:
            results = run_in_process(config, Cache(Workspace.at(Path(workspace or folder)).cache), folder, print)
        except InputError as error:
            raise InputError(re.sub(rf"({re.escape(str(folder))}/)?table\.parquet", "The table", str(error))) from None
        if out:
            export_ranking(results, Path(out))
        return _read_study(results / "rankings/table")


def _read_study(folder: Path) -> Study:
    tables = [_read_table(folder / f"{name}.tsv") for name in Study._fields[1:-1]]
    vectors = np.load(folder / "vectors.npy") if (folder / "vectors.npy").exists() else None
    return Study(pd.DataFrame(read_json(folder / "words.json")["words"]), *tables, vectors)  # type: ignore[call-arg]


def _read_table(path: Path) -> pd.DataFrame:
    """With its text as it was before it was guarded from spreadsheets."""
    if not path.exists():
        return pd.DataFrame(columns=TURN_COLUMNS)
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    moved = table.text.str.len() - table.text.map(unguard).str.len() if path.stem == "usages" else 0
    for name in table:
        is_number = name in ("start", "end") if path.stem == "usages" else _NUMBERS.fullmatch(name)
        table[name] = pd.to_numeric(table[name]) - moved if is_number else table[name].map(unguard)
    return table


def embed(
    usages: pd.DataFrame,
    *,
    model: Path | str | None = None,
    encoder: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> NDArray[np.float32]:
    """A vector for each row, [usages, width], whose word is `text[start:end]`. They are those that `rank` measures.

    `settings` are as for `rank`, such as `{"change.embedding.layers": 6}` or `{"exact": True}`.
    """
    rows = list(_usages(pd.DataFrame(usages)))
    config = rank_config(
        ["usages"], None, str(model) if model else None, _options(settings), encoder=encoder and str(encoder)
    )
    assert config.change
    given, (dataset,) = config.change.embedding, config.change.datasets.values()
    source, _ = embedding_source(given, dataset.encoder)
    check_fits(folder := locate_encoder(source.encoder), source)
    import torch

    from raysem.encoder.model import Encoder

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return Encoder.for_embedding(folder, device, **given.reading(read_blueprint(folder))).to(device).embed(rows)


def _usages(table: pd.DataFrame) -> Iterator[Usage]:
    places = match_columns(map(str, table.columns), {name: [name] for name in Usage._fields})
    if absent := [name for name in Usage._fields if name not in places]:
        raise InputError(f"The usages have no column {absent[0]}. Give text, and the word's offsets as start and end.")
    for label, text, start, end in table.iloc[:, list(places.values())].itertuples():
        if not isinstance(text, str):
            raise InputError(f"The usages, row {label}: the text is {text}. Fill it in, or drop the row.")
        first, last = pd.to_numeric([start, end], errors="coerce").astype(float)
        if not (0 <= first < last <= len(text) and first % 1 == last % 1 == 0 and text[int(first) : int(last)].strip()):
            raise InputError(
                f"The usages, row {label}: {start}:{end} marks no word in its {len(text)} characters. Fix the offsets."
            )
        yield Usage(text, int(first), int(last))
