"""The section `change` of a config."""

import math
from collections.abc import Sized
from functools import reduce
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from raysem.change.circe import CIRCE_PARTS
from raysem.change.parts import Source, part_named
from raysem.change.settings import ClassifierSettings, EmbeddingSettings, PartName, SgnsSettings
from raysem.config.common import Name, describe_problems
from raysem.config.search import Params, Range
from raysem.encoder.settings import Count, Share
from raysem.settings import Settings

Weights = dict[PartName, Annotated[float, Field(ge=0)]]
LISTED_CONTROLS, DISCOVERY_CONTROLS = 20, 100


def _comma_separated(value: Any) -> Any:
    return [str(name).strip() for name in (value if isinstance(value, list | tuple) else str(value).split(","))]


class DatasetConfig(Settings):
    path: str | None = None
    corpora: Annotated[list[str], Field(min_length=2)] | None = None
    periods: Annotated[list[str], BeforeValidator(_comma_separated)] | None = None
    every: Count | None = None
    like_years: bool = True
    text_column: str | None = None
    date_column: str | None = None
    document_column: str | None = None
    metadata: str | None = None
    language: str = "auto"
    targets: str | None = None
    gold: str | None = None
    labels: str | None = None
    tune_words: str | None = None
    form: Literal["lemma", "token"] | None = None
    groupings: tuple[str, str] | None = None
    encoder: str | None = None
    accuracy: Share | None = None
    group: Name = "all"

    @property
    def references(self) -> list[str]:
        """Its files and folders."""
        given = [self.path, *(self.corpora or ()), self.targets, self.gold, self.tune_words, self.metadata, self.labels]
        return [reference for reference in given if reference]

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.corpora is None):
            raise ValueError(
                "give either path (a table or a folder with all periods) or corpora (each period's file or folder)."
            )
        if self.every and (self.periods or self.corpora):
            raise ValueError(
                "every makes the periods from the dates of one table or folder. Give either it or periods."
            )
        return self


class SensesConfig(Settings):
    coarseness: Annotated[float, Field(gt=0)] = 1.0
    definitions: str | None = "auto"
    vectors: bool = False


class ThetaConfig(Settings):
    trials: Annotated[int, Field(ge=0)] = 20
    value: Share | None = None
    oracle: bool = False


class ChangeConfig(Settings):
    datasets: Annotated[dict[Name, DatasetConfig], Field(min_length=1)]
    method: Literal["blend", "sgns", "time-classifier", "circe", "encoder"] = "blend"
    weights: Weights = {"sgns": 1, "apd": 4, "centred_prt": 2}
    unfamiliar_weights: Weights | None = {"sgns": 2, "contexts": 2, "centred_prt": 1}
    sgns_words: Count = 2_000_000
    discovery_weights: Weights = {"sense_shift": 3, "effect": 2, "screen": 1}
    min_count: Count = 3
    vocabulary_count: Count = 30
    candidates: Count = 300
    finalists: Count = 130
    first_usages: Count | None = 20
    controls: Annotated[int, Field(ge=0)] | None = None
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    max_usages: Count | None = 100
    word_usages: Count = 2400
    discovery_word_usages: Count = 480
    context_words: Count = 16
    discovery_context_words: Count = 8
    shard_bytes: Annotated[int, Field(ge=1000)] = 4_000_000
    sgns: SgnsSettings = SgnsSettings()
    classifier: ClassifierSettings = ClassifierSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    senses: SensesConfig = SensesConfig()
    theta: ThetaConfig = ThetaConfig()
    search: dict[str, Range] = {}
    trials: Count = 20
    select: Annotated[list[Name], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = []

    @property
    def parts(self) -> list[str]:
        """The rankings that the method rests on."""
        either = [*self.weights.items(), *(self.unfamiliar_weights or {}).items()]
        parts = {
            "blend": list(dict.fromkeys(part for part, weight in either if weight)),
            "sgns": ["sgns"],
            "time-classifier": ["time_classifier"],
            "circe": list(CIRCE_PARTS),
            "encoder": [self.embedding.distance],
        }
        return parts[self.method]

    def parts_from(self, source: Source) -> list[str]:
        return [part for part in self.parts if part_named(part).source == source]

    @property
    def needs_both_ends(self) -> bool:
        """SGNS compares the first era with the last, so where nothing stands in for it, a word must be in both."""
        return self.method == "circe" or self.parts == ["sgns"]

    def usages_of_a_period(self, periods: int) -> int | None:
        """Two periods always have `max_usages` each. More share `word_usages`."""
        most = self.max_usages
        return most and min(most, math.ceil(max(self.word_usages, 2 * most) / periods))

    def first_usages_of_a_period(self, periods: int) -> int | None:
        """None where a first look would save nothing, or where the ranking does not go by senses."""
        most, few = self.usages_of_a_period(periods), self.first_usages
        if not (most and few and self.max_usages and "sense_shift" in self.parts) or self.parts_from("classifier"):
            return None
        few = math.ceil(most * few / self.max_usages)
        return few if few < most else None

    @property
    def asks_familiarity(self) -> bool:
        return self.method == "blend" and bool(self.unfamiliar_weights and self.parts_from("encoder"))

    def with_values(self, values: Params) -> "ChangeConfig":
        """With these values under their dotted keys, and no search."""
        tree: Any = self.model_dump() | {"search": {}, "select": []}
        for key, value in values.items():
            *sections, name = key.split(".")
            inner = tree
            for section in sections:
                inner = inner.get(section) if isinstance(inner, dict) else None
            if not isinstance(inner, dict) or key.partition(".")[0] in ("datasets", "search", "trials", "select"):
                raise ValueError(f"search: {key} is no setting that can be searched. Name one such as sgns.window.")
            inner[name] = value
        try:
            return ChangeConfig.model_validate(tree)
        except ValidationError as error:
            raise ValueError(describe_problems(error, "search")) from None

    @property
    def extremes(self) -> list["ChangeConfig"]:
        """Configs that between them show every choice, and both ends of every range."""
        last = {key: span.extremes[-1] for key, span in self.search.items()}
        varied = [{key: value} for key, span in self.search.items() for value in span.extremes]
        return [self.with_values(last | values) for values in varied] or [self]

    @property
    def whole_numbers(self) -> set[str]:
        """The searched keys that take no others."""
        tree = self.extremes[-1].model_dump()
        return {key for key in self.search if isinstance(reduce(dict.__getitem__, key.split("."), tree), int)}

    def given(self, targets: Sized) -> "ChangeConfig":
        """As it applies to a data set with these targets, or with none."""
        discovery: dict[str, object] = {"weights": self.discovery_weights, "unfamiliar_weights": None}
        discovery |= {"context_words": self.discovery_context_words, "word_usages": self.discovery_word_usages}
        controls = (LISTED_CONTROLS if len(targets) else DISCOVERY_CONTROLS) if self.controls is None else self.controls
        return self.model_copy(update={"controls": controls} | ({} if len(targets) else discovery))

    @model_validator(mode="before")
    @classmethod
    def _own_weights_hold_in_any_language(cls, values: Any) -> Any:
        keys = (
            [*values, *searched]
            if isinstance(values, dict) and isinstance(searched := values.get("search", {}), dict)
            else []
        )
        return (
            {"unfamiliar_weights": None} | values if any(key.partition(".")[0] == "weights" for key in keys) else values
        )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for_targets = [self.weights, *([] if self.unfamiliar_weights is None else [self.unfamiliar_weights])]
        if not all(any(weights.values()) for weights in [*for_targets, self.discovery_weights]):
            raise ValueError("a blend's weights are all 0. Give one part a weight.")
        if misplaced := [part for weights in for_targets for part in weights if part_named(part).discovery_only]:
            raise ValueError(f"weights: {misplaced[0]} serves only the whole vocabulary. Use discovery_weights.")
        if self.embedding.model and not self.parts_from("encoder"):
            raise ValueError(
                "embedding.model serves the methods encoder and blend, with a distance such as apd. Use one."
            )
        if self.senses.vectors and not self.parts_from("encoder"):
            raise ValueError("senses.vectors are an encoder's. Use the method blend or encoder.")
        if self.theta.value is not None and self.method != "circe":
            raise ValueError("theta.value serves only the method circe. Set that method too.")
        if unknown := set(self.select) - self.datasets.keys():
            raise ValueError(f"select: there is no data set {unknown.pop()}. Name some of {', '.join(self.datasets)}.")
        if self.select and not self.search:
            raise ValueError("select names the data sets that a search chooses on. Give search too.")
        if self.search and any(own.embedding.model == "pairs" for own in self.extremes):
            raise ValueError("a search cannot wait for the pairs track. Train that first, and name its results/model.")
        return self

    def classifier_for(self, dataset: DatasetConfig) -> ClassifierSettings:
        return self.classifier.model_copy(update={"encoder": dataset.encoder or self.classifier.encoder})
