"""TEI: the paragraphs, verse lines and headings of each text's body."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

import regex

from raysem.corpus.records import Passage, Sentence, Written
from raysem.data.text import opened
from raysem.errors import InputError

_NOT_THE_TEXT = {"teiHeader", "front", "back", "note", "fw", "del", "figDesc", "desc", "speaker", "rdg", "formula"}
_PREFERRED = ("corr", "expan", "reg")
_BLOCKS = {"p", "ab", "head", "lg", "div", "sp", "u", "item", "cell", "stage", "trailer", "opener", "closer"}
_PARAGRAPH, _SENTENCE, _JOIN = "\0p", "\0s", "\0j"  # XML cannot hold the null character.
_BROKEN_WORD = regex.compile(
    rf"[-¬⸗\xad]?\s*{_JOIN}\s*|(?<=\p{{L}})[-¬⸗\xad]\s*\n\s*(?=\p{{Ll}})(?!und\b|oder\b|and\b|or\b)"
)


def read(path: Path) -> Iterator[Passage]:
    """A header's dates are not used, as the first is often the edition's."""
    try:
        with opened(path, "rb") as stream:
            root = parse(stream).getroot()
        if not (documents := [own for own in root.iter() if _name(own) in ("TEI", "TEI.2")]):
            raise InputError(
                f"{path}: this XML is not TEI, as its root is <{_name(root)}>. Convert it, or move it away."
            )
        for number, document in enumerate(documents, 1):
            name = document.get("{http://www.w3.org/XML/1998/namespace}id", f"text {number}") * (len(documents) > 1)
            pieces = (piece for text in document if _name(text) == "text" for piece in _pieces(text))
            blocks = (list(own) for is_break, own in groupby(pieces, lambda piece: piece == _PARAGRAPH) if not is_break)
            for place, block in enumerate(filter(_holds_text, blocks), 1):
                yield _passage(f"paragraph {place}", block)._replace(document=name)
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not valid XML ({error}). Correct it, or move it away.") from None
    except RecursionError:
        raise InputError(f"{path}: its elements are nested hundreds deep. Flatten them, or move it away.") from None


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _pieces(element: Element) -> Iterator[str | Written]:
    name = _name(element)
    if name in _NOT_THE_TEXT:
        return
    if name == "choice":
        for preferred in sorted(element, key=lambda own: _name(own) not in _PREFERRED)[:1]:
            yield from _pieces(preferred)
    elif name in ("lb", "pb", "cb", "gap", "space"):
        yield _JOIN if element.get("break") == "no" else "\n"
    elif name == "w" and (lemma := element.get("lemma")):
        form = _joined([own.form if isinstance(own, Written) else own for own in _inside(element)])
        yield Written(form, lemma, element.get("pos", element.get("type", "")), element.get("join") != "right")
    else:
        edge = _SENTENCE if name == "s" else "\n" if name == "l" else _PARAGRAPH if name in _BLOCKS else ""
        yield from (edge, *_inside(element), edge)


def _inside(element: Element) -> Iterator[str | Written]:
    yield element.text or ""
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""


def _holds_text(block: list[str | Written]) -> bool:
    return any(isinstance(piece, Written) or (piece.strip() and piece[0] != "\0") for piece in block)


def _joined(pieces: list[str]) -> str:
    return " ".join(_BROKEN_WORD.sub("", "".join(pieces).replace(_SENTENCE, " ")).split())


def _passage(place: str, block: list[str | Written]) -> Passage:
    if len(texts := [piece for piece in block if isinstance(piece, str)]) == len(block):
        return Passage(place, _joined(texts))
    sentences = [
        [
            word
            for piece in own
            for word in ([piece] if isinstance(piece, Written) else map(Written, _joined([piece]).split()))
        ]
        for _, own in groupby(block, lambda piece: piece == _SENTENCE)
    ]
    return Passage(place, sentences=[Sentence.of(words) for words in sentences if words])
