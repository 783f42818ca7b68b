"""The weights of a blend, from what can be told of a corpus without gold."""

from raysem.change.blend import Weights
from raysem.change.parts import part_named

TIE_BREAK = {"screen": 1e-6}
"""The weight with which the screen orders the words that the other parts did not examine."""


def blend_weights(
    known: Weights, unknown: Weights | None, familiarity: float | None, *, words: int, enough: int, screened: bool
) -> dict[str, float]:
    """From the `unknown` language's weights at a familiarity of 0 to the `known` one's at 1.

    SGNS learns from the corpus alone, so beside other parts it weighs less where a period has under `enough` words.
    """
    weights = dict(known)
    if unknown and familiarity is not None:
        scale = (1 - familiarity) * sum(known.values()) / sum(unknown.values())
        weights = {
            part: familiarity * known.get(part, 0) + scale * unknown.get(part, 0) for part in {**known, **unknown}
        }
    weights = {part: float(weight) for part, weight in weights.items() if weight}
    for part in weights if len(weights) > 1 else ():
        weights[part] *= min(words / enough, 1) if part_named(part).source == "sgns" else 1
    return (TIE_BREAK if screened else {}) | weights
