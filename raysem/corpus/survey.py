"""The words of the text: which forms are one word, how each is spelt for the encoder, and how often it occurs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, feather

from raysem.corpus.capitals import habitual_capitals, nouns_as_names, read_capitals
from raysem.corpus.counts import SURVEY, TIMELINE, Counts, Survey
from raysem.corpus.era import EraText
from raysem.corpus.lexicon import Case, language_of, read_forms
from raysem.corpus.matching import phrase_forms, target_forms
from raysem.corpus.nouns import noun_lemmas
from raysem.corpus.records import MARKED
from raysem.corpus.repeats import Numbers
from raysem.corpus.spelling import lower, plain
from raysem.corpus.variants import spelling_variants
from raysem.data.targets import CLASS_SUFFIX
from raysem.files import read_json, write_json

COMMON = 5
"""Occurrences in all that show a word to exist."""

_WORDS, _TARGETS, _NAMES = "words.arrow", "targets.json", "names.npz"
_LABEL = rf"(?i){CLASS_SUFFIX.pattern}|#\d+$"


def write_survey(
    folder: Path,
    lexicon: Path,
    lemmas: Path | None,
    eras: Sequence[EraText],
    targets: Mapping[str, Sequence[str]],
    *,
    periods: int,
    exact: bool,
) -> None:
    """`lemmas` are the dictionary's. Text that is `exact` is lemmas, whose spelling tells them apart."""
    forms, language, ends = read_forms(lexicon), language_of(lexicon), (eras[0], eras[-1])
    counts = np.array([np.bincount(era.forms, minlength=len(forms)) for era in eras])
    forms["count"] = counts.sum(0)
    numbers, keys = pd.factorize(forms.key)
    capitals = read_capitals(forms, numbers, ends, language)
    if ranks_nouns := capitals.meaning == "nouns" and not targets:
        capitals = capitals._replace(no_noun=capitals.no_noun | habitual_capitals(forms, numbers, ends))
    np.savez(folder / _NAMES, *(nouns_as_names(forms, numbers, era) for era in eras if ranks_nouns))
    variants = {} if exact else spelling_variants(keys, numbers, ends, capitals.usual, language)
    newer = np.arange(len(keys))
    newer[list(variants)] = list(variants.values())
    sure = ~forms.initial & (forms.case != Case.UPPER)
    usual, no_noun = capitals.usual[numbers], capitals.no_noun[numbers]
    noun = np.where(sure & (usual | ~no_noun), forms.case == Case.CAPITAL, usual) & (
        capitals.meaning == "nouns" and not exact
    )
    forms = forms.assign(noun=noun, same=2 * newer[numbers] + noun, base="")
    if lemmas:
        bases = pd.read_feather(lemmas)
        forms["base"] = bases.as_spelt.where(noun, bases.in_lower_case)
        if noun.any():
            forms.update(noun_lemmas(forms, eras).rename("base"))
    # The spelling that stands for a word is its commonest inside a sentence, in the later period's way.
    best = forms.assign(newer=newer[numbers] == numbers, sure=sure).sort_values(
        ["newer", "sure", "count"], kind="stable"
    )
    best = best.drop_duplicates("same", keep="last").set_index("same")
    best["word"] = [
        spelling if exact or (noun and spelling[1:].islower()) else lower(spelling, language)
        for spelling, noun in zip(best.spelling.tolist(), best.noun.tolist(), strict=True)
    ]
    named = usual & no_noun & (noun | (capitals.meaning != "nouns"))
    best["word"] = _lemma_names(best, pd.Series(newer, keys), best.index.isin(forms.same[named]))
    spellings, words = (best[name].reindex(forms.same).reset_index(drop=True) for name in ("spelling", "word"))
    given = (forms.lemma != "") & (forms.tag != MARKED)
    words[given] = [plain(lemma) for lemma in forms.lemma[given].tolist()]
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
    phrases = phrase_forms(targets, forms, language, exact=exact)
    write_json(folder / _TARGETS, [{name: own.tolist() for name, own in found.items()}, phrases])
    counted, timeline = _counts(table["word"], is_plain, counts, eras, periods)
    written = _written(forms[words.isin(list(counted))], words, language)
    for name, own in found.items():
        ways = [[own.tolist()], *([phrases[name]] if name in phrases else [])]
        counted[name], timeline[name] = _target_counts(ways, is_plain, eras, periods)
        written |= {name: []} | _written(forms.iloc[own], pd.Series(name, forms.index[own]), language)
    np.save(folder / TIMELINE, np.array([timeline[word] for word in counted], np.int32))
    commonest = forms.assign(key=numbers).sort_values("count").drop_duplicates("key", keep="last").set_index("key")
    in_names = (forms["count"] * named).groupby(words).sum() > forms["count"].groupby(words).sum() / 2
    sizes = pd.concat(
        pd.DataFrame(era.stretches).assign(words=np.diff(era.stretches["start"], append=len(era.forms))) for era in eras
    ).groupby("period")
    survey = Survey(
        language,
        [len(era.stretches["start"]) for era in eras],
        counts.sum(1).tolist(),
        [era.repeats for era in eras],
        [len(era.bounds) - 1 for era in eras],
        counted,
        written,
        capitals.meaning,
        [word for word in in_names.index[in_names].tolist() if word in counted],
        commonest.spelling[[key for pair in variants.items() for key in pair]].to_numpy().reshape(-1, 2).tolist(),
        sizes.words.sum().reindex(range(periods), fill_value=0).tolist(),
        sizes.document.nunique().reindex(range(periods), fill_value=0).tolist(),
        _stand_ins({name: own for name, own in found.items() if name not in phrases}, words, forms["count"]),
    )
    write_json(folder / SURVEY, survey)


def _stand_ins(targets: Mapping[str, Numbers], words: pd.Series, counts: pd.Series) -> dict[str, str]:
    shared = {name: own for name, own in targets.items() if (words.iloc[own] != name).any()}
    holders = {name: counts.iloc[own].groupby(words.iloc[own]).sum().idxmax() for name, own in shared.items()}
    return {name: holder for name, holder in holders.items() if holder != name}


def _lemma_names(best: pd.DataFrame, newer: pd.Series, is_name: np.ndarray) -> pd.Series:
    """Each word goes by its lemma: as the text spells that, or else as its commonest form. A name is no inflection.

    `newer` gives a key's number, which for an older spelling is that of the newer one.
    """
    own = best.base.where((best.base != "") & ~is_name, best.key)
    same = (2 * own.map(newer) + best.noun).fillna(-1).astype(int)
    lemmas = own.mask(same.isin(best.index), best.key.reindex(same).to_numpy())
    ranked = best.assign(lemma=lemmas, is_lemma=same == best.index).sort_values(["is_lemma", "count"], kind="stable")
    return ranked.groupby(["lemma", "noun"]).word.transform("last")


def _counts(
    words: pd.Series, is_plain: np.ndarray, counts: Numbers, eras: Sequence[EraText], periods: int
) -> tuple[dict[str, Counts], dict[str, Numbers]]:
    """Of the common words: by era, and by period."""
    numbers, size = words.cat.codes.to_numpy(np.int64), len(words.cat.categories)
    table = np.zeros((3, len(eras), size), np.int64)
    table[:2] = [[np.bincount(numbers, era * own, size) for era in counts] for own in (1, is_plain)]
    common = table[0].sum(0) >= COMMON
    rows = np.where(common, common.cumsum(), 0)[numbers]
    timeline = np.zeros((common.sum() + 1, periods), np.int32)
    for number, era in enumerate(eras):
        at, own = (
            0,
            np.repeat(era.stretches["period"].astype(np.int16), np.diff(era.stretches["start"], append=len(era.forms))),
        )
        for forms, documents in era.blocks():
            pairs = np.sort(documents * size + numbers[forms])
            table[2, number] += np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % size, minlength=size)
            np.add.at(timeline.reshape(-1), rows[forms] * periods + own[at : (at := at + len(forms))], np.int32(1))
    names, by_era = words.cat.categories[common].tolist(), table[:, :, common].transpose(2, 0, 1).tolist()
    return {word: Counts(*row) for word, row in zip(names, by_era, strict=True)}, dict(
        zip(names, timeline[1:], strict=True)
    )


def _target_counts(
    ways: Sequence[Sequence[Sequence[int]]], is_plain: np.ndarray, eras: Sequence[EraText], periods: int
) -> tuple[Counts, Numbers]:
    """Targets may share a form, and a phrase may be written as one word or as several, so each is counted alone."""
    found = [(era, np.concatenate([era.places_of(way) for way in ways])) for era in eras]
    by_era = [(len(own), int(is_plain[era.forms[own]].sum()), len(set(era.document_at(own)))) for era, own in found]
    by_period = np.bincount(np.concatenate([era.period_at(own) for era, own in found]), minlength=periods)
    return Counts(*map(list, zip(*by_era, strict=True))), by_period


def _written(forms: pd.DataFrame, words: pd.Series, language: str | None) -> dict[str, list[str]]:
    """The forms of each of their `words`, in lower case."""
    table = forms.assign(form=[lower(own, language) for own in forms.written.tolist()], word=words[forms.index])
    counts = table[table["count"] > 0].groupby(["word", "form"])["count"].sum()
    found: dict[str, list[str]] = {}
    for word, form in counts.sort_values(ascending=False, kind="stable").index.tolist():
        found.setdefault(word, []).append(form)
    return found


class Words:
    """What each form stands for: its word, its spelling for the encoder, and whether it is `plain`, with no capital."""

    def __init__(self, survey: Path) -> None:
        table = feather.read_table(survey / _WORDS)  # pandas would check millions of categories as Python's strings.
        words = table["word"].combine_chunks()
        self.names: pa.Array = words.dictionary
        self.numbers: Numbers = words.indices.to_numpy().astype(np.int32)
        self.spellings: pa.Array = table["spelling"].combine_chunks()
        self.plain = table["plain"].to_numpy()
        targets, phrases = read_json(survey / _TARGETS)
        self.targets: dict[str, list[int]] = targets
        self.phrases: dict[str, list[list[int]]] = phrases
        with np.load(survey / _NAMES) as names:
            self.as_names: dict[int, Numbers] = dict(enumerate(names.values()))
            """By era, the places where a noun of the vocabulary is a name."""

    def joined(self, era: EraText) -> EraText:
        """With a form for each phrase after the lexicon's, and then one for the further words of any phrase."""
        return era.with_phrases(list(self.phrases.values()), len(self.numbers))

    def rows(self, words: Sequence[str]) -> Numbers:
        """For each form of a `joined` era, the place of its word among `words`, or -1."""
        wanted, phrases = (pa.array(list(own), self.names.type) for own in (words, self.phrases))
        of_names, of_phrases = (compute.index_in(own, wanted).fill_null(-1).to_numpy() for own in (self.names, phrases))
        return np.r_[of_names[self.numbers], of_phrases, -1].astype(np.int32)
