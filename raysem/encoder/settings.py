"""Settings that every use of a transformer shares."""

from typing import Annotated, Literal

from pydantic import Field

from raysem.settings import Settings

Count = Annotated[int, Field(ge=1)]
LearningRate = Annotated[float, Field(gt=0, le=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Precision = Literal["exact", "float32", "bfloat16", "int8"]
"""The shortest number type that a CPU may multiply in. `exact` also turns off every fast path, and a GPU's bf16."""


class TrainingSettings(Settings):
    """The settings of any training.

    `layers` keeps only that many of the encoder's layers; `frozen_layers` fixes the embeddings and that many.

    `dropout` replaces the encoder's own rates. With `adapter_rank`, the other layers are trained through adapters.
    """

    encoder: str = "FacebookAI/roberta-base"
    layers: Count | None = None
    frozen_layers: Annotated[int, Field(ge=0)] | None = None
    adapter_rank: Count | None = None
    precision: Precision = "bfloat16"
    max_length: Annotated[int, Field(ge=16)] = 256
    epochs: Count = 3
    batch_size: Count = 8
    group_by_length: bool = True
    lr_encoder: LearningRate = 2e-5
    warmup: Share = 0.1
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = None
    weight_decay: Share = 0.01
    max_grad_norm: Annotated[float, Field(gt=0)] = 1.0
    fgm_epsilon: Annotated[float, Field(ge=0)] = 0.0
