"""Which passages are one document."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raysem.corpus import columns
from raysem.corpus.metadata import FOLDER, NAME_DATE
from raysem.corpus.passages import Passages

FEWEST_DOCUMENTS, SHORT_ROW = 10, 100
"""An unknown column may be the document's if it has that many values, and a typical row has under that many words."""


def document_names(
    passages: Passages, given: str | None, date: str, dates: pd.Series, numbers: np.ndarray, eras: Sequence[str]
) -> tuple[pd.Series, np.ndarray, list[str]]:
    """Each passage's document, by name and by number. `numbers` are the passages' eras.

    Where an era has only one, its passages stand in.
    """
    own, file, notes = passages.fact("document"), passages.file, []
    rows = bool(passages.fact("text_column").any())
    names = own if file.nunique() == 1 and (own != "").all() else (file + ", " + own).str.removesuffix(", ")
    if given:
        column: str | None = columns.given_column(passages.source, passages.names, given, "--document-column")
    else:
        column = _document_column(passages, date, dates, numbers) if rows else None
    if column:
        names = (cells := passages[column]).mask(cells == "", names)
    if column and (given or not names[numbers >= 0].is_unique):
        notes.append(f"Rows with the same {column} are one document.")
    elif rows:
        notes.append("Each row is a document. If several come from one text, name its column with --document-column.")
    for number, documents in names[numbers >= 0].groupby(numbers[numbers >= 0]).nunique().items():
        if documents == 1 and (inside := numbers == number).sum() > 1:
            names = names.mask(inside, names + ", " + passages.fact("place"))
            notes.append(
                f"{eras[number]} is one document, so its {'rows' if rows else 'paragraphs'} count as documents. If "
                "many come from one source, p-values are too low."
            )
    # Named ones stand in the order of their names, wherever their rows are. A row's own name depends on the format.
    return names, pd.factorize(names, sort=bool(column))[0], notes


def _document_column(passages: Passages, date: str, dates: pd.Series, numbers: np.ndarray) -> str | None:
    """The first column with a usual name that joins rows. Or one that joins short rows which follow each other and
    share their date. Failing those, one that only names them."""
    used, names = numbers >= 0, [name for name in passages.names if name not in (date, NAME_DATE, FOLDER, "sheet")]
    usual = columns.named(names, columns.DOCUMENT)
    for name in usual:
        cells = passages[name][used]
        joins = cells[cells != ""].duplicated().any() and cells.groupby(numbers[used]).nunique().min() > 1
        # An id that recurs with another date or file is a count that started again.
        if joins and (name.lower() != "id" or (passages.file + dates)[used].groupby(cells).nunique().max() == 1):
            return name
    others = set(names) - {*columns.named(names, columns.GROUP), *filter(columns.is_date, names)}
    for name in sorted(others, key=names.index) if np.median(passages.words[used]) < SHORT_ROW else ():
        cells = passages[name][used]
        starts = cells != cells.shift()
        fewest = 2 * (numbers.max() + 1) if columns.named([name], columns.TEXT) else FEWEST_DOCUMENTS
        in_runs = fewest <= starts.sum() <= len(cells) / 1.5 and not cells[starts].duplicated().any()
        if in_runs and (starts | (dates[used] == dates[used].shift())).all():
            return name
    return next((name for name in usual if passages[name][used].is_unique), None)
