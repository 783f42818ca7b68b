"""Finding target words in text: whole words, every occurrence."""

import re
from collections.abc import Iterable

from raysem.data.inflection import Inflection
from raysem.data.records import Sentence, Usage
from raysem.data.text import WORD

_CLASS_SUFFIX = re.compile(r"(?<=\w)_(nn|vb|jj|rb|n|v|a|noun|verb|adj|adv)$", re.IGNORECASE)


def bare(target: str) -> str:
    """The target without a word-class suffix such as `_nn`, which belongs to its name and not to any text."""
    return _CLASS_SUFFIX.sub("", target)


def english_forms(word: str, *, verb: bool) -> set[str]:
    """The regular inflections of an English noun or verb."""
    consonant_y = re.search(r"[^aeiou]y$", word)
    forms = {word[:-1] + "ies" if consonant_y else word + ("es" if re.search(r"(s|x|z|ch|sh)$", word) else "s")}
    if word.endswith("o"):
        forms.add(word + "es")
    if not verb:
        return forms | ({word[:-3] + "men"} if word.endswith("man") else set())
    stems = {word.removesuffix("e")}
    if re.search(r"(^|[^aeiou])[aeiou][^aeiouwxy]$", word):
        # One syllable always doubles its last letter (pinned, never pined); more may or may not.
        stems = {word + word[-1]} | (stems if len(re.findall("[aeiouy]+", word)) > 1 else set())
    forms |= {stem + "ing" for stem in stems}
    return forms | ({word[:-1] + "ied"} if consonant_y else {stem + "ed" for stem in stems})


class Targets:
    """The words to look for. It reads lines as sentences, with their usages."""

    def __init__(self, names: Iterable[str], inflection: Inflection | None = None) -> None:
        self.names, self.inflection = dict.fromkeys(names), inflection
        self._looked_up: set[str] = set()
        self.forms: dict[str, list[str]] = {}
        for name in self.names:
            word, suffix = bare(name).lower(), name[len(bare(name)) :].lower()
            inflected = english_forms(word, verb=suffix == "_vb") if suffix in ("_nn", "_vb") else set()
            for form in {name.lower(), word} | inflected:
                self.forms.setdefault(form, []).append(name)

    def in_lemmas(self, line: str) -> Sentence:
        """A line of lemmas: a target stands exactly as it is named, and letter case tells words apart."""
        words = line.split()
        if self.names.keys().isdisjoint(words):
            return Sentence(" ".join(words), words, [])
        shown = [bare(word) if word in self.names else word for word in words]
        text, start, usages = " ".join(shown), 0, []
        for word, form in zip(words, shown, strict=True):
            if word in self.names:
                usages.append((word, Usage(text, start, start + len(form))))
            start += len(form) + 1
        return Sentence(text, words, usages)

    def in_text(self, line: str) -> Sentence:
        """Running text: any letter case matches, and so do the inflections of a target named `_nn` or `_vb`."""
        text = " ".join(line.split())
        words = WORD.findall(text.lower())
        if self.inflection and not self._looked_up.issuperset(words):
            for word in set(words) - self._looked_up:
                self._looked_up.add(word)
                if (name := self.inflection.target_of(word)) and name in self.names:
                    self.forms.setdefault(word, [name])
        if self.forms.keys().isdisjoint(words):
            return Sentence(text, words, [])
        if "_" in text:
            text = WORD.sub(lambda match: bare(match[0]) if match[0].lower() in self.forms else match[0], text)
        usages: list[tuple[str, Usage]] = []
        words = []
        for form, match in zip(WORD.findall(line), WORD.finditer(text), strict=True):
            names = [form] if form in self.names else self.forms.get(form.lower(), ())
            words += names or [form.lower()]
            for name in names:
                usages.append((name, Usage(text, *match.span())))
        return Sentence(text, words, usages)
