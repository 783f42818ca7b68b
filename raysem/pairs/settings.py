"""The settings of one pair model and its training."""

from typing import Annotated, Literal

from pydantic import Field

from raysem.encoder.settings import Count, LearningRate, Share, TrainingSettings
from raysem.settings import one_of

ARCHITECTURES = ("base", "s_gate", "j_gate", "bi")
Expert = Literal["pos", "word"]
Feature = Literal["targets", "difference", "product", "cls"]


class PairSettings(TrainingSettings):
    architecture: Annotated[str, one_of(ARCHITECTURES)] = "base"
    loss: Annotated[str, one_of(["own"])] = "own"
    pooling: Literal["first", "mean", "first_last"] = "first_last"
    matching: Annotated[tuple[Feature, ...], Field(min_length=1)] = ("targets", "difference", "product", "cls")
    mlp_size: Count = 256
    experts: Annotated[tuple[Expert, ...], Field(min_length=1)] = ("pos", "word")
    expert_size: Count | None = None
    margin: Annotated[float, Field(gt=0, le=2)] = 0.5
    vector_size: Count | None = None
    batch_tokens: Count = 768
    sense_tokens: Count | None = None
    borrowed_senses: Share = 0.0
    unpunctuated: Share = 0.0
    pair_tokens: Count | None = None
    pairs_last: bool = False
    clean: bool = True
    augment: bool = True
    fgm_epsilon: Annotated[float, Field(ge=0)] = 1.0
    lr_experts: LearningRate = 1e-4
    evaluations_per_epoch: Count = 2

    @property
    def used_experts(self) -> tuple[Expert, ...]:
        return tuple(dict.fromkeys(self.experts)) if self.architecture in ("s_gate", "j_gate") else ()
