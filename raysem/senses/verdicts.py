"""Which senses were gained, lost, grew or shrank, and what kind of change that makes for a word."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from raysem.senses.profile import Profile, Sense

Fate = Literal["gained", "lost", "grown", "shrunk", "reverted", "stable"]
Kind = Literal["sense", "formula", "grammar", "topic"]

STRAY, STRAY_SHARE = 0.02, 0.05
"""A sense is absent at a share of up to `STRAY`, plus that part of its own at its height: some usages are misplaced."""
LEAST_PRESENT, LEAST_MOVE = 0.05, 0.2
"""The share of a sense that is gained or lost, and the change in that of any other that moves."""
FREE = 0.4
"""Of a word's shift, the part that must be left outside its formulas for it to be one of sense."""


class Judgement(NamedTuple):
    """A word's verdicts. `fates` and `p_values`, which are corrected, are its senses'."""

    changed: int
    gained: int
    lost: int
    kind: Kind | None
    fates: list[Fate]
    p_values: list[float | None]


def judge(
    profiles: Mapping[str, Profile], differs: Mapping[str, int], words: int, alpha: float
) -> dict[str, Judgement]:
    """`differs` says whose usages differ beyond the controls', in whatever way.

    Benjamini-Hochberg's correction covers every tested sense. Each of the ranked `words` that has no profile enters it
    with p = 1, since the others were picked for looking changed.
    """
    from scipy.stats import false_discovery_control

    raw = [p for own in profiles.values() for sense in own["senses"] if (p := sense["p_value"]) is not None]
    corrected, found = iter(false_discovery_control(raw + [1.0] * (words - len(profiles) + (not raw))).tolist()), {}
    for word, own in profiles.items():
        p_values = [None if sense["p_value"] is None else next(corrected) for sense in own["senses"]]
        fates = [
            _fate(sense) if p is not None and p <= alpha else "stable"
            for sense, p in zip(own["senses"], p_values, strict=True)
        ]
        passing = any(
            fate == "reverted" and _is_absent(max(sense["course"][::2]), sense["course"][1])
            for sense, fate in zip(own["senses"], fates, strict=True)
        )
        changed, gained, lost = set(fates) != {"stable"}, "gained" in fates or passing, "lost" in fates or passing
        kind = _kind(own, changed) if changed or differs.get(word) else None
        found[word] = Judgement(int(changed), int(gained), int(lost), kind, fates, p_values)
    return found


def _is_absent(share: float, height: float) -> bool:
    return height >= LEAST_PRESENT and share <= min(STRAY + STRAY_SHARE * height, height / 4)


def _fate(sense: Sense) -> Fate:
    before, *between, after = sense["course"]
    if between:
        low, high = sorted([between[0], (before + after) / 2])
        return "reverted" if round(high - low, 9) >= LEAST_MOVE or _is_absent(low, high) else "stable"
    low, high = sorted([before, after])
    if _is_absent(low, high):
        return "gained" if after > before else "lost"
    return "stable" if round(high - low, 9) < LEAST_MOVE else "grown" if after > before else "shrunk"


def _kind(own: Profile, changed: bool) -> Kind:
    if own["is_function_word"]:
        return "grammar"
    if changed and own["free_shift"] >= FREE * own["shift"]:
        return "sense"
    return "formula" if own["formulas"] else "topic"
