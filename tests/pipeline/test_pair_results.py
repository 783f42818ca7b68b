import numpy as np
import tiny

from raysem.pipeline.pairs.results import Answers, compared_runs


def test_a_constant_model_is_called_one():
    pairs = tiny.pairs(tiny.WORDS[:3])
    each = {"flat": np.full(24, 0.3), "fitted": np.linspace(0, 1, 24)}
    (note,) = Answers(pairs, each, np.zeros(24), {}).warnings()
    assert note.kind == "warning" and "flat is constant: it answers 0 for all 24" in note.text


def test_differences_are_taken_between_the_runs_whose_scores_are_shown():
    saved, trial = {"bank": [3, 1, 1, 3]}, {"bank": [4, 0, 1, 3]}
    found = compared_runs({"one": [saved], "two": [saved]}, {"one": [trial], "two": [trial] * 2, "unsaved": [trial]})
    assert found == {"one": [saved], "two": [trial] * 2, "unsaved": [trial]}
