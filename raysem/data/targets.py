"""A target's name: its word-class suffix, and the English forms that follow from that."""

import re

CLASS_SUFFIX = re.compile(r"_(nn|vb|jj|rb|n|v|a|noun|verb|adj|adv)$", re.IGNORECASE)


def bare(target: str) -> str:
    """The target without a word-class suffix such as `_nn`, which belongs to its name and not to any text."""
    return CLASS_SUFFIX.sub("", target) or target


def word_class(target: str) -> str:
    """n, v, a or r, as WordNet has them, if the target's suffix gives one."""
    suffix = target[len(bare(target)) + 1 :].lower()
    return {"jj": "a", "adv": "r"}.get(suffix, suffix[:1])


def words_of(target: str) -> list[str]:
    """A phrase has spaces or underscores between its words."""
    return re.findall(r"[^\s_]+", bare(target))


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
