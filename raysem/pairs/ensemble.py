"""A model folder: the members whose probabilities are averaged (Chen et al. 2022, section 3.4)."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from raysem.data.records import Pair
from raysem.data.tables import write_table
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.manifest import Manifest
from raysem.pairs.members import load_member, save_member
from raysem.pairs.model import PairModel
from raysem.plugins import allow


class Ensemble:
    """A saved model. Members are loaded one at a time, so that memory holds one encoder and not all of them."""

    def __init__(
        self,
        folder: Path | str,
        *,
        device: torch.device | str | None = None,
        exact: bool = False,
        plugins: Iterable[Path | str] = (),
    ) -> None:
        """`folder` may be the name of a model that comes with raysem. `exact` turns off every approximation.

        `plugins` are the modules that may be imported for an architecture of the user's own.
        """
        allow(plugins)
        self.manifest, self.exact = Manifest.read(folder), exact
        self.device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        self.lexicon = Lexicon(self.manifest.folder / "lexicon")

    @staticmethod
    def save(folder: Path, members: Iterable[tuple[str, PairModel]], lexicon: Lexicon) -> None:
        manifest = Manifest(folder, [])
        for name, model in members:
            save_member(model, manifest.member(name))
            manifest.members.append(name)
        if lexicon.folder.exists():
            shutil.copytree(lexicon.folder, folder / "lexicon")
        manifest.write()

    def members(self) -> Iterator[tuple[str, PairModel]]:
        for name in self.manifest.members:
            yield name, load_member(self.manifest.member(name), exact=self.exact).to(self.device)

    def member_probabilities(self, pairs: Sequence[Pair]) -> dict[str, NDArray[np.float32]]:
        return {name: model.probabilities(model.prepare(pairs, self.lexicon)) for name, model in self.members()}

    def probabilities(self, pairs: Sequence[Pair]) -> NDArray[np.float32]:
        """The probability that the word means the same in both texts, for each pair."""
        return average(self.member_probabilities(pairs).values())


def average(probabilities: Iterable[NDArray[np.float32]]) -> NDArray[np.float32]:
    return np.mean(list(probabilities), axis=0)


def write_predictions(
    path: Path, pairs: Sequence[Pair], members: Mapping[str, NDArray[np.float32]], *, details: bool
) -> None:
    """TempoWiC's answer format (id and label, no header), or with `details` a table that has the probabilities too."""
    mean = average(members.values())
    if not details:
        write_table(path, ((pair.id, int(p > 0.5)) for pair, p in zip(pairs, mean, strict=True)))
        return
    rows = (
        [pair.id, pair.word, int(p[0] > 0.5), *p.round(5).tolist(), "" if pair.label is None else pair.label]
        for pair, p in zip(pairs, np.column_stack([mean, *members.values()]).astype(float), strict=True)
    )
    write_table(path, rows, ["id", "word", "label", "probability", *(f"p_{name}" for name in members), "true_label"])
