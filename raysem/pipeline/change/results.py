"""The ensemble task's work for the change track: each data set's ranking, verdicts, senses and scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from raysem.change.assessment import Assessment, Tuned, assess
from raysem.change.circe import THETAS
from raysem.change.discovery import senses_first
from raysem.change.examples import example
from raysem.change.samples import Samples, Sighting, vectors_at
from raysem.change.significance import Verdict, drift, verdicts
from raysem.data.tables import write_table
from raysem.files import write_json
from raysem.pipeline.change.measuring import Dataset
from raysem.report.page_data import PageData, page_data
from raysem.report.plots import plot_theta
from raysem.report.records import RESULTS_FORMAT, EncoderSummary, RankingSummary, Score, SenseEntry, WordEntry
from raysem.report.tables import numbered, write_senses, write_turnover, write_usages
from raysem.senses.verdicts import Judgement, judge
from raysem.stats.metrics import Estimate

TOP_WORDS = 10

Row = dict[str, object]


class Concluded(NamedTuple):
    """A data set's ranking and scores, whose usages differ, and whose senses changed."""

    assessment: Assessment
    verdicts: dict[str, Verdict]
    judgements: dict[str, Judgement]


def conclude_ranking(dataset: Dataset, tuned: Tuned | None, fixed_theta: float | None) -> Concluded:
    if not dataset.periods:
        return Concluded(assess(dataset.measured, tuned, fixed_theta), {}, {})
    found = verdicts(dataset.ranked, dataset.differences, dataset.controls, dataset.frequencies, dataset.alpha)
    differs, usual = {word: own.differs for word, own in found.items()}, drift(dataset.differences, dataset.controls)
    judged = judge(dataset.profiles, differs, usual, len(dataset.ranked), dataset.alpha)
    assessment = assess(dataset.measured, tuned, fixed_theta, {word: own.changed for word, own in judged.items()})
    if dataset.senses_first:
        assessment = senses_first(assessment, {word for word, own in judged.items() if own.kind == "sense"})
    return Concluded(assessment, found, judged)


def ranking_rows(dataset: Dataset, concluded: Concluded) -> list[Row]:
    """The rows of ranking.tsv, the most changed word first. None stands for what was not measured."""
    data, (assessment, found, judged) = dataset.measured, concluded
    words = sorted(assessment.ranking, key=lambda word: (-assessment.ranking[word], word))
    # With no text there is nothing to test, so the paper's rule stands.
    columns: dict[str, Mapping[str, object]] = {"score": assessment.ranking, "changed": assessment.answers}
    if dataset.periods:
        columns |= {name: {word: getattr(own, name) for word, own in judged.items()} for name in Judgement._fields[:4]}
        columns |= {"low": assessment.lows, "high": assessment.highs}
        columns |= {name: {word: getattr(own, name) for word, own in found.items()} for name in Verdict._fields[1:]}
        counts = enumerate(numbered("count", dataset.periods))
        columns |= {name: {word: dataset.counts[word][n] for word in words} for n, name in counts}
    if len(dataset.periods) > 2:
        turns = {word: _turns(dataset, own) for word, own in judged.items()}
        columns["turned"] = {word: dataset.periods[own[0][0]]["name"] for word, own in turns.items() if own}
        columns["reverted"] = {word: int("reverted" in own.fates) for word, own in judged.items()}
    columns |= data.parts
    if data.gold:
        columns["synthetic_gold" if data.synthetic else "gold"] = data.gold
    return [{"word": word, **{name: column.get(word) for name, column in columns.items()}} for word in words]


def _turns(dataset: Dataset, judged: Judgement) -> Sequence[Sequence[int]]:
    return judged.profile["turns"] if judged.changed and not dataset.are_groups else []


def _entry(dataset: Dataset, row: Row, judged: Judgement | None, sample: Sequence[Sighting]) -> WordEntry:
    word = str(row["word"])
    entry = {**row, **dataset.company.get(word, {})}
    entry |= {"counts": dataset.counts[word], "forms": dataset.forms[word]} if dataset.periods else {}
    if judged:
        own = judged.profile
        entry["clusters"] = [
            SenseEntry(**sense, verdict=fate, p_corrected=p, examples=[example(sample[n]) for n in sense["typical"]])
            for sense, fate, p in zip(own["senses"], judged.fates, judged.p_values, strict=True)
        ]
        entry["usages"] = np.sum([sense["counts"] for sense in own["senses"]], axis=0).tolist()
        entry["examples"] = [[example(sample[n]) for n in rows] for rows in dataset.telling[word]]
        entry |= {"turns": _turns(dataset, judged), "formulas": own["formulas"], "labelled": own["labelled"]}
    return cast(WordEntry, entry)


def answer_files(dataset: str) -> list[str]:
    """For SemEval's binary and its graded subtask."""
    return [f"answer/{task}/{dataset.removeprefix('semeval_')}.txt" for task in ("task1", "task2")]


def write_ranking(
    out: Path,
    dataset: Dataset,
    concluded: Concluded,
    usages: Path | None,
    vectors: Sequence[Path],
    embedding: EncoderSummary | None,
) -> tuple[RankingSummary, PageData]:
    """Write the data set's folder and its answer files, and return its parts of the summary and of the page."""
    data, assessment, rows, periods = (
        dataset.measured,
        concluded.assessment,
        ranking_rows(dataset, concluded),
        dataset.periods,
    )
    folder, samples = out / "rankings" / data.name, Samples(usages) if usages else None
    write_table(folder / "ranking.tsv", (list(row.values()) for row in rows), list(rows[0]))
    ranked, sampled = [str(row["word"]) for row in rows], samples.words if samples else {}
    words = [
        _entry(dataset, row, concluded.judgements.get(word), sampled.get(word, ()))
        for word, row in zip(ranked, rows, strict=True)
    ]
    write_json(
        folder / "words.json", {"format": RESULTS_FORMAT, "periods": periods, "eras": dataset.eras, "words": words}
    )
    assigned = {word: own.profile["assigned"] for word in ranked if (own := concluded.judgements.get(word))}
    if samples:
        write_senses(folder, words, periods)
        write_usages(folder, words, assigned, samples, periods)
        write_turnover(folder, dataset.turnover, periods)
    if samples and vectors:
        np.save(folder / "vectors.npy", vectors_at(vectors, [own for word in assigned for own in samples.places[word]]))
    if dataset.unscored:
        reasons = ([word, *dataset.counts[word], why] for word, why in dataset.unscored.items())
        write_table(folder / "unscored.tsv", reasons, ["word", *numbered("count", periods), "reason"])
    if dataset.variants:
        write_table(folder / "spellings.tsv", dataset.variants, ["earlier", "later"])
    for file, values in zip(answer_files(data.name), (assessment.answers, assessment.ranking), strict=True):
        write_table(out / file, values.items())
    if assessment.curve:
        write_table(folder / "theta.tsv", zip(THETAS, assessment.curve, strict=True), ["theta", "rho"])
        marks = {k.removeprefix("theta_"): v.value for k, v in assessment.metrics.items() if k.startswith("theta_")}
        title = f"{data.name} (synthetic gold)" if data.synthetic else data.name
        plot_theta(folder / "theta", THETAS, assessment.curve, marks, title)
    summary = RankingSummary(
        synthetic=data.synthetic,
        theta=assessment.theta,
        theta_source=assessment.theta_source,
        words=len(rows),
        changed=sum(row["changed"] == 1 for row in rows) if periods else None,
        examined=len(assigned),
        usages=sum(map(len, assigned.values())),
        periods=periods,
        top=ranked[:TOP_WORDS],
        unscored={word: dataset.counts[word] for word in dataset.unscored},
        embedding=embedding,
        weights=dict(data.weights) if data.weights else None,
        familiarity=dataset.familiarity,
    )
    others = {
        word: (dataset.counts[word], dataset.forms[word], dataset.unscored.get(word))
        for word in dataset.counts.keys() - ranked
    }
    return summary, page_data(
        words, periods, dataset.eras, dataset.are_groups, others, dataset.turnover, assigned, samples
    )


def means(datasets: list[Dataset], assessed: list[Assessment]) -> Iterator[Score]:
    """Means over each group of two or more data sets with real gold, for the metrics that all of them have."""
    groups: dict[str, list[dict[str, Estimate]]] = defaultdict(list)
    for dataset, assessment in zip(datasets, assessed, strict=True):
        if dataset.measured.report_gold and not dataset.measured.synthetic:
            groups[dataset.group].append(assessment.metrics)
    for group, members in groups.items():
        for metric in members[0] if len(members) > 1 else ():
            values = [member.get(metric, Estimate(None)).value for member in members]
            if None not in values and not metric.startswith("theta"):
                yield Score(f"mean of {group}", metric, float(np.mean(np.array(values))))
