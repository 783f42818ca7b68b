"""What a sweep's YAML may hold. docs/config.md explains each key."""

from copy import deepcopy
from typing import Annotated, Any, Self

from pydantic import Field, StrictBool, model_validator

from raysem.config.change import ChangeConfig
from raysem.config.common import Name
from raysem.config.pairs import PairsConfig
from raysem.data.addresses import AddressSettings
from raysem.encoder.settings import Count
from raysem.settings import Settings


class Resources(Settings):
    cpus: Count | None = None
    cpus_per_trial: Count | None = None
    gpus_per_trial: Annotated[float, Field(ge=0, le=1)] | None = None
    parallel_trials: Count | None = None
    autoscale: bool = False
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 240


class PaperTable(Settings):
    """Published figures by row (a variant, a data set or a mean) and metric, to print beside the sweep's own."""

    title: str
    figures: dict[str, dict[str, float]]


class Config(Settings):
    name: Name
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    exact: StrictBool = False
    sotu: AddressSettings = AddressSettings()
    pairs: PairsConfig | None = None
    change: ChangeConfig | None = None
    plugins: dict[str, str] = {}
    resources: Resources = Resources()
    paper: PaperTable | None = None

    @property
    def named_code(self) -> list[str]:
        """The architectures, losses and parts that it names, some of which may be the user's own."""
        parts = [part for own in self.change.extremes for part in own.parts] if self.change else []
        return [*(self.pairs.named_code if self.pairs else ()), *parts]

    @model_validator(mode="before")
    @classmethod
    def _exact_everywhere(cls, values: Any) -> Any:
        """`exact` stands for the precision `exact` in every part that runs an encoder."""
        if not (isinstance(values, dict) and values.get("exact") is True):
            return values
        values = deepcopy(values)
        pairs, change = (own if isinstance(own := values.get(track), dict) else {} for track in ("pairs", "change"))
        parts = [change.setdefault("classifier", {}), change.setdefault("embedding", {})]
        parts.append(pairs.setdefault("settings", {}))
        variants = own.values() if isinstance(own := pairs.get("variants"), dict) else ()
        parts += [variant for variant in variants if isinstance(variant, dict) and "precision" in variant]
        for part in parts:
            if isinstance(part, dict):
                part["precision"] = "exact"
        return values

    @model_validator(mode="after")
    def _some_work(self) -> Self:
        if not self.pairs and not self.change:
            raise ValueError("there is nothing to do. Add a pairs section, a change section or both.")
        if (
            self.pairs
            and self.change
            and (both := {*self.pairs.variants, "ensemble", "frozen"} & set(self.change.datasets))
        ):
            raise ValueError(f"{both.pop()} names both a pair model and a data set. Rename the data set.")
        if (
            self.change
            and self.change.search
            and "settings" in [*self.change.datasets, *(self.pairs.variants if self.pairs else ())]
        ):
            raise ValueError("settings names the search of the change track. Rename the data set or the variant.")
        if self.change and self.change.embedding.model == "pairs" and not (self.pairs and self.pairs.bi_variant):
            raise ValueError("change.embedding.model is pairs, but no variant is a bi-encoder. Add the variant bi.")
        return self
