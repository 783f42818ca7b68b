"""Plain text, and the published layouts of change data sets: a sentence on each line, or a usage graph's uses."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from raysem.corpus.records import MARKED, Passage, Sentence, Token
from raysem.corpus.words import word_spans
from raysem.data.text import LONGEST_SENTENCE, paragraphs, read_lines, short_sentences
from raysem.data.usage_graphs import grouping_name, read_uses

_LEADING_YEAR = re.compile(r"^-?\d{1,4}\t")


def _lines(path: Path) -> Iterator[str]:
    return (_LEADING_YEAR.sub("", line) for line in read_lines(path))


def prose(path: Path) -> Iterator[Passage]:
    return (Passage(f"paragraph {number}", text) for number, text in enumerate(paragraphs(_lines(path)), 1))


def _sentences(path: Path) -> Iterator[str]:
    for line in _lines(path):
        line = " ".join(unicodedata.normalize("NFC", line).split())
        yield from short_sentences(line) if len(line) > LONGEST_SENTENCE else filter(None, [line])


def sentence_lines(path: Path) -> Iterator[Passage]:
    return (Passage("", sentences=[Sentence(text)]) for text in _sentences(path))


def lemma_lines(path: Path) -> Iterator[Passage]:
    return (Passage("", sentences=[Sentence(text, "spaced")]) for text in _sentences(path))


def uses(path: Path) -> Iterator[Passage]:
    for use in read_uses(path):
        place, usage = f"line {use.line}", use.usage
        columns = {"grouping": grouping_name(use.grouping), "date": use.date}
        if usage is None:
            yield Passage(place, columns=columns, left_out="whose span marks no word")
            continue
        tokens = [*(Token(*span) for span in word_spans(usage.before)), Token(usage.start, usage.end, use.word, MARKED)]
        tokens += [Token(usage.end + start, usage.end + end) for start, end in word_spans(usage.after)]
        yield Passage(place, sentences=[Sentence(usage.text, tokens)], document=use.identifier, columns=columns)
