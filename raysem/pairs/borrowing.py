"""Senses that no dictionary has: a word takes another's place in a few passages, and must mean what that one did.

An encoder that has learnt only known senses finds the nearest of them in any context, and so overlooks a new one.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from raysem.data.planted import respell
from raysem.data.records import Mark, MarkedText, Usage

USAGES, MOST_LOANS = 3, 4
"""The passages of one borrowed sense, and the words that one sense is lent to."""
LEAST_USAGES = 3
"""Of a word that borrows."""


def with_borrowed_senses(texts: Sequence[MarkedText], share: float, rng: random.Random) -> list[MarkedText]:
    """In up to that share of the texts, one marked word gives way to another of its class and its ending."""
    counts = Counter(mark.word for _, marks in texts for mark in marks)
    borrowers: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    lenders: dict[tuple[tuple[str, str], str, str], list[tuple[int, Mark]]] = defaultdict(list)
    for number in rng.sample(range(len(texts)), len(texts)):
        for mark in texts[number].marks:
            if (form := texts[number].text[mark.start : mark.end]).isalpha() and counts[mark.word] >= LEAST_USAGES:
                lemma, _, word_class = mark.word.partition(".")
                shape = word_class, "" if form.lower() == lemma else form[-1]
                borrowers[shape][mark.word] = form.lower()
                lenders[shape, mark.word, mark.sense].append((number, mark))
    choices = {shape: list(own.items()) for shape, own in borrowers.items()}
    changed: dict[int, MarkedText] = {}
    for shape, lender, sense in rng.sample(list(lenders), len(lenders)) * MOST_LOANS:
        word, form = rng.choice(choices[shape])
        free = [*{number: mark for number, mark in lenders[shape, lender, sense] if number not in changed}.items()]
        if free[1:] and word != lender and len(changed) < share * len(texts):
            for number, mark in free[:USAGES]:
                changed[number] = _replaced(texts[number], mark, form, word)
    return [changed.get(number, text) for number, text in enumerate(texts)]


def _replaced(marked: MarkedText, old: Mark, form: str, word: str) -> MarkedText:
    text, start, end = respell(Usage(marked.text, old.start, old.end), form)
    moved, name = end - old.end, f"{old.word} {old.group}"
    others = [
        mark if mark.start < old.start else mark._replace(start=mark.start + moved, end=mark.end + moved)
        for mark in marked.marks
        if mark.end < old.start - len("an") or mark.start >= old.end or (start == old.start >= mark.end)
    ]
    return MarkedText(text, sorted([*others, Mark(start, end, word, f"{name} {old.sense}", name)]))
