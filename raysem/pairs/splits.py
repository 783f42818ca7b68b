"""The pairs that a sweep trains on, chooses by and reports."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from pathlib import Path

from raysem.data.records import Mark, MarkedText, Pair, Usage
from raysem.errors import InputError, counted, some
from raysem.files import read_json, write_json
from raysem.pairs.settings import PairSettings

_ROLES = ("train", "augment", "select", "report", "test")
PAIRS_OF_A_WORD = 3
"""With each label, made from a held-out word's marked usages."""


@dataclass(frozen=True)
class Splits:
    train: list[Pair]
    augment: list[Pair]
    select: list[Pair]
    report: list[Pair]
    test: list[Pair]
    senses: list[MarkedText] = field(default_factory=list)
    held_out: list[MarkedText] = field(default_factory=list)

    def training(self, settings: PairSettings) -> list[Pair]:
        pairs = self.train + (self.augment if settings.augment else [])
        return [pair for pair in pairs if not (settings.clean and pair.wrong_span)]

    def whole(self, augment: Sequence[Pair]) -> "Splits":
        """For a final fit, on every labelled pair but the test's. Held-out senses stay so, to calibrate."""
        more = [pair for pair in (*([] if self.held_out else self.select), *self.report) if pair.label is not None]
        pairs = {(pair.id, pair.first, pair.second): pair for pair in [*self.train, *more]}
        return replace(self, train=list(pairs.values()), augment=list(augment), report=[])

    def save(self, path: Path) -> None:
        write_json(path, {role: [asdict(pair) for pair in getattr(self, role)] for role in _ROLES} | self._marked)

    @property
    def _marked(self) -> dict[str, list[MarkedText]]:
        return {"senses": self.senses, "held_out": self.held_out} if self.senses else {}

    @classmethod
    def load(cls, path: Path) -> "Splits":
        saved = read_json(path)

        def pair(row: dict) -> Pair:
            return replace(Pair(**row), first=Usage(*row["first"]), second=Usage(*row["second"]))

        senses, held_out = (
            [MarkedText(text, [Mark(*mark) for mark in marks]) for text, marks in saved.get(name, ())]
            for name in ("senses", "held_out")
        )
        return cls(**{role: [pair(row) for row in saved[role]] for role in _ROLES}, senses=senses, held_out=held_out)


def _usages_by_word(senses: Sequence[MarkedText]) -> dict[str, list[tuple[Usage, Mark]]]:
    words: dict[str, list[tuple[Usage, Mark]]] = {}
    for text, marks in senses:
        for mark in marks:
            words.setdefault(mark.word, []).append((Usage(text, mark.start, mark.end), mark))
    return words


def _tells_senses_apart(senses: Sequence[MarkedText]) -> bool:
    return any(len({mark.group for _, mark in own}) > 1 for own in _usages_by_word(senses).values())


def _of_rival_senses(definitions: Sequence[MarkedText], senses: Sequence[MarkedText]) -> list[MarkedText]:
    """The definitions that can teach: their sense is marked somewhere, and so is another group of their word."""
    rivals = [own for own in _usages_by_word(senses).values() if len({mark.group for _, mark in own}) > 1]
    marked = {(mark.word, mark.sense) for own in rivals for _, mark in own}
    return [text for text in definitions if (text.marks[0].word, text.marks[0].sense) in marked]


def pairs_of_senses(senses: Sequence[MarkedText], seed: int) -> list[Pair]:
    """For each word that allows it, as many pairs of one sense as of two groups, each from two texts."""
    rng, pairs = random.Random(seed), []
    for word, own in _usages_by_word(senses).items():
        drawn = [(a, b) for a, b in combinations(rng.sample(own, min(len(own), 12)), 2) if a[0].text != b[0].text]
        rng.shuffle(drawn)
        same = [(a, b) for (a, first), (b, second) in drawn if first.sense == second.sense]
        other = [(a, b) for (a, first), (b, second) in drawn if first.group != second.group]
        for number, both in enumerate(list(zip(other, same, strict=False))[:PAIRS_OF_A_WORD]):
            pairs += [Pair(f"{word}-{2 * number + label}", word, *both[label], label) for label in (0, 1)]
    return pairs


def in_folds(pairs: Sequence[Pair], folds: int, seed: int) -> list[tuple[list[Pair], list[Pair]]]:
    """For each fold, the pairs of the other words and those of its own."""
    words = sorted({pair.word for pair in pairs})
    if len(words) < folds:
        raise InputError(
            f"pairs.train has {counted(len(words), 'word')}, too few for {folds} folds. Lower pairs.folds."
        )
    fold_of = {word: number % folds for number, word in enumerate(random.Random(seed).sample(words, len(words)))}
    return [
        ([pair for pair in pairs if fold_of[pair.word] != fold], [pair for pair in pairs if fold_of[pair.word] == fold])
        for fold in range(folds)
    ]


def make_splits(
    train: Sequence[Pair],
    augment: Sequence[Pair],
    select: Sequence[Pair] | None,
    report: Sequence[Pair] | None,
    test: Sequence[Pair] = (),
    senses: Sequence[MarkedText] = (),
    definitions: Sequence[MarkedText] = (),
    *,
    held_out: float,
    seed: int,
) -> tuple[Splits, list[str]]:
    """The splits, and notes for the user.

    One that is not given is made of a share of the training words: of those in `senses`, if there are any.
    """
    spare = pairs_of_senses(senses, seed) if senses and None in (select, report) else train
    words, source = sorted({pair.word for pair in spare}), "pairs.senses" if senses else "pairs.train"
    random.Random(seed).shuffle(words)
    size, needed = max(round(held_out * len(words)), 1), [select, report].count(None)
    if needed and len(words) <= size * needed:
        raise InputError(
            f"{source} has {len(words)} words{' with two senses' * bool(senses)}, too few to hold some out. "
            "Give select and report files."
        )
    notes, held = [], set[str]()

    def given_or_held_out(name: str, pairs: Sequence[Pair] | None) -> list[Pair]:
        if pairs is not None:
            return list(pairs)
        taken = {words.pop() for _ in range(size)}
        notes.append(f"pairs.{name} is {counted(size, 'word')} held out of training: {some(sorted(taken))}.")
        held.update(taken)
        return [pair for pair in spare if pair.word in taken]

    select, report = given_or_held_out("select", select), given_or_held_out("report", report)
    kept, unseen = {pair.word for pair in train} - held, {pair.word for pair in (*select, *report, *test)}
    train, usable = [p for p in train if p.word in kept], [p for p in augment if p.word not in unseen]
    marked, apart = (
        [MarkedText(text, own) for text, marks in senses if (own := [m for m in marks if (m.word in held) == is_held])]
        for is_held in (False, True)
    )
    splits = Splits(train, usable, select, report, list(test), marked + _of_rival_senses(definitions, marked), apart)
    if senses and not _tells_senses_apart(marked):
        raise InputError("pairs.senses: no word has two senses that differ in their group. Mark some that do.")
    for name, labelled in (("train", splits.train), ("select", select)):
        if len({pair.label for pair in labelled}) < 2 and (labelled or not senses):
            raise InputError(f"pairs.{name}: every pair has the same label. Give pairs with both 0 and 1.")
    if dropped := len(augment) - len(splits.augment):
        notes.append(f"Left out of pairs.augment: {counted(dropped, 'pair')} whose word is selected or reported on.")
    if select == report:
        notes.append("Trials and epochs are chosen on the reported pairs, so the reported scores are optimistic.")
    else:
        chosen_on = {frozenset(pair.usages) for pair in select}
        for name, scored in (("report", report), ("test", test)):
            if both := sum(frozenset(pair.usages) in chosen_on for pair in scored):
                notes.append(
                    f"{both:,} of the {len(scored):,} {name} pairs are in pairs.select too. Trials and epochs are "
                    "chosen on them, so those scores are optimistic."
                )
    lemmas = {name for _, marks in marked for mark in marks for name in (mark.word, mark.word.rpartition(".")[0])}
    if seen := sorted(lemmas & {pair.word for pair in (*report, *test)}):
        notes.append(f"Reported, but also marked in pairs.senses: {some(seen)}.")
    if seen := sorted(kept & {pair.word for pair in (*report, *test)}):
        notes.append(f"Reported, but also trained on: {some(seen)}.")
    for what, pairs in (
        ("Left out of training when clean is on", splits.train + splits.augment),
        ("Scored all the same", [*select, *report, *test]),
    ):
        if wrong := [pair.wrong_span for pair in pairs if pair.wrong_span]:
            notes.append(f"{what}: {counted(len(wrong), 'pair')} with a wrong span, such as {wrong[0]}.")
    return splits, notes
