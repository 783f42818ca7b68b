"""Which words are worth ranking, and which words of like frequency they are compared with."""

import math
import random
from bisect import bisect
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import regex

from raysem.corpus.counts import Survey

LEAST_DOCUMENTS = 5
LIKE_WORDS = 100

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}\u200c]*([-'·]\p{L}[\p{L}\p{M}]*)*")


class Vocabulary(NamedTuple):
    """The words that can be ranked. `set_aside` gives the reason for each frequent word that is not in `words`."""

    words: list[str]
    set_aside: dict[str, str]
    capitals_mark_names: bool


def usage_counts(survey: Survey, vocabulary: Vocabulary | None, word: str) -> list[int]:
    """Those that may be sampled in each era. Where capitals mark names, a word of the vocabulary has none."""
    counts = survey.words[word]
    return counts.plain if vocabulary and vocabulary.capitals_mark_names else counts.total


def frequency(counts: Sequence[int]) -> float:
    """The harmonic mean of the two largest of the eras' counts, on which a distance's noise depends."""
    *_, second, most = sorted(counts)
    return max(2 * second * most / max(second + most, 1), 1)


def is_word(word: str) -> bool:
    return bool(_LETTERS.fullmatch(word)) and len(word) >= (3 if word.islower() else 2)


def shared_vocabulary(survey: Survey, min_count: int, *, at_the_ends: bool = False) -> Vocabulary:
    """The words that occur `min_count` times in two eras, or in the first and the last, less names and debris."""
    by_capitals, names = survey.capitals == "names", set(survey.names)
    least = np.array([min(LEAST_DOCUMENTS, math.ceil(count / 2)) for count in survey.documents])

    def twice(holds: np.ndarray) -> bool:
        return bool(holds[0] and holds[-1] if at_the_ends else holds.sum() >= 2)

    words, set_aside = [], {}
    for word, counts in survey.words.items():
        if max(counts.total) < min_count:
            continue
        total, plain, documents = map(np.array, counts)
        usable = plain if by_capitals else total
        if not is_word(word):
            set_aside[word] = "too short, or not all letters"
        elif word in names and not (by_capitals and twice(plain >= min_count)):
            set_aside[word] = "written or used as names are"
        elif not twice(total >= min_count):
            set_aside[word] = f"under {min_count} usages on one side of the comparison"
        elif not twice(usable >= min_count):
            set_aside[word] = f"under {min_count} usages without a capital on one side of the comparison"
        elif not twice((usable >= min_count) & (documents >= least)):
            set_aside[word] = "in too few documents"
        else:
            words.append(word)
    return Vocabulary(words, set_aside, by_capitals)


def choose_controls(pool: Mapping[str, float], wanted: Collection[float], count: int, seed: int) -> list[str]:
    """Random words of the pool, whose frequencies are spread as the `wanted` ones are."""
    rng = random.Random(seed)
    free = sorted(rng.sample(sorted(pool), len(pool)), key=pool.__getitem__)
    chosen = []
    for aim in np.quantile(list(wanted), (np.arange(count) + 0.5) / max(count, 1))[: len(free)].tolist():
        chosen.append(
            free.pop(min(max(bisect(free, aim, key=pool.__getitem__) + rng.randint(-5, 4), 0), len(free) - 1))
        )
    return sorted(chosen)


def beyond_frequency(distances: Mapping[str, float], frequencies: Mapping[str, float]) -> dict[str, float]:
    """Each log distance as a robust z-score among the words of like frequency. Rare words look changed by chance."""
    words = sorted(distances, key=lambda word: (frequencies[word], word))
    logs, size = np.log([distances[word] + 1e-12 for word in words]), min(LIKE_WORDS, len(words))
    windows = np.lib.stride_tricks.sliding_window_view(logs, size)
    middle = np.median(windows, axis=1)
    spread = np.maximum(np.median(np.abs(windows - middle[:, None]), axis=1), 1e-6)
    own = np.clip(np.arange(len(words)) - size // 2, 0, len(windows) - 1)
    return dict(zip(words, ((logs - middle[own]) / spread[own]).tolist(), strict=True))
