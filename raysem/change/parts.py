"""The parts that a ranking can be made of."""

from typing import Literal, NamedTuple

from raysem.change.distances import DISTANCES

Source = Literal["sgns", "classifier", "encoder", "contexts"]
"""The model that a part's scores come from."""


class Part(NamedTuple):
    """One score for each word. One that is `discovery_only` compares a word with the whole vocabulary."""

    label: str
    source: Source
    discovery_only: bool = False


PARTS = {
    "sgns": Part("SGNS", "sgns"),
    "contexts": Part("context words", "contexts"),
    "time_classifier": Part("time classifier", "classifier"),
    **{name: Part(f"encoder's {distance.label}", "encoder") for name, distance in DISTANCES.items()},
    "effect": Part("effect", "encoder", discovery_only=True),
    "sense_shift": Part("shift of senses", "encoder", discovery_only=True),
    "screen": Part("screen", "contexts", discovery_only=True),
}


def part_named(name: str) -> Part:
    """One that is not among `PARTS` is a distance of the user's own."""
    return PARTS.get(name) or Part(name, "encoder")
