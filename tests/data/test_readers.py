import csv
import json
import re
import unicodedata

import numpy as np
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from raysem.data.cleaning import clean_usage
from raysem.data.pair_files import read_pairs, write_pairs
from raysem.data.records import Usage
from raysem.data.scores import read_graded, read_words
from raysem.data.tables import write_table
from raysem.data.vectors import VectorTable, read_vectors
from raysem.errors import InputError


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def tweet(text, start, end):
    return {"text": text, "text_start": start, "text_end": end}


def tweets(*firsts):
    rows = (
        {"id": f"t{n}", "word": "frisk", "tweet1": t, "tweet2": tweet("frisks", 0, 6)} for n, t in enumerate(firsts)
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_tempowics_test_file_has_gold_for_only_some_ids(write):
    write("test.gold.tsv", "t1\t1\n")
    pairs = read_pairs(write("test-codalab-10k.data.jl", tweets(*[tweet("a frisk", 2, 7)] * 3)))
    assert [(pair.label, pair.wrong_span) for pair in pairs] == [(None, None), (1, None), (None, None)]


def test_a_wrong_span_is_marked_and_moved_or_else_refused(write):
    (pair,) = read_pairs(write("a.jl", tweets(tweet("French frisk", 1, 6))))
    assert pair.first.target == "frisk" and 'line 1: the span 1:6 of text1 reads "F[rench] frisk"' in pair.wrong_span
    with pytest.raises(InputError, match=r"line 1: the span 40:45 .* Fix the offsets"):
        read_pairs(write("b.jl", tweets(tweet("nothing", 40, 45))))


def test_wic_counts_tokens_between_plain_spaces(write):
    write("dev.gold.txt", "T\n")
    (pair,) = read_pairs(write("dev.data.txt", "go\tV\t2-0\tWe \xa0 went .\tGo on\n"))
    assert (pair.id, pair.first.target, pair.second.target, pair.label, pair.wrong_span) == ("0", "went", "Go", 1, None)


def test_mcl_wic_has_offsets_as_strings(write):
    write("dev.en-en.gold", json.dumps([{"id": "d.0", "tag": "F"}], indent=1))
    row = {"id": "d.0", "lemma": "bank", "sentence1": "A bank", "sentence2": "banks", "start1": "2", "end1": "6"}
    (pair,) = read_pairs(write("dev.en-en.data", json.dumps([row | {"ranges2": "0-5"}], indent=1)))
    assert (pair.first.target, pair.second.target, pair.label) == ("bank", "banks", 0)


@pytest.mark.parametrize(
    "table",
    [
        'word,text1,text2,label\nball,"Football, ball",Two balls,1\n',
        "\ufeffMy pairs\r\n\r\nWord;Sentence 1;Sentence 2;LABEL\r\n;;;\r\nball;Football, ball;Two balls;TRUE\r\n",
        "label\ttext_2\tTarget\ttext_1\nsame\tTwo balls\tball\tFootball, ball\n",
    ],
)
def test_a_plain_table_as_people_save_it(write, table):
    (pair,) = read_pairs(write("pairs.csv", table))
    assert (pair.first, pair.second, pair.label) == (Usage("Football, ball", 10, 14), Usage("Two balls", 4, 9), 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,text1,text2\nball,a ball,no such word\n", 'line 2: text2 does not hold "ball"'),
        ("word,text1,text2\nball,a, ball,ball\n", "line 2: 4 cells under a header of 3"),
        ("word,text1,text2,label\nball,ball,ball,3\n", "line 2: the label is 3"),
        ("id,word,text1,text2\n1,a,a,a\n1,a,a,a\n", "line 3: the id 1 was used before"),
        ("word,text1,text2\nbäll,bäll,bäll\n".encode("latin-1"), "not UTF-8"),
        ("word,text1,text2\n".encode("utf-16-le"), "not UTF-8"),
        ('{"word": "a"\n', "line 1: not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("a,b\n1,2\n", "needs a header"),
        ("", "no pairs"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_pairs_get_a_place_and_a_cause(write, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_pairs(write("pairs.csv", content))


def test_written_pairs_read_back(tmp_path):
    write_pairs(tmp_path / "pairs.jsonl", tiny.pairs(tiny.WORDS))
    assert read_pairs(tmp_path / "pairs.jsonl") == tiny.pairs(tiny.WORDS)


def test_cleaning():
    cleaned = clean_usage(Usage.between("<b>@ann</b> 👍🏻 a@b.c &amp; ", "frisk", "s  <3 R&not"))
    assert cleaned == Usage.between("@user a@b.c & ", "frisk", "s <3 R&not")


@given(*[st.text("a@<>/b&;# 👍\n", min_size=size) for size in (0, 1, 0)])
def test_cleaning_never_touches_the_target(before, target, after):
    assert clean_usage(Usage.between(before, target, after)).target == target


@pytest.mark.parametrize(
    "content",
    [
        "word\t0.5\nü\t-2\n",
        "\ufeffword;0,5\r\n\r\nu\u0308;-2\r\n",
        "word   0.5\nü  −2\n",
        "Gold scores\n\nRank,Lemma,Score\n1,word,0.5\n2,ü,-2\n",
        "Wort\tWert\nword\t.5\nü\t-2\n",
        "lemma\tCOMPARE\nword\t-0.5\nü\t2\n",
    ],
)
def test_scores_as_people_save_them(write, content):
    assert read_graded(write("gold.tsv", content)) == {"word": 0.5, "ü": -2}


@pytest.mark.parametrize(
    "content",
    [
        "ball\nword\ntree",
        "\ufeffWord\r\nball\r\n\r\nword\r\ntree\r\n",
        "ball\t1\nword\t2\ntree\t3",
        "My list\nn;Target\n1;ball\n2;word\n3;tree",
    ],
)
def test_word_lists_keep_the_word_word(write, content):
    assert read_words(write("targets.txt", content)) == ["ball", "word", "tree"]


@given(
    st.dictionaries(st.text("=+-@'\"ab\t", min_size=1).filter(lambda w: w == w.strip()), st.floats(2, 9), min_size=1)
)
def test_words_in_a_table_stay_text_and_read_back(tmp_path_factory, scores):
    file = tmp_path_factory.getbasetemp() / "ranking.tsv"
    write_table(file, scores.items(), ["word", "score"])
    assert read_graded(file) == scores
    with file.open(newline="") as stream:
        assert not any(row[0][0] in "=+-@" for row in csv.reader(stream, delimiter="\t"))


@pytest.mark.parametrize("name", ["glove.txt", "vectors.vec.gz", "vectors.bin"])
def test_vector_files_as_gensim_writes_them(tmp_path, name):
    from gensim.models import KeyedVectors

    known = KeyedVectors(3)
    known.add_vectors(["the", "\x85", "über"], np.arange(9, dtype="f4").reshape(3, 3) / 4)
    known.save_word2vec_format(str(tmp_path / name), binary=name.endswith("bin"), write_header="glove" not in name)
    VectorTable.write(tmp_path / "table", read_vectors(tmp_path / name))
    table = VectorTable(tmp_path / "table")
    assert table.of(["The", "\x85", "über", "new"]).tolist() == [*known.vectors.tolist(), [0, 0, 0]]


def test_xl_wic_and_pairs_with_a_lemma_for_each_language(write):
    (pair,) = read_pairs(write("valid.txt", "Bank\tN\t4\t8\t5\t11\tDie Bank steht.\tZwei Banken.\t0\n"))
    assert (pair.first.target, pair.second.target, pair.label) == ("Bank", "Banken", 0)
    (pair,) = read_pairs(write("saved.txt", 'Bank\tN\t5\t9\t6\t12\t"Die ""Bank"" steht."\t"Zwei Banken."\t0\n'))
    assert (pair.first.text, pair.second.text, pair.wrong_span) == ('Die "Bank" steht.', '"Zwei Banken."', None)
    row = {"lemma1": "riva", "lemma2": "bank", "sentence1": "La riva .", "sentence2": "A steep bank ."}
    (pair,) = read_pairs(write("pairs.jsonl", json.dumps(row)))
    assert (pair.word, pair.first.target, pair.second.target) == ("riva", "riva", "bank")


@pytest.mark.parametrize("spans", ["3\t7\t7\t11", "3\t8\t9\t14"])
def test_offsets_fit_split_accents_whether_they_were_counted_before_or_after(write, spans):
    line = unicodedata.normalize("NFD", f"café\tN\t{spans}\tLe café ferme.\tÉté au café.\t1\n")
    (pair,) = read_pairs(write("valid.txt", line))
    assert {unicodedata.normalize("NFC", own.target) for own in (pair.first, pair.second)} == {"café"}
    assert not pair.wrong_span


def test_a_word_with_split_accents_is_found_without_offsets(write):
    (pair,) = read_pairs(write("t.csv", unicodedata.normalize("NFD", "word,text1,text2\nété,Un été.,Cet Été.\n")))
    assert [unicodedata.normalize("NFC", own.target) for own in pair.usages] == ["été", "Été"]


@pytest.mark.parametrize(
    ("word", "first", "text", "marked", "right"),
    [
        ("cave", "A cave is dark.", "La grotte est plus froide que la cave de la maison.", "grotte", "grotte"),
        ("be", "Let it be.", "It was not meant to be.", "was", "was"),
        ("дом", "Это мой дом.", "Мы вышли из старого дома.", "старого", "дома"),
        ("cave", "A cave is dark.", "The path leads down to the cave.", "path", "cave"),
    ],
)
def test_a_translation_or_an_irregular_form_stays_and_a_slipped_span_moves(write, word, first, text, marked, right):
    row = {"word": word, "text1": first, "text2": text, "start2": (at := text.index(marked)), "end2": at + len(marked)}
    (pair,) = read_pairs(write("pairs.jsonl", json.dumps(row)))
    assert (pair.second.target, bool(pair.wrong_span)) == (right, right != marked)
