"""Checking a usage's offsets against its word."""

import unicodedata

from regex import Match

from raysem.data.languages import has_dictionary, lemma_of, likeliest_language
from raysem.data.records import Usage
from raysem.data.scores import normal
from raysem.data.targets import bare, english_forms
from raysem.data.text import WORD


def find_word(word: str, text: str, near: int = 0) -> Usage | None:
    """The occurrence of `word` nearest to `near`, or failing that of a regular English inflection of it."""
    word = bare(word).lower()
    spans = [match.span() for match in WORD.finditer(text)]
    for forms in ({word}, english_forms(word, verb=True) | english_forms(word, verb=False)):
        if found := [span for span in spans if normal(text[slice(*span)]).lower() in forms]:
            return Usage(text, *min(found, key=lambda span: abs(span[0] - near)))
    return None


def as_counted(usage: Usage) -> Usage:
    """With its accents composed, if the offsets fit only so: they were counted before some program split them off."""
    composed = usage._replace(text=unicodedata.normalize("NFC", usage.text))
    return composed if composed != usage and not _is_whole(usage) and _is_whole(composed) else usage


def _is_whole(usage: Usage) -> bool:
    spans = [word.span() for word in WORD.finditer(usage.text)]
    return any(start == usage.start for start, _ in spans) and any(end == usage.end for _, end in spans)


def meant(word: str, usage: Usage) -> Usage | None:
    """Where a wrong span belongs: on the word, or on a neighbour of the span that is the word with another ending."""
    stem = (word := bare(word).lower())[: max(3, len(word) - 2)]
    beside = [span for span in map(Match.span, WORD.finditer(usage.text)) if _is_beside(usage, *span)]
    alike = [own for span in beside if (own := Usage(usage.text, *span)).target.lower().startswith(stem)]
    inflected = (own for own in alike if len(word) > 2 and len(own.target) <= len(word) + 3)
    return find_word(word, usage.text, usage.start) or next(inflected, None)


def _is_beside(usage: Usage, start: int, end: int) -> bool:
    gap = usage.text[end : usage.start] if end <= usage.start else usage.text[usage.end : start]
    return (end <= usage.start or usage.end <= start) and len(gap) < 4 and not WORD.search(gap)


def is_wrong(word: str, usage: Usage, partner: str | None = None) -> bool:
    """Whether the span is empty, cuts through a word, or plainly misses the target.

    An inflected form is right, and so is a translation, where the text is not in the language of its `partner`.
    """
    if not (0 <= usage.start < usage.end <= len(usage.text)) or not usage.target.strip():
        return True
    # Only cased letters count, since scripts without case may have no spaces either.
    edges = (usage.before[-1:] + usage.target[0], usage.target[-1] + usage.after[:1])
    if any(len(edge) == 2 and all(letter.lower() != letter.upper() for letter in edge) for edge in edges):
        return True
    word, target = bare(word).lower(), unicodedata.normalize("NFC", usage.target).lower()
    if word in target or word[:2] == target[:2] or _consonants(word) == _consonants(target):
        return False
    # Irregular forms (went, go) look nothing like their word, so it takes a better candidate to call one wrong.
    if not WORD.search(target) or not (better := meant(word, usage)):
        return not WORD.search(target)
    language = likeliest_language(usage.text)
    if any(lemma_of(target, code).lower() == word for code in {"en", language} if has_dictionary(code)):
        return False
    return _is_beside(usage, better.start, better.end) or not partner or language in ("en", likeliest_language(partner))


def _consonants(word: str) -> list[str]:
    """What man and men, or win and won, have in common."""
    return [letter for letter in word if letter not in "aeiou"]
