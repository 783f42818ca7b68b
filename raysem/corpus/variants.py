"""Spellings of one word that divide by period, as Thier and Tier do.

One must give way to the other between the first and the last era, they must differ only as spellings do, and they
must stand beside the same words.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile

import numpy as np
import pandas as pd

from raysem.corpus.era import EraText
from raysem.corpus.repeats import Numbers

LEAN = 4
"""The least odds ratio of two spellings in the two periods. It also bounds the change in both together."""
LEAST_COUNT, LEAST_PAIRS = 5, 4
"""Usages of each spelling from which a pair's company is compared, and pairs that show a difference to be a rule."""
ALIKE, NEIGHBOURS = 0.5, 300
"""The least cosine of two spellings' neighbours, among that many of the commonest words."""

Edit = tuple[str, str]

_USUAL = (
    "ß>ss ä>e ae>e oe>o ue>u aa>å ph>f exion>ection th>t ah>a eh>e oh>o uh>u dt>t ck>k [cqz]>k ie>i [yj]>i [vw]>u ъ$>"
)
_OF_LANGUAGE = {
    "de": "(?<=..er)e(?=[mn]$)>",
    "en": "our>or is(?=e|ing|ation)>ik enke$>ense ^in>en re$>er e$>",
    "fr": "oi>ai nts$>ns",
}
"""Differences that the spelling reforms of European languages have made, as rewritings that erase them."""
_DOUBLED = (r"(.)\1", r"\1")


def spelling_variants(
    keys: pd.Index, of_form: Numbers, ends: Sequence[EraText], capital: np.ndarray, language: str | None
) -> dict[int, int]:
    """From the first period's spelling to the last's, as numbers in `keys`, the commonest first.

    `capital` says which keys mostly have one.
    """
    counts = np.array([np.bincount(of_form[end.forms], minlength=len(keys)) for end in ends])
    pairs = _candidates(keys, counts, capital, language)
    (old_then, old_now), (new_then, new_now) = (
        (counts / counts.sum(1)[:, None] * counts[0].sum())[:, pairs[own]] for own in ("old", "new")
    )
    odds = old_then * new_now / ((old_now + 0.25) * (new_then + 0.25))
    leans = (odds > 1.5) & (LEAN * new_now > old_now)
    judged = np.minimum(counts[0, pairs.old], counts[1, pairs.new]) >= LEAST_COUNT
    alike = leans & judged & (abs(np.log((old_then + new_then + 1) / (old_now + new_now + 1))) < np.log(LEAN))
    common = np.argsort(-counts.sum(0))[:NEIGHBOURS]
    before, after = (
        _company(end, of_form, pairs[own][alike], common) for end, own in zip(ends, ("old", "new"), strict=True)
    )
    alike[alike] = np.vecdot(before, after) >= ALIKE
    # A difference is a rule if most pairs that have it lean one way. Without one, a pair must divide sharply.
    shown, leaning, possible = (
        Counter(pairs.edit[own]) for own in (alike & (odds > LEAN), judged & (odds > 1.5), judged)
    )
    ruled = np.array(
        [shown[edit] >= LEAST_PAIRS and leaning[edit] > 0.75 * possible[edit] for edit in pairs.edit], bool
    )
    near = np.array([len("".join(edit)) <= 3 for edit in pairs.edit], bool)
    alone = alike & near & (new_now > 2 * LEAN * old_now) & (old_then > 2 * new_then)
    stems = {edit: tuple(keys[own.old]) for edit, own in pairs[alone].groupby("edit")}
    related = np.array(
        [old.startswith(stems.get(edit, ())) for old, edit in zip(keys[pairs.old], pairs.edit, strict=True)], bool
    )
    found = pairs[leans & (alike | ~judged) & (ruled | related)].drop_duplicates("old").set_index("old").new.to_dict()
    return {old: found.get(new, new) for old, new in found.items()}


def _candidates(keys: pd.Index, counts: Numbers, capital: np.ndarray, language: str | None) -> pd.DataFrame:
    """The pairs of keys, `old` and `new`, that differ only as spellings do, with their `edit`, commonest first."""
    words = np.flatnonzero(np.asarray(~keys.str.contains(r"\d") & (keys.str.len() > 2)) & (counts.sum(0) > 1))
    rates, frequent = counts / counts.sum(1)[:, None], counts >= 2 * LEAST_COUNT
    fell, rose = (keys[words[(frequent[n] & (rates[n] > LEAN * rates[1 - n]))[words]]].tolist() for n in (0, 1))
    usual = (rule.partition(">")[::2] for rule in f"{_USUAL} {_OF_LANGUAGE.get(language or '', '')}".split())
    rules = [*_learned(fell, rose, set(keys[frequent.any(0)].tolist())), *usual, _DOUBLED]
    table = pd.DataFrame({"skeleton": _skeletons(keys[words].tolist(), rules), "capital": capital[words], "old": words})
    pairs = table.merge(table.rename(columns={"old": "new"}), on=["skeleton", "capital"])
    pairs = pairs[(pairs.old != pairs.new) & (counts[0, pairs.old] > 0) & (counts[1, pairs.new] > 0)]
    if language == "de":  # obern is a spelling of oberen, but the verb äußern and the noun Ältern are no such.
        old, new = keys[pairs.old], keys[pairs.new]
        is_own_word = (old.str[:-1] + "te").isin(keys[words]) | pairs.capital
        pairs = pairs[~(is_own_word & (old.str[:-1] + "en" == new))]
    pairs = pairs.iloc[np.lexsort((-counts[1, pairs.new], -counts[0, pairs.old]))]
    return pairs.assign(edit=list(map(_edit, keys[pairs.old].tolist(), keys[pairs.new].tolist(), strict=True)))


def _skeletons(words: list[str], rules: Sequence[Edit]) -> list[str]:
    text = "\n".join(words)
    for old, new in rules:
        text = re.sub(old, new, text, flags=re.MULTILINE)
    unaccented = pd.Series([text]).str.normalize("NFD").str.replace("[\u0300-\u036f]", "", regex=True)[0]
    return unaccented.split("\n") if words else []


def _edit(old: str, new: str) -> Edit:
    """The part that differs. Where letters only come or go, the one before belongs to it."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    start -= start > 0 and min(len(old), len(new)) == start + end
    return old[start : len(old) - end], new[start : len(new) - end]


def _shared(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other, strict=False)))


def _learned(fell: list[str], rose: list[str], frequent: set[str]) -> Iterator[Edit]:
    """The corpus's own rules: one letter's difference, by which most of the words that have it divide."""
    near = defaultdict(list)
    for new in rose:
        for shorter in _less_a_letter(new):
            near[shorter].append(new)
    pairs = {(old, new) for old in fell for shorter in _less_a_letter(old) for new in near.get(shorter, ())}

    @cache
    def frames(part: str) -> set[str]:
        """The frequent words that hold `part`, with a gap in its place."""
        places = ((word, at) for word in frequent if part in word for at in range(len(word) + 1))
        return {f"{word[:at]}\n{word[at + len(part) :]}" for word, at in places if word.startswith(part, at)}

    for (old, new), count in sorted(Counter(_edit(*pair) for pair in pairs).items()):
        if count >= LEAST_PAIRS and old and len(old + new) < 4 and 2 * count > len(frames(old) & frames(new)):
            yield (re.escape(old), new) if len(old) >= len(new) else (re.escape(new), old)


def _less_a_letter(word: str) -> set[str]:
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


def _company(era: EraText, of_form: Numbers, keys: pd.Series, common: Numbers) -> np.ndarray:
    """A unit vector for each of `keys`, of the common words just before and after it."""
    distinct, rows = np.unique(np.array(keys, int), return_inverse=True)
    row_of, column_of = (pd.Index(own).get_indexer(of_form) for own in (distinct, common))
    places = np.flatnonzero((row_of >= 0)[era.forms[1:-1]]) + 1
    counts = np.zeros((len(distinct), 2, NEIGHBOURS + 1))
    for side, step in enumerate((-1, 1)):
        np.add.at(counts, (row_of[era.forms[places]], side, column_of[era.forms[places + step]]), 1)
    shares = counts[..., :-1].reshape(len(distinct), 2 * NEIGHBOURS) ** 0.75
    return (shares / np.maximum(np.linalg.norm(shares, axis=1, keepdims=True), 1e-9))[rows]
