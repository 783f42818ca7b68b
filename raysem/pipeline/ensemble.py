"""The ensemble task: it averages the best trials, blends the rankings, scores the report split and writes results/."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import yaml

from raysem.change.assessment import Tuned
from raysem.config.schema import Config
from raysem.files import write_json
from raysem.pipeline.change.measuring import Dataset
from raysem.pipeline.change.results import conclude_ranking, means, write_ranking
from raysem.pipeline.pairs.results import conclude
from raysem.pipeline.pairs.winners import Winners
from raysem.pipeline.plan import Plan
from raysem.pipeline.stages import Artifact, Inputs, Job, Stage, key_of, versioned
from raysem.plugins import allow_packed
from raysem.report.comparison import BY_WORD, WHOLE_RANKING, RankedWords, WordResults
from raysem.report.page import write_page
from raysem.report.records import RESULTS_FORMAT, EncoderSummary, Note, Score, Summary, TrialSummary


@dataclass(frozen=True)
class Findings:
    """All that the stages and the searches found.

    `tuned` and `embeddings` are by data set, and `trials` are the change track's.
    """

    pairs: Winners | None
    datasets: list[Dataset]
    tuned: Mapping[str, Tuned]
    embeddings: Mapping[str, EncoderSummary]
    trials: list[TrialSummary]


def ensemble_stage(
    plan: Plan, findings: Findings, notes: list[Note], inputs: Inputs, repeat: object, aside: Path, results: Path
) -> Stage:
    """Its output is made in `aside`, and belongs in `results`.

    The config, the notes and the encoders' names hold paths, so that a move of the data would change the key. They are
    left out of it, as all that they stand for is there by its content.
    """
    config, pairs = plan.config, findings.pairs
    keyed = {
        "findings": replace(findings, pairs=pairs and pairs.nameless(), embeddings={}),
        "name": config.name,
        "paper": config.paper,
        "theta": config.change and config.change.theta.value,
    }
    key = key_of(ensemble, inputs, keyed)
    settings = {"findings": findings, "config": config, "notes": notes, "repeat": repeat}
    output = Artifact(key, aside / f"results-{key}")
    return Stage("ensemble", ensemble, inputs, settings, output, "inference" if pairs else "plain", published=results)


@versioned(3)
def ensemble(
    job: Job,
    findings: Findings,
    config: Config,
    notes: list[Note],
    repeat: object,
    splits: Sequence[Path] = (),
    plugins: Sequence[Path] = (),
    lexicon: Path | None = None,
    encoders: Sequence[Path] = (),
    weights: Sequence[Path] = (),
    samples: Sequence[Path] = (),
    vectors: Sequence[Path] = (),
) -> None:
    """`samples` and `vectors` are those of the data sets that have text, one after another."""
    allow_packed(plugins)
    pairs = conclude(job, findings.pairs, splits, lexicon, encoders, weights) if findings.pairs and splits else None
    scores, notes = (list(pairs.scores), [*notes, *pairs.notes]) if pairs else ([], notes)
    fixed_theta = config.change.theta.value if config.change else None
    assessed, rankings, pages, folders, shards = [], {}, {}, iter(samples), iter(vectors)
    for dataset in findings.datasets:
        name, synthetic = dataset.measured.name, dataset.measured.synthetic
        concluded = conclude_ranking(dataset, findings.tuned.get(name), fixed_theta)
        assessed.append(assessment := concluded.assessment)
        own = next(folders) if dataset.periods else None, list(islice(shards, dataset.shards))
        rankings[name], pages[name] = write_ranking(job.out, dataset, concluded, *own, findings.embeddings.get(name))
        scores += [Score(name, metric, *estimate, synthetic) for metric, estimate in assessment.metrics.items()]
    scores += means(findings.datasets, assessed)
    summary = Summary(
        format=RESULTS_FORMAT,
        version=version("raysem"),
        name=config.name,
        paper={"title": config.paper.title, "figures": config.paper.figures} if config.paper else None,
        pairs=pairs.summary if pairs else None,
        change=rankings,
        search=findings.trials,
        scores=[score.row() for score in scores],
        notes=[note.text for note in notes],
        warnings=[note.text for note in notes if note.kind == "warning"],
        config=config.model_dump(mode="json"),
    )
    write_json(job.out / "summary.json", summary, indent=2)
    ranked: dict[str, RankedWords] = {
        data.name: {
            "gold": data.report_gold,
            "scores": {WHOLE_RANKING: own.ranking, **data.parts},
            "synthetic": data.synthetic,
        }
        for data, own in zip((dataset.measured for dataset in findings.datasets), assessed, strict=True)
        if data.report_gold
    }
    if ranked or pairs:
        synthetic = bool(pairs and pairs.summary["synthetic"])
        write_json(
            job.out / BY_WORD, WordResults(pairs=pairs.runs if pairs else {}, synthetic=synthetic, change=ranked)
        )
    if repeat:
        (job.out / "winners.yaml").write_text(yaml.safe_dump(repeat, sort_keys=False, allow_unicode=True), "utf-8")
    write_page(job.out, summary, pages)
