"""The section `pairs` of a config."""

from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from raysem.config.common import Name, Paths, describe_problems
from raysem.config.search import Params, Range
from raysem.encoder.settings import Count
from raysem.errors import suggest
from raysem.pairs.settings import ARCHITECTURES, PairSettings
from raysem.settings import Settings


class Variant(Settings):
    """One line of models: the settings that all its trials share, and those that they vary."""

    settings: PairSettings
    search: dict[str, Range]

    def with_values(self, values: Params) -> PairSettings:
        return PairSettings(**self.settings.model_dump() | values)

    @property
    def extremes(self) -> list[PairSettings]:
        """Settings that between them show every choice, and both ends of every range."""
        varied = [{key: value} for key, span in self.search.items() for value in span.extremes]
        first = {key: span.extremes[0] for key, span in self.search.items()}
        return [self.with_values(first | values) for values in varied or [{}]]


class TeacherConfig(Settings):
    """A `model` whose vectors a bi-encoder learns, on so many words of each of `texts`."""

    model: str
    texts: Annotated[dict[str, Count], Field(min_length=1)]


class PairsConfig(Settings):
    train: Paths = []
    augment: Paths = []
    senses: Paths = []
    definitions: str | None = None
    teacher: TeacherConfig | None = None
    select: str | None = None
    report: str | None = None
    test: str | None = None
    held_out: Annotated[float, Field(gt=0, lt=0.5)] = 0.2
    folds: Annotated[int, Field(ge=2)] | None = None
    final_fit: bool = False
    seeds: dict[Name, Annotated[int, Field(ge=0)]] = {}
    vectors: str = "sgns"
    tagger: str | None = None
    trials: Count = 8
    prune_after: Count | None = 1
    settings: PairSettings = PairSettings()
    search: dict[str, Range] = {
        "fgm_epsilon": Range(low=0.05, high=2, log=True),
        "lr_encoder": Range(low=3e-6, high=6e-5, log=True),
        "lr_experts": Range(low=3e-5, high=1e-3, log=True),
    }
    variants: Annotated[dict[Name, Params], Field(min_length=1)] = {"base": {}, "s_gate": {}, "j_gate": {}}
    ensemble: Annotated[list[str], Field(min_length=1)] | None = None

    @property
    def members(self) -> list[str]:
        return list(dict.fromkeys(self.ensemble or self.variants))

    @property
    def named_code(self) -> list[str]:
        """The architectures and the losses that its trials may have."""
        extremes = (settings for name in self.variants for settings in self.variant(name).extremes)
        return [name for settings in extremes for name in (settings.architecture, settings.loss)]

    @property
    def bi_variant(self) -> str | None:
        bi = (n for n in self.variants if all(s.architecture == "bi" for s in self.variant(n).extremes))
        return next(bi, None)

    def variant(self, name: str) -> Variant:
        """A variant named after an architecture has that one. A setting that it fixes is not searched for it."""
        fixed = ({"architecture": name} if name in ARCHITECTURES else {}) | self.variants[name]
        search = {key: span for key, span in self.search.items() if key not in fixed}
        if "search" not in self.model_fields_set:
            search = {key: span for key, span in search.items() if key not in self.settings.model_fields_set}
        settings = PairSettings.model_validate(self.settings.model_dump() | fixed)
        if settings.architecture == "bi" and not settings.vector_size and "architecture" not in search:
            search.pop("lr_experts", None)  # It has no new weights to train.
        return Variant(settings=settings, search=search)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, span in self.search.items():
            if key in self.settings.model_fields_set and "search" in self.model_fields_set:
                raise ValueError(f"{key} is both in settings and in search. Set pairs.search.{key} to null to fix it.")
            for value in span.extremes:
                try:
                    PairSettings(**{key: value})
                except ValidationError as error:
                    raise ValueError(describe_problems(error, "search")) from None
        for name in self.variants:
            try:
                self.variant(name)
            except ValidationError as error:
                raise ValueError(describe_problems(error, "variants", name)) from None
            if name in ("ensemble", "theta", "frozen"):
                raise ValueError(f"a variant cannot be called {name}. Rename it.")
        if not (self.train or self.senses):
            raise ValueError("there is nothing to learn from. Give pairs as train, or sense-marked text as senses.")
        if self.folds and (self.report or self.senses):
            raise ValueError(
                "folds reports on every word of train in turn. Give all the pairs as train, and no report or senses."
            )
        if unknown := self.seeds.keys() - self.variants.keys():
            raise ValueError(f"seeds: there is no variant {unknown.pop()}. Remove it.")
        if self.definitions and not self.senses:
            raise ValueError("definitions serve only beside text that is marked with WordNet's senses. Give senses.")
        kinds = {name: {s.architecture for s in self.variant(name).extremes} for name in self.variants}
        if (self.senses or self.teacher) and not any("bi" in own for own in kinds.values()):
            raise ValueError("senses and a teacher serve only a bi-encoder. Set variants to {bi: {}}.")
        if not self.train and (others := [name for name, own in kinds.items() if own != {"bi"}]):
            raise ValueError(f"the variant {others[0]} learns from pairs alone. Give train, or remove it.")
        for name in self.members:
            if name not in self.variants:
                raise ValueError(f"ensemble: there is no variant {name}. {suggest(name, self.variants)}")
        return self
