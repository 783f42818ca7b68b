"""A search over the change track's settings: the words that it chooses on, and a trial's score."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from raysem.change.assessment import Measured, assess, lemma_key
from raysem.config.change import ChangeConfig
from raysem.errors import InputError, some
from raysem.pipeline.change.dataset import DatasetPlan
from raysem.stats.metrics import spearman

SUBJECT = "settings"


def with_selection(datasets: Sequence[DatasetPlan], config: ChangeConfig) -> list[DatasetPlan]:
    """Each with the words to choose on as its `tune_words`, which are not reported.

    They are the `select` data sets, or else each one's own list, or else half of the words. A word that several data
    sets share is on one side in all.
    """
    lemmas = sorted({lemma_key(word) for own in datasets for word in own.known.gold})
    random.Random(0).shuffle(lemmas)
    place, found = {lemma: number for number, lemma in enumerate(lemmas)}, []
    halves: dict[str, bool] = {}
    for own in datasets:
        for number, lemma in enumerate(sorted(set(map(lemma_key, own.known.gold)), key=place.__getitem__)):
            halves.setdefault(lemma, number % 2 == 0)
        if config.select:
            words = list(own.known.gold) if own.name in config.select else own.known.tune_words
        else:
            words = own.known.tune_words or [word for word in own.known.gold if halves[lemma_key(word)]]
        found.append(replace(own, known=replace(own.known, tune_words=words)))
    if not _chosen_on([own.known for own in found], config):
        raise InputError("change.search has no gold to choose on. Give a data set gold for six words or more.")
    if not any(own.known.report_gold for own in found):
        raise InputError(f"change.select leaves no gold to report on. Take one of {some(config.select)} out of it.")
    return found


def _chosen_on(datasets: Sequence[Measured], config: ChangeConfig) -> dict[str, dict[str, float]]:
    """The gold, less any word that some data set reports."""
    reported = {lemma_key(word) for own in datasets for word in own.report_gold}
    chosen = {
        own.name: {
            word: own.gold[word] for word in own.tune_words if word in own.gold and lemma_key(word) not in reported
        }
        for own in datasets
        if not config.select or own.name in config.select
    }
    return {name: gold for name, gold in chosen.items() if len(gold) > 2}


def selection(datasets: Sequence[DatasetPlan], config: ChangeConfig) -> dict[str, dict[str, float]]:
    return _chosen_on([own.known for own in datasets], config)


def trial_score(measured: Iterable[Measured], gold: dict[str, dict[str, float]], theta: float | None) -> float:
    """The mean ρ. A word with no score counts as the least changed, so that no trial gains by leaving some out."""
    rhos = []
    for own in measured:
        ranking, words = assess(replace(own, gold={}, binary_gold={}), None, theta).ranking, gold[own.name]
        least = min(ranking.values()) - 1
        rhos.append(spearman([ranking.get(word, least) for word in words], list(words.values())) or 0.0)
    return fmean(rhos)
