"""A card that torch cannot use, what a local Ray leaves behind, and a worker's memory."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from raysem.sweep.cluster.cards import cause_and_cure, unusable_card
from raysem.sweep.cluster.connection import _WORKER_VARIABLES, ray_folder


@pytest.mark.parametrize(
    ("driver", "built_for", "said"),
    [
        ("12.4", "13.0", ["built for CUDA 13.0", "CUDA 12.4 at most", "torch==2.13.0 --index-url", "/cu126"]),
        ("13.1", None, ["built for CPUs", "/cu130"]),
        ("11.8", "13.0", ["Update the driver"]),
        ("12.2", "12.6", []),
        ("13.0", "12.6", []),
    ],
)
def test_the_cause_and_the_cure(driver, built_for, said):
    found = cause_and_cure(driver, "2.13.0", built_for)
    assert (found is None) == (not said) and all(part in found for part in said)


def test_the_drivers_version_comes_from_its_own_program(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert unusable_card() is None
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '| Driver Version: 470.82   CUDA Version: 11.4 |'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert "Update the driver" in unusable_card()


def test_rays_folder_goes_with_its_launch_and_so_does_that_of_a_killed_one():
    code = f"from {ray_folder.__module__} import *\nwith ray_folder() as own: print(own, flush=True); os._exit(0)"
    killed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip()
    with ray_folder() as first, ray_folder() as second:
        assert first.is_dir() and first != second and killed and not Path(killed).exists()
    assert not first.exists() and not second.exists()


FREEING = """
import numpy, psutil, pyarrow
from raysem.sweep.cluster.worker import give_back_memory

*freed, kept = (numpy.ones(2**20, "b") for _ in range(200))
*columns, last = (pyarrow.repeat(1, 2**17) for _ in range(200))
del freed, columns
before = psutil.Process().memory_info().rss
give_back_memory()
print((before - psutil.Process().memory_info().rss) // 2**20)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's allocator is told to keep memory")
def test_a_worker_gives_back_what_numpy_and_arrow_have_freed():
    variables = os.environ | _WORKER_VARIABLES
    assert int(subprocess.check_output([sys.executable, "-c", FREEING], env=variables)) > 350
