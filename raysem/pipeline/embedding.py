"""What both tracks' jobs do to embed usages."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from raysem.change.settings import EmbeddingSettings
from raysem.data.records import Usage
from raysem.encoder.blueprint import Blueprint, EncoderReading
from raysem.pipeline.stages import Artifact, Job
from raysem.report.records import EncoderSummary
from raysem.senses.grain import Grain

if TYPE_CHECKING:
    import torch

    from raysem.encoder.model import Encoder

VECTORS = "vectors.npy"


class Embedder(NamedTuple):
    """An encoder's files, how it was trained, what people call it, and the grain of its senses if that is known."""

    files: Artifact
    blueprint: Blueprint
    model: str | None
    encoder: str
    grain: Grain | None = None

    def was_trained_in(self, language: str | None) -> bool:
        return bool(self.grain and self.grain.language == language)

    def summary(self, given: EmbeddingSettings) -> EncoderSummary:
        own = given.reading(self.blueprint)
        return EncoderSummary(model=self.model, encoder=self.encoder, layers=own["layers"], precision=own["precision"])


@lru_cache(maxsize=1)
def _loaded(folder: Path, device: "torch.device", **reading: Unpack[EncoderReading]) -> "Encoder":
    """A folder's name holds its content's key, so a worker can keep the model from task to task."""
    from raysem.encoder.model import Encoder

    return Encoder.for_embedding(folder, device, **reading)


def embedded(
    job: Job, encoder: Path, usages: Sequence[Usage], **reading: Unpack[EncoderReading]
) -> NDArray[np.float32]:
    import torch

    device = job.device()
    model = _loaded(encoder, torch.device(device.type), **reading)  # One copy serves every GPU.
    try:
        return model.to(device).embed(usages)
    finally:  # The GPU is this task's only while it runs.
        model.to("cpu")
        torch.cuda.empty_cache()
