import numpy as np
import tiny

from raysem.pipeline.pairs.results import Answers


def test_a_constant_model_is_called_one():
    pairs = tiny.pairs(tiny.WORDS[:3])
    each = {"flat": np.full(24, 0.3), "fitted": np.linspace(0, 1, 24)}
    (note,) = Answers(pairs, each, np.zeros(24), {}).warnings()
    assert note.kind == "warning" and "flat is constant: it answers 0 for all 24" in note.text
