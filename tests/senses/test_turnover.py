"""New and gone words, and those that are only written in another way."""

from itertools import pairwise

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from indexed import indexed, write

from raysem.corpus.counts import Counts, Survey
from raysem.corpus.era import EraText
from raysem.corpus.spacing import written_apart
from raysem.corpus.survey import Words
from raysem.files import read_json
from raysem.pipeline.change.sample_jobs import TURNOVER
from raysem.pipeline.in_process import InProcess
from raysem.senses.turnover import is_respelt


def index_of(folder, earlier, later):
    """Each of forty documents a period has each of its phrases once, between words of its own."""
    rows = [
        (year, " ".join(f"a{year}x{document}x{n} {phrase} z{year}x{document}x{n}." for n, phrase in enumerate(phrases)))
        for year, phrases in ((1850, earlier), (1990, later))
        for document in range(40)
    ]
    table = pd.DataFrame(rows, columns=["year", "text"]).to_csv(index=False)
    return indexed(write(folder, {"text.csv": table}) / "text.csv", language="none").index


@pytest.mark.parametrize(
    ("earlier", "later", "listed"),
    [
        (["can not", "specie"], ["cannot", "budget"], {"specie": "gone", "budget": "new"}),
        (["post-office", "bei Seite"], ["post office", "beiseite"], {}),
        (["a head"], ["a head", *["ahead"] * 9], {"ahead": "new"}),
    ],
)
def test_a_word_that_the_other_period_writes_as_two_is_neither_new_nor_gone(tmp_path, earlier, later, listed):
    others = ["can", "not", "post", "office", "bei", "Seite"]
    stage = index_of(tmp_path, earlier + others, later + others).turnover(least=30, alpha=0.05)
    InProcess(lambda _: None).start([stage])
    assert {own["word"]: own["verdict"] for own in read_json(stage.output.path / TURNOVER)} == listed


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    phrases = ["a b ab", "ab a a"], ["b ba A B", "a ab b"]
    return phrases, index_of(tmp_path_factory.mktemp("letters"), *phrases)


@given(st.dictionaries(st.text("xyz", min_size=1), st.lists(st.text("ab", min_size=1, max_size=4), max_size=3)))
def test_the_counts_of_words_written_apart_are_those_of_joining_all_neighbours(letters, forms):
    phrases, index = letters
    eras = [EraText(stage.output.path) for stage in index.eras]
    found = written_apart(forms, Words(index.survey.output.path).spellings, eras)
    split = [[phrase.lower().split() for phrase in own] for own in phrases]
    joined = [[a + b for words in own for a, b in pairwise(words)] for own in split]
    for word, own in forms.items():
        assert found[word] == [40 * sum(pair in own for pair in era) for era in joined]


def test_a_phrase_that_only_looks_like_a_word_does_not_keep_it_from_being_gone():
    """The counts are those of two eras of the State of the Union addresses."""
    words = {"arise": Counts([326, 26], [], []), "fellow-citizen": Counts([67, 0], [], [])}
    survey = Survey(*[None] * len(Survey._fields))._replace(words=words, tokens=[935_841, 581_637])
    assert not is_respelt(survey, "arise", "gone", [1, 21]) and is_respelt(survey, "fellow-citizen", "gone", [83, 55])
