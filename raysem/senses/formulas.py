"""Fixed phrases that came or went, and how much of a word's shift is left without them."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Vectors
from raysem.change.measures import Rows
from raysem.corpus.words import join_words, word_spans
from raysem.data.records import Usage
from raysem.senses.inventory import Senses

MOVED = 0.2
"""The share of a word's usages that a phrase must gain or lose."""
LEAST_LEFT = 8
"""Usages outside the phrases, on each side, from which their senses are compared."""
HERE = "~"


class Near(NamedTuple):
    """The words before and after a usage, the nearest first."""

    before: list[str]
    after: list[str]


def nearby(views: Iterable[Usage], lemmas: Mapping[str, str]) -> list[Near]:
    """The commonest form of a lemma stands for all, so that "gave rise" and "given rise" are one phrase."""

    def lemma(form: str) -> tuple[str, bool]:
        return lemmas.get(form.lower(), form), form[0].isupper()

    sides = [[[text[a:b] for a, b in word_spans(text)] for text in (view.before, view.after)] for view in views]
    counts = Counter(form for before, after in sides for form in before + after)
    commonest = {lemma(form): form for form, _ in reversed(counts.most_common())}
    usual = {form: commonest[lemma(form)] for form in counts}
    return [Near([usual[form] for form in before[::-1]], [usual[form] for form in after]) for before, after in sides]


def _phrases(near: Near, function_words: Container[str]) -> Iterator[str]:
    """The word with its nearest content word on either side, if at most one function word stands between them."""
    for side, step in ((near.before, -1), (near.after, 1)):
        for reach in [n for n, word in enumerate(side[:2], 1) if word.lower() not in function_words][:1]:
            yield join_words([HERE, *side[:reach]][::step])


def formulas(
    near: Sequence[Near], sides: tuple[Rows, Rows], function_words: Container[str]
) -> tuple[list[str], NDArray[np.bool_]]:
    """The phrases whose share differs between the `sides`, most first, and which usages are in one."""
    each = [set(_phrases(own, function_words)) for own in near]
    first, second = (Counter(phrase for row in rows for phrase in each[row]) for rows in sides)
    moves = {phrase: abs(first[phrase] / len(sides[0]) - second[phrase] / len(sides[1])) for phrase in first | second}
    found = [phrase for phrase, move in moves.items() if move >= MOVED and first[phrase] + second[phrase] >= 5]
    return sorted(found, key=lambda phrase: (-moves[phrase], phrase)), np.array([bool(own & {*found}) for own in each])


def shift(senses: Senses, means: Vectors, sides: Sequence[Rows]) -> float:
    """How far the mean usage moves for the senses' shares alone, squared. It grows with the senses' distance too."""
    first, second = (np.bincount(senses[rows], minlength=len(means)) / max(len(rows), 1) for rows in sides)
    return float(np.square((second - first) @ means).sum())


def shift_outside(senses: Senses, means: Vectors, sides: tuple[Rows, Rows], in_formula: NDArray[np.bool_]) -> float:
    left = [rows[~in_formula[rows]] for rows in sides]
    if any(len(rest) < min(LEAST_LEFT, len(rows)) for rest, rows in zip(left, sides, strict=True)):
        return 0.0
    return min(shift(senses, means, left), shift(senses, means, sides))
