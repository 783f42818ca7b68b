"""The tables of senses, their timelines and their usages."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from raysem.change.samples import Samples
from raysem.data.tables import guard, write_table
from raysem.report.records import PeriodSummary, WordEntry
from raysem.senses.turnover import Turnover

USAGE_COLUMNS = ["word", "form", "period", "date", "document", "sense", "text", "start", "end"]
TURN_COLUMNS = ["word", "period", "earliest", "latest"]


def numbered(name: str, periods: Sequence[object]) -> list[str]:
    return [f"{name}{number}" for number in range(1, len(periods) + 1)]


def write_senses(folder: Path, words: Sequence[WordEntry], periods: Sequence[PeriodSummary]) -> None:
    senses = [(word, sense) for word in words for sense in word.get("clusters", ())]
    write_table(
        folder / "senses.tsv",
        (
            [
                *(word["word"], own["sense"], own["label"], own["verdict"], sum(own["counts"]), *own["shares"]),
                *(own["p_value"], own["p_corrected"], ", ".join(own["substitutes"]), ", ".join(own["words"])),
                own["definition"],
            ]
            for word, own in senses
        ),
        [
            *("word", "sense", "label", "verdict", "usages", *numbered("share", periods)),
            *("p_value", "p_corrected", "substitutes", "company", "definition"),
        ],
    )
    write_table(
        folder / "timeline.tsv",
        (
            [
                *(word["word"], own["sense"], period["name"], *(own[name][n] for name in ("shares", "lows", "highs"))),
                *(word["usages"][n], word["counts"][n], round(1e6 * word["counts"][n] / period["words"], 2)),
            ]
            for word, own in senses
            for n, period in enumerate(periods)
            if period["words"]
        ),
        ["word", "sense", "period", "share", "low", "high", "examined", "count", "per_million"],
    )
    if len(periods) > 2:
        turns = (
            [own["word"], *(periods[n]["name"] for n in turn)] for own in words for turn in sorted(own.get("turns", ()))
        )
        write_table(folder / "turns.tsv", turns, TURN_COLUMNS)


def own_columns(samples: Samples) -> dict[str, list[str]]:
    """The user's columns, less those that only repeat the date or the document, under names that are not taken."""
    sources = {passage: own for word in samples.words for own, (*_, passage) in samples.with_surroundings(word)}
    return {
        f"{name} (own)" if name.lower() in USAGE_COLUMNS else name: cells
        for name, cells in samples.columns.items()
        if name.lower() not in ("date", "document")
        or any(cells[passage] != getattr(own, name.lower()) for passage, own in sources.items())
    }


def write_usages(
    folder: Path,
    words: Sequence[WordEntry],
    assigned: Mapping[str, list[int]],
    samples: Samples,
    periods: Sequence[PeriodSummary],
) -> None:
    columns = own_columns(samples)

    def rows() -> Iterator[list[object]]:
        for entry in (entry for entry in words if entry["word"] in assigned):
            word, names = entry["word"], [sense["sense"] for sense in entry["clusters"]]
            for (own, (*_, passage)), sense in zip(samples.with_surroundings(word), assigned[word], strict=True):
                text, start, end = own.usage
                moved = len(guard(text)) - len(text)
                source = periods[own.period]["name"], own.date, own.document
                described = (cells[passage] for cells in columns.values())
                yield [word, own.usage.target, *source, names[sense], text, start + moved, end + moved, *described]

    write_table(folder / "usages.tsv", rows(), [*USAGE_COLUMNS, *columns])


def write_turnover(folder: Path, words: Sequence[Turnover], periods: Sequence[PeriodSummary]) -> None:
    rows = (
        [own["word"], own["verdict"], *own["counts"], own["first"], own["last"]]
        + [e["before"] + e["word"] + e["after"] for e in (own["examples"][0], own["examples"][-1])]
        for own in words
    )
    header = ["word", "verdict", *numbered("count", periods), "first_date", "last_date", "first_usage", "last_usage"]
    write_table(folder / "turnover.tsv", rows, header)
