"""Training one pair model, and keeping the weights that do best on the selection pairs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file

from raysem.data.records import Pair
from raysem.encoder.batch import to_device
from raysem.encoder.tokens import token_ids
from raysem.encoder.training import Diverged, Loss, Progress, Saving, Task, Trainer, load_trainable, trainable
from raysem.pairs.cross_encoder import vocabularies
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.members import build_model
from raysem.pairs.selection import SCORE, best_evaluation, weights_name
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import Splits
from raysem.stats.metrics import accuracy, confusion, macro_f1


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

    def train(self, saving: Saving) -> Iterator[Progress]:
        """Train, or go on from the shelf's checkpoint. The best weights so far stay on the shelf."""
        model, shelf = self.model, saving.shelf
        examples, select = model.prepare(self.pairs, self.lexicon), model.prepare(self.splits.select, self.lexicon)
        labels = torch.tensor([pair.label for pair in self.pairs])

        def loss(batch: list[int]) -> Loss:
            return model.loss([examples[index] for index in batch], to_device(labels[batch], model.encoder.device))

        def evaluate(step: int) -> dict[str, float]:
            probabilities = model.calibrate(select, [pair.label for pair in self.splits.select])
            metrics = _scores("select", self.splits.select, probabilities)
            if all(metrics[SCORE] > earlier[SCORE] for earlier in trainer.history):
                with shelf.writing(weights_name(step)) as path:
                    save_file({name: weights.cpu().clone() for name, weights in trainable(model).items()}, path)
            return metrics

        lengths = [model.length(example) for example in examples]
        rate, evaluations = self.settings.lr_experts, self.settings.evaluations_per_epoch
        ids = token_ids(row for example in examples for row in model.rows(example))
        task = Task(model, model.encoder, lengths, loss, evaluate, rate, evaluations, model.groups(examples), ids)
        trainer = Trainer(task, self.settings, seed=self.seed, saving=saving)
        for progress in trainer.run():
            # Only now does the checkpoint know of the newest weights, so that those before them can go.
            if progress.history and progress.history[-1]["step"] == progress.step:
                for earlier in progress.history[:-1]:
                    if earlier is not best_evaluation(progress.history):
                        shelf.remove(weights_name(earlier["step"]))
            yield progress

    def load_weights(self, path: Path) -> None:
        load_trainable(self.model, load_file(path))

    def report(self) -> dict[str, float]:
        pairs = [pair for pair in self.splits.report if pair.label is not None]
        return (
            _scores("report", pairs, self.model.probabilities(self.model.prepare(pairs, self.lexicon))) if pairs else {}
        )


def _scores(split: str, pairs: Sequence[Pair], probabilities: NDArray[np.float32]) -> dict[str, float]:
    if not np.isfinite(probabilities).all():
        raise Diverged("The predictions are NaN.")
    counts = confusion(np.array([pair.label for pair in pairs]), probabilities > 0.5)
    return {f"{split}_macro_f1": macro_f1(counts), f"{split}_accuracy": accuracy(counts)}
