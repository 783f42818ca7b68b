"""The defaults that a sweep was started under, which it keeps when a later release has others."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from raysem.config.change import ChangeConfig
from raysem.config.pairs import PairsConfig
from raysem.config.schema import Config

Defaults = Mapping[str, Any]
"""By dotted key."""

OF_LEDGER_FORMAT_1: Defaults = {
    "pairs.settings.precision": "float32",
    "change.classifier.precision": "float32",
    "change.embedding.precision": "float32",
    "change.embedding.encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "change.weights": {"sgns": 2, "apd": 1, "centred_prt": 1},
    "change.unfamiliar_weights": None,
    "change.controls": 100,
    "change.discovery_weights": {"effect": 2, "screen": 1},
}
"""Such a ledger does not record its defaults. These are the ones that have changed since."""


def current_defaults() -> Defaults:
    return dict([*_of(Config, ""), *_of(PairsConfig, "pairs."), *_of(ChangeConfig, "change.")])


def _of(section: type[BaseModel], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _of(type(field.default), f"{prefix}{name}.") if name != "resources" else ()
        elif not field.is_required():
            yield prefix + name, to_jsonable_python(field.default)


def with_defaults(config: Config, recorded: Defaults) -> Config:
    """`config` as it would be, were the `recorded` defaults still in force."""
    values, current = config.model_dump(exclude_unset=True), current_defaults()
    for key, value in recorded.items():
        *sections, name = key.split(".")
        if current.get(key, value) != value and (not sections or getattr(config, sections[0]) is not None):
            reduce(lambda inner, section: inner.setdefault(section, {}), sections, values).setdefault(name, value)
    return Config.model_validate(values)
