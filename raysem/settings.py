"""The base of every group of settings."""

from collections.abc import Collection
from typing import Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from raysem.errors import suggest
from raysem.plugins import REFERENCE


class Settings(BaseModel):
    """Immutable settings that refuse an unknown key by naming the nearest valid one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key}. {suggest(str(key), cls.model_fields)}")
        return values


def one_of(names: Collection[str]) -> AfterValidator:
    """For a name that must be in a table, or else be a plug-in's."""

    def check(name: str) -> str:
        if name not in names and not REFERENCE.fullmatch(name):
            raise ValueError(f"there is no {name}. {suggest(name, names)}")
        return name

    return AfterValidator(check)
