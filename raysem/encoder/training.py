"""The one training loop. It can stop after any step, and goes on exactly as if it had not."""

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from raysem.encoder.fgm import backward_with_fgm
from raysem.encoder.model import Encoder
from raysem.encoder.settings import TrainingSettings
from raysem.encoder.used_rows import UsedRows
from raysem.errors import Interrupted, RaysemError
from raysem.files import Shelf, check_format

CHECKPOINT = "checkpoint.pt"
CHECKPOINT_FORMAT = 1
LENGTH_POOL = 32
"""Batches whose examples are sorted by length together."""
UNCHECKED_STEPS = 16
"""Steps between looks at the loss, each of which waits for the GPU."""


class Diverged(RaysemError):
    """The loss or its gradient is no longer a number."""


class Loss(NamedTuple):
    """A batch's loss is `of(*fixed)`. FGM leaves `fixed` as it is, so its two passes share the work behind it."""

    of: Callable[..., Tensor]
    fixed: Sequence[Tensor] = ()


@dataclass(frozen=True)
class Task:
    """What is learned. `loss` takes the indices of a batch; `evaluate` returns metrics, given the step reached.

    `groups`, if given, sorts all the indices into lists that stay together when an epoch is shuffled. `token_ids`, if
    given, are all that the batches hold, which spares the work on the other tokens' embeddings. `batches`, if given,
    makes an epoch's batches, always as many, in place of `epoch_batches`.
    """

    model: nn.Module
    encoder: Encoder
    lengths: Sequence[int]
    loss: Callable[[list[int]], Loss]
    evaluate: Callable[[int], dict[str, float]]
    lr_new: float
    evaluations_per_epoch: int = 1
    groups: Sequence[list[int]] = ()
    token_ids: Collection[int] = ()
    batches: Callable[[int], list[list[int]]] | None = None


@dataclass(frozen=True)
class Saving:
    """Where checkpoints go, how often, and when to take a last one and stop."""

    shelf: Shelf
    every_seconds: float = 300
    should_stop: Callable[[], bool] = field(default=lambda: False)


class Progress(NamedTuple):
    """How far a training is.

    `history` has `step`, `time` and the metrics for each evaluation, and is never ahead of the checkpoint.
    """

    step: int
    steps: int
    saved_step: int
    history: list[dict[str, float]]


def trainable(model: nn.Module) -> dict[str, Tensor]:
    return {name: weights.detach() for name, weights in model.named_parameters() if weights.requires_grad}


def load_trainable(model: nn.Module, weights: dict[str, Tensor]) -> None:
    shapes, expected = ({name: own.shape for name, own in each.items()} for each in (weights, trainable(model)))
    if shapes != expected:
        raise RaysemError("The saved weights belong to another model. Start the sweep again under a new name.")
    model.load_state_dict(weights, strict=False)


def epoch_batches(
    lengths: Sequence[int], settings: TrainingSettings, seed: int, epoch: int, groups: Sequence[list[int]] = ()
) -> list[list[int]]:
    """An epoch's batches, which depend on nothing but the arguments: the step alone gives the data position."""
    rng, size = np.random.default_rng([seed, epoch]), settings.batch_size
    groups = groups or [[index] for index in range(len(lengths))]
    groups = [groups[number] for number in rng.permutation(len(groups)).tolist()]
    if settings.group_by_length:
        pools = (groups[at : at + size * LENGTH_POOL] for at in range(0, len(groups), size * LENGTH_POOL))
        groups = [group for pool in pools for group in sorted(pool, key=lambda group: lengths[group[0]])]
    order = [index for group in groups for index in group]
    batches = [order[at : at + size] for at in range(0, len(order), size)]
    return [batches[number] for number in rng.permutation(len(batches))]


class Trainer:
    """The training loop: AdamW with two learning rates, linear warm-up and decay, clipping and FGM."""

    def __init__(self, task: Task, settings: TrainingSettings, *, seed: int, saving: Saving | None = None) -> None:
        self.task, self.settings, self.seed, self.saving = task, settings, seed, saving
        self._batches = task.batches or partial(epoch_batches, task.lengths, settings, seed, groups=task.groups)
        self.steps_per_epoch = len(self._batches(0))
        self.steps = self.steps_per_epoch * settings.epochs
        self.step = self.saved_step = 0
        self.history: list[dict[str, float]] = []
        self._losses: list[float] = []
        self._unchecked: list[Tensor] = []
        self._saved_at = time.monotonic()
        embeddings = task.encoder.word_embeddings
        narrowed = task.token_ids and embeddings.weight.requires_grad and settings.precision != "exact"
        self._used = UsedRows(embeddings, [task.encoder.padding_id, *task.token_ids]) if narrowed else None
        with self._as_trained():
            self._weights = [weights for weights in task.model.parameters() if weights.requires_grad]
            pretrained = set(task.encoder.transformer.parameters())
        for module in task.encoder.modules() if settings.dropout is not None else ():
            if isinstance(module, nn.Dropout):
                module.p = settings.dropout or 0.0
        groups = [
            {"params": [w for w in self._weights if (w in pretrained) == old and (w.ndim > 1) == matrix]}
            | {"lr": settings.lr_encoder if old else task.lr_new, "weight_decay": settings.weight_decay * matrix}
            for old in (True, False)
            for matrix in (True, False)
        ]
        self.optimizer = torch.optim.AdamW(groups, fused=True)
        warm, steps = math.ceil(settings.warmup * self.steps), self.steps
        self.schedule = torch.optim.lr_scheduler.LambdaLR(
            self.optimizer, lambda step: (step + 1) / warm if step < warm else (steps - step) / max(steps - warm, 1)
        )
        torch.manual_seed(seed)
        if saving and saving.shelf.has(CHECKPOINT):
            self._restore(saving.shelf)

    def run(self) -> Iterator[Progress]:
        """Yield before the first step and after each one. Raises `Interrupted`, after a checkpoint, on request.

        The word embeddings are up to date at each evaluation, of which the last follows the last step.
        """
        yield self.progress
        with self.task.encoder.replaying():
            yield from self._steps()

    def _steps(self) -> Iterator[Progress]:
        per_epoch, evaluations = self.steps_per_epoch, self.task.evaluations_per_epoch
        evaluate_at = {math.ceil(per_epoch * part / evaluations) % per_epoch for part in range(1, evaluations + 1)}
        while self.step < self.steps:
            epoch, position = divmod(self.step, per_epoch)
            for batch in self._batches(epoch)[position:]:
                with self._as_trained():
                    self._learn(batch)
                if evaluated := self.step % per_epoch in evaluate_at:
                    self._check_losses()
                    self._complete_model()
                    metrics = {"train_loss": float(np.mean(self._losses))} | self.task.evaluate(self.step)
                    self.history.append({"step": self.step, "time": time.time()} | metrics)
                    self._losses = []
                if self.saving:
                    stop = self.step < self.steps and self.saving.should_stop()
                    if evaluated or stop or time.monotonic() - self._saved_at >= self.saving.every_seconds:
                        self._save(self.saving.shelf)
                    if stop:
                        raise Interrupted(f"Stopped at step {self.step} of {self.steps}.")
                yield self.progress

    @property
    def progress(self) -> Progress:
        return Progress(self.step, self.steps, self.saved_step, list(self.history))

    def _as_trained(self) -> AbstractContextManager[None]:
        """Within this, the model has the weights that the optimiser and the checkpoints hold."""
        return self._used.swapped_in() if self._used else nullcontext()

    def _complete_model(self) -> None:
        if self._used:
            rate, (share, *_) = self.settings.lr_encoder * self.settings.weight_decay, self.schedule.lr_lambdas
            self._used.write_back(math.prod(1 - rate * share(step) for step in range(self.step)))

    def _learn(self, batch: list[int]) -> None:
        task, epsilon = self.task, self.settings.fgm_epsilon
        task.model.train()
        loss = task.loss(batch)
        if epsilon:
            shared = [tensor.detach().requires_grad_() for tensor in loss.fixed]
            value = backward_with_fgm(lambda: loss.of(*shared), task.encoder.word_embeddings, epsilon)
            torch.autograd.backward(loss.fixed, [tensor.grad for tensor in shared])
        else:
            value = loss.of(*loss.fixed)
            value.backward()
        norm = nn.utils.clip_grad_norm_(self._weights, self.settings.max_grad_norm)
        self.optimizer.step()
        self.optimizer.zero_grad(set_to_none=task.encoder.device.type == "cpu")  # CUDA graphs write into them.
        self.schedule.step()
        self.step += 1
        self._unchecked.append(value.detach() + 0 * norm)  # NaN unless the gradient is finite too.
        if len(self._unchecked) == UNCHECKED_STEPS:
            self._check_losses()

    def _check_losses(self) -> None:
        for step, loss in enumerate(map(float, self._unchecked), self.step - len(self._unchecked) + 1):
            if not math.isfinite(loss):
                raise Diverged(f"The loss or its gradient is NaN or infinite at step {step}.")
            self._losses.append(loss)
        self._unchecked = []

    def _save(self, shelf: Shelf) -> None:
        self._check_losses()
        device = self.task.encoder.device
        state: dict[str, Any] = {
            "format": CHECKPOINT_FORMAT,
            "step": self.step,
            "history": self.history,
            "losses": self._losses,
        }
        if self.step < self.steps:  # At the end, `evaluate` has kept whatever is still needed.
            with self._as_trained():
                state["weights"] = trainable(self.task.model)
            state |= {
                "optimizer": self.optimizer.state_dict(),
                "schedule": self.schedule.state_dict(),
                "random": torch.get_rng_state(),
                "cuda_random": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
            }
        with shelf.writing(CHECKPOINT) as path, path.open("wb") as stream:
            torch.save(state, stream)
        self.saved_step, self._saved_at = self.step, time.monotonic()

    def _restore(self, shelf: Shelf) -> None:
        with shelf.reading(CHECKPOINT) as path:
            state = torch.load(path, map_location="cpu", weights_only=True)
        check_format(shelf.folder / CHECKPOINT, state["format"], CHECKPOINT_FORMAT)
        self.step = self.saved_step = state["step"]
        self.history, self._losses = state["history"], state["losses"]
        if self.step < self.steps:
            with self._as_trained():
                load_trainable(self.task.model, state["weights"])
            self.optimizer.load_state_dict(state["optimizer"])
            self.schedule.load_state_dict(state["schedule"])
            torch.set_rng_state(state["random"])
            if state["cuda_random"] is not None and self.task.encoder.device.type == "cuda":
                torch.cuda.set_rng_state(state["cuda_random"], self.task.encoder.device)
