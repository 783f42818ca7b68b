"""One word is one word: what is only typography, and what a language counts as the same letters."""

import unicodedata

import regex

from raysem.corpus.words import APOSTROPHES, HYPHENS

# The small e above is the older umlaut, and the rotunda a shape of r.
_SHAPES = str.maketrans(
    dict.fromkeys(APOSTROPHES, "'") | dict.fromkeys(HYPHENS, "-") | {"\u0364": "\u0308", "ꝛ": "r", "‧": "·", "״": '"'}
)
# Marks that a writer may set or leave out: Hebrew and Arabic vowels, the Arabic stretch, and stress in Cyrillic.
_OPTIONAL = regex.compile(
    r"(?V1)[\p{Cf}--\u200c]|[\p{Hebrew}&&\p{Mn}]|[\u064b-\u0652\u0670\u0640]|(?<=\p{Cyrillic})[\u0300\u0301]"
)
_ANY_LANGUAGE = {"-": "", "'": "", "·": "", '"': "", "\u200c": "", "ς": "σ", "ی": "ي", "ک": "ك", "\u0307": ""}
_LETTERS: dict[str, dict[str, str]] = {
    "": {},
    "ar": {"أ": "ا", "إ": "ا"},
    "en": {"æ": "ae", "œ": "oe"},
    "fr": {"æ": "ae", "œ": "oe"},
    "la": {"æ": "ae", "œ": "oe", "j": "i", "v": "u"},
    "ro": {"ş": "ș", "ţ": "ț"},
    "ru": {"ё": "е", "ѣ": "е", "і": "и", "ѵ": "и", "ѳ": "ф"},
}
_TABLES = {code: str.maketrans(_ANY_LANGUAGE | own) for code, own in _LETTERS.items()}
_DOTLESS = ("tr", "az")
_GREEK = str.maketrans({"\u0300": "\u0301", "\u0342": "\u0301"})
_MARKS = {"el": regex.compile("[\u0313\u0314\u0345]"), "la": regex.compile(r"(?<=\p{Latin})\p{Mn}+")}


def plain(word: str) -> str:
    """In today's letter shapes: no long s, ligatures or invisible characters. Letter case stays."""
    if word.isascii():
        return word.replace("`", "'")
    composed = unicodedata.normalize("NFKC", word.translate(_SHAPES))
    return unicodedata.normalize("NFC", _OPTIONAL.sub("", composed)) or word


def lower(word: str, language: str | None) -> str:
    return (word.replace("I", "ı") if language in _DOTLESS else word).replace("İ", "i").lower()


def spelling_key(word: str, language: str | None) -> str:
    """What all the ways of writing a word have in common. ß stays, since Maße are not Masse."""
    word = lower(plain(word), language)
    if language in _DOTLESS:  # A name's endings stand after an apostrophe.
        word = word.partition("'")[0] or word
    if not word.isascii():
        parts = unicodedata.normalize("NFD", word)
        parts = parts.translate(_GREEK) if "\u0370" <= parts[0] <= "\u03ff" else parts
        word = unicodedata.normalize("NFC", _MARKS[language].sub("", parts) if language in _MARKS else parts)
    key = word.translate(_TABLES.get(language or "", _TABLES[""]))
    return (key.removesuffix("ъ") if language == "ru" else key) or word
