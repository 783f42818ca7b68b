"""What the reader of any format gives."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import regex

MARKED = "marked"
"""The tag of the one word that a use of a usage graph is about."""

_WORDLIKE = regex.compile(r"[\p{L}\p{N}]")


class Token(NamedTuple):
    """A word at `start:end` of its sentence, with its lemma and word class where the file gives them."""

    start: int
    end: int
    lemma: str = ""
    tag: str = ""


class Written(NamedTuple):
    """A word or a punctuation mark, as a file that is already tokenised has it."""

    form: str
    lemma: str = ""
    tag: str = ""
    space_after: bool = True


class Sentence(NamedTuple):
    """Its `tokens` are given, or are to be found as in prose, or are whatever stands between its spaces."""

    text: str
    tokens: Sequence[Token] | Literal["prose", "spaced"] = "prose"

    @classmethod
    def of(cls, written: Iterable[Written]) -> "Sentence":
        text, tokens = "", []
        for form, lemma, tag, space_after in written:
            if _WORDLIKE.search(form):
                tokens.append(
                    Token(len(text), len(text) + len(form), "" if lemma in ("_", "<unknown>") else lemma, tag)
                )
            text += form + " " * space_after
        return cls(text.rstrip(), tokens)


class Passage(NamedTuple):
    """A row or a paragraph, as `prose` or as `sentences`.

    `document` is its name within the file, and is empty where the file is the document. `place` is for messages, as in
    "line 12". One that cannot be used says why in `left_out`.
    """

    place: str
    prose: str = ""
    sentences: Sequence[Sentence] = ()
    document: str = ""
    columns: Mapping[str, str] = {}
    text_column: str = ""
    left_out: str = ""
