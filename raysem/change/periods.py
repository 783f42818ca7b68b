"""One pass over a data set's corpora, which leaves what every later part needs."""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from raysem.data.records import ChangeData, Sentence, Usage
from raysem.errors import InputError, some
from raysem.files import read_json, write_json

Usages = tuple[list[Usage], list[Usage]]


def sgns_word(target: str) -> str:
    return "_".join(target.split())


def shared_vocabulary(data: ChangeData, min_count: int) -> list[str]:
    """The words that occur `min_count` times in each corpus."""
    first, second = (Counter(word for sentence in corpus(()) for word in sentence.words) for corpus in data.corpora)
    words = sorted(word for word, count in (first & second).items() if count >= min_count and word[0].isalpha())
    if not words:
        raise InputError(f"No word occurs {min_count} times in both corpora. List the targets, or give more text.")
    return words


def write_periods(folder: Path, data: ChangeData, *, max_usages: int | None, seed: int) -> None:
    """Write `words<n>.txt` for SGNS, `text<n>.txt` for the encoder, each target's usages, and the counts.

    With `max_usages` 0, usages are only counted.
    """
    (folder / "usages").mkdir(parents=True)
    usages: dict[str, Usages] = {target: ([], []) for target in data.targets}
    counts = {target: [0, 0] for target in data.targets}
    sentences = [0, 0]
    for period, corpus in enumerate(data.corpora):
        rngs = {target: random.Random(f"{seed} {period} {target}") for target in data.targets if max_usages}
        for found in _copy(corpus(counts), folder, period + 1):
            sentences[period] += 1
            for target, usage in found:
                counts[target][period] += 1
                kept = usages[target][period]
                if max_usages is None or len(kept) < max_usages:
                    kept.append(usage)
                elif kept and (slot := rngs[target].randrange(counts[target][period])) < max_usages:  # A reservoir.
                    kept[slot] = usage
        if not sentences[period]:
            raise InputError(f"{some(data.files[period])}: period {period + 1} has no text. Check the files.")
    for number, target in enumerate(data.targets if max_usages != 0 else ()):
        write_json(folder / "usages" / f"{number}.json", usages[target])
    write_json(folder / "counts.json", {"sentences": sentences, "targets": counts})


def read_usages(path: Path) -> Usages:
    first, second = ([Usage(*usage) for usage in period] for period in read_json(path))
    return first, second


def _copy(sentences: Iterator[Sentence], folder: Path, number: int) -> Iterator[list[tuple[str, Usage]]]:
    with (
        (folder / f"words{number}.txt").open("w", encoding="utf-8") as words,
        (folder / f"text{number}.txt").open("w", encoding="utf-8") as text,
    ):
        for sentence in sentences:
            words.write(" ".join(sentence.words) + "\n")
            text.write(sentence.text + "\n")
            yield sentence.usages
