"""Paired differences between finished sweeps, from what each says of each reported word."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypedDict

from raysem.errors import InputError, suggest
from raysem.files import read_json
from raysem.report.records import Score
from raysem.stats.metrics import accuracy, macro_f1
from raysem.stats.paired import ByWord, pair_difference, ranking_difference

BY_WORD = "by-word.json"
WHOLE_PAIRS, WHOLE_RANKING = "ensemble", "ranking"


class RankedWords(TypedDict):
    """A data set's reported gold, and the scores of its ranking and of each part."""

    gold: dict[str, float]
    scores: dict[str, Mapping[str, float]]
    synthetic: bool


class WordResults(TypedDict):
    """by-word.json. `pairs` has each model's runs, of which a fixed variant has one for each seed."""

    pairs: dict[str, list[ByWord]]
    synthetic: bool
    change: dict[str, RankedWords]


class Contender(NamedTuple):
    """A sweep's results, and the pair model or the part of its rankings that is meant, if one is."""

    name: str
    results: WordResults
    variant: str

    @classmethod
    def read(cls, name: str, results: Path, variant: str) -> "Contender":
        if not (results / BY_WORD).is_file():
            raise InputError(
                f"{name} has no scores for each word. It needs gold, and must be finished. If an earlier raysem "
                "finished it, run it once more, which trains nothing."
            )
        found: WordResults = read_json(results / BY_WORD)
        known = [*found["pairs"], *(part for own in found["change"].values() for part in own["scores"])]
        if variant and variant not in known:
            raise InputError(f"{name}: there is no {variant}. {suggest(variant, set(known))}")
        return cls(name, found, variant)


def differences(first: Contender, second: Contender) -> list[Score]:
    if not (scores := [*_of_pairs(first, second), *_of_rankings(first, second)]):
        raise InputError(
            f"{first.name} and {second.name} report on no words in common. Compare sweeps on the same data."
        )
    return scores


def _of_pairs(*both: Contender) -> Iterator[Score]:
    one, other = (own.results["pairs"].get(own.variant or WHOLE_PAIRS, []) for own in both)
    if not (one and other and (words := one[0].keys() & other[0].keys())):
        return
    for word in sorted(words):
        if len({(sum(own[0][word][:2]), sum(own[0][word][2:])) for own in (one, other)}) > 1:
            raise InputError(
                f'{both[0].name} and {both[1].name} have other pairs of "{word}". Compare sweeps on the same data.'
            )
    for metric in (macro_f1, accuracy):
        found = pair_difference(one, other, metric)
        yield Score(f"pairs, {len(words)} words", metric.__name__, *found, both[0].results["synthetic"])


def _of_rankings(*both: Contender) -> Iterator[Score]:
    """Two sweeps of one data set each are compared whatever they call it."""
    one, other = (own.results["change"] for own in both)
    names = [(name, name) for name in one if name in other] or [(a, b) for a in one for b in other] * (
        len(one) == len(other) == 1
    )
    for first, second in names:
        sets = one[first], other[second]
        a, b = (data["scores"].get(own.variant or WHOLE_RANKING, {}) for data, own in zip(sets, both, strict=True))
        gold = dict(sets[0]["gold"].items() & sets[1]["gold"].items())
        if (words := len(gold.keys() & a.keys() & b.keys())) > 2:
            yield Score(f"{first}, {words} words", "rho", *ranking_difference(a, b, gold), sets[0]["synthetic"])
