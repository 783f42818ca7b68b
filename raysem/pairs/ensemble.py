"""A model folder: the members whose probabilities are averaged (Chen et al. 2022, section 3.4)."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from raysem.data.records import Pair
from raysem.errors import InputError
from raysem.files import check_format, read_json, write_json
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.model import PairModel

MANIFEST = "raysem.json"
MODEL_FORMAT = 1


class Ensemble:
    """Members are loaded one at a time, so that memory holds one encoder and not all of them."""

    def __init__(self, folder: Path | str, *, device: torch.device | str | None = None) -> None:
        folder = Path(folder)
        self.folder = folder / "model" if (folder / "model" / MANIFEST).is_file() else folder
        if not (self.folder / MANIFEST).is_file():
            raise InputError(f"{folder}: not a raysem model, as it has no {MANIFEST}. Give a sweep's results/model.")
        manifest = read_json(self.folder / MANIFEST)
        check_format(self.folder / MANIFEST, manifest.get("format"), MODEL_FORMAT)
        self.members: list[str] = manifest["members"]
        self.device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        self.lexicon = Lexicon(self.folder / "lexicon")

    @staticmethod
    def save(folder: Path, members: Iterable[tuple[str, PairModel]], lexicon: Lexicon) -> None:
        names = []
        for name, model in members:
            model.save(folder / "members" / name)
            names.append(name)
        if lexicon.folder.exists():
            shutil.copytree(lexicon.folder, folder / "lexicon")
        write_json(folder / MANIFEST, {"format": MODEL_FORMAT, "members": names}, indent=2)

    def member_probabilities(self, pairs: Sequence[Pair]) -> dict[str, NDArray[np.float32]]:
        def probabilities(name: str) -> NDArray[np.float32]:
            model = PairModel.load(self.folder / "members" / name).to(self.device)
            return model.probabilities(model.prepare(pairs, self.lexicon))

        return {name: probabilities(name) for name in self.members}

    def probabilities(self, pairs: Sequence[Pair]) -> NDArray[np.float32]:
        """The probability that the word means the same in both texts, for each pair."""
        return average(self.member_probabilities(pairs).values())


def average(probabilities: Iterable[NDArray[np.float32]]) -> NDArray[np.float32]:
    return np.mean(list(probabilities), axis=0)
