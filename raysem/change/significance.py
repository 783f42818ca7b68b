"""Whose usages differ, in whatever way: significantly, and beyond those of control words of like frequency."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from raysem.corpus.counts import Survey
from raysem.errors import counted
from raysem.stats.permutation import Difference

LIKE_CONTROLS = 50
LEAST_CONTROLS = 10
BEYOND = 0.9
"""The share of its control words whose effect a word must pass."""
FEW_DOCUMENTS, FEW_TOKENS = 10, 50_000


class Verdict(NamedTuple):
    """Whether a word's usages differ, with the figures behind that.

    `usual_effect` is the effect to pass. It is None where there are too few control words.
    """

    differs: int
    p_value: float
    p_corrected: float
    effect: float
    usual_effect: float | None


def verdicts(
    words: Sequence[str],
    differences: Mapping[str, Difference],
    controls: Collection[str] | None,
    frequencies: Mapping[str, float],
    alpha: float,
) -> dict[str, Verdict]:
    """A verdict for each of `words` that was tested. With `controls` None, significance is enough.

    The others enter the Benjamini-Hochberg correction with p = 1. So it holds for the whole list, although the words to
    test were picked for looking changed.
    """
    from scipy.stats import false_discovery_control

    raw = [differences[word].p_value if word in differences else 1.0 for word in words]
    usable = [control for control in controls or () if control in differences]
    found = {}
    for word, corrected in zip(words, false_discovery_control(raw).tolist(), strict=True):
        if word in differences:
            others = (control for control in usable if control != word)
            like = sorted(others, key=lambda other: abs(math.log(frequencies[other] / frequencies[word])))
            effects = [differences[control].effect for control in like[:LIKE_CONTROLS]]
            usual = float(np.quantile(effects, BEYOND)) if len(usable) > LEAST_CONTROLS else None
            effect, p_value, _ = differences[word]
            beyond = controls is None or (usual is not None and effect > usual)
            found[word] = Verdict(int(corrected <= alpha and beyond), p_value, corrected, effect, usual)
    return found


def drift(differences: Mapping[str, Difference], controls: Collection[str] | None) -> float | None:
    """How far an ordinary word's usages move in this corpus: the controls' median effect, if there are enough."""
    effects = [differences[control].effect for control in controls or () if control in differences]
    return max(float(np.median(effects)), 0.0) if len(effects) > LEAST_CONTROLS else None


def size_warnings(survey: Survey, eras: Sequence[str]) -> Iterator[str]:
    for era in (0, -1):
        documents, tokens = survey.documents[era], survey.tokens[era]
        if documents < FEW_DOCUMENTS or tokens < FEW_TOKENS:
            yield (
                f"The corpus is too small for firm answers: {eras[era]} has {counted(documents, 'document')} and "
                f"{counted(tokens, 'word')}, where {FEW_DOCUMENTS} and {FEW_TOKENS:,} are the least that is useful. "
                "A word that is not marked as changed may well have changed."
            )
