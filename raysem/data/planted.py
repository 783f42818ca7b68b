"""Planted change: synthetic gold for English text that has none.

A host word takes over usages of a donor word, respelt as the host. The share that it takes is its gold score, and
host against donor is the gold for pairs.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from raysem.data.records import Pair, Usage
from raysem.data.text import WORD, WORD_OR_MARK
from raysem.errors import InputError

SHARES = (0.9, 0.0, 0.6, 0.3, 0.75, None, 0.15, 0.45, 1.0)
"""Dealt out in order of frequency, so frequency predicts nothing. None is a control, mixed equally in both halves."""

CLEAR_USAGES = 7
"""Pairs are drawn from this many usages of a word. Many others hold no sign of which word once stood there."""

_DETERMINERS = {"the", "a", "an", "our", "their", "its", "this", "these", "such"}
_AFTER_A_NOUN = {"of", "in", "to", "and", "for", "which", "is", "are", "has", "have", "was", "were", "on", ",", "."}


class Place(NamedTuple):
    sentence: int
    start: int
    end: int


class Planting(NamedTuple):
    host: str
    donor: str


class IndexedText:
    """Documents as lists of sentences, indexed by their lower-case words."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        document_of = {sentence: number for number, document in enumerate(documents) for sentence in document}
        self.sentences, self.document = list(document_of), list(document_of.values())
        self.places: dict[str, list[Place]] = defaultdict(list)
        for number, sentence in enumerate(self.sentences):
            for match in WORD.finditer(sentence):
                self.places[match[0].lower()].append(Place(number, *match.span()))

    def usage(self, place: Place) -> Usage:
        return Usage(self.sentences[place.sentence], place.start, place.end)

    def contexts(self, places: Sequence[Place]) -> Any:
        """The words near each place as unit tf-idf vectors, in a sparse [places, words] matrix."""
        return self._tfidf.transform([f"{u.before[-60:]} {u.after[:60]}" for u in map(self.usage, places)])

    @cached_property
    def _tfidf(self) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        return TfidfVectorizer(stop_words="english", min_df=3).fit(self.sentences)

    def nouns(self, min_count: int) -> list[str]:
        """Common nouns, told by their neighbours so that no tagger is needed. The most frequent come first."""
        nouns = []
        for word, places in self.places.items():
            if len(places) >= min_count and len(word) > 3 and word.isalpha():
                usages = [self.usage(place) for place in places[:: len(places) // 200 + 1]]
                before = [WORD.findall(usage.before[-30:].lower())[-2:] for usage in usages]
                after = [WORD_OR_MARK.findall(usage.after[:12])[:1] for usage in usages]
                if (
                    np.mean([usage.target.islower() for usage in usages]) > 0.8
                    and np.mean([not _DETERMINERS.isdisjoint(words) for words in before]) > 0.4
                    and np.mean([not _AFTER_A_NOUN.isdisjoint(words) for words in after]) > 0.5
                ):
                    nouns.append(word)
        return sorted(nouns, key=lambda word: (-len(self.places[word]), word))


def respell(usage: Usage, word: str) -> Usage:
    """Put `word` in the target's place, keeping its capital and making a/an agree."""
    article = "n" if re.match("[aeio]|u(?!ni|s|t)|hono|hour", word) else ""
    before = re.sub(r"\b([Aa])n? $", rf"\g<1>{article} ", usage.before)
    return Usage.between(before, word.capitalize() if usage.target[0].isupper() else word, usage.after)


def choose_plantings(text: IndexedText, count: int, *, min_count: int) -> list[Planting]:
    """Match the most topical nouns two by two: alike in frequency and number, and unlike in their contexts."""
    # A noun and its plural would put one meaning on both sides of a split.
    nouns = list({noun.removesuffix("s"): noun for noun in reversed(text.nouns(min_count))}.values())
    means = np.array([text.contexts(text.places[noun]).mean(0).A1 for noun in nouns])
    overlap, sizes = means @ means.T, np.array([len(text.places[noun]) for noun in nouns])
    coherence = (overlap.diagonal() * sizes - 1) / (sizes - 1)  # The mean cosine of two different contexts.
    free = [int(index) for index in np.argsort(-coherence, kind="stable")[: 2 * count + 20]]
    plantings: list[Planting] = []
    while free and len(plantings) < count:
        host = free.pop(0)
        alike = [i for i in free if 2 / 3 < sizes[i] / sizes[host] < 1.5]
        if alike := [i for i in alike if nouns[i].endswith("s") == nouns[host].endswith("s")]:
            donor = min(alike, key=lambda i: overlap[host, i] / np.sqrt(overlap[i, i]))
            free.remove(donor)
            rarer, commoner = sorted((host, donor), key=lambda i: sizes[i])
            plantings.append(Planting(nouns[rarer], nouns[commoner]))
    if len(plantings) < count:
        raise InputError(f"The text has nouns for {len(plantings)} planted words, not {count}. Ask for fewer.")
    return plantings


def _clear_usages(text: IndexedText, places: list[Place], others: list[Place]) -> list[Place]:
    """Usages from different documents whose contexts resemble each other, and not those of `others`."""
    contexts, avoided = text.contexts(places), text.contexts(others).mean(0).A1
    chosen = list(range(len(places)))
    for _ in range(3):
        best_in_document: dict[int, int] = {}
        for index in np.argsort(contexts @ (2 * avoided - contexts[chosen].mean(0).A1), kind="stable"):
            best_in_document.setdefault(text.document[places[index].sentence], index)
        chosen = list(best_in_document.values())[:CLEAR_USAGES]
    return [places[index] for index in chosen]


def plant_pairs(text: IndexedText, splits: Sequence[Sequence[Planting]], per_word: int, seed: int) -> list[list[Pair]]:
    """Pairs for each split, half of each word's with the same meaning. No sentence serves two splits."""
    rng = random.Random(seed)
    owner: dict[int, int] = {}
    claims = [(n, p.sentence) for n, split in enumerate(splits) for two in split for w in two for p in text.places[w]]
    for number, sentence in rng.sample(claims, len(claims)):
        owner.setdefault(sentence, number)

    def pairs(number: int, planting: Planting) -> Iterator[Pair]:
        both = set.intersection(*({place.sentence for place in text.places[word]} for word in planting))
        senses = [
            [place for place in text.places[word] if owner[place.sentence] == number and place.sentence not in both]
            for word in planting
        ]
        senses = [_clear_usages(text, places, others) for places, others in zip(senses, senses[::-1], strict=True)]
        for index, (one, other) in zip(range(per_word), cycle([(0, 0), (0, 1), (1, 1), (1, 0)]), strict=False):
            places = rng.sample(senses[one], 2) if one == other else [rng.choice(senses[n]) for n in (one, other)]
            usages = [respell(text.usage(place), planting.host) for place in places]
            yield Pair(f"{planting.host}-{index}", planting.host, usages[0], usages[1], int(one == other))

    return [[pair for planting in split for pair in pairs(number, planting)] for number, split in enumerate(splits)]


@dataclass(frozen=True)
class PlantedCorpora:
    halves: tuple[list[str], list[str]]
    gold: dict[str, float]


def plant_corpora(text: IndexedText, splits: Sequence[Sequence[Planting]], seed: int) -> PlantedCorpora:
    """Halve the documents at random, then let hosts and donors trade usages, which keeps every frequency."""
    rng = random.Random(seed)
    documents = sorted(set(text.document))
    later = set(rng.sample(documents, len(documents) // 2))
    held = [{place.sentence for host, _ in split for place in text.places[host]} for split in splits]
    given = [{place.sentence for _, donor in split for place in text.places[donor]} for split in splits]
    claims = Counter(sentence for hosts, donors in zip(held, given, strict=True) for sentence in hosts | donors)
    halves = [
        {n for n, document in enumerate(text.document) if (document in later) == is_later and claims[n] < 2}
        for is_later in (False, True)
    ]
    edits: dict[int, list[tuple[Place, str]]] = defaultdict(list)
    gold = {}
    for split in splits:
        by_frequency = sorted(split, key=lambda planting: len(text.places[planting.host]))
        for (host, donor), share in zip(by_frequency, cycle(SHARES), strict=False):
            planted = []
            for half, wanted in zip(halves, (0.5, 0.5) if share is None else (0.0, share), strict=True):
                hosts, donors = ([p for p in text.places[word] if p.sentence in half] for word in (host, donor))
                count = min(round(wanted * len(hosts)), len(donors))
                for places, word in ((hosts, donor), (donors, host)):
                    for place in rng.sample(places, count):
                        edits[place.sentence].append((place, word))
                planted.append(count / max(len(hosts), 1))
            gold[host] = 0.0 if share is None else round(planted[1], 3)

    def edited(number: int) -> str:
        sentence = text.sentences[number]
        for place, word in sorted(edits[number], reverse=True):
            sentence = respell(Usage(sentence, place.start, place.end), word).text
        return sentence

    return PlantedCorpora(([edited(n) for n in sorted(halves[0])], [edited(n) for n in sorted(halves[1])]), gold)
