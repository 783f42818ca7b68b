"""Training one pair model, and keeping the weights that do best on the selection pairs."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file

from raysem.data.records import Pair
from raysem.encoder.batch import to_device
from raysem.encoder.lower import LowerStates
from raysem.encoder.tokens import token_ids
from raysem.encoder.training import Diverged, Loss, Progress, Saving, Task, Trainer, load_trainable, trainable
from raysem.pairs.bi_encoder import BiEncoder
from raysem.pairs.cross_encoder import vocabularies
from raysem.pairs.lessons import Course, Taught
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.members import build_model
from raysem.pairs.selection import SCORE, best_evaluation, weights_name
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
from raysem.stats.metrics import accuracy, confusion, macro_f1
from raysem.stats.paired import ByWord, by_word


class PairTrial:
    def __init__(
        self,
        settings: PairSettings,
        splits: Splits,
        *,
        encoder: Path,
        lexicon: Lexicon,
        seed: int = 0,
        device: torch.device | str = "cpu",
    ) -> None:
        self.settings, self.splits, self.lexicon, self.seed = settings, splits, lexicon, seed
        self.pairs = splits.training(settings)
        torch.manual_seed(seed)
        self.model = build_model(encoder, settings, vocabularies(self.pairs, settings, lexicon)).to(device)

    def train(self, saving: Saving, taught: Sequence[Taught] = ()) -> Iterator[Progress]:
        """Train, or go on from the shelf's checkpoint. The best weights so far stay on the shelf."""
        model, shelf = self.model, saving.shelf
        select, lower = model.prepare(self.splits.select, self.lexicon), LowerStates()

        def evaluate(step: int) -> dict[str, float]:
            with model.encoder.reusing_frozen(lower):
                probabilities = model.calibrate(select, [pair.label for pair in self.splits.select])
            metrics = _scores("select", self.splits.select, probabilities)
            if all(metrics[SCORE] > earlier[SCORE] for earlier in trainer.history):
                with shelf.writing(weights_name(step)) as path:
                    save_file({name: weights.cpu().clone() for name, weights in trainable(model).items()}, path)
            return metrics

        if isinstance(model, BiEncoder) and (self.splits.senses or taught):
            task = self._course_task(model, taught, evaluate, lower)
        else:
            task = self._pair_task(evaluate)
        trainer = Trainer(task, self.settings, seed=self.seed, saving=saving)
        for progress in trainer.run():
            # Only now does the checkpoint know of the newest weights, so that those before them can go.
            if progress.history and progress.history[-1]["step"] == progress.step:
                for earlier in progress.history[:-1]:
                    if earlier is not best_evaluation(progress.history):
                        shelf.remove(weights_name(earlier["step"]))
            yield progress

    def _pair_task(self, evaluate: Callable[[int], dict[str, float]]) -> Task:
        model, labels = self.model, torch.tensor([pair.label for pair in self.pairs])
        examples = model.prepare(self.pairs, self.lexicon)
        if isinstance(model, BiEncoder):
            model.standardise([row for example in examples[:: len(examples) // 200 + 1] for row in example])

        def loss(batch: list[int]) -> Loss:
            return model.loss([examples[index] for index in batch], to_device(labels[batch], model.encoder.device))

        lengths = [model.length(example) for example in examples]
        rate, evaluations = self.settings.lr_experts, self.settings.evaluations_per_epoch
        ids = token_ids(row for example in examples for row in model.rows(example))
        return Task(model, model.encoder, lengths, loss, evaluate, rate, evaluations, model.groups(examples), ids)

    def _course_task(
        self,
        model: BiEncoder,
        taught: Sequence[Taught],
        evaluate: Callable[[int], dict[str, float]],
        lower: LowerStates,
    ) -> Task:
        settings, course = self.settings, Course(model, self.pairs, self.splits.senses, taught, self.seed)
        model.standardise([row for (number,) in course.batches(0)[:6] for row in course.lessons[number].rows])
        repeats = settings.epochs > 1 and settings.dropout == 0 and not settings.fgm_epsilon

        def loss(batch: list[int]) -> Loss:
            of = course.lessons[batch[0]].loss().of
            return Loss(model.encoder.reusing_frozen(lower)(of) if repeats else of)

        ids = token_ids(row for lesson in course.lessons for row in lesson.rows)
        rate, evaluations = settings.lr_experts, settings.evaluations_per_epoch
        return Task(course, model.encoder, (), loss, evaluate, rate, evaluations, token_ids=ids, batches=course.batches)

    def load_weights(self, path: Path) -> None:
        load_trainable(self.model, load_file(path))

    def report(self) -> tuple[dict[str, float], ByWord]:
        """The scores on the report split, and each word's counts."""
        if not (pairs := [pair for pair in self.splits.report if pair.label is not None]):
            return {}, {}
        found = self.model.probabilities(self.model.prepare(pairs, self.lexicon))
        words, labels = [pair.word for pair in pairs], np.array([pair.label for pair in pairs])
        return _scores("report", pairs, found), by_word(words, labels, found > 0.5)


def _scores(split: str, pairs: Sequence[Pair], probabilities: NDArray[np.float32]) -> dict[str, float]:
    if not np.isfinite(probabilities).all():
        raise Diverged("The predictions are NaN.")
    counts = confusion(np.array([pair.label for pair in pairs]), probabilities > 0.5)
    return {f"{split}_macro_f1": macro_f1(counts), f"{split}_accuracy": accuracy(counts)}
