"""The benchmarks are run by hand, so a rename in raysem could break them unseen."""

import importlib
import pkgutil

import pytest

import scripts.benchmarks

NEED_THE_EXTRA = {"stock_onnx", "stock_lexeme"}
MODULES = sorted({own.name for own in pkgutil.iter_modules(scripts.benchmarks.__path__)} - NEED_THE_EXTRA)


@pytest.mark.parametrize("name", MODULES)
def test_a_benchmark_can_be_imported(name):
    assert importlib.import_module(f"scripts.benchmarks.{name}").__doc__
