"""Word usage graphs: DWUG and its relatives in other languages."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from raysem.data.records import ChangeData, ColumnNames, Part, Usage
from raysem.data.scores import ScoreTable, normal, read_scores
from raysem.data.spans import as_counted, is_wrong, meant
from raysem.data.tables import read_table
from raysem.errors import InputError, counted

_COLUMNS = {
    "word": ["lemma", "target", "word"],
    "grouping": ["grouping"],
    "text": ["context"],
    "span": ["indexestargettoken"],
}
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class Use(NamedTuple):
    """A row of uses. One whose span is `wrong` has it moved to the word, or has no `usage` if it marks none."""

    line: int
    grouping: str
    word: str
    usage: Usage | None
    wrong: bool
    identifier: str
    date: str


def uses_files(folder: Path) -> list[Path]:
    """Each word's table of uses. Where a release has both spellings, the `.tsv` is the later one."""
    return list({file.parent: file for file in sorted(folder.glob("data/*/uses.[ct]sv"))}.values())


def read_usage_graphs(folder: Path, groupings: tuple[str, str] | None = None) -> ChangeData:
    """Each use's context is a sentence of its period, and of a marked word only the marked occurrence is a usage."""
    files = uses_files(folder)
    uses = [(file, use) for file in files for use in read_uses(file)]
    found = sorted({use.grouping for _, use in uses}, key=lambda name: (len(name), name))
    chosen = list(groupings or found)
    if len(chosen) != 2 or not set(chosen) <= set(found):
        raise InputError(f"{folder}: the uses fall into the groupings {', '.join(found)}. Name two as groupings.")
    stats = [file for place in ("stats/opt", "stats") for file in sorted(folder.glob(f"{place}/stats_groupings.?sv"))]
    both = sorted(chosen, key=found.index)  # DWUG Italian writes them with nothing in between.
    gold = read_scores(stats[0], groupings=["_".join(both), "".join(both)]) if stats else ScoreTable()
    wrong = [f"{file.relative_to(folder)}, line {use.line}" for file, use in uses if use.wrong and use.usage]
    return ChangeData(
        [Part(folder, files)],
        "uses",
        [grouping_name(name) for name in chosen],
        {use.word: [] for _, use in uses},
        ColumnNames(date="grouping"),
        gold=gold.graded,
        binary_gold=gold.labels,
        notes=[
            f"{counted(len(wrong), 'use')} had a wrong span, first in {first}. Each was moved if its word was found."
            for first in wrong[:1]
        ],
    )


def grouping_name(grouping: str) -> str:
    return f"grouping {grouping}" if len(grouping) < 3 else grouping


def read_uses(file: Path) -> Iterator[Use]:
    table = read_table(file, _COLUMNS | {"identifier": ["identifier"], "date": ["date"]}, _COLUMNS, quoted=False)
    if table is None:
        raise InputError(f"{file}: no header with lemma, grouping, context and indexes_target_token. Add it.")
    for line, cells in table:
        # A separable verb has a span for each of its parts, and the first one stands for it.
        span, word = re.match(r'[\s"]*(\d+):(\d+)', cells["span"]), normal(cells["word"].strip('"'))
        start, end = (int(span[1]), int(span[2])) if span else (0, 0)
        # The published tables have no quoting, but one that was saved again has. The span tells which this is.
        texts = [cells["text"], *(own[1].replace('""', '"') for own in [_QUOTED.fullmatch(cells["text"])] if own)]
        usages = [as_counted(Usage(text, start, end)) for text in texts]
        right = next((usage for usage in usages if not is_wrong(word, usage)), None)
        usage = (
            right
            or meant(word, usages[-1])
            or (usages[-1] if usages[-1].target.strip() and end <= len(texts[-1]) else None)
        )
        grouping, identifier, date = (cells.get(name, "").strip(' "') for name in ("grouping", "identifier", "date"))
        yield Use(line, grouping, word, usage, not right, identifier, date)
