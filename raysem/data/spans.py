"""Checking a pair's offsets against its word."""

from raysem.data.records import Usage
from raysem.data.targets import bare, english_forms
from raysem.data.text import WORD


def find_word(word: str, text: str, near: int = 0) -> Usage | None:
    """The occurrence of `word` nearest to `near`, or failing that of a regular English inflection of it."""
    word = bare(word).lower()
    spans = [match.span() for match in WORD.finditer(text)]
    for forms in ({word}, english_forms(word, verb=True) | english_forms(word, verb=False)):
        if found := [span for span in spans if text[slice(*span)].lower() in forms]:
            return Usage(text, *min(found, key=lambda span: abs(span[0] - near)))
    return None


def is_wrong(word: str, usage: Usage) -> bool:
    """Whether the span is empty, cuts through a word, or plainly misses the target. An inflected form is right."""
    if not (0 <= usage.start < usage.end <= len(usage.text)) or not usage.target.strip():
        return True
    # Only cased letters count, since scripts without case may have no spaces either.
    edges = (usage.before[-1:] + usage.target[0], usage.target[-1] + usage.after[:1])
    if any(len(edge) == 2 and all(letter.lower() != letter.upper() for letter in edge) for edge in edges):
        return True
    word, target = bare(word).lower(), usage.target.lower()
    if word in target or word[:2] == target[:2] or _consonants(word) == _consonants(target):
        return False
    # Irregular forms (went, go) look nothing like their word, so it takes a better candidate to call one wrong.
    return not WORD.search(target) or find_word(word, usage.text) is not None


def _consonants(word: str) -> list[str]:
    """What man and men, or win and won, have in common."""
    return [letter for letter in word if letter not in "aeiou"]
