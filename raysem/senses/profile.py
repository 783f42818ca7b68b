"""All that one word's usages say of its senses. What needs the other words too is left to `verdicts`."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Vectors, unit
from raysem.change.measures import document_numbers, ends
from raysem.change.samples import Sighting
from raysem.senses.dictionary import Dictionary
from raysem.senses.formulas import HERE, formulas, nearby, shift, shift_outside
from raysem.senses.glossary import Glossary
from raysem.senses.inventory import Senses, find_senses, follow_labels, means_of
from raysem.senses.labels import company, substitutes
from raysem.senses.parts import find_parts
from raysem.senses.shares import Tally, bands, movements, moving_part
from raysem.senses.turns import Turn, find_turns
from raysem.stats.permutation import PERMUTATIONS

TYPICAL = 3
WORTH_KEEPING = 0.05
ALPHA = 0.01
"""The p-value under which a sense that goes back to its share calls for two turns."""


class Sense(TypedDict):
    """`words` are its company. `counts`, `shares`, `lows` and `highs` are by period.

    `course` is its share before and after, or before, in between and after if it `reverts`. `typical` are the numbers
    of its most central usages.
    """

    sense: str
    label: str
    substitutes: list[str]
    words: list[str]
    definition: str | None
    counts: list[int]
    shares: list[float | None]
    lows: list[float | None]
    highs: list[float | None]
    p_value: float | None
    course: list[float]
    typical: list[int]


class Profile(TypedDict):
    """`assigned` is each usage's sense. `turns` are those that the word has if it changed, the strongest first.

    `shift` is how far its senses' shares moved it, and `free_shift` is what is left of that outside its `formulas`.
    `finer` has the part of a sense that moves most as a sense of its own, and `part_p_value` is that search's.
    """

    senses: list[Sense]
    assigned: list[int]
    turns: list[Turn]
    formulas: list[str]
    shift: float
    free_shift: float
    is_function_word: bool
    labelled: bool
    part_p_value: float | None
    finer: "Profile | None"


class Inquiry(NamedTuple):
    """How a word's senses are found and named. `given` has the user's sense, or None, for each usage."""

    periods: int
    glossary: Glossary
    grain: float | None = None
    coarseness: float = 1.0
    dictionary: Dictionary | None = None
    given: Sequence[str | None] = ()
    seed: int = 0


def profile(word: str, sample: Sequence[Sighting], vectors: NDArray[np.float32], inquiry: Inquiry) -> Profile:
    units = unit(vectors)
    if any(inquiry.given):
        return _described(word, sample, units, inquiry, *follow_labels(units, inquiry.given))
    senses = find_senses(units, inquiry.grain, inquiry.coarseness)
    found, parts = _described(word, sample, units, inquiry, senses), find_parts(units, senses)
    places = document_numbers(sample), np.array([sighting.period for sighting in sample])
    sizes = Tally.of(np.ones((len(sample), 1), bool), *places).counts[:, 0]
    if moving := moving_part(Tally.of(parts.members, *places), sizes, parts.distances, PERMUTATIONS, inquiry.seed):
        part, found["part_p_value"] = moving
        if moving[1] <= WORTH_KEEPING:
            found["finer"] = _described(word, sample, units, inquiry, parts.as_sense(part, senses))
    return found


def _described(
    word: str, sample: Sequence[Sighting], units: Vectors, inquiry: Inquiry, senses: Senses, names: Sequence[str] = ()
) -> Profile:
    names, periods = names or [str(n + 1) for n in range(senses.max() + 1)], np.array([own.period for own in sample])
    means = means_of(units, senses, range(len(names)))
    tally = Tally.of(senses[:, None] == np.arange(len(names)), document_numbers(sample), periods)
    counts, dispersion, sides = tally.by_period(inquiry.periods), tally.dispersion(), ends(sample)
    moved = movements(tally, PERMUTATIONS, inquiry.seed) if names[1:] else None
    at_ends = np.array([np.bincount(senses[rows], minlength=len(names)) / len(rows) for rows in sides]).T.tolist()
    courses = [_course(own, moved[n].shares if moved else own) for n, own in enumerate(at_ends)]
    reverts = any(len(own) > 2 and move.p_value < ALPHA for own, move in zip(courses, moved or (), strict=False))
    turns = find_turns(counts, dispersion, 1 + reverts) if moved and inquiry.periods > 2 else []
    runs = np.digitize(periods, cuts := sorted(turn.period for turn in turns))
    rivals = [(np.flatnonzero(runs == a), np.flatnonzero(runs == b)) for b in range(len(cuts) + 1) for a in range(b)]
    sides = max([sides, *rivals], key=lambda own: shift(senses, means, own))
    near = nearby((sighting.view for sighting in sample), inquiry.glossary.lemmas)
    function_words = inquiry.glossary.function_words
    phrases, in_formula = formulas(near, sides, function_words)
    forms = {sighting.view.target.lower() for sighting in sample}
    beside = company(near, senses, function_words | forms)
    alike = substitutes(means, inquiry.glossary, forms, beside)
    shares, lows, highs = (list(map(_known, own.T.tolist())) for own in bands(counts, dispersion))
    definitions = _definitions(means, inquiry)
    return Profile(
        senses=[
            Sense(
                sense=name,
                label=_label(name, alike[n], beside[n]),
                substitutes=alike[n],
                words=beside[n],
                definition=definitions[n],
                counts=counts[:, n].astype(int).tolist(),
                shares=shares[n],
                lows=lows[n],
                highs=highs[n],
                p_value=moved[n].p_value if moved else None,
                course=courses[n],
                typical=_typical(units, senses, n, means[n]),
            )
            for n, name in enumerate(names)
        ],
        assigned=senses.tolist(),
        turns=turns,
        formulas=[phrase.replace(HERE, _usual_form(sample, in_formula)) for phrase in phrases],
        shift=shift(senses, means, sides),
        free_shift=shift_outside(senses, means, sides, in_formula),
        is_function_word=word in function_words,
        labelled=any(inquiry.given),
        part_p_value=None,
        finer=None,
    )


def _known(shares: list[float]) -> list[float | None]:
    return [None if math.isnan(share) else round(share, 4) for share in shares]


def _course(at_ends: list[float], scanned: list[float]) -> list[float]:
    """Of a sense's shares at the two ends, and those that the scan found, the ones that show its move best."""
    first, *middle, last = scanned
    if middle and min(abs(middle[0] - first), abs(middle[0] - last)) > abs(last - first):
        return scanned
    return max(at_ends, [first, last], key=lambda own: abs(own[1] - own[0]))


def _definitions(means: Vectors, inquiry: Inquiry) -> list[str | None]:
    if not (inquiry.dictionary and inquiry.grain):
        return [None] * len(means)
    wordings = inquiry.dictionary.wordings
    return [None if n is None else wordings[n] for n in inquiry.dictionary.nearest(means, inquiry.grain)]


def _label(name: str, alike: list[str], beside: list[str]) -> str:
    parts = [", ".join(alike[:3]), f"beside {', '.join(beside[:3])}" * bool(beside)]
    return "; ".join(filter(None, parts)) or f"sense {name}" if name.isdecimal() else name


def _typical(units: Vectors, senses: Senses, number: int, mean: Vectors) -> list[int]:
    rows = np.flatnonzero(senses == number)
    return rows[np.argsort(-units[rows] @ mean, kind="stable")[:TYPICAL]].tolist()


def _usual_form(sample: Sequence[Sighting], chosen: NDArray[np.bool_]) -> str:
    forms = [own.view.target for own in compress(sample, chosen)]
    return max(sorted(set(forms)), key=forms.count)
