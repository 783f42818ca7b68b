"""What a sense is called: by the words that could stand in its place, and by its company."""

import math
from collections import Counter
from collections.abc import Collection, Container, Sequence
from itertools import islice
from os.path import commonprefix

import numpy as np

from raysem.change.distances import Vectors
from raysem.senses.formulas import Near
from raysem.senses.glossary import Glossary
from raysem.senses.inventory import Senses

SHOWN, REACH = 5, 5
CONTRAST = 1.0
"""How much a substitute's fit to the word's other senses counts against it."""


def substitutes(
    means: Vectors, glossary: Glossary, forms: Collection[str], beside: Sequence[list[str]]
) -> list[list[str]]:
    """For each sense, the words nearest to it, less those `beside` it and those built like the word or each other."""
    if glossary.space is None:
        return [[] for _ in means]
    fits, found = glossary.space.fits(means), []
    for scores, own in zip(fits + CONTRAST * (fits - fits.mean(0)), beside, strict=True):
        chosen: list[str] = []
        for word in (glossary.words[row] for row in np.argsort(-scores)[: 10 * SHOWN]):
            if not any(_akin(word.lower(), other.lower()) for other in [*forms, *own[:2], *chosen]):
                chosen.append(word)
        found.append(chosen[:SHOWN])
    return found


def _akin(one: str, other: str) -> bool:
    shorter = min(len(one), len(other))
    return len(commonprefix([one, other])) >= max(min(shorter, 4), min(shorter - 2, 5))  # noqa: RUF071


def company(near: Sequence[Near], senses: Senses, dull: Container[str]) -> list[list[str]]:
    """For each sense, the words that stand near it more than near the word's other senses."""
    counts = [Counter[str]() for _ in range(senses.max() + 1)]
    for (before, after), sense in zip(near, senses, strict=True):
        counts[sense].update(dict.fromkeys(before[:REACH] + after[:REACH], 1))
    every, found = sum(counts, Counter()), []
    for own, size in zip(counts, np.bincount(senses).tolist(), strict=True):
        odds = (len(senses) - size + 1) / size if len(counts) > 1 else len(senses)
        scores = {word: n * math.log(n * odds / (every[word] - n + 0.5)) for word, n in own.items() if n > 1}
        best = sorted(scores, key=lambda word: (-scores[word], word))
        telling = (word for word in best if scores[word] > 0 and word.lower() not in dull and not word[0].isdigit())
        found.append(list(islice(telling, SHOWN)))
    return found
