"""What the page holds of a ranking, packed so that it opens quickly."""

import gzip
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from raysem.change.samples import Samples
from raysem.report.records import PeriodSummary, WordEntry
from raysem.report.tables import own_columns
from raysem.senses.turnover import Turnover

MOST_USAGES = 200_000
"""The page holds the sentences of the best-ranked words up to that many usages. usages.tsv has all."""
FINDABLE = 30_000
"""The commonest words, whose counts it holds whether they are ranked or not."""

Unranked = tuple[list[int], list[str], str | None]
"""A word's counts, its forms, and the reason if it was set aside."""


class PageData(NamedTuple):
    """Each is JSON, compressed and in Base64. `words` is needed first. `left_out` counts words with no usages here."""

    words: str
    usages: str
    left_out: int


def page_data(
    words: Sequence[WordEntry],
    periods: Sequence[PeriodSummary],
    eras: Sequence[str],
    are_groups: bool,
    others: Mapping[str, Unranked],
    turnover: Sequence[Turnover],
    assigned: Mapping[str, list[int]],
    samples: Samples | None,
) -> PageData:
    """`assigned` has each usage's sense, for the best-ranked word first."""
    texts, sources, usages, held = {"": 0}, dict[tuple[str, ...], int](), dict[str, object](), 0
    columns = own_columns(samples) if samples else {}
    for word, senses in assigned.items():
        if not samples or (held := held + len(senses)) > max(MOST_USAGES, len(senses) * (not usages)):
            break
        usages[word] = [
            (
                *(texts.setdefault(text, len(texts)) for text in (before, own.usage.text, after)),
                *(own.usage.start, own.usage.end, own.period, sense),
                sources.setdefault(
                    (own.document, own.date, *(cells[passage] for cells in columns.values())), len(sources)
                ),
            )
            for (own, (before, after, passage)), sense in zip(samples.with_surroundings(word), senses, strict=True)
        ]
    ranking = {"periods": periods, "eras": eras, "areGroups": are_groups, "words": list(map(_brief, words))}
    commonest = sorted(others, key=lambda word: (-sum(others[word][0]), word))
    ranking |= {"others": [(word, *others[word]) for word in commonest], "turnover": turnover}
    concordance = {"texts": list(texts), "sources": list(sources), "columns": list(columns), "usages": usages}
    return PageData(_packed(ranking), _packed(concordance), len(assigned) - len(usages))


def _brief(word: WordEntry) -> dict[str, object]:
    """Without what the page has in another form."""
    brief = {
        name: float(f"{value:.7g}") if isinstance(value, float) else value
        for name, value in word.items()
        if value is not None and name != "examples" and not name.removeprefix("count").isdigit()
    }
    return brief | ({"clusters": [{**own, "examples": []} for own in word["clusters"]]} if "clusters" in word else {})


def _packed(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
