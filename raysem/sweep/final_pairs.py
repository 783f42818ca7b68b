"""The ensemble task's work for the pairs track: the model folder, its predictions and their scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raysem.data.records import Pair
from raysem.encoder.blueprint import read_blueprint
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
from raysem.report.summary import Score
from raysem.stats.metrics import pair_scores
from raysem.sweep.stages import Job

WORST_ERRORS = 20

Predictor = Callable[[list[Pair]], NDArray[np.float32]]


@dataclass(frozen=True)
class Member:
    variant: str
    settings: PairSettings


def save_model(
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


def frozen_baseline(job: Job, splits: Splits, settings: PairSettings, encoder: Path) -> Predictor:
    """What no training gives: the targets' cosine in the untuned encoder, calibrated on the selection pairs."""
    from raysem.pairs.bi_encoder import BiEncoder

    untuned = settings.model_copy(update={"layers": read_blueprint(encoder).layers, "vector_size": None})
    model, lexicon = BiEncoder(encoder, untuned, {}).to(job.device()), Lexicon(Path())
    model.encoder.fix()
    model.calibrate(model.prepare(splits.select, lexicon), [pair.label for pair in splits.select])
    return lambda pairs: model.probabilities(model.prepare(pairs, lexicon))


def predict(
    job: Job, pairs: list[Pair], frozen: Predictor, file: str, suffix: str, synthetic: bool
) -> tuple[list[Score], dict[str, Any]]:
    """Predicts through the saved folder, so that the scores are those that its users will get.

    Beside the scores come each gate's mean weights and the ensemble's worst errors.
    """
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
        {"id": pairs[index].id, "label": pairs[index].label, "probability": float(mean[index])}
        | {"texts": [[usage.before, usage.target, usage.after] for usage in pairs[index].usages]}
        for index in sorted(wrong, key=lambda index: -abs(mean[index] - 0.5))[:WORST_ERRORS]
    ]
    return scores, {"gates": {name: weights for name, weights in gates.items() if weights}, "worst_errors": errors}
