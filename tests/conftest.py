import os
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from hypothesis import settings

import raysem.tracking  # noqa: F401 (turns off MLflow's telemetry before any test imports it)
from raysem.cli.program import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    import torch

    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """The config of a tiny project with both tracks."""
    return tiny.write_project(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="session")
def encoder(project):
    return project.parent / "encoder"


@pytest.fixture(scope="session")
def wide_encoder(tmp_path_factory):
    """Wide enough to be run in bf16 and int8."""
    return tiny.write_encoder(tmp_path_factory.mktemp("wide"), width=256)


@pytest.fixture(scope="session")
def public():
    if not os.environ.get("RAYSEM_TEST_DATA"):
        pytest.skip("RAYSEM_TEST_DATA does not name a folder with the public data sets")
    return Path(os.environ["RAYSEM_TEST_DATA"])


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `raysem ...` in this process, for the commands that start no Ray. Returns what it printed."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["raysem", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed
        return printed

    return run


@pytest.fixture(scope="session")
def unshare():
    """The start of a command that gets mounts of its own."""
    prefix = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if sys.platform != "linux" or subprocess.run([*prefix, "true"], check=False).returncode:
        pytest.skip("this machine allows no mount namespaces")
    return prefix
