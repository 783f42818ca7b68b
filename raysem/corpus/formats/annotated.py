"""Text with a token on each line, and with its own lemmas and word classes: CoNLL-U and vertical files."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from raysem.corpus.records import Passage, Sentence, Written
from raysem.corpus.words import COLOUR_CODE
from raysem.data.text import read_lines
from raysem.errors import InputError

_OF_THE_SENTENCE = ("text", "sent_id", "newpar", "newdoc", "global.")
_STRUCTURE = re.compile(r"<(/?)([\w:!?-]+)([^\t]*)>")
_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_DOCUMENTS, _BREAKS = ("doc", "text", "document", "article"), ("s", "sentence", "p", "paragraph", "head")
_LONGEST = 500
"""Tokens of a sentence that no tag ends."""


def _lines(path: Path) -> Iterator[str]:
    """A terminal's colour codes are no part of a token."""
    return (COLOUR_CODE.sub("", line) for line in read_lines(path))


def conllu(path: Path) -> Iterator[Passage]:
    """`# newdoc` starts a document, and its other comments are its columns."""
    from conllu import parse
    from conllu.exceptions import ParseException

    document, columns = "", dict[str, str]()
    for blank, block in groupby(enumerate(_lines(path), 1), lambda numbered: not numbered[1].strip()):
        if blank:
            continue
        numbers, lines = zip(*block, strict=True)
        for number, line in zip(numbers, lines, strict=True):
            if not line.startswith("#") and (found := line.count("\t") + 1) != 10:
                raise InputError(f"{path}, line {number}: {found} fields, where CoNLL-U has ten between tabs. Mend it.")
        try:
            (tokens,) = parse("".join(lines), field_parsers=dict.fromkeys(("feats", "head", "deps"), lambda *_: None))
        except ParseException as error:
            raise InputError(f"{path}, from line {numbers[0]}: not CoNLL-U ({error}). Mend it.") from None
        if any(key.startswith("newdoc") for key in tokens.metadata):
            document, columns = tokens.metadata.get("newdoc id") or f"from line {numbers[0]}", {}
        own = {key: value for key, value in tokens.metadata.items() if value and not key.startswith(_OF_THE_SENTENCE)}
        columns = columns | {key.removeprefix("meta::"): value for key, value in own.items()}
        if tokens:
            yield Passage(f"line {numbers[0]}", "", [Sentence.of(_surface(tokens))], document, columns)


def _surface(tokens: Sequence[Any]) -> Iterator[Written]:
    """A token of several words, such as del, has the lemma of its longest. Empty nodes are not in the text."""
    words, covered = {token["id"]: token for token in tokens}, 0
    for token in tokens:
        number, word = token["id"], token
        if isinstance(number, tuple) and number[1] == "-":
            inside = (words.get(n, token) for n in range(number[0], min(number[2], len(tokens)) + 1))
            word, covered = max(inside, key=lambda own: len(own["form"]), default=token), number[2]
        elif not isinstance(number, int) or number <= covered:
            continue
        glued = (token.get("misc") or {}).get("SpaceAfter") == "No"
        yield Written(token["form"], word["lemma"], word["upos"] or "", not glued)


def vertical(path: Path) -> Iterator[Passage]:
    """As Sketch Engine and the Corpus Workbench have it. A document's attributes are its columns."""
    lemma_at, tag_at = _lemma_and_tag(path)
    document, columns, words, first = "", dict[str, str](), list[Written](), 0
    for number, line in enumerate(map(str.strip, _lines(path)), 1):
        tag = _STRUCTURE.fullmatch(line)
        if tag and tag[2] == "g" and words:
            words[-1] = words[-1]._replace(space_after=False)
        if words and (not line or len(words) >= _LONGEST or (tag and tag[2] in _DOCUMENTS + _BREAKS)):
            yield Passage(f"line {first}", "", [Sentence.of(words)], document, columns)
            words = []
        if tag and tag[2] in _DOCUMENTS and tag[1]:
            columns = {}
        elif tag and tag[2] in _DOCUMENTS:
            own = {name: html.unescape(one or other) for name, one, other in _ATTRIBUTE.findall(tag[3])}
            document, columns = own.pop("id", f"from line {number}"), columns | own
        elif line and not tag:
            cells, first = dict(enumerate(html.unescape(line).split("\t"))), first if words else number
            lemma = re.sub(r"(?<=\w)-[a-z]$", "", cells.get(lemma_at, ""))  # Sketch Engine adds the word class.
            words.append(Written(cells[0], lemma, cells.get(tag_at, "")))
    if words:
        yield Passage(f"line {first}", "", [Sentence.of(words)], document, columns)


def _lemma_and_tag(path: Path) -> tuple[int, int]:
    """Their columns, or -1. Corpora differ in the order, but a lemma begins as its word does, and a tag in capitals."""
    lines = (line.strip() for line in islice(_lines(path), 2000))
    rows = [line.split("\t") for line in lines if line[:1].isalpha()]
    words, *others = list(zip(*rows, strict=False)) or [()]
    columns = dict(enumerate(others, 1))
    alike = {
        n: sum(a[:1].lower() == b[:1].lower() for a, b in zip(words, own, strict=True)) for n, own in columns.items()
    }
    lemmas = [n for n in columns if alike[n] > 0.6 * len(words)]
    tags = (
        n for n, own in columns.items() if n not in lemmas and 2 * sum(cell[:1].isupper() for cell in own) > len(own)
    )
    return min(lemmas, key=lambda n: len(set(columns[n])), default=-1), next(tags, -1)
