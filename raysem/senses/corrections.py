"""The senses that a user gave to usages: usages.tsv, as it comes back from a spreadsheet or from the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from raysem.change.samples import Sighting
from raysem.data.scores import normal
from raysem.data.tables import read_table, unguard
from raysem.errors import InputError
from raysem.files import digest

_COLUMNS = {name: [name] for name in ("word", "sense", "text", "start", "document")}


class Correction(NamedTuple):
    """`text` stands for a sentence. `start` counts the letters and digits before the word in it, or is -1."""

    text: str
    start: int
    document: str
    sense: str


def _letters(text: str) -> str:
    """What a spreadsheet leaves as it is."""
    return "".join(filter(str.isalnum, normal(text)))


def read_corrections(path: Path) -> dict[str, list[Correction]]:
    """By word. A row with no sense is left to raysem, and senses that differ only in letter case are one."""
    table = read_table(path, _COLUMNS, ("word", "sense", "text"))
    if table is None:
        raise InputError(f"{path}: no header with word, sense and text. Give usages.tsv, with its senses corrected.")
    found: dict[str, dict[tuple[str, int, str], tuple[int, str]]] = {}
    spelt: dict[tuple[str, str], str] = {}
    for line, cells in table:
        word, sense, start = (
            normal(unguard(cells["word"])),
            " ".join(unguard(cells["sense"]).split()),
            cells.get("start", ""),
        )
        if not sense:
            continue
        if not (word and cells["text"].strip()):
            raise InputError(f"{path}, line {line}: the word or the text is missing. Fill it in, or remove the row.")
        if (start := _whole(start.strip())) and not start.isdecimal():
            raise InputError(
                f'{path}, line {line}: the start "{start}" is no offset. Put it back as it was, or empty it.'
            )
        sense = spelt.setdefault((word, _whole(sense).casefold()), _whole(sense))
        before = len(_letters(cells["text"][: int(start)])) if start else -1
        place = digest(_letters(cells["text"])), before, unguard(cells.get("document", "").strip())
        if (earlier := found.setdefault(word, {}).setdefault(place, (line, sense)))[1] != sense:
            raise InputError(
                f"{path}, line {line}: this usage of {word} has the sense {sense}, and on line {earlier[0]} the sense "
                f"{earlier[1]}. Keep one of the two."
            )
    if not found:
        raise InputError(f"{path}: no row has a sense. Fill some in.")
    return {word: [Correction(*place, sense) for place, (_, sense) in own.items()] for word, own in found.items()}


def _whole(cell: str) -> str:
    """pandas writes 2 as 2.0 in a column with empty cells."""
    return cell[:-2] if cell[:-2].isdecimal() and cell[-2:] in (".0", ",0") else cell


def given_senses(sample: Sequence[Sighting], corrections: Sequence[Correction]) -> tuple[list[str | None], int]:
    """Each usage's sense, if it was given one, and the number of corrections that fit no usage."""
    exact = {(text, start, document): sense for text, start, document, sense in corrections}
    loose = {(text, start): sense for text, start, _, sense in corrections}
    places = [(digest(_letters(own.usage.text)), len(_letters(own.usage.before))) for own in sample if corrections]
    given = [
        exact.get((*place, own.document)) or loose.get(place) or loose.get((place[0], -1))
        for place, own in zip(places, sample, strict=False)
    ]
    known = {*places, *((text, -1) for text, _ in places)}
    return given, sum((text, start) not in known for text, start, *_ in corrections)
