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
BEYOND_DRIFT = 8
"""A part of a sense counts as one if it shifts its word that many times as far as topics move an ordinary word."""
FREE = 0.4
"""Of a word's shift, the part that must be left outside its formulas for it to be one of sense."""


class Judgement(NamedTuple):
    """A word's verdicts. `fates` and `p_values`, which are corrected, are those of the senses of its `profile`."""

    changed: int
    gained: int
    lost: int
    kind: Kind | None
    fates: list[Fate]
    p_values: list[float | None]
    profile: Profile


def judge(
    profiles: Mapping[str, Profile], differs: Mapping[str, int], drift: float | None, words: int, alpha: float
) -> dict[str, Judgement]:
    """`differs` says whose usages differ beyond the controls', and `drift` is the controls' median effect.

    Benjamini-Hochberg's correction covers every test. Each of the ranked `words` that has no profile enters it with
    p = 1, since the others were picked for looking changed.
    """
    from scipy.stats import false_discovery_control

    def tests(own: Profile) -> list[float | None]:
        return [*(sense["p_value"] for sense in own["senses"]), None if drift is None else own["part_p_value"]]

    raw = [p for own in profiles.values() for p in tests(own) if p is not None]
    corrected, found = iter(false_discovery_control(raw + [1.0] * (words - len(profiles) + (not raw))).tolist()), {}
    for word, own in profiles.items():
        *p_values, of_part = [None if p is None else next(corrected) for p in tests(own)]
        found[word] = _judgement(own, p_values, differs.get(word, 0), alpha)
        finer = own["finer"]
        if not found[word].changed and finer and of_part is not None and finer["shift"] > BEYOND_DRIFT * (drift or 0):
            # No sense is surer than the search that found the part.
            p_values = [max(of_part, sense["p_value"] or 1) for sense in finer["senses"]]
            found[word] = max(
                found[word], _judgement(finer, p_values, differs.get(word, 0), alpha), key=lambda own: own.changed
            )
    return found


def _judgement(own: Profile, p_values: list[float | None], differs: int, alpha: float) -> Judgement:
    senses = own["senses"]
    fates = [
        _fate(sense) if p is not None and p <= alpha else "stable" for sense, p in zip(senses, p_values, strict=True)
    ]
    courses = [sense["course"] for sense, fate in zip(senses, fates, strict=True) if fate == "reverted"]
    passing = any(_is_absent(max(before, after), between) for before, between, after in courses)
    changed, gained, lost = set(fates) != {"stable"}, "gained" in fates or passing, "lost" in fates or passing
    kind = _kind(own, changed) if changed or differs else None
    return Judgement(int(changed), int(gained), int(lost), kind, fates, p_values, own)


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
