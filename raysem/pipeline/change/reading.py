"""From a data set's keys in a config to its reader."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from raysem.config.change import DatasetConfig
from raysem.data.corpora import read_corpora, read_folder
from raysem.data.dated import ColumnNames
from raysem.data.own_text import read_dated, read_texts
from raysem.data.records import ChangeData
from raysem.data.scores import read_graded, read_targets
from raysem.errors import InputError

GIVEN_PARTS = ("context_free.tsv", "context_dependent.tsv")

Finder = Callable[[str, str], Path]
"""From a reference, and the key that holds it, to its path."""


def has_given_parts(folder: Path) -> bool:
    return all((folder / name).is_file() for name in GIVEN_PARTS)


def open_dataset(dataset: DatasetConfig, path: Finder) -> ChangeData:
    """Read the targets and the gold. The corpora are only found, and are read later."""
    gold = read_graded(path(dataset.gold, "gold")) if dataset.gold else {}
    listed = read_targets(path(dataset.targets, "targets")) if dataset.targets else {}
    targets = listed or {word: [] for word in gold}
    corpora = [path(corpus, "corpora") for corpus in dataset.corpora or ()]
    source = path(dataset.path, "path") if dataset.path else None
    columns = ColumnNames(dataset.text_column, dataset.date_column, dataset.document_column)
    if source and source.is_file():
        data = read_dated(source, dataset.periods, columns, targets, dataset.language)
    elif any(columns):
        raise InputError(f"{source or corpora[0]} is not one table, so it has no columns. Leave their names out.")
    elif not source and dataset.form != "lemma":
        data = read_texts(corpora, dataset.periods, targets, dataset.language)
    elif dataset.periods or dataset.language != "auto" or any(listed.values()):
        raise InputError(
            f"{source or corpora[0]}: periods, a language and listed forms are for raw text, not for a data set's "
            "folder or for lemmas. Leave them out, or give a table, or a file or a folder for each period."
        )
    elif source:
        data = read_folder(source, form=dataset.form, targets=list(listed), groupings=dataset.groupings)
    else:
        data = read_corpora([[corpus] for corpus in corpora], list(targets), form="lemma")
    return replace(data, gold=gold or data.gold)
