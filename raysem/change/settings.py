"""The settings of the change track's parts. CIRCE's defaults are those of Pömsl and Lyapin (2020, section 5)."""

from typing import Annotated, Literal

from pydantic import Field

from raysem.change.distances import DISTANCES
from raysem.change.parts import PARTS
from raysem.encoder.blueprint import Blueprint, EncoderReading
from raysem.encoder.settings import Count, LearningRate, Precision, Share, TrainingSettings
from raysem.settings import Settings, one_of


class SgnsSettings(Settings):
    dimensions: Count = 300
    window: Count = 10
    negative: Count = 1
    epochs: Count = 5
    sample: Share = 0.001
    frequency_filter: bool | Literal["auto"] = "auto"
    seeds: Count = 1


class ClassifierSettings(TrainingSettings):
    """The time classifier's settings. `max_sentences` caps the balanced sample, held-out fifth included."""

    encoder: str = "google-bert/bert-base-multilingual-cased"
    max_length: Annotated[int, Field(ge=16)] = 128
    epochs: Count = 1
    batch_size: Count = 16
    lr_encoder: LearningRate = 4e-5
    warmup: Share = 0.05
    mask: bool = False
    max_sentences: Annotated[int, Field(ge=10)] | None = 20_000


DistanceName = Annotated[str, one_of(DISTANCES)]
PartName = Annotated[str, one_of(PARTS)]


class EmbeddingSettings(Settings):
    """How usages are embedded.

    `model` is a saved model, or `pairs` for this sweep's. With no `encoder` either, it is `small`.

    `layers` and `precision` default to those that the encoder was trained with.
    """

    model: str | None = None
    encoder: str | None = None
    layers: Count | None = None
    precision: Precision | None = None
    max_length: Annotated[int, Field(ge=16)] = 128
    distance: DistanceName = "apd"

    def reading(self, own: Blueprint) -> EncoderReading:
        layers, precision = self.layers or own.layers, self.precision or own.precision
        return EncoderReading(max_length=self.max_length, layers=layers, precision=precision)
