"""Which target a word is a form of: by the user's list, or else by simplemma's dictionaries."""

from collections.abc import Mapping, Sequence

from raysem.errors import InputError, suggest


def choose_language(given: str, sample: str) -> str | None:
    """`given` is a language's code, `none`, or `auto`, which knows English by a sample of the text."""
    import simplemma
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if given == "auto":
        return "en" if simplemma.in_target_language(sample, "en") > 0.6 else None
    if given != "none" and given not in SUPPORTED_LANGUAGES:
        raise InputError(f"No forms are known for the language {given}. {suggest('', [*SUPPORTED_LANGUAGES, 'none'])}")
    return None if given == "none" else given


class Inflection:
    """A target whose forms are listed has only those. A form that is a target itself belongs to no other."""

    def __init__(self, targets: Mapping[str, Sequence[str]], language: str | None) -> None:
        self.language = language
        self._listed = {form.lower(): target for target, forms in targets.items() for form in forms}
        self._lemmas = {target.lower(): target for target, forms in targets.items() if not forms}

    def target_of(self, word: str) -> str | None:
        """`word` is in lower case."""
        if word in self._listed or not self.language:
            return self._listed.get(word)
        from simplemma import lemmatize

        return self._lemmas.get(lemmatize(word, self.language).lower())
