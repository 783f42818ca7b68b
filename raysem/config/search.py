"""What a search may vary."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from raysem.settings import Settings

Params = dict[str, Any]
"""Values for some of the settings, by their names."""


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
