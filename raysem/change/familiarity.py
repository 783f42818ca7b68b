"""How well an encoder knows a corpus's language, told from the corpus alone.

Two words are given one spelling, as if they were two senses of one word. An encoder that understands the words around
them still tells their usages apart.
"""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import unit
from raysem.data.records import Usage
from raysem.data.text import WORD

UNKNOWN, KNOWN = 0.56, 0.68
"""The separation of text in no language, and the least of text in those that the models know (docs/methods.md)."""
SENTENCES = 50_000
"""Read from each period."""
WORDS, LEAST_WORDS, USAGES = 160, 20, 6
COMMONEST = 150
"""Words that are passed over, as most of them are function words."""


def merged_words(periods: Sequence[Iterable[str]], seed: int) -> list[Usage]:
    """Runs of 2 × `USAGES` usages: one word's, and then another's in its spelling. Too little text gives none."""
    rng = random.Random(seed)
    sentences = sorted({line.strip() for lines in periods for line in islice(lines, SENTENCES)})
    rng.shuffle(sentences)
    counts, usages = Counter[str](), dict[str, list[Usage]]()
    for sentence in sentences[:SENTENCES]:
        for word, found in {found[0]: found for found in WORD.finditer(sentence) if found[0].isalpha()}.items():
            counts[word] += 1
            if counts[word] <= USAGES:
                usages.setdefault(word, []).append(Usage(sentence, *found.span()))
    pool = [word for word, count in counts.most_common(10 * COMMONEST)[COMMONEST:] if count >= USAGES]
    words = rng.sample(pool, min(WORDS, len(pool))) if len(pool) >= LEAST_WORDS else []
    return [
        Usage.between(usage.before, host, usage.after)
        for host, donor in zip(words[::2], words[1::2], strict=False)
        for usage in usages[host] + usages[donor]
    ]


def separation(vectors: NDArray[np.float32]) -> float:
    """The chance that two usages of one word are nearer than two of both, averaged over the merged words."""
    runs = unit(vectors).reshape(len(vectors) // (2 * USAGES), 2 * USAGES, -1)
    first, second = np.triu_indices(2 * USAGES, 1)
    cosines, same = (runs @ runs.mT)[:, first, second], first // USAGES == second // USAGES
    return float(np.sign(cosines[:, same, None] - cosines[:, None, ~same]).mean() / 2 + 0.5)


def familiarity(separation: float | None) -> float:
    """From 0 to 1. A text too short to tell is also too short for SGNS, so the encoder has all the say."""
    return 1.0 if separation is None else float(np.clip((separation - UNKNOWN) / (KNOWN - UNKNOWN), 0, 1))
