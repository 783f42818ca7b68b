"""Why this machine's torch cannot use its NVIDIA card, told without importing torch."""

import re
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

BUILDS = {12: "cu126", 13: "cu130"}
"""PyTorch's oldest build for each major version of CUDA. Any driver for that major version runs it."""


def unusable_card() -> str | None:
    """The cause and its cure, if there is such a card."""
    if not (program := shutil.which("nvidia-smi")):
        return None
    answer = subprocess.run([program], capture_output=True, text=True, check=False, timeout=60).stdout
    if not (driver := re.search(r"CUDA(?: UMD)? Version: *((\d+)\.\d+)", answer)):
        return None
    spec = find_spec("torch")
    assert spec and spec.origin
    torch = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    return cause_and_cure(driver[1], torch["__version__"].partition("+")[0], torch["cuda"])


def cause_and_cure(driver: str, release: str, built_for: str | None) -> str | None:
    """`driver` is the newest CUDA that the driver runs."""
    major = int(driver.partition(".")[0])
    if built_for and int(built_for.partition(".")[0]) <= major:
        return None
    cause = (
        f"is built for CUDA {built_for}, and the driver runs CUDA {driver} at most"
        if built_for
        else "is built for CPUs"
    )
    index = f"https://download.pytorch.org/whl/{BUILDS.get(min(major, max(BUILDS)))}"
    cure = f"Run: {sys.executable} -m pip install --force-reinstall torch=={release} --index-url {index}"
    cure = cure if major >= min(BUILDS) else "Update the driver."
    return f"The NVIDIA card is not used, since this torch {cause}. {cure}"
