"""The ensemble task: it averages the best trials, blends the rankings, scores the report split and writes results/."""

from pathlib import Path
from typing import Any

from raysem.change.assessment import assess
from raysem.files import write_json
from raysem.pairs.splits import Splits
from raysem.report.page import write_page
from raysem.report.summary import RESULTS_FORMAT, Score
from raysem.sweep.final_change import Dataset, means, write_ranking
from raysem.sweep.final_pairs import Member, frozen_baseline, predict, save_model
from raysem.sweep.stages import Job


def ensemble(
    job: Job,
    splits: Path | None,
    lexicon: Path | None,
    encoders: list[Path],
    weights: list[Path],
    members: list[Member],
    datasets: list[Dataset],
    fixed_theta: float | None,
    summary: dict[str, Any],
) -> None:
    """`summary` is what the driver knows already, which this completes."""
    scores: list[Score] = []
    if splits:
        data = Splits.load(splits)
        save_model(job.out / "model", data, lexicon, zip(members, encoders, weights, strict=True))
        frozen = frozen_baseline(job, data, members[0].settings, encoders[0])
        scores, details = predict(job, data.report, frozen, "predictions.tsv", "", summary["pairs"]["synthetic"])
        summary = summary | {"pairs": summary["pairs"] | details}
        if data.test:
            scores += predict(job, data.test, frozen, "test-predictions.tsv", " on test", synthetic=False)[0]
    scores += [Score(**score) for score in summary["scores"]]
    assessed = [assess(dataset.measured, dataset.tuned, fixed_theta) for dataset in datasets]
    rankings = {}
    for dataset, assessment in zip(datasets, assessed, strict=True):
        name, synthetic = dataset.measured.name, dataset.measured.synthetic
        rankings[name] = write_ranking(job.out, dataset, assessment)
        scores += [Score(name, metric, *estimate, synthetic) for metric, estimate in assessment.metrics.items()]
    scores += means(datasets, assessed)
    summary = {"format": RESULTS_FORMAT, **summary, "scores": [s._asdict() for s in scores], "change": rankings}
    write_json(job.out / "summary.json", summary, indent=2)
    write_page(job.out, summary)
