"""Readers for text whose words are marked with their senses: SemCor, WordNet's examples, and plain tables."""

import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from raysem.data.pair_files import read_usage
from raysem.data.records import Mark, MarkedText
from raysem.data.scores import normal
from raysem.data.tables import read_table
from raysem.data.targets import english_forms
from raysem.data.text import WORD, read_lines
from raysem.errors import InputError

_CLASSES = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
"""By the first field of a WordNet sense key. Satellite adjectives are adjectives."""
_WORDNET_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_COLUMNS = {
    "word": ("word", "lemma", "target"),
    "sense": ("sense", "senseid", "meaning"),
    "text": ("text", "sentence", "context"),
    "start": ("start",),
    "end": ("end",),
    "group": ("group", "sensegroup"),
}
_JOINS_LEFT = re.compile(r"[.,;:!?)%]+|''|'(s|re|ve|ll|d|m)?|n't")


def is_sense_corpus(path: Path) -> bool:
    return any(path.rglob("index.sense")) or any(path.rglob("tagfiles"))


def read_senses(path: Path) -> list[MarkedText]:
    """A table, SemCor's folder or WordNet's."""
    if not path.is_dir():
        texts = list(_table(path))
    elif index := next(path.rglob("index.sense"), None):
        texts = list(wordnet_examples(index.parent))
    else:
        texts = [text for file in sorted(path.rglob("tagfiles/*.xml")) for text in read_semcor_file(file)]
    if not texts:
        raise InputError(f"{path}: no marked senses. Give SemCor's or WordNet's folder, or a table with rows.")
    return texts


def _table(path: Path) -> Iterator[MarkedText]:
    table = read_table(path, _COLUMNS, ("word", "sense", "text"))
    if table is None:
        raise InputError(f"{path}: no header with word, sense and text. Add one.")
    texts: dict[str, list[Mark]] = {}
    groups: dict[tuple[str, str], str] = {}
    for line, cells in table:
        for name in ("word", "sense", "text"):
            if not cells[name].strip():
                raise InputError(f"{path}, line {line}: {name} is missing. Fill it in, or remove the row.")
        word, sense = normal(cells["word"]).casefold(), normal(cells["sense"]).casefold()
        usage, fault = read_usage(f"{path}, line {line}", word, cells)
        if fault:
            raise InputError(f"{fault}. Fix the offsets, or leave them out.")
        group = normal(cells.get("group", "")).casefold() or sense
        if groups.setdefault((word, sense), group) != group:
            raise InputError(
                f'{path}, line {line}: the sense {sense} of "{word}" is in the group {groups[word, sense]} above, and '
                f"in {group} here. Give each sense one group."
            )
        texts.setdefault(usage.text, []).append(Mark(usage.start, usage.end, word, sense, group))
    return (MarkedText(text, marks) for text, marks in texts.items())


def _keyed(start: int, end: int, lemma: str, key: str) -> Mark:
    """`key` is the part of a WordNet sense key after the lemma. The senses of one lexicographer file are a group.

    All adjectives share one file, as do all adverbs, so each of their senses is a group of its own.
    """
    kind, file, *_ = key.split(":")
    return Mark(start, end, f"{lemma}.{_CLASSES[kind]}", key, file if kind in "12" else key)


def read_semcor_file(file: Path) -> Iterator[MarkedText]:
    """Names, which SemCor marks only as a person, a group or a place, and words with two senses are not marks."""
    try:
        sentences = ElementTree.parse(file).iter("s")
    except ElementTree.ParseError as error:
        raise InputError(f"{file}: not valid XML ({error}). Get SemCor with `raysem data get semcor`.") from None
    for sentence in sentences:
        text, marks = "", []
        for token in sentence:
            written, key = (token.text or "").replace("_", " "), token.get("lexsn", "")
            text += "" if not text or text.endswith(("``", "(", "$")) or _JOINS_LEFT.fullmatch(written) else " "
            text = re.sub("``$", '"', text)
            if key[:1] in _CLASSES and ";" not in key and "pn" not in token.attrib and written.strip():
                marks.append(_keyed(len(text), len(text) + len(written), token.get("lemma", written), key))
            text += '"' if written == "''" else written
        if marks:
            yield MarkedText(text, marks)


class Definition(NamedTuple):
    """`mark` is the lemma's, in the text "lemma: definition". `seen` counts the sense in WordNet's own corpus."""

    text: str
    mark: Mark
    seen: int

    @property
    def lemma(self) -> str:
        return self.text[: self.mark.end]

    @property
    def wording(self) -> str:
        return self.text[self.mark.end + 2 :]

    @property
    def marked(self) -> MarkedText:
        return MarkedText(self.text, [self.mark])


def wordnet_files(path: Path) -> tuple[Path, list[Path]]:
    """The folder at or under `path` that holds the definitions, and their files."""
    index = next(path.rglob("index.sense"), None)
    if index is None:
        raise InputError(f"{path} does not hold WordNet, unpacked. Remove it, and run `raysem data get wordnet`.")
    names = (own for name in _WORDNET_FILES.values() for own in (f"data.{name}", f"{name}.exc"))
    return index.parent, [index, *(index.parent / name for name in names)]


def read_definitions(path: Path, only: Container[str] | None = None) -> list[Definition]:
    """Those of WordNet's one-word lemmas, or `only` of some, each up to its first semicolon."""
    keys = _sense_keys(folder := wordnet_files(path)[0], only)
    return [
        Definition(f"{lemma}: {wording}", _keyed(0, len(lemma), lemma, key), seen)
        for kind, name in _WORDNET_FILES.items()
        for line in read_lines(folder / f"data.{name}")
        if (kind, line[:8]) in keys and (wording := re.split('[;"]', line.partition("|")[2])[0].strip(" :\n"))
        for lemma, key, seen in keys[kind, line[:8]]
        if "_" not in lemma
    ]


def _sense_keys(folder: Path, only: Container[str] | None) -> dict[tuple[str, str], list[tuple[str, str, int]]]:
    """For each synset's class and offset: its lemmas, their keys and their counts."""
    keys: dict[tuple[str, str], list[tuple[str, str, int]]] = {}
    for line in read_lines(folder / "index.sense"):
        lemma, key, offset, _, seen = line.replace("%", " ").split()
        if only is None or lemma in only:
            keys.setdefault((_CLASSES[key[0]], offset), []).append((lemma, key, int(seen)))
    return keys


def wordnet_examples(folder: Path, only: Container[str] | None = None) -> Iterator[MarkedText]:
    """Each example, marked where it holds one of its synset's words."""
    keys = _sense_keys(folder, only)
    for kind, name in _WORDNET_FILES.items():
        irregular: dict[str, set[str]] = {}
        for form, *lemmas in map(str.split, read_lines(folder / f"{name}.exc")):
            for lemma in lemmas:
                irregular.setdefault(lemma, set()).add(form)
        for line in read_lines(folder / f"data.{name}"):
            for example in re.findall(r'"([^"]+)"', line.partition("|")[2]) if (kind, line[:8]) in keys else ():
                spans = {found[0].lower(): found.span() for found in WORD.finditer(example)}
                marks = []
                for lemma, key, _ in keys[kind, line[:8]]:
                    regular = english_forms(lemma, verb=kind == "v") if kind in "nv" else set()
                    if found := sorted(spans.keys() & {lemma, *regular, *irregular.get(lemma, ())}):
                        start, end = spans[found[0]]
                        marks.append(_keyed(start, end, lemma, key))
                if marks:
                    yield MarkedText(example, marks)
