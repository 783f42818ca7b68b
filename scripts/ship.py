"""Copies a model into the package without the hub encoder under it, and with its adapters in half precision."""

import shutil
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from raysem.encoder.blueprint import TUNED_WEIGHTS, read_blueprint
from raysem.encoder.source import transformer_files
from raysem.files import remove
from raysem.pairs.manifest import SHIPPED, Manifest


def ship(model: Path, target: Path) -> None:
    manifest = Manifest.read(model)
    encoder = manifest.usage_encoder()
    if not read_blueprint(encoder).base:
        sys.exit(f"{model} is not adapters over a pinned hub encoder. Train it with adapter_rank and NAME@REVISION.")
    remove(target)
    left_out = set(transformer_files(encoder))
    shutil.copytree(manifest.folder, target, ignore=lambda at, names: [n for n in names if Path(at, n) in left_out])
    file = Manifest.read(target).usage_encoder() / TUNED_WEIGHTS
    save_file({name: own.astype(np.float16) if own.ndim > 1 else own for name, own in load_file(file).items()}, file)


if __name__ == "__main__":
    ship(Path(sys.argv[2]), SHIPPED / sys.argv[1])
