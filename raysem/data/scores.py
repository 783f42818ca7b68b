"""Files that give a value for each word or pair: gold, predictions and rankings."""

import csv
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from raysem.data.tables import HEADER_WITHIN, SEPARATORS, Record, match_columns, read_table, split_rows, unguard
from raysem.data.targets import bare
from raysem.data.text import read_lines
from raysem.errors import InputError

_KEYS = ("id", "idx", "word", "lemma", "target", "targetword", "lexeme")
_FORMS = ("forms", "form", "inflections", "wordforms")
_GRADED = ("score", "changegraded", "graded", "change", "gold", "truth", "distance", "value")
_LABELS = ("label", "changed", "changebinary", "binary", "tag", "prediction")
_RELATEDNESS = ("compare", "relatedness")
_TRUTH = {"t": 1.0, "true": 1.0, "yes": 1.0, "same": 1.0, "f": 0.0, "false": 0.0, "no": 0.0, "different": 0.0}
LONGEST_PHRASE = 5
_NO_VALUE = {"", "na", "n/a", "nan", "none", "null", "-"}


@dataclass
class ScoreTable:
    """Values by word or id. A table with a header may hold both a graded score and a label."""

    graded: dict[str, float] = field(default_factory=dict)
    labels: dict[str, float] = field(default_factory=dict)
    repeated: list[str] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)


def normal(word: str) -> str:
    """One spelling for letters that Unicode can write in two ways, such as ü."""
    return unicodedata.normalize("NFC", word.strip())


def parse_value(cell: object, place: str) -> float | None:
    """A number or a truth value; None for a cell that holds no value."""
    text = str(cell).strip().lower().replace("−", "-")
    if text in _NO_VALUE:
        return None
    try:
        value = _TRUTH[text] if text in _TRUTH else float(text.replace(",", "."))
    except ValueError:
        value = math.inf
    if not math.isfinite(value):
        raise InputError(f'{place}: "{cell}" is neither a number nor a label. Write it as 0.25, or as 0 or 1.')
    return value


def read_scores(path: Path, *, groupings: Sequence[str] = ()) -> ScoreTable:
    """Read a table with a header, two bare columns, a bare column of labels, or MCL-WiC's JSON.

    Relatedness (high means less change) is negated. `groupings` name one comparison of a usage graph.
    """
    records = list(_records(path))
    if groupings:
        records = [record for record in records if record.cells.get("grouping", groupings[0]) in groupings]
    scores = ScoreTable()
    seen: dict[str, tuple[int, dict[str, float]]] = {}
    for line, cells in records:
        place, key = f"{path}, line {line}", normal(unguard(cells["key"]))
        if not key:
            raise InputError(f"{place}: the word or id is missing. Fill it in, or remove the line.")
        parsed = {name: parse_value(cells.get(name, ""), place) for name in ("graded", "label", "relatedness")}
        values = {name: value for name, value in parsed.items() if value is not None}
        if key in seen:
            if seen[key][1] != values:
                raise InputError(f"{place}: {key} has another value on line {seen[key][0]}. Keep one of the two.")
            scores.repeated.append(key)
        elif not values:
            scores.blank.append(key)
        seen[key] = line, values

    def column(name: str) -> dict[str, float]:
        return {key: values[name] for key, (_, values) in seen.items() if name in values}

    scores.graded = column("graded") or {key: -value for key, value in column("relatedness").items()}
    scores.labels = column("label")
    if not _binary(scores.labels.values()):
        scores.graded, scores.labels = scores.graded or scores.labels, {}
    elif not scores.labels and _binary(scores.graded.values()):
        scores.graded, scores.labels = {}, scores.graded
    if not scores.graded and not scores.labels:
        raise InputError(f"{path}: no values found. Give a word or id and its value on each line.")
    return scores


def read_graded(path: Path) -> dict[str, float]:
    scores = read_scores(path)
    return scores.graded or scores.labels


def _binary(values: Iterable[float]) -> bool:
    return set(values) <= {0.0, 1.0}


def _records(path: Path) -> Iterator[Record]:
    lines = list(read_lines(path))
    if re.match(r'\s*\[\s*\{\s*"', "".join(lines[:10])):
        try:
            yield from (
                Record(n, {"key": str(item["id"]), "label": item["tag"]})
                for n, item in enumerate(json.loads("".join(lines)), 1)
            )
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f'{path}: not a JSON list of objects with "id" and "tag" ({error}).') from None
        return
    columns = {"key": _KEYS, "graded": _GRADED, "label": _LABELS, "relatedness": _RELATEDNESS, "grouping": ["grouping"]}
    for value in ("graded", "label", "relatedness"):
        if (table := read_table(path, columns, ["key", value])) is not None:
            yield from table
            return
    yield from _bare_records(path, lines)


def _bare_records(path: Path, lines: list[str]) -> Iterator[Record]:
    filled = [line for line in lines if line.strip()]
    separator = next(
        (mark for mark in SEPARATORS if 2 * sum(mark in line.strip() for line in filled) > len(filled)), ""
    )
    try:
        rows = list(split_rows(lines, separator or "\t"))
    except csv.Error as error:
        raise InputError(f"{path}, {error}. Remove the stray quote.") from None
    for index, (line, cells) in enumerate(rows):
        if not separator and len(cells) == 1:  # WiC's gold: a pair's id is its position, from 0.
            yield Record(line, {"key": str(index), "graded": cells[0]})
        elif len(cells) < 2 or any(cell.strip() for cell in cells[2:]):
            raise InputError(
                f"{path}, line {line}: expected a word or id and one value, found {len(cells)} cells. "
                "Remove the line, or add a header that names the columns word and score (or id and label)."
            )
        elif index or re.search(r"(?i)\d|#|^.?inf", cells[1]) or cells[1].strip().lower() in _NO_VALUE | _TRUTH.keys():
            yield Record(line, {"key": cells[0], "graded": cells[1]})  # What is left is a header in other words.


def read_words(path: Path) -> list[str]:
    """A list of words or phrases: one on each line, or a table's first column, or its column headed word."""
    rows = [[normal(cell.strip().strip('"')) for cell in re.split(r"[\t;,|]", line)] for line in read_lines(path)]
    rows, column, titles = [c for c in rows if any(c) and not c[0].startswith(("sep=", "```"))], 0, True
    for number, cells in enumerate(rows[:HEADER_WITHIN]):
        # "word" and "target" are words to study too. A header has no numbers, and if it is one cell, only titles above.
        found = match_columns(cells, {"key": _KEYS[2:], "forms": _FORMS})
        if "key" in found and (titles or "forms" in found) and not re.search(r"(^| )[-\d.]+( |$)", " ".join(cells)):
            rows, column = rows[number + 1 :], found["key"]
            break
        titles &= " " in cells[0] or cells[0].endswith(":")
    else:  # With no header, and no numbers as of gold, words may follow each other on a line.
        listed = [cell for cells in rows for cell in cells if cell]
        if len(rows) == 1 and not any(re.fullmatch(r"[-\d.]+", cell) for cell in listed):
            rows = [[cell] for cell in listed]
        elif len(listed) > len(rows) and all(re.fullmatch(r"[^\d\s]{2,}", cell) for cell in listed) and _wraps(rows):
            raise InputError(
                f"{path}: several words on a line may be targets or forms. Write one word on each line, or give the "
                "header word,forms."
            )
    words = list(dict.fromkeys(unguard(cells[column]) for cells in rows if any(cells[column : column + 1])))
    if not words:
        raise InputError(f"{path}: no words found. Write one word on each line.")
    for word in (word for word in words if len(word.split()) > 1):
        if len(word.split()) > LONGEST_PHRASE or re.search(r"[:#()]| [-\d.]+$", word):
            raise InputError(
                f'{path}: "{word}" is neither a word nor a phrase of up to {LONGEST_PHRASE} words. Write one on each '
                "line, with no title."
            )
    return words


def _wraps(rows: list[list[str]]) -> bool:
    """Whether the further cells are words that differ, as word classes and other labels would not be."""
    further = [cell for cells in rows for cell in cells[1:] if cell]
    return len(set(further)) == len(further) and not any(bare(f"a_{cell}") == "a" for cell in further)


def read_targets(path: Path) -> dict[str, list[str]]:
    """A list of words, each with the forms that a column headed forms gives it."""
    columns = {"key": _KEYS[2:], "forms": _FORMS}
    targets: dict[str, list[str]] = {word: [] for word in read_words(path)}
    for line, cells in read_table(path, columns, columns) or ():
        if (word := normal(unguard(cells["key"]))) not in targets:
            raise InputError(f"{path}, line {line}: these forms have no word. Fill it in, or remove the line.")
        targets[word] += re.findall(r'[^\s,;|/"]+', normal(cells["forms"]))
    return targets
