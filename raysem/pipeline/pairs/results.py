"""The ensemble task's work for the pairs track: the model folder, its predictions and their scores."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.settings import EmbeddingSettings
from raysem.data.records import MarkedText, Pair
from raysem.encoder.blueprint import read_blueprint
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.manifest import Manifest
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
from raysem.pipeline.embedding import embedded
from raysem.pipeline.pairs.plan import PairsPlan
from raysem.pipeline.searches import Searched
from raysem.pipeline.stages import Inputs, Job
from raysem.report.records import MemberSummary, Note, PairsSummary, Score, TrialSummary, WrongPair
from raysem.senses.grain import calibrate, write_grain
from raysem.stats.metrics import pair_scores

if TYPE_CHECKING:
    from raysem.pairs.model import PairModel

WORST_ERRORS = 20

Predictor = Callable[[list[Pair]], NDArray[np.float32]]


@dataclass(frozen=True)
class Member:
    """A variant's best trial, as a part of the ensemble."""

    variant: str
    settings: PairSettings
    summary: MemberSummary


@dataclass(frozen=True)
class Winners:
    """What the searches found. `seed_scores` are those of fixed variants, whose trials were scored themselves."""

    members: list[Member]
    trials: dict[str, list[TrialSummary]]
    seed_scores: list[Score]
    synthetic: bool


class PairResults(NamedTuple):
    summary: PairsSummary
    scores: list[Score]
    notes: list[Note]


def winners(plan: PairsPlan, searched: Mapping[str, Searched]) -> tuple[Winners, Inputs]:
    """With the files that `conclude` needs."""
    members, weights, scores = [], [], []
    for name, found in searched.items():
        if name in plan.config.members and found.weights:
            best = MemberSummary(trial=found.best["number"], score=found.best["score"], params=found.best["params"])
            members.append(Member(name, plan.settings_for(name, best["params"]), best))
            weights.append(found.weights)
        if (reports := found.reports) and (len(reports) > 1 or name not in plan.config.members):
            subject = f"{name}, mean of {len(reports)} seeds" if len(reports) > 1 else name
            means = {key.removeprefix("report_"): fmean(report[key] for report in reports) for key in reports[0]}
            scores += [Score(subject, metric, mean, synthetic=plan.synthetic) for metric, mean in means.items()]
    encoders = [plan.encoders[member.settings.encoder] for member in members]
    inputs: Inputs = {"splits": plan.splits, "lexicon": plan.lexicon, "encoders": encoders, "weights": weights}
    return Winners(members, {name: found.trials for name, found in searched.items()}, scores, plan.synthetic), inputs


def conclude(
    job: Job, found: Winners, splits: Path, lexicon: Path | None, encoders: Sequence[Path], weights: Sequence[Path]
) -> PairResults:
    """Save the model, and score it."""
    from raysem.pairs.ensemble import Ensemble
    from raysem.pairs.trial import PairTrial

    data, words = Splits.load(splits), lexicon or job.out / "model"

    def models() -> Iterator[tuple[str, "PairModel"]]:
        excerpt = Lexicon(words / "excerpt")
        for member, encoder, file in zip(found.members, encoders, weights, strict=True):
            trial = PairTrial(member.settings, data, encoder=encoder, lexicon=excerpt)
            trial.load_weights(file)
            yield member.variant, trial.model

    Ensemble.save(job.out / "model", models(), Lexicon(words / "whole"))
    if data.held_out and any(member.settings.architecture == "bi" for member in found.members):
        calibrate_senses(job, Manifest.read(job.out / "model").usage_encoder(), data.held_out)
    frozen = frozen_baseline(job, data, found.members[0].settings, encoders[0])
    report = predict(job, data.report, frozen, "predictions.tsv", "", found.synthetic)
    test = predict(job, data.test, frozen, "test-predictions.tsv", " on test", False).scores if data.test else []
    summary = PairsSummary(
        synthetic=found.synthetic,
        members={member.variant: member.summary for member in found.members},
        trials=found.trials,
        gates=report.gates,
        worst_errors=report.worst_errors,
    )
    return PairResults(summary, [*report.scores, *test, *found.seed_scores], report.notes)


def calibrate_senses(job: Job, encoder: Path, held_out: list[MarkedText]) -> None:
    """The encoder sees the usages as `rank` will show it others."""
    from raysem.corpus.concordance import unpunctuated

    reading = EmbeddingSettings().reading(read_blueprint(encoder))
    if grain := calibrate(list(map(unpunctuated, held_out)), partial(embedded, job, encoder, **reading)):
        write_grain(encoder, grain)


class Predicted(NamedTuple):
    scores: list[Score]
    gates: dict[str, dict[str, float]]
    worst_errors: list[WrongPair]
    notes: list[Note]


def frozen_baseline(job: Job, splits: Splits, settings: PairSettings, encoder: Path) -> Predictor:
    """What no training gives: the targets' cosine in the untuned encoder, calibrated on the selection pairs."""
    from raysem.pairs.bi_encoder import BiEncoder

    untuned = settings.model_copy(update={"layers": read_blueprint(encoder).layers, "vector_size": None})
    model, lexicon = BiEncoder(encoder, untuned, {}).to(job.device()), Lexicon(Path())
    model.encoder.fix()
    model.calibrate(model.prepare(splits.select, lexicon), [pair.label for pair in splits.select])
    return lambda pairs: model.probabilities(model.prepare(pairs, lexicon))


def predict(job: Job, pairs: list[Pair], frozen: Predictor, file: str, suffix: str, synthetic: bool) -> Predicted:
    """Predicts through the saved folder, so that the scores are those that its users will get."""
    from raysem.pairs.ensemble import Ensemble, average, write_predictions

    ensemble, each, gates = Ensemble(job.out / "model", device=job.device()), {}, {}
    for name, model in ensemble.members():
        with model.watching_gate() as gates[name]:
            each[name] = model.probabilities(model.prepare(pairs, ensemble.lexicon))
    write_predictions(job.out / file, pairs, each, details=True)
    write_predictions(job.out / "answer" / file, pairs, each, details=False)
    scores, mean = [], average(each.values())
    if labelled := [index for index, pair in enumerate(pairs) if pair.label is not None]:
        words, gold = [pairs[index].word for index in labelled], np.array([pairs[index].label for index in labelled])
        models = {name: found[labelled] for name, found in ({"ensemble": mean} | each).items()}
        models["frozen"] = frozen([pairs[index] for index in labelled])
        for subject, probabilities in models.items():
            for metric, estimate in pair_scores(words, gold, probabilities > 0.5).items():
                scores.append(Score(subject + suffix, metric, *estimate, synthetic))
    wrong = [index for index in labelled if (mean[index] > 0.5) != pairs[index].label]
    errors = [
        WrongPair(
            id=pairs[index].id,
            label=pairs[index].label,
            probability=float(mean[index]),
            texts=[[usage.before, usage.target, usage.after] for usage in pairs[index].usages],
        )
        for index in sorted(wrong, key=lambda index: -abs(mean[index] - 0.5))[:WORST_ERRORS]
    ]
    notes = [
        Note(
            f"The model {name} is constant: it answers {int(own[0] > 0.5)} for all {len(pairs):,} reported pairs, so "
            "its scores show only the share of the labels. Train it longer, on more pairs or at another rate.",
            "warning",
        )
        for name, own in each.items()
        if len(pairs) > 1 and len(set(own > 0.5)) == 1
    ]
    return Predicted(scores, {name: weights for name, weights in gates.items() if weights}, errors, notes)
