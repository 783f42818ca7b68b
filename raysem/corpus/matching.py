"""Which forms of the lexicon are a target's."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from raysem.corpus.records import MARKED
from raysem.corpus.repeats import Numbers
from raysem.corpus.spelling import spelling_key
from raysem.corpus.words import word_spans
from raysem.data.targets import bare, english_forms, words_of

_TAGS = {"n": ("N",), "v": ("V", "AUX"), "j": ("J", "ADJ"), "a": ("J", "A"), "r": ("R", "ADV")}
"""How the usual tag sets begin the word class that a target's suffix begins with."""
_SELDOM = 0.02
"""A target typed in a letter case that under this share of its forms have was only typed so."""


def target_forms(
    targets: Mapping[str, Sequence[str]], forms: pd.DataFrame, language: str | None, *, exact: bool
) -> dict[str, Numbers]:
    """Beside the lexicon's columns, `forms` has `same`, which joins a word's spellings, `noun` where a capital tells
    words apart, and `base`, the key of the lemma by the dictionary.

    A target whose forms are listed has only those. A form that is a target itself belongs to no other.
    """
    if exact:
        return _places(forms.written, targets, every=True)

    def key(word: str) -> str:
        return spelling_key(word, language)

    marked = _places(forms.lemma.where(forms.tag == MARKED, ""), targets)
    lemmas = forms.lemma.where(forms.tag != MARKED, "")
    lemmas = lemmas.map({lemma: lemma and key(lemma) for lemma in lemmas.unique().tolist()})
    spelt = {name: {*map(key, [name, bare(name), *listed, *_inflected(name)])} for name, listed in targets.items()}
    own = {name: key(bare(name)) for name in targets}
    by_key = _places(forms.key, set().union(*spelt.values()))
    by_lemma, by_base = (_places(column, own.values()) for column in (lemmas, forms.base))
    same, nouns, counts = (forms[name].to_numpy() for name in ("same", "noun", "count"))
    is_lemmatised, of_same = (lemmas != "").to_numpy(), pd.Series(same).groupby(same).indices

    def in_its_case(name: str, found: Numbers) -> Numbers:
        alike = found[nouns[found] == name[0].isupper()]
        return alike if counts[alike].sum() > _SELDOM * counts[found].sum() else found

    def spellings(keys: set[str], places: Mapping[str, Numbers]) -> Numbers:
        numbers = {number for key in keys for number in same[places.get(key, [])].tolist()}
        return np.sort(np.concatenate([np.empty(0, int), *(of_same[number] for number in numbers)]))

    direct = {name: in_its_case(name, spellings(spelt[name], by_key)) for name in targets}
    taken = np.zeros(len(forms), bool)
    for places in direct.values():
        taken[places] = True
    found = {}
    for name, listed in targets.items():
        inflected = spellings(set() if listed else {own[name]}, by_base)
        places = in_its_case(name, np.union1d(direct[name], inflected[~taken[inflected]]))
        if own[name] in by_lemma and not listed:
            given, tags = by_lemma[own[name]], _TAGS.get(name[len(bare(name)) + 1 :][:1].lower(), ("",))
            fitting = [tag in ("", "_") or tag.upper().startswith(tags) for tag in forms.tag.iloc[given]]
            places = np.union1d(places[~is_lemmatised[places]], given[fitting])
        found[name] = marked.get(name, places)
    return found


def phrase_forms(
    targets: Collection[str], forms: pd.DataFrame, language: str | None, *, exact: bool
) -> dict[str, list[list[int]]]:
    """For each target of several words, the forms of each of those."""
    phrases = {name: [own for word in words_of(name) for own in _as_indexed(word, exact)] for name in targets}
    phrases = {name: words for name, words in phrases.items() if len(words) > 1}
    words = {word: () for own in phrases.values() for word in own}
    found = target_forms(words, forms, language, exact=exact) if words else {}
    return {name: [found[word].tolist() for word in own] for name, own in phrases.items()}


def _as_indexed(word: str, exact: bool) -> list[str]:
    """The index parts a clitic from its host, and finds the words of a script that has no spaces."""
    return [word] if exact else [word[start:end] for start, end in word_spans(word)]


def _inflected(name: str) -> set[str]:
    suffix = name[len(bare(name)) :].lower()
    return english_forms(bare(name).lower(), verb=suffix == "_vb") if suffix in ("_nn", "_vb") else set()


def _places(column: pd.Series, values: Collection[str], *, every: bool = False) -> dict[str, Numbers]:
    """The rows of each of `values` that the column has, or with `every` of all of them."""
    found: dict[str, list[int]] = defaultdict(list, {value: [] for value in values} if every else {})
    for row, value in column[column.isin(list(values))].items():
        found[value].append(row)
    return {value: np.array(rows, int) for value, rows in found.items()}
