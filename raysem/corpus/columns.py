"""Which of a table's columns is the text, the date or the group."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from raysem.data.tables import column_key
from raysem.errors import InputError, some

TEXT = ["text", "fulltext", "content", "body", "speech", "transcript", "sentence", "tweet", "article", "abstract"]
TEXT += ["paragraph", "utterance", "message", "comment"]
DATE = ["date", "year", "datetime", "timestamp", "createdat", "createdutc", "published", "publicationdate", "pubdate"]
DATE += ["decade"]
ERA = ["period", "era"]
GROUP = [*ERA, "group", "grouping", "corpus", "subcorpus"]
DOCUMENT = [
    "documentid",
    "docid",
    "document",
    "doc",
    "textid",
    "speechid",
    "articleid",
    "filename",
    "file",
    "id",
    "url",
]

_NOT_THE_TEXTS = ("birth", "death", "born", "died", "update", "candidate", "mandate", "access", "retriev", "modif")


def named(names: Iterable[str], keys: Sequence[str]) -> list[str]:
    """Those of `names` that are among `keys`, in the order of `keys`."""
    return sorted((name for name in names if column_key(name) in keys), key=lambda name: keys.index(column_key(name)))


def is_date(name: str) -> bool:
    """As `date` is, and `reference-year`."""
    key = column_key(name)
    return key in DATE or (key.endswith(("year", "date")) and not any(word in key for word in _NOT_THE_TEXTS))


def given_column(place: object, names: Iterable[str], given: str, option: str) -> str:
    if not (found := named(names := list(names), [column_key(given)])):
        raise InputError(f"{place}: there is no column {given}, only {some(names, 12) or 'text'}. Change {option}.")
    return found[0]


def text_column(path: Path, rows: Sequence[Mapping[str, str]], given: str | None) -> str:
    """Of the usual names, the first that holds prose, and not ids or a few labels. `rows` are the table's first."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    if given:
        return given_column(path, names, given, "--text-column")
    size = {name: sum(map(len, {row.get(name, "") for row in rows})) for name in names}
    if not (usual := named(names, TEXT)):
        raise InputError(f"{path}: none of {some(names, 12)} is named as text usually is. Name it with --text-column.")
    chosen = next(name for name in usual if 2 * size[name] >= max(size[other] for other in usual))
    if size[longest := max(names, key=size.__getitem__)] > 10 * size[chosen] and column_key(chosen) != "text":
        raise InputError(
            f"{path}: the column {chosen} is named like the text, but {longest} holds far more. Say which one is the "
            "text, with --text-column."
        )
    return chosen
