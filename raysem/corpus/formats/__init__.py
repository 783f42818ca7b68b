"""The formats of text. A file's ending decides which reader it gets."""

from collections.abc import Callable, Iterator
from pathlib import Path

from raysem.corpus.formats import annotated, plain, tables, tei
from raysem.corpus.records import Passage
from raysem.data.records import Layout
from raysem.data.text import plain_name
from raysem.errors import InputError

Reader = Callable[[Path], Iterator[Passage]]

DOCUMENT_FORMATS: dict[str, Reader] = {
    **dict.fromkeys((".txt", ".text"), plain.prose),
    **dict.fromkeys((".xml", ".tei"), tei.read),
    **dict.fromkeys((".conllu", ".conll"), annotated.conllu),
    **dict.fromkeys((".vert", ".vrt"), annotated.vertical),
}
_PUBLISHED: dict[Layout, Reader] = {"token": plain.sentence_lines, "lemma": plain.lemma_lines, "uses": plain.uses}


def ending(path: Path) -> str:
    return Path(plain_name(path)).suffix


def refusal(path: Path) -> InputError:
    endings = ", ".join([*DOCUMENT_FORMATS, *tables.TABLE_FORMATS])
    kind = f"{ending(path)} files" if ending(path) else "a file with no ending"
    return InputError(f"{path}: raysem does not read {kind}. Unpack, export or rename it to one of: {endings}.")


def passages(path: Path, layout: Layout, text_column: str | None) -> Iterator[Passage]:
    if layout in _PUBLISHED:
        return _PUBLISHED[layout](path)
    if layout == "table" or ending(path) in tables.TABLE_FORMATS:
        return tables.read(path, text_column)
    return DOCUMENT_FORMATS[ending(path)](path)
