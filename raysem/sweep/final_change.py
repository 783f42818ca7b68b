"""The ensemble task's work for the change track: each data set's ranking, verdicts, explanations and scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from raysem.change.assessment import Assessment, Measured, Tuning
from raysem.change.circe import THETAS, upper_half
from raysem.change.significance import Verdict, verdicts
from raysem.change.vocabulary import frequency
from raysem.data.tables import write_table
from raysem.files import read_json, write_json
from raysem.report.plots import plot_theta
from raysem.report.summary import RESULTS_FORMAT, Score
from raysem.stats.metrics import Estimate
from raysem.stats.permutation import Difference
from raysem.sweep import jobs
from raysem.sweep.dataset_plan import DatasetPlan

TOP_WORDS = 10


@dataclass(frozen=True)
class Dataset:
    """A data set of finished rankings has no periods. `findings` holds each word's company, test and explanation."""

    measured: Measured
    group: str
    tuned: tuple[Tuning, float] | None
    periods: list[dict[str, Any]] = field(default_factory=list)
    counts: dict[str, list[int]] = field(default_factory=dict)
    unscored: dict[str, str] = field(default_factory=dict)
    controls: list[str] | None = None
    alpha: float = 0.05
    findings: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, plan: DatasetPlan, measured: Measured, tuned: tuple[Tuning, float] | None = None) -> "Dataset":
        if not (plan.text and plan.contexts and plan.examined):
            return cls(measured, plan.group, tuned)
        survey, examined = plan.text.survey, read_json(plan.examined.output.path / jobs.WORDS)
        company = read_json(plan.contexts.output.path / jobs.COMPANY)
        words = [*plan.words, *plan.controls]
        return cls(
            measured,
            plan.group,
            tuned,
            [
                {"name": name, "documents": documents, "words": tokens}
                for name, documents, tokens in zip(plan.text.data.periods, survey.documents, survey.tokens, strict=True)
            ],
            {word: plan.counts(word) for word in [*words, *plan.unscored]},
            plan.unscored,
            plan.controls if plan.config.controls else None,
            plan.config.alpha,
            {w: company.get(w, {}) | examined.get(w, {}) | {"forms": survey.forms.get(w, [])} for w in words},
        )

    def verdicts(self, words: list[str]) -> dict[str, Verdict]:
        tested = {word: Difference(*own["difference"]) for word, own in self.findings.items() if own.get("difference")}
        frequencies = {word: frequency(self.counts[word]) for word in tested}
        return verdicts(words, tested, self.controls, frequencies, self.alpha)


def ranking_rows(dataset: Dataset, assessment: Assessment) -> list[dict[str, Any]]:
    """The rows of ranking.tsv, the most changed word first. None stands for what was not measured."""
    data, ranking = dataset.measured, assessment.ranking
    words = sorted(ranking, key=lambda word: (-ranking[word], word))
    found = dataset.verdicts(words)
    columns: dict[str, Mapping[str, Any]] = {"score": ranking}
    columns["changed"] = {word: found[word].changed if word in found else 0 for word in words}
    if dataset.periods:
        columns |= {"low": assessment.lows, "high": assessment.highs}
        columns |= {name: {word: getattr(own, name) for word, own in found.items()} for name in Verdict._fields[1:]}
        columns |= {f"count{n + 1}": {w: dataset.counts[w][n] for w in words} for n in range(len(dataset.periods))}
    else:  # With no text there is nothing to test, so the paper's rule stands.
        columns["changed"] = upper_half(ranking)
    if len(dataset.periods) > 2:
        explained = {word: own["explanation"] for word, own in dataset.findings.items() if "explanation" in own}
        columns["turned"] = {word: dataset.periods[own["turn"]]["name"] for word, own in explained.items()}
    columns |= data.parts
    if data.gold:
        columns["synthetic_gold" if data.synthetic else "gold"] = data.gold
    return [{"word": word} | {name: column.get(word) for name, column in columns.items()} for word in words]


def write_ranking(out: Path, dataset: Dataset, assessment: Assessment) -> dict[str, Any]:
    """Write the data set's folder and its answer files, and return its part of the summary."""
    data, rows = dataset.measured, ranking_rows(dataset, assessment)
    folder = out / "rankings" / data.name
    write_table(folder / "ranking.tsv", (list(row.values()) for row in rows), list(rows[0]))
    words = [
        row
        | {key: own[key] for key in ("forms", "neighbours", "collocates") if key in own}
        | own.get("explanation", {})
        for row in rows
        for own in [dataset.findings.get(row["word"], {})]
    ]
    write_json(folder / "words.json", {"format": RESULTS_FORMAT, "periods": dataset.periods, "words": words})
    if dataset.unscored:
        header = ["word", *(f"count{n + 1}" for n in range(len(dataset.periods))), "reason"]
        write_table(
            folder / "unscored.tsv", ([w, *dataset.counts[w], why] for w, why in dataset.unscored.items()), header
        )
    for task, values in (("task1", upper_half(assessment.ranking)), ("task2", assessment.ranking)):
        write_table(out / "answer" / task / f"{data.name.removeprefix('semeval_')}.txt", values.items())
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
        "changed": sum(row["changed"] for row in rows) if dataset.periods else None,
        "top": [row["word"] for row in rows[:TOP_WORDS]],
        "unscored": {word: dataset.counts[word] for word in dataset.unscored},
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
