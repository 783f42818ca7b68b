"""Which language a text is in, and a word's lemma in it, by py3langid's model and simplemma's dictionaries."""

from raysem.errors import InputError, suggest

_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
_KNOWN_SHARE = 0.6
"""Of a sample's words, which the dictionary of the language that was guessed must know."""


def _with_dictionary() -> set[str]:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return set(SUPPORTED_LANGUAGES)


def check_language(given: str) -> None:
    if given not in ("auto", "none") and given not in _with_dictionary():
        raise InputError(f"No forms are known for the language {given}. {suggest('', [*_with_dictionary(), 'none'])}")


def likeliest_language(text: str) -> str:
    import py3langid

    code = py3langid.classify(text)[0]
    return _SIMPLEMMA_CODES.get(code, code)


def choose_language(given: str, sample: str) -> str | None:
    """`given` is a language's code, `none`, or `auto`, which goes by the sample."""
    if given != "auto":
        return None if given == "none" else given
    import simplemma

    code = likeliest_language(sample)
    return code if code not in _with_dictionary() or simplemma.in_target_language(sample, code) > _KNOWN_SHARE else None


def has_dictionary(language: str | None) -> bool:
    return language in _with_dictionary()


def lemma_of(word: str, language: str) -> str:
    import simplemma

    return simplemma.lemmatize(word, language)
