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
    """In each period. Where capitals mark names, a word of the vocabulary counts only without one."""
    counts = survey.words[word]
    return counts.plain if vocabulary and vocabulary.capitals_mark_names else counts.total


def frequency(counts: Sequence[int]) -> float:
    """The harmonic mean of the first and the last period's counts, on which a distance's noise depends."""
    return 2 * counts[0] * counts[-1] / max(counts[0] + counts[-1], 1)


def shared_vocabulary(survey: Survey, min_count: int) -> Vocabulary:
    """The words that occur `min_count` times in both the first and the last period, less names and debris."""
    by_capitals, names = survey.capitals == "names", set(survey.names)
    least = [min(LEAST_DOCUMENTS, math.ceil(count / 2)) for count in survey.documents]
    words, set_aside = [], {}
    for word, counts in survey.words.items():
        if min(counts.total[0], counts.total[-1]) < min_count:
            continue
        if not _LETTERS.fullmatch(word) or len(word) < (3 if word.islower() else 2):
            set_aside[word] = "too short, or not all letters"
        elif by_capitals and min(counts.plain[0], counts.plain[-1]) < min_count:
            set_aside[word] = "rare without a capital, as names are"
        elif not by_capitals and word in names:
            set_aside[word] = "used as names are"
        elif any(counts.documents[period] < least[period] for period in (0, -1)):
            set_aside[word] = "in too few documents"
        else:
            words.append(word)
    return Vocabulary(words, set_aside, by_capitals)


def choose_controls(pool: Mapping[str, float], wanted: Collection[float], count: int, seed: int) -> list[str]:
    """Random words of the pool, whose frequencies are spread as the `wanted` ones are."""
    rng = random.Random(seed)
    free = sorted(rng.sample(sorted(pool), len(pool)), key=pool.__getitem__)
    chosen = []
    for aim in np.quantile(list(wanted), (np.arange(count) + 0.5) / max(count, 1))[: len(free)]:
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
