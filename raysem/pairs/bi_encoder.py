"""A bi-encoder: each text is encoded alone, so its usage vectors also serve to measure change."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from raysem.data.records import Pair
from raysem.encoder.batch import Batch, to_device
from raysem.encoder.readout import Readout
from raysem.encoder.tokens import Tokens
from raysem.encoder.training import Loss
from raysem.pairs.experts import SymbolTable
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.model import PairModel, cleaned, in_parts
from raysem.pairs.settings import Expert, PairSettings
from raysem.stats.metrics import best_cut

Example = tuple[Tokens, Tokens]

LARGEST_GROUP = 4
"""Pairs of one text that stay together. More would leave a batch with too few words."""


def _key(row: Tokens) -> tuple[int, ...]:
    return (*row.targets[0], *row.ids)


def contrastive_loss(cosines: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Draws usages of one meaning together, and pushes others apart until their cosine distance is `margin`."""
    distances = 1 - cosines
    return torch.where(labels == 1, distances, (margin - distances).relu()).square().mean() / 2


class BiEncoder(PairModel[Example]):
    def __init__(self, encoder: Path, settings: PairSettings, vocabularies: Mapping[Expert, SymbolTable]) -> None:
        super().__init__(encoder, settings, vocabularies)
        self._has_new_readout = bool(settings.vector_size) and self.encoder.readout is None
        if settings.vector_size and self._has_new_readout:
            self.encoder.readout = Readout(self.encoder.width, settings.vector_size)
        # A parameter, so that it is saved with the trained weights. No loss reaches it: `calibrate` sets it.
        self.slope_and_intercept = nn.Parameter(torch.zeros(2))

    def standardise(self, sample: Sequence[Tokens]) -> None:
        """Before training, show a new readout the mean and the spread of some targets' states."""
        if self._has_new_readout:
            readout, self.encoder.readout = self.encoder.readout, None
            assert readout
            with torch.no_grad():
                parts = [self.encoder.eval().all_targets(sample[at : at + 32]) for at in range(0, len(sample), 32)]
            readout.standardise(torch.cat(parts))
            self.encoder.readout = readout

    def prepare(self, pairs: Sequence[Pair], lexicon: Lexicon) -> list[Example]:
        rows = self.encoder.rows([usage for pair in cleaned(pairs, self.settings) for usage in pair.usages])
        return list(zip(rows[::2], rows[1::2], strict=True))

    def _batch(self, examples: Sequence[Example]) -> tuple[Batch, Tensor]:
        """The distinct texts, and the two of them that each example compares, [examples, 2]."""
        rows = {_key(row): row for example in examples for row in example}
        numbers = {key: number for number, key in enumerate(rows)}
        compared = [[numbers[_key(row)] for row in example] for example in examples]
        return self.encoder.batch(list(rows.values())), to_device(compared, self.encoder.device)

    def _cosines(self, batch: Batch, compared: Tensor) -> Tensor:
        vectors = self.encoder.targets(batch)[:, 0]
        return torch.cosine_similarity(vectors[compared[:, 0]], vectors[compared[:, 1]])

    def groups(self, examples: Sequence[Example]) -> list[list[int]]:
        """Pairs that share a text, as many of WiC's and MCL-WiC's do. A batch encodes it once."""
        counts = Counter(_key(row) for example in examples for row in example)
        sharing = defaultdict(list)
        for index, example in enumerate(examples):
            sharing[max(map(_key, example), key=lambda key: (counts[key], key))].append(index)
        return [own[at : at + LARGEST_GROUP] for own in sharing.values() for at in range(0, len(own), LARGEST_GROUP)]

    def rows(self, example: Example) -> Sequence[Tokens]:
        return example

    def loss(self, examples: Sequence[Example], labels: Tensor) -> Loss:
        batch, criterion = self._batch(examples), self.criterion(partial(contrastive_loss, margin=self.settings.margin))
        return Loss(lambda: criterion(self._cosines(*batch), labels))

    def probabilities(self, examples: Sequence[Example]) -> NDArray[np.float32]:
        return self._calibrated(self._all_cosines(examples))

    def _all_cosines(self, examples: Sequence[Example]) -> NDArray[np.float32]:
        return np.concatenate([self._cosines_of_part(part) for part in in_parts(examples)])

    def _cosines_of_part(self, examples: Sequence[Example]) -> NDArray[np.float32]:
        vectors = torch.from_numpy(self.encoder.vectors([row for example in examples for row in example]))
        return torch.cosine_similarity(vectors[::2], vectors[1::2]).numpy()

    def calibrate(self, examples: Sequence[Example], labels: Sequence[int | None]) -> NDArray[np.float32]:
        """Platt scaling, a logistic regression on the cosine, shifted so that 0.5 is the cut that suits macro-F1."""
        from sklearn.linear_model import LogisticRegression

        cosines = self._all_cosines(examples)
        if not np.isfinite(cosines).all():
            return cosines
        mean, spread = float(cosines.mean()), float(cosines.std()) or 1.0
        standard = (cosines[:, None].astype(float) - mean) / spread
        fitted = LogisticRegression().fit(standard, labels)
        slope, cut = float(fitted.coef_[0, 0]) / spread, best_cut(fitted.decision_function(standard))
        with torch.no_grad():
            self.slope_and_intercept.copy_(torch.tensor([slope, float(fitted.intercept_[0]) - slope * mean - cut]))
        return self._calibrated(cosines)

    def _calibrated(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        slope, intercept = self.slope_and_intercept.tolist()
        return torch.from_numpy(slope * cosines + intercept).sigmoid().numpy()
