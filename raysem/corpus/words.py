"""The sentences of prose, and the words of a sentence, in any script."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import regex

from raysem.data.text import paragraphs, short_sentences

APOSTROPHES, HYPHENS = "'’ʼ`´‘׳", "-‐‑⸗"

# A hyphen joins a compound, _ a word class (plane_nn), # a homograph's number (licet#2), · a Catalan l·l.
_WORD = regex.compile(
    rf"([\p{{L}}\p{{N}}][\p{{L}}\p{{M}}\p{{N}}]*+(?:(?:[{HYPHENS}{APOSTROPHES}_·‧״]|\p{{Cf}}++|#(?=\d)"
    r'|"(?=\p{Hebrew})(?<=\p{Hebrew}"))[\p{L}\p{M}\p{N}]++)*+)'
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_HAS_UNSPACED = regex.compile(f"[{_UNSPACED}]")
# An elided word before its host (l'eau, dell'arte) and a clitic after it (bank's, we're) are words of their own.
# But German über's is a spelling of übers.
_CLITIC_EDGE = regex.compile(
    rf"(?i)(?<=(?:^|[{HYPHENS}])(?:[cdjlmnst]|\p{{L}}*qu|un|[dnsq]?\p{{L}}?[aeu]ll|d?e?gl|quest|anch|senz|com|dov)"
    rf"[{APOSTROPHES}])(?=[aeiouyhàâèéêëìíîòóôùúûœæ])"
    rf"|(?=[{APOSTROPHES}](?:s|d|m|ll|re|ve)$)(?<!^(?:an|auf|bei|durch|für|hinter|in|über|um|unter|vor))"
)
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")
_NO_WORDS = re.compile(
    rf"(?i)(?:https?://|\bwww\.)\S+|(?<![\w.+-])[\w.+-]*@[\w.]+|(?<![\w/<])/?[ru]/\w+|{COLOUR_CODE.pattern}"
    r"|</?(?:[abipu]|br|div|li|[uo]l|t[rd]|table|h[1-6r]|blockquote|em|strong|span|img|font|script|su[bp])(?:[\s/][^<>]*)?>"
)
_LINE_BREAK = re.compile(r"(?i)</?(?:br|p)\s*/?>")
_ENTITY = re.compile(r"&(?:amp;)?(#?\w+;)")
_UNCASED_END = regex.compile(r"(?<=\w\w\p{Sentence_Terminal}) ")


def sentences_of(prose: str) -> Iterator[str]:
    """With HTML's line breaks and entities decoded."""
    prose = _LINE_BREAK.sub("\n", prose)
    prose = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), prose)
    for paragraph in paragraphs(prose.splitlines()):
        for part in _UNCASED_END.split(paragraph) if paragraph.islower() else (paragraph,):
            yield from short_sentences(part)


def words_and_edges(text: str) -> tuple[list[str], list[int]]:
    """The words, and each one's start and end in one list.

    Addresses, handles, HTML's tags and a terminal's colour codes are not words.
    """
    if "@" in text or "/" in text or "<" in text or "www." in text or "\x1b" in text:
        text = _NO_WORDS.sub(lambda found: " " * len(found[0]), text)
    pieces = _WORD.split(text, concurrent=False)  # Quicker than an object for each match.
    words, edges = pieces[1::2], list(accumulate(map(len, pieces[:-1])))
    for at in reversed([at for at, word in enumerate(words) if not (word.isascii() and word.isalnum())]):
        if (parts := _parts(word := words[at])) != [(0, len(word))]:
            words[at : at + 1] = [word[start:end] for start, end in parts]
            edges[2 * at : 2 * at + 2] = [edges[2 * at] + edge for part in parts for edge in part]
    return words, edges


def word_spans(text: str) -> list[tuple[int, int]]:
    edges = words_and_edges(text)[1]
    return list(zip(edges[::2], edges[1::2], strict=True))


@lru_cache(maxsize=100_000)
def _parts(word: str) -> list[tuple[int, int]]:
    if not _HAS_UNSPACED.search(word):
        return list(pairwise([0, *(edge.start() for edge in _CLITIC_EDGE.finditer(word)), len(word)]))
    from icu4py.breakers import WordBreaker

    edges = accumulate(map(len, WordBreaker(word, "und")), initial=0)
    return [(start, end) for start, end in pairwise(edges) if _WORD.match(word, start, end)]


def initial_words(sentence: str, starts: Sequence[int]) -> set[int]:
    """The numbers of the words whose capital says nothing: the first, and those that may open direct speech."""
    numbers = {bisect_left(starts, found.end()) for found in _OPENS.finditer(sentence)}
    return {0, *numbers} - {len(starts)}


def join_words(words: list[str]) -> str:
    """With spaces, but for clitics and in scripts that have none."""
    return _NO_SPACE.sub("", " ".join(words))


_OPENS = regex.compile(r"""[:?!–—"„“‚‘«»‹›] ?(?=\p{Lu})""")
_NO_SPACE = regex.compile(rf" (?:(?=')|(?<=' )|(?=[{_UNSPACED}])(?<=[{_UNSPACED}] ))")
