"""The demo's synthetic gold, made from the real addresses."""

from collections import Counter

import pytest
from indexed import indexed

from raysem.config.loading import load_config
from raysem.data.addresses import write_addresses
from raysem.data.pair_files import read_pairs
from raysem.data.planted import respell
from raysem.data.records import Usage
from raysem.stats.metrics import spearman


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("addresses")
    write_addresses(folder, load_config("demo").sotu)
    return folder / "planted"


def test_splits_share_no_word_or_sentence_and_each_word_is_balanced(planted):
    splits = [read_pairs(planted / f"{name}.jsonl") for name in ("train", "select", "report")]
    words = [{pair.word for pair in split} for split in splits]
    sides = [{(u.before + u.after)[:200] for pair in split for u in pair.usages} for split in splits]
    for groups in (words, sides):
        assert len(set.union(*groups)) == sum(map(len, groups))
    for split in splits:
        assert set(Counter((pair.word, pair.label) for pair in split).values()) == {6}
        assert all(usage.target.lower() == pair.word for pair in split for usage in pair.usages)


def test_frequency_says_nothing_about_the_gold(planted):
    data, counts = (found := indexed(planted)).index.data, found.counts
    first, second = ({word: own[period] for word, own in counts.items()} for period in (0, 1))
    gold = list(data.gold.values())
    assert 0 in gold and max(gold) > 0.9
    assert abs(spearman([first[word] + second[word] for word in data.gold], gold)) < 0.3
    assert abs(spearman([second[word] / first[word] for word in data.gold], gold)) < 0.3


def test_respelling_keeps_the_capital_and_fixes_the_article():
    assert respell(Usage("An Island", 3, 9), "tariff") == Usage("A Tariff", 2, 8)
    assert respell(Usage("in a war", 5, 8), "army").text == "in an army"
