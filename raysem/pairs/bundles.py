"""Batches of sense-marked passages, in which the usages of a word meet."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from raysem.data.records import Mark
from raysem.encoder.tokens import Tokens

SENSES, USAGES = 3, 2
"""A bundle has up to this many senses of its word, and this many usages of each."""


class Passage(NamedTuple):
    """A row of tokens, and the mark of each of its targets."""

    row: Tokens
    marks: list[Mark]


def bundles(passages: Sequence[Passage], rng: random.Random) -> Iterator[list[int]]:
    """Each passage once, the most instructive first.

    In rounds, each word takes some free passages of two or three of its groups of senses. Rare words choose first,
    since frequent ones turn up in the others' passages anyway. What no word can use comes last.
    """
    free: dict[str, dict[str, dict[str, list[int]]]] = {}
    counts: dict[str, int] = {}
    for number in rng.sample(range(len(passages)), len(passages)):
        for mark in passages[number].marks:
            free.setdefault(mark.word, {}).setdefault(mark.group, {}).setdefault(mark.sense, []).append(number)
            counts[mark.word] = counts.get(mark.word, 0) + 1
    taken: set[int] = set()

    def some_of(numbers: list[int]) -> list[int]:
        while taken.intersection(numbers[-USAGES:]):
            numbers[-USAGES:] = [number for number in numbers[-USAGES:] if number not in taken]
        return numbers[-USAGES:]

    def bundle_of(word: str) -> list[int]:
        groups = [[found for numbers in group.values() if (found := some_of(numbers))] for group in free[word].values()]
        chosen = [max(rng.sample(senses, len(senses)), key=len) for senses in groups if senses]
        chosen = sorted(rng.sample(chosen, len(chosen)), key=len, reverse=True)[:SENSES]
        bundle = list(dict.fromkeys(number for numbers in chosen for number in numbers)) if len(chosen) > 1 else []
        taken.update(bundle)
        return bundle

    words = sorted(free, key=counts.__getitem__)
    while words:
        found = {word: bundle for word in words if (bundle := bundle_of(word))}
        yield from sorted(rng.sample(list(found.values()), len(found)), key=lambda bundle: len(bundle) < 4)
        words = list(found)
    yield from sorted(([n] for n in range(len(passages)) if n not in taken), key=lambda n: -_density(passages[n[0]]))


def _density(passage: Passage) -> float:
    return len(passage.marks) / len(passage.row.ids)


def packed(bundles: Iterable[list[int]], lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Whole bundles, in batches of about that many tokens."""
    batch, size = list[int](), 0
    for bundle in bundles:
        batch += bundle
        if (size := size + sum(lengths[number] for number in bundle)) >= tokens:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
