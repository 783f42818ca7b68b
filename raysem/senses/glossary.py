"""A corpus's common words as the encoder sees them alone: what may stand in a word's place, and what is grammar."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Vectors, unit
from raysem.data.records import Usage
from raysem.files import read_json, write_json

SIZE = 5000
RIDGE = 1.0
"""Of the mean variance: what each direction's is raised by before it is evened out."""
NEAREST, NEAREST_OF_THE_COMMONEST = 2, 10
"""A word is a function word if one of that many nearest words is in `CLOSED_CLASSES`, unless it has a capital."""
COMMONEST = 80
"""These all count as the function words of a language that the encoder does not know."""
CLOSED_CLASSES = """
a an the this that these those some any no every each either neither both all such other another much many more most
less least few several enough own same i me my we us our you your he him his she her it its they them their who whom
whose which what whatever whoever myself ourselves yourself himself herself itself themselves something anything
nothing everything someone anyone everyone none one about above across after against along amid among around as at
before behind below beneath beside besides between beyond by despite down during except for from in inside into near of
off on onto out outside over per since through throughout till to toward towards under until up upon via with within
without and or but nor yet so if unless because although though while whereas whether than when whenever where wherever
why how be is are was were been being am have has had do does did will would shall should can could may might must ought
cannot not never ever always often sometimes again already still just only even also too very quite rather almost indeed
however therefore thus hence then now here there thereof therein thereby hereby else otherwise perhaps once away
together yes 's 're 've 'll 'd 'm
""".split()  # noqa: SIM905


class Whitened(NamedTuple):
    """Words' vectors, seen from their `centre` and evened out by `whitening`.

    Otherwise the few directions in which words differ most decide alone, and those that the encoder hardly knows lie
    near every sense.
    """

    vectors: Vectors
    centre: Vectors
    whitening: Vectors

    @classmethod
    def of(cls, units: Vectors) -> "Whitened":
        centred = units - (centre := units.mean(0))
        spreads, axes = np.linalg.eigh(centred.T @ centred)
        whitening = axes / np.sqrt(spreads + RIDGE * spreads.mean() + 1e-9)
        return cls(unit(centred @ whitening), centre, whitening)

    def fits(self, means: Vectors) -> Vectors:
        """Cosines, [means, words]."""
        return unit((unit(means) - self.centre) @ self.whitening) @ self.vectors.T


class Glossary(NamedTuple):
    """`space` holds the content `words`, if there are any. `function_words` has their forms too.

    `lemmas` gives the word that each form of the other words belongs to.
    """

    words: list[str]
    space: Whitened | None
    function_words: frozenset[str]
    lemmas: Mapping[str, str]

    @classmethod
    def of(
        cls,
        common: Sequence[str],
        forms: Mapping[str, Sequence[str]],
        language: str | None,
        embed: Callable[[list[Usage]], NDArray[np.float32]] | None,
    ) -> "Glossary":
        """`common` are the words, the commonest first. With no `embed`, none can stand in for another."""
        words, vectors = [word for word in common[:SIZE] if not any(map(str.isdigit, word))], np.empty((0, 0))
        found = set(CLOSED_CLASSES) if language == "en" else set()
        if embed and words:
            seeds = [] if found else CLOSED_CLASSES
            vectors = unit(embed([Usage(word, 0, len(word)) for word in [*words, *seeds]]))
            found |= _like_the_closed_classes(words, unit(vectors - vectors.mean(0))) if seeds else set()
        if len(found.intersection(words[:20])) < 10:
            found = set(words[: min(COMMONEST, len(common) // 20)])
        content = [row for row, word in enumerate(words[: len(vectors)]) if word not in found and len(word) > 1]
        with_forms = {form.lower() for word in found for form in [word, *forms.get(word, ())]}
        lemmas = {form: word for word in reversed(words) for form in forms.get(word, ()) if form not in with_forms}
        space = Whitened.of(vectors[content]) if content else None
        return cls([words[row] for row in content], space, frozenset(with_forms), lemmas)

    def save(self, folder: Path) -> None:
        write_json(folder / "glossary.json", [self.words, sorted(self.function_words), self.lemmas])
        np.savez(folder / "glossary.npz", *(self.space or ()))

    @classmethod
    def load(cls, folder: Path) -> "Glossary":
        words, function_words, lemmas = read_json(folder / "glossary.json")
        with np.load(folder / "glossary.npz") as arrays:
            return cls(words, Whitened(*arrays.values()) if words else None, frozenset(function_words), lemmas)


def _like_the_closed_classes(words: Sequence[str], vectors: NDArray[np.float64]) -> set[str]:
    """A multilingual encoder puts a word near its translation. `vectors` are the words', and then the English ones'."""
    cosines = vectors[: len(words)].astype(np.float32) @ vectors.astype(np.float32).T
    np.fill_diagonal(cosines, -1)
    nearer = (cosines > cosines[:, len(words) :].max(1, keepdims=True)).sum(1)
    near = nearer < np.where(
        np.arange(len(words)) < min(COMMONEST, len(words) // 20), NEAREST_OF_THE_COMMONEST, NEAREST
    )
    return {word for word, is_near in zip(words, near, strict=True) if is_near and not word.istitle()}
