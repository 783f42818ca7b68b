"""Readers of sense-marked and of unlabelled text."""

import zipfile

import pytest

from raysem.corpus.unlabelled import sample_pieces
from raysem.data.pair_files import read_pairs
from raysem.data.senses import read_senses
from raysem.errors import InputError

SEMCOR = """<contextfile><context><p><s snum="1">
<wf pos="NNP" lemma="person" lexsn="1:03:00::" pn="person">Ann_Lee</wf><wf pos="POS">'s</wf>
<wf lemma="old" lexsn="5:00:00:past:00">old</wf><wf lemma="mill" lexsn="1:06:00::">mills</wf>
<punc>``</punc><wf lemma="break_down" lexsn="2:30:01::">broke_down</wf><punc>''</punc>
<wf lemma="fast" lexsn="4:02:00::;4:02:01::">fast</wf><punc>.</punc></s></p></context></contextfile>"""


def marked(path):
    return [[(text[m.start : m.end], m.word, m.sense, m.group) for m in marks] for text, marks in read_senses(path)]


def test_semcor(tmp_path):
    (tmp_path / "brown1/tagfiles").mkdir(parents=True)
    (tmp_path / "brown1/tagfiles/a.xml").write_text(SEMCOR)
    assert read_senses(tmp_path)[0].text == 'Ann Lee\'s old mills "broke down" fast.'
    assert marked(tmp_path) == [
        [
            ("old", "old.a", "5:00:00:past:00", "5:00:00:past:00"),
            ("mills", "mill.n", "1:06:00::", "06"),
            ("broke down", "break_down.v", "2:30:01::", "30"),
        ]
    ]


def test_wordnets_examples_are_marked_in_any_inflection(tmp_path):
    for name in ("noun", "verb", "adj", "adv"):
        (tmp_path / f"data.{name}").touch()
        (tmp_path / f"{name}.exc").write_text("ground grind\n" * (name == "verb"))
    (tmp_path / "index.sense").write_text("grind%2:35:00:: 00000007 1 0\nmill%2:35:02:: 00000007 1 0\n")
    (tmp_path / "data.verb").write_text('  1 A licence\n00000007 35 v | crush; "She ground it"; "Milling"; "no word"\n')
    assert marked(tmp_path) == [[("ground", "grind.v", "2:35:00::", "35")], [("Milling", "mill.v", "2:35:02::", "35")]]


@pytest.mark.parametrize(
    "content",
    [
        "word,sense,text\nmill,building,Two mills burnt.\nburnt,fire,Two mills burnt.\n",
        "My senses\n\nSentence;Lemma;SENSE;start;end\n"
        "Two mills burnt.;Mill;Building ;4;9\n;;;;\nTwo mills burnt.;burnt;fire;;",
    ],
)
def test_a_table_of_senses(tmp_path, content):
    (tmp_path / "senses.csv").write_text(content)
    expected = [("mills", "mill", "building", "building"), ("burnt", "burnt", "fire", "fire")]
    assert marked(tmp_path / "senses.csv") == [expected]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,text\nmill,A mill", "no header with word, sense and text"),
        ("word,sense,text\nmill,,A mill", "line 2: sense is missing"),
        ("word,sense,text\nmill,a,A house", 'line 2: text does not hold "mill"'),
        ("word,sense,text,start,end\nmill,a,A mill,3,6", "line 2: the span 3:6"),
        (
            "word,sense,group,text\nmill,a,x,A mill\nmill,a,y,The mill",
            'line 3: the sense a of "mill" is in the group x',
        ),
    ],
)
def test_a_bad_table_of_senses_is_refused(tmp_path, content, message):
    (tmp_path / "senses.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_senses(tmp_path / "senses.csv")


def test_am2ico(tmp_path):
    rows = 'context1\tcontext2\tlabel\n" Das  <word>Rad</word> e rollt\tA "  <word>Wheel</word> s turn\tT\n'
    (tmp_path / "dev.tsv").write_text(rows)
    (pair,) = read_pairs(tmp_path / "dev.tsv")
    assert (pair.word, pair.label, pair.first.target, pair.second.text) == ("wheel", 1, "Rad", 'A " Wheel s turn')


def test_unlabelled_text_comes_in_short_distinct_pieces_without_markup(tmp_path):
    long = " ".join(f"w{n}" for n in range(40))
    (tmp_path / "a.txt").write_text(f"{long}.\nToo short.\n{long}.")
    body = "<p>Eins zwei <hi>drei</hi>\n vier fünf.</p>"
    header = "<teiHeader><p>The header is no text at all.</p></teiHeader>"
    (tmp_path / "b.xml").write_text(f'<TEI xmlns="urn:x">{header}<text><body>{body}</body></text></TEI>')
    pieces = sample_pieces(tmp_path, 1000, 0)
    assert sorted(len(piece.split()) for piece in pieces) == [5, 20, 20] and "Eins zwei drei vier fünf." in pieces
    assert len(sample_pieces(tmp_path, 3, 0)) == 1


@pytest.mark.parametrize(("name", "texts"), [("semcor", 36_312), ("wordnet", 44_484)])
def test_the_published_corpora(public, tmp_path, name, texts):
    folder = public / name
    if (archive := folder / f"{name}.zip").exists():
        zipfile.ZipFile(archive).extractall(folder := tmp_path)
    assert len(read_senses(folder)) == texts
