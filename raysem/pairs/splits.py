"""The pairs that a sweep trains on, chooses by and reports."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from raysem.data.records import Pair, Usage
from raysem.errors import InputError, counted, some
from raysem.files import read_json, write_json
from raysem.pairs.settings import PairSettings


@dataclass(frozen=True)
class Splits:
    train: list[Pair]
    augment: list[Pair]
    select: list[Pair]
    report: list[Pair]
    test: list[Pair]

    def training(self, settings: PairSettings) -> list[Pair]:
        pairs = self.train + (self.augment if settings.augment else [])
        return [pair for pair in pairs if not (settings.clean and pair.wrong_span)]

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Splits":
        saved = read_json(path)

        def pair(row: dict) -> Pair:
            return replace(Pair(**row), first=Usage(*row["first"]), second=Usage(*row["second"]))

        return cls(*([pair(row) for row in saved[field.name]] for field in fields(cls)))


def make_splits(
    train: Sequence[Pair],
    augment: Sequence[Pair],
    select: Sequence[Pair] | None,
    report: Sequence[Pair] | None,
    test: Sequence[Pair] = (),
    *,
    held_out: float,
    seed: int,
) -> tuple[Splits, list[str]]:
    """The splits, and notes for the user. One that is not given is made of a share of the training words."""
    words = sorted({pair.word for pair in train})
    random.Random(seed).shuffle(words)
    size, needed = max(round(held_out * len(words)), 1), [select, report].count(None)
    if len(words) <= size * needed:
        raise InputError(f"pairs.train has {len(words)} words, too few to hold some out. Give select and report files.")
    notes = []

    def given_or_held_out(name: str, pairs: Sequence[Pair] | None) -> list[Pair]:
        if pairs is not None:
            return list(pairs)
        taken = {words.pop() for _ in range(size)}
        notes.append(f"pairs.{name} is {counted(size, 'word')} held out of training: {some(sorted(taken))}.")
        return [pair for pair in train if pair.word in taken]

    select, report = given_or_held_out("select", select), given_or_held_out("report", report)
    kept, unseen = set(words), {pair.word for pair in (*select, *report, *test)}
    train, usable = [p for p in train if p.word in kept], [p for p in augment if p.word not in unseen]
    splits = Splits(train, usable, select, report, list(test))
    for name, labelled in (("train", splits.train), ("select", select)):
        if len({pair.label for pair in labelled}) < 2:
            raise InputError(f"pairs.{name}: every pair has the same label. Give pairs with both 0 and 1.")
    if dropped := len(augment) - len(splits.augment):
        notes.append(f"Left out of pairs.augment: {counted(dropped, 'pair')} whose word is selected or reported on.")
    if select == report:
        notes.append("Trials and epochs are chosen on the reported pairs, so the reported scores are optimistic.")
    if seen := sorted(kept & {pair.word for pair in (*report, *test)}):
        notes.append(f"Reported, but also trained on: {some(seen)}.")
    for what, pairs in (
        ("Left out of training when clean is on", splits.train + splits.augment),
        ("Scored all the same", [*select, *report, *test]),
    ):
        if wrong := [pair.wrong_span for pair in pairs if pair.wrong_span]:
            notes.append(f"{what}: {counted(len(wrong), 'pair')} with a wrong span, such as {wrong[0]}.")
    return splits, notes
