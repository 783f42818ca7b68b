"""One era of the index, which is one period or a run of them: its words, document after document, less repeats."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from raysem.corpus.lexicon import form_numbers, read_forms
from raysem.corpus.repeats import Numbers, repeated, spread
from raysem.errors import InputError
from raysem.files import read_json, write_json

MOST_WORDS = 2**31 - 1


def write_era(
    folder: Path, era: int, division: pa.Table, tokens: Mapping[int, Path], lexicon: Path, *, keep_repeats: bool
) -> None:
    """`tokens` are the files of the shards that hold some of the era, by their numbers."""
    sentences = _sentences(era, division, tokens)
    if (size := int(sentences.length.sum())) > MOST_WORDS:
        raise InputError(f"A period has {size:,} words, and {MOST_WORDS:,} is the most. Shorten it.")
    starts = (sentences.length.cumsum() - sentences.length).to_numpy()
    forms = np.empty(size, np.int32)
    for shard, own in sentences.groupby("shard"):
        lengths = own.length.to_numpy()
        local = np.load(tokens[shard])["forms"][spread(own.start.to_numpy(), lengths)]
        forms[spread(starts[own.index], lengths)] = form_numbers(lexicon, shard)[local]
    documents = np.repeat(sentences.document.to_numpy(np.int32), sentences.length)
    keys = read_forms(lexicon, "key").key
    # One page number is as good as another.
    words = pd.factorize(keys.mask(keys.str.isdigit(), "0"))[0].astype(np.int32)[forms]
    kept = np.ones(size, bool) if keep_repeats else ~repeated(words, documents, starts)
    opens = np.r_[True, ~kept[:-1]]
    opens[starts] = True
    stretches = np.flatnonzero(opens & kept)
    sentence = np.searchsorted(starts, stretches, "right") - 1
    columns = {name: sentences[name].to_numpy()[sentence] for name in ("shard", "row", "passage", "document", "period")}
    np.savez(folder / "stretches.npz", start=np.flatnonzero(opens[kept]), word=stretches - starts[sentence], **columns)
    np.save(folder / "forms.npy", forms[kept])
    write_json(folder / "era.json", {"repeats": size - int(kept.sum())})


def _sentences(era: int, division: pa.Table, tokens: Mapping[int, Path]) -> pd.DataFrame:
    eras, periods, documents, shards = (division[name].to_numpy() for name in ("era", "period", "document", "shard"))
    tables = []
    for shard, path in tokens.items():
        with np.load(path) as own:
            lengths, passages = own["lengths"].astype(np.int64), own["passages"] + np.searchsorted(shards, shard)
        table = {"row": np.arange(len(lengths)), "start": np.cumsum(lengths) - lengths, "length": lengths}
        table |= {"passage": passages, "document": documents[passages], "period": periods[passages]}
        tables.append(pd.DataFrame(table).assign(shard=shard)[eras[passages] == era])
    return pd.concat(tables).sort_values("document", kind="stable", ignore_index=True)


class EraText:
    """An era's words, as numbers of the lexicon's forms. A stretch is a sentence, or what repeats left of one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.forms: Numbers = np.asarray(np.load(folder / "forms.npy", mmap_mode="r"))

    @cached_property
    def stretches(self) -> dict[str, Numbers]:
        """Where each starts, its sentence's shard and row, its first word there, its passage, document and period."""
        with np.load(self.folder / "stretches.npz") as file:
            return dict(file)

    @cached_property
    def bounds(self) -> Numbers:
        """Where each document starts, and where the last one ends."""
        opens = np.diff(self.stretches["document"], prepend=-1) != 0
        return np.r_[self.stretches["start"][opens], len(self.forms)]

    def stretch_at(self, places: Numbers) -> Numbers:
        return np.searchsorted(self.stretches["start"], places, "right") - 1

    def document_at(self, places: Numbers) -> Numbers:
        """Numbered from 0."""
        return np.searchsorted(self.bounds, places, "right") - 1

    def period_at(self, places: Numbers) -> Numbers:
        return self.stretches["period"][self.stretch_at(places)]

    def places_of(self, phrase: Sequence[Sequence[int]]) -> Numbers:
        """Where one form of each of its words follow each other in a sentence."""
        places = np.flatnonzero(np.isin(self.forms[: max(len(self.forms) - len(phrase) + 1, 0)], phrase[0]))
        for offset, forms in enumerate(phrase[1:], 1):
            places = places[np.isin(self.forms[places + offset], forms)]
        return places[self.stretch_at(places) == self.stretch_at(places + len(phrase) - 1)]

    def with_phrases(self, phrases: Sequence[Sequence[Sequence[int]]], forms: int) -> "EraText":
        """Each phrase becomes a new form, numbered on from `forms`. Its further words become the form after those."""
        joined = copy(self)
        joined.forms = self.forms.copy() if phrases else self.forms
        for number, phrase in enumerate(phrases):
            places = self.places_of(phrase)
            joined.forms[places[:, None] + range(len(phrase))] = [
                forms + number,
                *[forms + len(phrases)] * len(phrase[1:]),
            ]
        return joined

    @property
    def repeats(self) -> int:
        return read_json(self.folder / "era.json")["repeats"]

    def blocks(self, size: int = 2**22) -> Iterator[tuple[Numbers, Numbers]]:
        """Whole documents of about `size` words together: the words' forms, and their documents, numbered from 0."""
        cuts = np.unique([*np.searchsorted(self.bounds, range(0, len(self.forms), size)), len(self.bounds) - 1])
        for first, last in pairwise(cuts):
            own = self.bounds[first : last + 1]
            yield self.forms[own[0] : own[-1]], np.repeat(np.arange(len(own) - 1), np.diff(own))

    def pieces(self, strings: np.ndarray, longest: int) -> Iterator[list[str]]:
        """Each document in equal parts of at most `longest` words, with `strings` for its forms."""
        for start, stop in pairwise(self.bounds.tolist()):
            size = -((start - stop) // -((start - stop) // longest))
            yield from (strings[self.forms[at : min(at + size, stop)]].tolist() for at in range(start, stop, size))
