"""Builds gensim's wheel from its published source, whose C files are from a Cython too old for Python 3.14.

Once gensim has wheels for 3.14, delete this folder and name their release in raysem's pyproject.toml.
"""

import subprocess
import sys
import tarfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import build_meta

RELEASE = "gensim==4.4.0 --hash=sha256:a3f5b626da5518e79a479140361c663089fe7998df8ba52d56e1ded71ac5bdf5"

# The release lacks this module's source (gensim's issue 3634). gensim imports it, and raysem never calls it.
FASTSS = """
def editdist(*arguments, **options):
    raise NotImplementedError("This gensim was built for raysem, without its edit distances.")

FastSS = editdist
"""


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    wheels = Path(wheel_directory).resolve()
    with TemporaryDirectory() as scratch, chdir(scratch):
        Path("release.txt").write_text(RELEASE)
        download = ["download", "--no-deps", "--no-binary=gensim", "--no-build-isolation", "--requirement=release.txt"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
        with tarfile.open(next(Path().glob("*.tar.gz"))) as archive:
            archive.extractall("source", filter="data")
        with chdir(next(Path("source").iterdir())):
            for stale in [*Path("gensim").rglob("*.c"), *Path("gensim").rglob("*.cpp")]:
                stale.unlink()  # Its setup.py then runs Cython.
            Path("gensim/similarities/fastss.pyx").write_text(FASTSS)
            return build_meta.build_wheel(str(wheels))
