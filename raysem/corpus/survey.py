"""The words of the periods: which forms are one word, how each is spelt for the encoder, and how often it occurs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from raysem.corpus.capitals import read_capitals
from raysem.corpus.counts import SURVEY, Counts, Survey
from raysem.corpus.lexicon import Case, language_of, read_forms
from raysem.corpus.matching import target_forms
from raysem.corpus.period import PeriodText
from raysem.corpus.records import MARKED
from raysem.corpus.repeats import Numbers
from raysem.corpus.spelling import lower, plain
from raysem.corpus.variants import spelling_variants
from raysem.files import read_json, write_json

COMMON = 5
"""Occurrences in all that show a word to exist."""

_WORDS, _TARGETS = "words.arrow", "targets.json"
_LABEL = r"(?i)(_(nn|vb|jj|rb|n|v|a|noun|verb|adj|adv)|#\d+)$"


def write_survey(
    folder: Path,
    lexicon: Path,
    lemmas: Path | None,
    periods: Sequence[PeriodText],
    targets: Mapping[str, Sequence[str]],
    *,
    exact: bool,
) -> None:
    """`lemmas` are the dictionary's. Text that is `exact` is lemmas, whose spelling tells them apart."""
    forms, language, ends = read_forms(lexicon), language_of(lexicon), (periods[0], periods[-1])
    counts = np.array([np.bincount(period.forms, minlength=len(forms)) for period in periods])
    forms["count"] = counts.sum(0)
    numbers, keys = pd.factorize(forms.key)
    capitals = read_capitals(forms, numbers, ends, language)
    variants = {} if exact else spelling_variants(keys, numbers, ends, capitals.usual, language)
    newer = np.arange(len(keys))
    newer[list(variants)] = list(variants.values())
    sure = ~forms.initial & (forms.case != Case.UPPER)
    usual, no_noun = capitals.usual[numbers], capitals.no_noun[numbers]
    noun = np.where(sure & (usual | ~no_noun), forms.case == Case.CAPITAL, usual) & (
        capitals.meaning == "nouns" and not exact
    )
    forms = forms.assign(noun=noun, same=2 * newer[numbers] + noun, base="")
    # The spelling that stands for a word is its commonest inside a sentence, in the later period's way.
    best = forms.assign(newer=newer[numbers] == numbers, sure=sure).sort_values(
        ["newer", "sure", "count"], kind="stable"
    )
    best = best.drop_duplicates("same", keep="last").set_index("same")
    best["word"] = [
        spelling if exact or (noun and spelling[1:].islower()) else lower(spelling, language)
        for spelling, noun in zip(best.spelling.tolist(), best.noun.tolist(), strict=True)
    ]
    spellings, words = (best[name].reindex(forms.same).reset_index(drop=True) for name in ("spelling", "word"))
    given = (forms.lemma != "") & (forms.tag != MARKED)
    words[given] = [plain(lemma) for lemma in forms.lemma[given].tolist()]
    if lemmas:
        bases = pd.read_feather(lemmas)
        forms["base"] = bases.as_spelt.where(noun, bases.in_lower_case)
    found = target_forms(targets, forms, language, exact=exact) if targets else {}
    for name, own in reversed(found.items()):
        words.iloc[own] = name
    unlabelled = spellings.str.replace(_LABEL, "", regex=True)
    is_plain = (forms.case <= Case.LOWER).to_numpy()
    table = {
        "word": words.astype("category"),
        "spelling": unlabelled.mask(unlabelled == "", spellings),
        "plain": is_plain,
    }
    pd.DataFrame(table).to_feather(folder / _WORDS)
    write_json(folder / _TARGETS, {name: own.tolist() for name, own in found.items()})
    counted = _counts(table["word"], is_plain, counts, periods)
    for name, own in found.items():
        documents = counted[name].documents if name in counted else [0] * len(periods)
        counted[name] = Counts(counts[:, own].sum(1).tolist(), counts[:, own[is_plain[own]]].sum(1).tolist(), documents)
    commonest = forms.assign(key=numbers).sort_values("count").drop_duplicates("key", keep="last").set_index("key")
    named = usual & no_noun & (noun | (capitals.meaning != "nouns"))
    survey = Survey(
        language,
        [len(period.stretches["start"]) for period in periods],
        counts.sum(1).tolist(),
        [period.repeats for period in periods],
        [len(period.bounds) - 1 for period in periods],
        counted,
        {name: _written(forms.iloc[own], language) for name, own in found.items()},
        capitals.meaning,
        [word for word in words[named].unique().tolist() if word in counted],
        commonest.spelling[[key for pair in variants.items() for key in pair]].to_numpy().reshape(-1, 2).tolist(),
    )
    write_json(folder / SURVEY, survey)


def _counts(
    words: pd.Series, is_plain: np.ndarray, counts: Numbers, periods: Sequence[PeriodText]
) -> dict[str, Counts]:
    numbers, size = words.cat.codes.to_numpy(np.int64), len(words.cat.categories)
    table = np.zeros((3, len(periods), size), np.int64)
    for number, period in enumerate(periods):
        table[:2, number] = [np.bincount(numbers, counts[number] * own, size) for own in (1, is_plain)]
        for forms, documents in period.blocks():
            pairs = np.sort(documents * size + numbers[forms])
            table[2, number] += np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % size, minlength=size)
    common = table[0].sum(0) >= COMMON
    rows = table[:, :, common].transpose(2, 0, 1).tolist()
    return {word: Counts(*row) for word, row in zip(words.cat.categories[common].tolist(), rows, strict=True)}


def _written(forms: pd.DataFrame, language: str | None) -> list[str]:
    counts = (
        forms.groupby([lower(written, language) for written in forms.written])["count"].sum() if len(forms) else None
    )
    return [] if counts is None else counts[counts > 0].sort_values(ascending=False, kind="stable").index.tolist()


class Words:
    """What each form stands for: its word, its spelling for the encoder, and whether it is `plain`, with no capital."""

    def __init__(self, survey: Path) -> None:
        table = pd.read_feather(survey / _WORDS)
        self.names: pd.Index = table.word.cat.categories
        self.numbers: Numbers = table.word.cat.codes.to_numpy(np.int32)
        self.spellings, self.plain = table.spelling, table.plain.to_numpy()
        self.targets: dict[str, list[int]] = read_json(survey / _TARGETS)

    def rows(self, words: Sequence[str]) -> Numbers:
        """For each form, the place of its word among `words`, or -1."""
        return pd.Index(words, dtype=str).get_indexer(self.names).astype(np.int32)[self.numbers]
