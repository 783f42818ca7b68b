"""The ensemble task's work for the change track: each data set's ranking, verdicts, explanations and scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from raysem.change.assessment import Assessment
from raysem.change.circe import THETAS, upper_half
from raysem.change.significance import Verdict, verdicts
from raysem.change.vocabulary import frequency
from raysem.data.tables import write_table
from raysem.files import write_json
from raysem.pipeline.change.measuring import Dataset
from raysem.report.plots import plot_theta
from raysem.report.records import RESULTS_FORMAT, EncoderSummary, RankingSummary, Score
from raysem.stats.metrics import Estimate

TOP_WORDS = 10

Row = dict[str, object]


def ranking_rows(dataset: Dataset, assessment: Assessment) -> list[Row]:
    """The rows of ranking.tsv, the most changed word first. None stands for what was not measured."""
    data, ranking = dataset.measured, assessment.ranking
    words = sorted(ranking, key=lambda word: (-ranking[word], word))
    frequencies = {word: frequency(dataset.counts[word]) for word in dataset.differences}
    found = verdicts(words, dataset.differences, dataset.controls, frequencies, dataset.alpha)
    columns: dict[str, Mapping[str, object]] = {"score": ranking}
    columns["changed"] = {word: found[word].changed if word in found else 0 for word in words}
    if dataset.periods:
        columns |= {"low": assessment.lows, "high": assessment.highs}
        columns |= {name: {word: getattr(own, name) for word, own in found.items()} for name in Verdict._fields[1:]}
        columns |= {f"count{n + 1}": {w: dataset.counts[w][n] for w in words} for n in range(len(dataset.periods))}
    else:  # With no text there is nothing to test, so the paper's rule stands.
        columns["changed"] = upper_half(ranking)
    if len(dataset.periods) > 2:
        columns["turned"] = {word: dataset.periods[own["turn"]]["name"] for word, own in dataset.explanations.items()}
    columns |= data.parts
    if data.gold:
        columns["synthetic_gold" if data.synthetic else "gold"] = data.gold
    return [{"word": word, **{name: column.get(word) for name, column in columns.items()}} for word in words]


def answer_files(dataset: str) -> list[str]:
    """For SemEval's binary and its graded subtask."""
    return [f"answer/{task}/{dataset.removeprefix('semeval_')}.txt" for task in ("task1", "task2")]


def write_ranking(
    out: Path, dataset: Dataset, assessment: Assessment, embedding: EncoderSummary | None
) -> RankingSummary:
    """Write the data set's folder and its answer files, and return its part of the summary."""
    data, rows = dataset.measured, ranking_rows(dataset, assessment)
    folder = out / "rankings" / data.name
    write_table(folder / "ranking.tsv", (list(row.values()) for row in rows), list(rows[0]))
    ranked = [str(row["word"]) for row in rows]
    words = [
        {**row, **dataset.company.get(word, {}), **dataset.explanations.get(word, {})}
        for word, row in zip(ranked, rows, strict=True)
    ]
    write_json(folder / "words.json", {"format": RESULTS_FORMAT, "periods": dataset.periods, "words": words})
    if dataset.unscored:
        header = ["word", *(f"count{n + 1}" for n in range(len(dataset.periods))), "reason"]
        write_table(
            folder / "unscored.tsv", ([w, *dataset.counts[w], why] for w, why in dataset.unscored.items()), header
        )
    if dataset.variants:
        write_table(folder / "spellings.tsv", dataset.variants, ["earlier", "later"])
    for file, values in zip(answer_files(data.name), (upper_half(assessment.ranking), assessment.ranking), strict=True):
        write_table(out / file, values.items())
    if assessment.curve:
        write_table(folder / "theta.tsv", zip(THETAS, assessment.curve, strict=True), ["theta", "rho"])
        marks = {k.removeprefix("theta_"): v.value for k, v in assessment.metrics.items() if k.startswith("theta_")}
        title = f"{data.name} (synthetic gold)" if data.synthetic else data.name
        plot_theta(folder / "theta.png", THETAS, assessment.curve, marks, title)
    return {
        "synthetic": data.synthetic,
        "theta": assessment.theta,
        "theta_source": assessment.theta_source,
        "words": len(rows),
        "changed": sum(row["changed"] == 1 for row in rows) if dataset.periods else None,
        "top": ranked[:TOP_WORDS],
        "unscored": {word: dataset.counts[word] for word in dataset.unscored},
        "embedding": embedding,
        "weights": dict(data.weights) if data.weights else None,
        "familiarity": dataset.familiarity,
    }


def means(datasets: list[Dataset], assessed: list[Assessment]) -> Iterator[Score]:
    """Means over each group of two or more data sets with real gold, for the metrics that all of them have."""
    groups: dict[str, list[dict[str, Estimate]]] = defaultdict(list)
    for dataset, assessment in zip(datasets, assessed, strict=True):
        if dataset.measured.gold and not dataset.measured.synthetic:
            groups[dataset.group].append(assessment.metrics)
    for group, members in groups.items():
        for metric in members[0] if len(members) > 1 else ():
            values = [member.get(metric, Estimate(None)).value for member in members]
            if None not in values and not metric.startswith("theta"):
                yield Score(f"mean of {group}", metric, float(np.mean(np.array(values))))
