"""Someone's own text as a change data set: one dated table, or a file or a folder for each period."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from raysem.data.corpora import text_files, without_year
from raysem.data.dated import ColumnNames, DatedTable
from raysem.data.dates import MAX_PERIODS
from raysem.data.inflection import Inflection, choose_language
from raysem.data.records import ChangeData, Document, Sentence
from raysem.data.targets import Targets
from raysem.data.text import paragraphs, read_lines, short_sentences
from raysem.errors import InputError

Documents = Callable[[], Iterable[Document]]


def read_dated(
    path: Path, periods: Sequence[str] | None, columns: ColumnNames, targets: Mapping[str, list[str]], language: str
) -> ChangeData:
    """`targets` gives each word's listed forms, if it has any."""
    table = DatedTable(path, periods, columns)
    names = [period.name for period in table.periods.periods]
    sources = [partial(table.documents, number) for number in range(len(names))]
    return _data(sources, [[path]], names, targets, language, table.notes, columns)


def read_texts(
    paths: Sequence[Path], periods: Sequence[str] | None, targets: Mapping[str, list[str]], language: str
) -> ChangeData:
    """Each file is a document. Where a period is one file, its paragraphs stand in for documents."""
    if len(periods or paths) != len(paths) or len(paths) > MAX_PERIODS:
        raise InputError(
            f"There are {len(paths)} corpora and {len(periods or paths)} periods. Give one file or folder for each "
            f"period, and {MAX_PERIODS} at most."
        )
    names = [path.name for path in paths]
    names = list(periods or (names if len(set(names)) == len(names) else (f"{p.parent.name}/{p.name}" for p in paths)))
    files = [text_files(path) for path in paths]
    notes = [
        f"{name} is one file, so its paragraphs count as documents. If many come from one source, p-values are too low."
        for name, own in zip(names, files, strict=True)
        if len(own) == 1
    ]
    sources = [partial(_file_documents, path, own) for path, own in zip(paths, files, strict=True)]
    shown = [[file.relative_to(path.parent).as_posix() for file in own] for path, own in zip(paths, files, strict=True)]
    return _data(sources, files, names, targets, language, notes, shown)


def _file_documents(root: Path, files: list[Path]) -> Iterator[Document]:
    for file in files:
        name = file.relative_to(root.parent).as_posix()
        for number, paragraph in enumerate(paragraphs(map(without_year, read_lines(file))), 1):
            yield Document(name if len(files) > 1 else f"{name}, paragraph {number}", "", paragraph)


def _data(
    sources: Sequence[Documents],
    files: list[list[Path]],
    periods: list[str],
    targets: Mapping[str, list[str]],
    language: str,
    notes: list[str],
    options: object,
) -> ChangeData:
    sample = " ".join(document.text[:2000] for document in islice(sources[0](), 50)) if targets else ""
    inflection = Inflection(targets, choose_language(language, sample) if targets else None)
    if language == "auto" and not inflection.language and not all(targets.values()):
        notes = [*notes, "The text is not English, so targets match as spelt. Set --language, or list their forms."]
    corpora = tuple(partial(_sentences, source, inflection) for source in sources)
    reading = json.dumps([options, targets, inflection.language])
    return ChangeData(corpora, list(targets), files, reading, periods, notes=notes)


def _sentences(source: Documents, inflection: Inflection, targets: Collection[str]) -> Iterator[Sentence]:
    finder = Targets(targets, inflection)
    for document in source():
        for paragraph in paragraphs(document.text.splitlines()):
            for text in short_sentences(paragraph):
                if (sentence := finder.in_text(text)).words:
                    yield sentence._replace(document=document.name, date=document.date)
