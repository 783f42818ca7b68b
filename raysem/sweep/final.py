"""The ensemble task: it averages the best trials, blends the rankings, scores the report split and writes results/."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raysem.change.assessment import Assessment, Measured, Tuning, assess
from raysem.change.circe import THETAS, upper_half
from raysem.data.records import Pair
from raysem.data.tables import write_table
from raysem.encoder.source import meaning_layer
from raysem.files import write_json
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
from raysem.report.page import write_page
from raysem.report.plots import plot_theta
from raysem.report.summary import RESULTS_FORMAT, Score
from raysem.stats.metrics import Estimate, pair_scores
from raysem.sweep.stages import Job

TOP_WORDS = 10

Predictor = Callable[[list[Pair]], NDArray[np.float32]]


@dataclass(frozen=True)
class Member:
    variant: str
    settings: PairSettings


@dataclass(frozen=True)
class Dataset:
    measured: Measured
    group: str
    counts: dict[str, list[int]]
    tuned: tuple[Tuning, float] | None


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
        _save_model(job.out / "model", data, lexicon, zip(members, encoders, weights, strict=True))
        frozen = _frozen_baseline(job, data, members[0].settings, encoders[0])
        scores += _predict(job, data.report, frozen, "predictions.tsv", "", summary["pairs"]["synthetic"])
        if data.test:
            scores += _predict(job, data.test, frozen, "test-predictions.tsv", " on test", synthetic=False)
    scores += [Score(**score) for score in summary["scores"]]
    assessed = [assess(dataset.measured, dataset.tuned, fixed_theta) for dataset in datasets]
    rankings = {}
    for dataset, assessment in zip(datasets, assessed, strict=True):
        name, synthetic = dataset.measured.name, dataset.measured.synthetic
        rankings[name] = _write_ranking(job.out, dataset, assessment)
        scores += [Score(name, metric, *estimate, synthetic) for metric, estimate in assessment.metrics.items()]
    scores += _means(datasets, assessed)
    summary = {"format": RESULTS_FORMAT, **summary, "scores": [s._asdict() for s in scores], "change": rankings}
    write_json(job.out / "summary.json", summary, indent=2)
    write_page(job.out, summary)


def _save_model(
    folder: Path, splits: Splits, lexicon: Path | None, members: Iterator[tuple[Member, Path, Path]]
) -> None:
    from raysem.pairs.ensemble import Ensemble
    from raysem.pairs.trial import PairTrial

    def models() -> Iterator[tuple[str, Any]]:
        excerpt = Lexicon((lexicon or folder) / "excerpt")
        for member, encoder, weights in members:
            trial = PairTrial(member.settings, splits, encoder=encoder, lexicon=excerpt)
            trial.load_weights(weights)
            yield member.variant, trial.model

    Ensemble.save(folder, models(), Lexicon((lexicon or folder) / "whole"))


def _frozen_baseline(job: Job, splits: Splits, settings: PairSettings, encoder: Path) -> Predictor:
    """What no training gives: the targets' cosine in the untuned encoder, calibrated on the selection pairs."""
    from raysem.pairs.bi_encoder import BiEncoder

    untuned = settings.model_copy(update={"layers": meaning_layer(encoder), "frozen_layers": None})
    model, lexicon = BiEncoder(encoder, untuned, {}).to(job.device()), Lexicon(Path())
    model.calibrate(model.prepare(splits.select, lexicon), [pair.label for pair in splits.select])
    return lambda pairs: model.probabilities(model.prepare(pairs, lexicon))


def _predict(
    job: Job, pairs: list[Pair], frozen: Predictor, file: str, suffix: str, synthetic: bool
) -> Iterator[Score]:
    """Predicts through the saved folder, so that the scores are those that its users will get."""
    from raysem.pairs.ensemble import Ensemble, average, write_predictions

    each = Ensemble(job.out / "model", device=job.device()).member_probabilities(pairs)
    write_predictions(job.out / file, pairs, each, details=True)
    write_predictions(job.out / "answer" / file, pairs, each, details=False)
    if labelled := [index for index, pair in enumerate(pairs) if pair.label is not None]:
        words, gold = [pairs[index].word for index in labelled], np.array([pairs[index].label for index in labelled])
        models = {name: found[labelled] for name, found in ({"ensemble": average(each.values())} | each).items()}
        models["frozen"] = frozen([pairs[index] for index in labelled])
        for subject, probabilities in models.items():
            for metric, estimate in pair_scores(words, gold, probabilities > 0.5).items():
                yield Score(subject + suffix, metric, *estimate, synthetic)


def _write_ranking(out: Path, dataset: Dataset, assessment: Assessment) -> dict[str, Any]:
    data, ranking, changed = dataset.measured, assessment.ranking, upper_half(assessment.ranking)
    words = sorted(ranking, key=lambda word: (-ranking[word], word))
    columns: dict[str, Mapping[str, float]] = {"score": ranking, "changed": changed, **data.parts}
    if dataset.counts:
        columns |= {f"count{n + 1}": {word: dataset.counts[word][n] for word in words} for n in (0, 1)}
    if data.gold:
        columns["synthetic_gold" if data.synthetic else "gold"] = data.gold
    folder = out / "rankings" / data.name
    rows = ([word, *(column.get(word, "") for column in columns.values())] for word in words)
    write_table(folder / "ranking.tsv", rows, ["word", *columns])
    if unscored := {word: counts for word, counts in dataset.counts.items() if word not in ranking}:
        write_table(folder / "unscored.tsv", ([word, *n] for word, n in unscored.items()), ["word", "count1", "count2"])
    for task, values in (("task1", changed), ("task2", ranking)):
        write_table(out / "answer" / task / f"{data.name.removeprefix('semeval_')}.txt", values.items())
    if assessment.curve:
        write_table(folder / "theta.tsv", zip(THETAS, assessment.curve, strict=True), ["theta", "rho"])
        marks = {k.removeprefix("theta_"): v.value for k, v in assessment.metrics.items() if k.startswith("theta_")}
        title = f"{data.name} (synthetic gold)" if data.synthetic else data.name
        plot_theta(folder / "theta.png", THETAS, assessment.curve, marks, title)
    facts = {"synthetic": data.synthetic, "theta": assessment.theta, "theta_source": assessment.theta_source}
    return facts | {"words": len(words), "top": words[:TOP_WORDS], "unscored": unscored}


def _means(datasets: list[Dataset], assessed: list[Assessment]) -> Iterator[Score]:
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
