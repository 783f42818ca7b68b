"""The ensemble task's work for the pairs track: the model folder, its predictions and their scores."""

import tempfile
from collections.abc import Container, Iterator, Mapping, Sequence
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
from raysem.pipeline.pairs.winners import Member, Winners
from raysem.pipeline.stages import Job
from raysem.report.records import Note, PairsSummary, Score, WrongPair
from raysem.senses.grain import calibrate, write_grain
from raysem.stats.paired import ByWord, by_word, mean_scores, pair_difference

if TYPE_CHECKING:
    from raysem.pairs.model import PairModel

WORST_ERRORS = 20

Probabilities = NDArray[np.float32]


class PairResults(NamedTuple):
    summary: PairsSummary
    scores: list[Score]
    notes: list[Note]
    runs: dict[str, list[ByWord]]


class Answers(NamedTuple):
    """Each member's probabilities for some pairs, the frozen baseline's, and the gates' mean weights."""

    pairs: list[Pair]
    each: dict[str, Probabilities]
    frozen: Probabilities
    gates: dict[str, dict[str, float]]

    @classmethod
    def pooled(cls, folds: Sequence["Answers"]) -> "Answers":
        each = {name: np.concatenate([fold.each[name] for fold in folds]) for name in folds[0].each}
        gates = {
            name: {key: fmean(fold.gates[name][key] for fold in folds) for key in own}
            for name, own in folds[0].gates.items()
        }
        return cls(
            [pair for fold in folds for pair in fold.pairs],
            each,
            np.concatenate([fold.frozen for fold in folds]),
            gates,
        )

    @property
    def mean(self) -> Probabilities:
        return np.mean(list(self.each.values()), axis=0)

    def runs(self) -> dict[str, list[ByWord]]:
        rows = [row for row, pair in enumerate(self.pairs) if pair.label is not None]
        words, gold = [self.pairs[row].word for row in rows], np.array([self.pairs[row].label for row in rows])
        models = {"ensemble": self.mean, **self.each, "frozen": self.frozen}
        return {name: [by_word(words, gold, own[rows] > 0.5)] for name, own in models.items() if rows}

    def warnings(self) -> Iterator[Note]:
        for name, own in self.each.items():
            if len(own) > 1 and len(set(own > 0.5)) == 1:
                yield Note(
                    f"The model {name} is constant: it answers {int(own[0] > 0.5)} for all {len(own):,} reported "
                    "pairs, so its scores show only the share of the labels. Train it longer, on more pairs or at "
                    "another rate.",
                    "warning",
                )


def conclude(
    job: Job,
    found: Winners,
    splits: Sequence[Path],
    lexicon: Path | None,
    encoders: Sequence[Path],
    weights: Sequence[Path],
) -> PairResults:
    """Save the model, which is the final fit or else the first fold's, and score the winners.

    `splits` are the folds', and then that of a final fit.
    """
    files = {own.subject: paths for own, *paths in zip(found.members, encoders, weights, strict=True)}
    model, words, folds = job.out / "model", lexicon or job.out / "model", list[Answers]()
    for members, data in zip(found.folds, map(Splits.load, splits), strict=False):
        with tempfile.TemporaryDirectory(dir=job.out) as scratch:
            folder = Path(scratch, "model") if folds or found.final else model
            _save(folder, members, files, data, words)
            folds.append(_answers(job, folder, data.report, data, members[0].settings, files[members[0].subject][0]))
    if found.final:
        _save(model, found.final, files, Splits.load(splits[-1]), words)
    first = found.members[0]
    if data.held_out and any(own.settings.architecture == "bi" for own in found.members):
        calibrate_senses(job, Manifest.read(model).usage_encoder(), data.held_out)
    report = Answers.pooled(folds)
    _write(job.out, "predictions.tsv", report)
    saved = report.runs()
    scores, runs = list(_scores(saved, "", found.synthetic)), compared_runs(saved, found.seeds)
    if data.test:
        _write(
            job.out, "test-predictions.tsv", test := _answers(job, model, data.test, data, first.settings, encoders[0])
        )
        scores += _scores(test.runs(), " on test", False)
    scores += [*_of_seeds(found, report.each.keys()), *_differences(found, runs, saved)]
    summary = PairsSummary(
        synthetic=found.synthetic,
        members={own.subject: own.summary for members in found.folds for own in members},
        trials=found.trials,
        gates=report.gates,
        worst_errors=_worst_errors(report),
    )
    return PairResults(summary, scores, [*_notes(found), *report.warnings()], runs)


def _save(
    folder: Path, members: Sequence[Member], files: Mapping[str, Sequence[Path]], data: Splits, words: Path
) -> None:
    from raysem.pairs.ensemble import Ensemble
    from raysem.pairs.trial import PairTrial

    def models() -> Iterator[tuple[str, "PairModel"]]:
        excerpt = Lexicon(words / "excerpt")
        for member in members:
            encoder, weights = files[member.subject]
            trial = PairTrial(member.settings, data, encoder=encoder, lexicon=excerpt)
            trial.load_weights(weights)
            yield member.variant, trial.model

    Ensemble.save(folder, models(), Lexicon(words / "whole"))


def calibrate_senses(job: Job, encoder: Path, held_out: list[MarkedText]) -> None:
    """The encoder sees the usages as `rank` will show it others."""
    from raysem.corpus.concordance import unpunctuated

    reading = EmbeddingSettings().reading(read_blueprint(encoder))
    if grain := calibrate(list(map(unpunctuated, held_out)), partial(embedded, job, encoder, **reading)):
        write_grain(encoder, grain)


def _answers(
    job: Job, folder: Path, pairs: list[Pair], splits: Splits, settings: PairSettings, encoder: Path
) -> Answers:
    """Predicts through the saved folder, so that the scores are those that its users will get."""
    from raysem.pairs.ensemble import Ensemble

    ensemble, each, gates = Ensemble(folder, device=job.device()), {}, {}
    for name, model in ensemble.members():
        with model.watching_gate() as gates[name]:
            each[name] = model.probabilities(model.prepare(pairs, ensemble.lexicon))
    frozen = frozen_baseline(job, pairs, splits, settings, encoder)
    return Answers(pairs, each, frozen, {name: weights for name, weights in gates.items() if weights})


def frozen_baseline(
    job: Job, pairs: list[Pair], splits: Splits, settings: PairSettings, encoder: Path
) -> Probabilities:
    """What no training gives: the targets' cosine in the untuned encoder, calibrated on the selection pairs."""
    from raysem.pairs.bi_encoder import BiEncoder

    found, labelled = np.zeros(len(pairs), np.float32), [pair.label is not None for pair in pairs]
    if any(labelled):
        untuned = settings.model_copy(update={"layers": read_blueprint(encoder).layers, "vector_size": None})
        model, lexicon = BiEncoder(encoder, untuned, {}).to(job.device()), Lexicon(Path())
        model.encoder.fix()
        model.calibrate(model.prepare(splits.select, lexicon), [pair.label for pair in splits.select])
        found[labelled] = model.probabilities(
            model.prepare([pair for pair in pairs if pair.label is not None], lexicon)
        )
    return found


def _write(out: Path, file: str, answers: Answers) -> None:
    from raysem.pairs.ensemble import write_predictions

    write_predictions(out / file, answers.pairs, answers.each, details=True)
    write_predictions(out / "answer" / file, answers.pairs, answers.each, details=False)


def _scores(runs: Mapping[str, list[ByWord]], suffix: str, synthetic: bool) -> Iterator[Score]:
    for name, own in runs.items():
        yield from (Score(name + suffix, metric, *found, synthetic) for metric, found in mean_scores(own).items())


def _of_seeds(found: Winners, members: Container[str]) -> Iterator[Score]:
    def subject(name: str, seeds: int) -> str | None:
        return f"{name}, mean of {seeds} seeds" if seeds > 1 else None if name in members else name

    yield from _scores(
        {own: runs for name, runs in found.seeds.items() if (own := subject(name, len(runs)))}, "", found.synthetic
    )
    for name, (seeds, means) in found.means.items():
        if own := subject(name, seeds):
            yield from (Score(own, metric, mean, synthetic=found.synthetic) for metric, mean in means.items())


def compared_runs(saved: Mapping[str, list[ByWord]], seeds: Mapping[str, list[ByWord]]) -> dict[str, list[ByWord]]:
    """The runs whose scores are shown. A lone trial counts as saved, since merged adapters round otherwise in int8."""
    return {**saved, **{name: own for name, own in seeds.items() if len(own) > 1 or name not in saved}}


def _differences(
    found: Winners, runs: Mapping[str, list[ByWord]], saved: Mapping[str, list[ByWord]]
) -> Iterator[Score]:
    """Each variant against the first, and the ensemble against the member that did best on the selection pairs."""
    first, *others = [name for name in found.variants if name in runs] or [""]
    contests = [(name, first, runs) for name in others]
    if saved and len(found.folds[0]) > 1:
        best = max(zip(*found.folds, strict=True), key=lambda own: sum(member.summary["score"] or 0 for member in own))
        contests.append(("ensemble", best[0].variant, saved))
    for one, other, of in contests:
        yield Score(
            f"{one} minus {other}", "macro_f1_difference", *pair_difference(of[one], of[other]), found.synthetic
        )


def _worst_errors(answers: Answers) -> list[WrongPair]:
    mean = answers.mean.tolist()
    wrong = [(own, p) for own, p in zip(answers.pairs, mean, strict=True) if own.label not in (None, p > 0.5)]
    return [
        WrongPair(id=own.id, label=own.label, probability=p, texts=[[u.before, u.target, u.after] for u in own.usages])
        for own, p in sorted(wrong, key=lambda error: -abs(error[1] - 0.5))[:WORST_ERRORS]
    ]


def _notes(found: Winners) -> Iterator[Note]:
    if found.final:
        yield Note("results/model is the final fit, on all the labelled pairs. The reported scores are the winners'.")
    elif found.folds[1:]:
        yield Note("results/model is the first fold's. Set pairs.final_fit for one that is trained on all the words.")
