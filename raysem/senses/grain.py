"""How far apart two groups of usages must lie to be two senses. It is calibrated for a model, and stored with it."""

import random
from bisect import bisect_left
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import unit
from raysem.data.languages import likeliest_language
from raysem.data.records import MarkedText, Usage
from raysem.files import check_format, read_json, write_json
from raysem.senses.inventory import find_senses

GRAIN, GRAIN_FORMAT = "raysem-senses.json", 1
WHOLE = 0.8
"""The share of held-out senses that are to stay in one piece."""
ELSEWHERE = 0.7
"""A model puts the senses of other languages than its training's that much nearer together (docs/results.md)."""
LEAST_USAGES, MOST_USAGES, LEAST_SENSES, MOST_SENSES = 20, 100, 10, 100


class Grain(NamedTuple):
    """The distance, and the language in which it was found."""

    distance: float
    language: str

    def in_language(self, language: str | None) -> float:
        return self.distance * (1 if language == self.language else ELSEWHERE)


def calibrate(held_out: Sequence[MarkedText], embed: Callable[[list[Usage]], NDArray[np.float32]]) -> Grain | None:
    """The finest grain at which most senses, each given alone, are found to be one. None if too few are frequent.

    Senses of one group count as one.
    """
    senses: dict[tuple[str, str], list[Usage]] = {}
    for text, marks in held_out:
        for mark in marks:
            senses.setdefault((mark.word, mark.group), []).append(Usage(text, mark.start, mark.end))
    rng, frequent = random.Random(0), [own for own in senses.values() if len(own) >= LEAST_USAGES][:MOST_SENSES]
    if len(frequent) < LEAST_SENSES:
        return None
    each = [unit(embed(rng.sample(own, min(len(own), MOST_USAGES)))) for own in frequent]
    grains = (np.arange(1, 401) / 200).tolist()
    at = bisect_left(grains, WHOLE, key=lambda grain: fmean([not find_senses(own, grain).any() for own in each]))
    return Grain(grains[min(at, len(grains) - 1)], likeliest_language(" ".join(own[0].text for own in frequent)))


def write_grain(encoder: Path, grain: Grain) -> None:
    write_json(encoder / GRAIN, {"format": GRAIN_FORMAT, **grain._asdict()}, indent=2)


def read_grain(encoder: Path) -> Grain | None:
    if not (encoder / GRAIN).is_file():
        return None
    check_format(encoder / GRAIN, (saved := read_json(encoder / GRAIN)).get("format"), GRAIN_FORMAT)
    return Grain(saved["distance"], saved["language"])
