"""Word usage graphs: DWUG and its relatives in other languages."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from raysem.data.records import ChangeData, Sentence, Usage
from raysem.data.scores import ScoreTable, normal, read_scores
from raysem.data.tables import read_table
from raysem.data.targets import Targets
from raysem.data.text import split_words
from raysem.errors import InputError

_COLUMNS = {"word": ["lemma"], "grouping": ["grouping"], "text": ["context"], "span": ["indexestargettoken"]}


def uses_files(folder: Path) -> list[Path]:
    """Each word's table of uses. Where a release has both spellings, the `.tsv` is the later one."""
    return list({file.parent: file for file in sorted(folder.glob("data/*/uses.[ct]sv"))}.values())


def read_usage_graphs(folder: Path, groupings: tuple[str, str] | None = None) -> ChangeData:
    """Each use's context is a sentence of its period, and of a marked word only the marked occurrence is a usage."""
    files = uses_files(folder)
    periods: dict[str, list[tuple[str, Usage]]] = {}
    for file in files:
        for grouping, word, usage in _uses(file):
            periods.setdefault(grouping, []).append((word, usage))
    found = sorted(periods, key=lambda name: (len(name), name))
    chosen = list(groupings or found)
    if len(chosen) != 2 or not set(chosen) <= set(found):
        raise InputError(f"{folder}: the uses fall into the groupings {', '.join(found)}. Name two as groupings.")
    stats = [file for place in ("stats/opt", "stats") for file in sorted(folder.glob(f"{place}/stats_groupings.?sv"))]
    gold = read_scores(stats[0], grouping="_".join(sorted(chosen, key=found.index))) if stats else ScoreTable()
    return ChangeData(
        corpora=(partial(_sentences, periods[chosen[0]]), partial(_sentences, periods[chosen[1]])),
        targets=list(dict.fromkeys(word for uses in periods.values() for word, _ in uses)),
        files=[files],
        reading="uses",
        periods=[f"grouping {name}" if len(name) < 3 else name for name in chosen],
        gold=gold.graded,
        binary_gold=gold.labels,
    )


def _uses(file: Path) -> Iterator[tuple[str, str, Usage]]:
    table = read_table(file, _COLUMNS, _COLUMNS, quoted=False)
    if table is None:
        raise InputError(f"{file}: no header with lemma, grouping, context and indexes_target_token. Add it.")
    for line, cells in table:
        # A separable verb has a span for each of its parts, and the first one stands for it.
        span = re.match(r"\s*(\d+):(\d+)", cells["span"])
        usage = Usage(cells["text"], int(span[1]), int(span[2])) if span else None
        if usage is None or not usage.target.strip():
            raise InputError(f'{file}, line {line}: "{cells["span"]}" marks no word. Fix it, or remove the line.')
        yield cells["grouping"].strip(), normal(cells["word"]), usage


def _sentences(uses: list[tuple[str, Usage]], targets: Collection[str]) -> Iterator[Sentence]:
    others = Targets(set(targets) - {word for word, _ in uses})
    for word, usage in uses:
        words = [*split_words(usage.before.lower()), "_".join(word.split()), *split_words(usage.after.lower())]
        marked = [(word, usage)] if word in targets else []
        yield Sentence(" ".join(usage.text.split()), words, marked + others.in_text(usage.text).usages)
