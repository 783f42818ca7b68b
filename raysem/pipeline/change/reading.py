"""From a data set's keys in a config to its reader."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from raysem.config.change import DatasetConfig
from raysem.corpus.formats import passages
from raysem.corpus.listing import own_text
from raysem.data.corpora import is_published, read_corpora, read_folder
from raysem.data.languages import check_language
from raysem.data.records import ChangeData, ColumnNames
from raysem.data.scores import read_graded, read_targets
from raysem.errors import InputError

GIVEN_PARTS = ("context_free.tsv", "context_dependent.tsv")
_FIRST_CHARACTERS = 200_000

Finder = Callable[[str, str], Path]
"""From a reference, and the key that holds it, to its path."""


def has_given_parts(folder: Path) -> bool:
    return all((folder / name).is_file() for name in GIVEN_PARTS)


def open_dataset(dataset: DatasetConfig, path: Finder) -> ChangeData:
    """Read the targets and the gold. The text is only found."""
    check_language(dataset.language)
    gold = read_graded(path(dataset.gold, "gold")) if dataset.gold else {}
    listed = read_targets(path(dataset.targets, "targets")) if dataset.targets else {}
    targets = listed or {word: [] for word in gold}
    paths = [path(dataset.path, "path")] if dataset.path else [path(own, "corpora") for own in dataset.corpora or ()]
    columns = ColumnNames(dataset.text_column, dataset.date_column, dataset.document_column)
    if not (is_published(paths[0]) if dataset.path else dataset.form == "lemma"):
        metadata = path(dataset.metadata, "metadata") if dataset.metadata else None
        data = replace(own_text(paths, dataset.periods, columns, metadata), targets=targets)
        data = replace(data, every=dataset.every, like_years=dataset.like_years)
    elif dataset.periods or dataset.every or dataset.metadata or any(columns) or any(listed.values()):
        raise InputError(
            f"{paths[0]}: periods, columns, metadata and listed forms are for raw text, not for a data set's folder or "
            "for lemmas. Leave them out, or give a table, or a file or a folder for each period."
        )
    elif dataset.path:
        data = read_folder(paths[0], form=dataset.form, targets=list(listed), groupings=dataset.groupings)
    else:
        data = read_corpora([[corpus] for corpus in paths], list(targets), form="lemma")
    return replace(data, gold=gold or data.gold, language=dataset.language)


def check_start(data: ChangeData) -> None:
    """Refuse what the first passages show to be wrong, before any worker is started. A small text is checked whole."""
    import numpy as np
    from pyarrow.dataset import dataset

    from raysem.corpus.division import check_dates, divide
    from raysem.corpus.passages import Passages
    from raysem.corpus.shard import passage_table

    first, parts, size = [], [], 0
    files = ((number, part.name(file), file) for number, part in enumerate(data.parts) for file in part.files)
    read = (
        (number, name, own) for number, name, file in files for own in passages(file, data.layout, data.columns.text)
    )
    for number, name, passage in read if data.is_own_text else ():
        first.append((name, passage))
        parts.append(number)
        if (size := size + 100 + len(passage.prose)) > _FIRST_CHARACTERS:
            break
    if first:
        words = [len(passage.prose.split()) + len(passage.sentences) for _, passage in first]
        found = Passages(dataset(passage_table(first, words)), data.described, source_name(data))
        if size <= _FIRST_CHARACTERS:
            divide(found, data.dividing, np.array(parts) if data.parts[1:] else None, lines=False)
        elif not data.parts[1:]:
            check_dates(found, data.dividing)


def source_name(data: ChangeData) -> str:
    return " and ".join(dict.fromkeys(part.name(part.files[0]).partition("/")[0] for part in data.parts))
