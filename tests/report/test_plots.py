"""The plots of a sweep's page."""

from itertools import pairwise

import numpy as np
import pytest

from raysem.report.plots import parameters_figure


@pytest.mark.parametrize(("low", "high"), [(3e-6, 6e-5), (1e-7, 1), (2e-5, 5e-5), (0.05, 2)])
def test_the_axis_labels_stand_apart_and_pruned_trials_look_different(low, high):
    trials = [
        {"number": n, "state": "pruned" if n % 2 else "complete", "score": n / 10, "params": {"rate": rate}}
        for n, rate in enumerate(np.geomspace(low, high, 8).tolist())
    ]
    (figure := parameters_figure(["rate"], {"base": trials}, "score")).draw_without_rendering()
    (axes,) = figure.axes
    (left, right), labels = axes.get_xlim(), [*axes.get_xticklabels(), *axes.get_xticklabels(minor=True)]
    places = sorted(own.get_position()[0] for own in labels if own.get_text())
    pixels = [axes.transData.transform((place, 0))[0] for place in places if left <= place <= right]
    assert len(pixels) > 1 and min(b - a for a, b in pairwise(pixels)) > 25
    complete, pruned = (len(own.get_paths()[0].vertices) for own in axes.collections)
    assert complete != pruned and [own.get_text() for own in figure.legends[0].texts] == ["base", "base, pruned"]
