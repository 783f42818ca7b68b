"""The forms of all the shards under one numbering, each with its plain spelling, its key and its lemma."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from raysem.corpus.spelling import lower, plain, spelling_key
from raysem.data.languages import choose_language, has_dictionary, lemma_of
from raysem.files import read_json, write_json

_FORMS, _ABOUT = "forms.arrow", "lexicon.json"
_SAMPLE = 2000
"""Words by which the language is told."""


class Case(IntEnum):
    NONE, LOWER, CAPITAL, UPPER = range(4)

    @classmethod
    def of(cls, word: str) -> "Case":
        if word[0].islower():
            return cls.LOWER
        return cls.NONE if not word[0].istitle() else cls.UPPER if len(word) > 1 and word.isupper() else cls.CAPITAL


def write_lexicon(folder: Path, shards: Sequence[Path], language: str, *, exact: bool) -> None:
    """`shards` are their tables of forms. Text that is `exact` is lemmas, whose spelling tells them apart."""
    tables = [parquet.read_table(shard) for shard in shards]
    every = pa.concat_tables(tables)
    written = every["form"].combine_chunks().dictionary_encode()
    used, numbers = np.unique(2 * written.indices.to_numpy() + every["initial"].to_numpy(), return_inverse=True)
    for shard, own in enumerate(np.split(numbers.astype(np.int32), np.cumsum([len(table) for table in tables])[:-1])):
        np.save(folder / f"{shard}.npy", own)
    counts = np.bincount(numbers, every["count"].to_numpy())
    types = pd.DataFrame(
        [(*form.split("\0"), "", "")[:3] for form in written.dictionary.to_pylist()],
        None,
        ["written", "lemma", "tag"],
        str,
    )
    spellings = types.written.tolist() if exact else list(map(plain, types.written.tolist()))
    drawn = np.random.default_rng(0).choice(used // 2, _SAMPLE, p=counts / counts.sum()) if len(used) else ()
    code = None if exact else choose_language(language, " ".join(spellings[number] for number in drawn))
    types["spelling"], types["case"] = pd.array(spellings, str), np.array([*map(Case.of, spellings)], np.int8)
    types["key"] = pd.array(spellings if exact else [spelling_key(spelling, code) for spelling in spellings], str)
    forms = types.iloc[used // 2].reset_index(drop=True).assign(initial=used % 2 == 1, count=counts)
    (forms if exact else _with_keys_of_capitals(forms)).to_feather(folder / _FORMS)
    write_json(folder / _ABOUT, {"language": code})


def _with_keys_of_capitals(forms: pd.DataFrame) -> pd.DataFrame:
    """Capitals hide ß, the dotless i and Greek accents, so such a word takes the key of its commonest other form."""
    upper = forms.case == Case.UPPER
    others = forms[~upper & ~forms.key.str.isascii()].sort_values("count", kind="stable")
    keys = {_in_capitals(key): key for key in others.key.tolist()}
    hidden = upper & upper.groupby(forms.key).transform("all")
    forms.loc[hidden, "key"] = [keys.get(_in_capitals(key), key) for key in forms.key[hidden].tolist()]
    return forms


_UNACCENTED = str.maketrans("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ")


def _in_capitals(key: str) -> str:
    return key.upper().translate(_UNACCENTED)


def read_forms(lexicon: Path, *columns: str) -> pd.DataFrame:
    """A row for each form: written, spelling, key, case, initial, count, and the lemma and tag that its file gave."""
    return pd.read_feather(lexicon / _FORMS, list(columns) or None)


def language_of(lexicon: Path) -> str | None:
    return read_json(lexicon / _ABOUT)["language"]


def form_numbers(lexicon: Path, shard: int) -> np.ndarray:
    """From a shard's own numbers to the lexicon's."""
    return np.load(lexicon / f"{shard}.npy")


def write_lemmas(path: Path, lexicon: Path) -> None:
    """The key of each form's lemma by the dictionary, as it is spelt and in lower case. Without one, they are empty.

    A noun that is some form's lemma is no form of a verb or an adjective: Bechers keeps Becher from bechern.
    """
    language = language_of(lexicon)
    numbers, spellings = pd.factorize(read_forms(lexicon, "spelling").spelling)
    known = language if has_dictionary(language) else None
    lemma = cache(lambda word: lemma_of(word, known) if known else "")
    key = cache(lambda word: spelling_key(word, known))
    nouns = {own for spelling in spellings.tolist() if (own := lemma(spelling)).istitle()}
    lemmas = [
        (key(own if own in nouns and lemma(own).islower() else lemma(own)), key(lemma(lower(own, language))))
        for own in spellings.tolist()
    ]
    pd.DataFrame(lemmas, None, ["as_spelt", "in_lower_case"], str).iloc[numbers].reset_index(drop=True).to_feather(path)
