"""What a sweep's YAML may hold. docs/config.md explains each key."""

from collections.abc import Sized
from copy import deepcopy
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, StrictBool, ValidationError, model_validator

from raysem.change.blend import trusted
from raysem.change.settings import ClassifierSettings, Distance, EmbeddingSettings, Part, SgnsSettings
from raysem.data.addresses import AddressSettings
from raysem.encoder.settings import Count, Share
from raysem.errors import suggest
from raysem.pairs.settings import Architecture, PairSettings
from raysem.settings import Settings

Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]
Weights = dict[Part, Annotated[float, Field(ge=0)]]
Paths = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


def explain(error: ValidationError, *prefix: str) -> str:
    """Pydantic's findings, one on each line, each after its dotted key."""
    lines = []
    for problem in error.errors():
        key = ".".join(map(str, (*prefix, *problem["loc"])))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "string_pattern_mismatch":
            message = "A name may hold only letters, digits, _, . and -"
        if problem["type"] not in ("value_error", "missing"):
            message += f", not {problem['input']!r:.80}."
        lines.append(f"{key}: {message}" if key else message)
    return "\n".join(lines)


class Range(Settings):
    """The values that a search may give a setting: `low` to `high`, or one of `choices`."""

    low: float | None = None
    high: float | None = None
    log: bool = False
    choices: Annotated[list[Any], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if self.choices is not None:
            if self.low is not None or self.high is not None:
                raise ValueError("give either low and high, or choices, and not both.")
        elif self.low is None or self.high is None:
            raise ValueError("give both low and high, or a list of choices.")
        elif self.low >= self.high:
            raise ValueError(f"low ({self.low}) must be under high ({self.high}). To fix a value, put it in settings.")
        elif self.log and self.low <= 0:
            raise ValueError(f"a log range must start above 0, not at {self.low}.")
        return self

    @property
    def extremes(self) -> list[Any]:
        return self.choices or [self.low, self.high]


class Variant(Settings):
    """One line of models: the settings that all its trials share, and those that they vary."""

    settings: PairSettings
    search: dict[str, Range]

    def with_values(self, values: dict[str, Any]) -> PairSettings:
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
    teacher: TeacherConfig | None = None
    select: str | None = None
    report: str | None = None
    test: str | None = None
    held_out: Annotated[float, Field(gt=0, lt=0.5)] = 0.2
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
    variants: Annotated[dict[Name, dict[str, Any]], Field(min_length=1)] = {"base": {}, "s_gate": {}, "j_gate": {}}
    ensemble: Annotated[list[str], Field(min_length=1)] | None = None

    @property
    def members(self) -> list[str]:
        return list(dict.fromkeys(self.ensemble or self.variants))

    @property
    def bi_variant(self) -> str | None:
        bi = (n for n in self.variants if all(s.architecture == "bi" for s in self.variant(n).extremes))
        return next(bi, None)

    def variant(self, name: str) -> Variant:
        """A variant named after an architecture has that one. A setting that it fixes is not searched for it."""
        fixed = ({"architecture": name} if name in get_args(Architecture) else {}) | self.variants[name]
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
                    raise ValueError(explain(error, "search")) from None
        for name in self.variants:
            try:
                self.variant(name)
            except ValidationError as error:
                raise ValueError(explain(error, "variants", name)) from None
            if name in ("ensemble", "theta", "frozen"):
                raise ValueError(f"a variant cannot be called {name}. Rename it.")
        if not (self.train or self.senses):
            raise ValueError("there is nothing to learn from. Give pairs as train, or sense-marked text as senses.")
        kinds = {name: {s.architecture for s in self.variant(name).extremes} for name in self.variants}
        if (self.senses or self.teacher) and not any("bi" in own for own in kinds.values()):
            raise ValueError("senses and a teacher serve only a bi-encoder. Set variants to {bi: {}}.")
        if not self.train and (others := [name for name, own in kinds.items() if own != {"bi"}]):
            raise ValueError(f"the variant {others[0]} learns from pairs alone. Give train, or remove it.")
        for name in self.members:
            if name not in self.variants:
                raise ValueError(f"ensemble: there is no variant {name}. {suggest(name, self.variants)}")
        return self


def _comma_separated(value: Any) -> Any:
    return [str(name).strip() for name in (value if isinstance(value, list | tuple) else str(value).split(","))]


class DatasetConfig(Settings):
    path: str | None = None
    corpora: Annotated[list[str], Field(min_length=2)] | None = None
    periods: Annotated[list[str], BeforeValidator(_comma_separated)] | None = None
    text_column: str | None = None
    date_column: str | None = None
    document_column: str | None = None
    language: str = "auto"
    targets: str | None = None
    gold: str | None = None
    tune_words: str | None = None
    form: Literal["lemma", "token"] | None = None
    groupings: tuple[str, str] | None = None
    encoder: str | None = None
    accuracy: Share | None = None
    group: Name = "all"

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.corpora is None):
            raise ValueError(
                "give either path (a table, or a data set's folder) or corpora (each period's file or folder)."
            )
        return self


class ThetaConfig(Settings):
    trials: Annotated[int, Field(ge=0)] = 20
    value: Share | None = None
    oracle: bool = False


class ChangeConfig(Settings):
    datasets: Annotated[dict[Name, DatasetConfig], Field(min_length=1)]
    method: Literal["blend", "sgns", "time-classifier", "circe", "encoder"] = "blend"
    weights: Weights = {"sgns": 2, "apd": 1, "centred_prt": 1}
    sgns_words: Count = 2_000_000
    discovery_weights: Weights = {"effect": 2, "screen": 1}
    min_count: Count = 3
    vocabulary_count: Count = 30
    candidates: Count = 300
    controls: Annotated[int, Field(ge=0)] = 100
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    max_usages: Count | None = 100
    sgns: SgnsSettings = SgnsSettings()
    classifier: ClassifierSettings = ClassifierSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    theta: ThetaConfig = ThetaConfig()

    @property
    def parts(self) -> list[Part]:
        """The rankings that the method rests on."""
        parts: dict[str, list[Part]] = {
            "blend": [part for part, weight in self.weights.items() if weight],
            "sgns": ["sgns"],
            "time-classifier": ["time_classifier"],
            "circe": ["sgns", "time_classifier"],
            "encoder": [self.embedding.distance],
        }
        return parts[self.method]

    @property
    def distances(self) -> list[Part]:
        """The parts that come from the embedding's encoder."""
        return [part for part in self.parts if part in get_args(Distance)]

    @property
    def uses_encoder(self) -> bool:
        return bool(self.distances) or "effect" in self.parts

    def given(self, targets: Sized) -> "ChangeConfig":
        """As it applies to a data set with these targets, or with none."""
        return self if len(targets) else self.model_copy(update={"weights": self.discovery_weights})

    def blend_weights(self, *, screened: bool, words: int) -> dict[str, float] | None:
        """None where the score is CIRCE's blend, or one part's own. The screen orders the words that it left out.

        `words` is the size of the smaller period.
        """
        if self.method == "circe" or not (self.method == "blend" or screened):
            return None
        weights: dict[str, float] = {part: self.weights[part] if self.method == "blend" else 1 for part in self.parts}
        if "sgns" in weights and len(weights) > 1:
            weights = trusted(weights, words, self.sgns_words)
        return ({"screen": 1e-6} if screened else {}) | weights

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (any(self.weights.values()) and any(self.discovery_weights.values())):
            raise ValueError("a blend's weights are all 0. Give one part a weight.")
        if self.weights.keys() & {"effect", "screen"}:
            raise ValueError("weights: effect and screen serve only the whole vocabulary. Use discovery_weights.")
        if self.embedding.model and not self.uses_encoder:
            raise ValueError(
                "embedding.model serves the methods encoder and blend, with a distance such as apd. Use one."
            )
        if self.theta.value is not None and self.method != "circe":
            raise ValueError("theta.value serves only the method circe. Set that method too.")
        return self

    def classifier_for(self, dataset: DatasetConfig) -> ClassifierSettings:
        return self.classifier.model_copy(update={"encoder": dataset.encoder or self.classifier.encoder})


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
    resources: Resources = Resources()
    paper: PaperTable | None = None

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
        parts += [own for own in (pairs.get("variants") or {}).values() if "precision" in (own or {})]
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
        if self.change and self.change.embedding.model == "pairs" and not (self.pairs and self.pairs.bi_variant):
            raise ValueError("change.embedding.model is pairs, but no variant is a bi-encoder. Add the variant bi.")
        return self
