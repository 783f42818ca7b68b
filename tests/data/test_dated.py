"""Someone's own text: tables as people save them, periods, raw text and inflected forms."""

import csv
import gzip
import io
import json
from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raysem.data.dated import ColumnNames
from raysem.data.dates import Periods
from raysem.data.own_text import read_dated, read_texts
from raysem.data.scores import read_targets
from raysem.data.text import paragraphs, split_sentences, split_words
from raysem.errors import InputError

PERIODS = ["1790-1899", "1946-2026"]
ROWS = [
    (date(1790, 1, 8), 'The bank fell; a "mouse", too. Two banks rose.\nMice ran.'),
    (date(1920, 3, 4), "Between the periods."),
    (date(1999, 12, 31), "Über the bank."),
]


def table(separator=",", header=("date", "text"), spelling="{:%Y-%m-%d}", ending="\n"):
    writer = csv.writer(stream := io.StringIO(), delimiter=separator, lineterminator=ending)
    writer.writerows([header, *((spelling.format(day), text) for day, text in ROWS)])
    return stream.getvalue()


def read(path, content=None, periods=PERIODS, targets=None, language="auto", **columns):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    data = read_dated(path, periods, ColumnNames(**columns), targets or {}, language)
    return data, [list(corpus(data.targets)) for corpus in data.corpora]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", table()),
        ("t.csv", "\ufeff" + table(";", ("DATE", "Text"), ending="\r\n")),
        ("t.csv", "Speeches, by date\n\n" + table(header=("Year", "Full text"), spelling="{:%Y}.0") + ",\n\n"),
        ("t.tsv", table("\t", spelling="{:%d.%m.%Y}")),
        ("t.csv", table(spelling="{:%B %d, %Y}")),
        ("t.csv", table(spelling="{:%Y%m%d}")),
        ("t.csv", table(spelling="{:%a %b %d 20:19:24 +0000 %Y}")),
        ("t.csv.gz", gzip.compress(table(spelling="{:%m/%d/%Y}").encode())),
        ("t.jsonl", "".join(json.dumps({"Text": text, "year": day.year}) + "\n\n" for day, text in ROWS)),
        ("t.parquet", pd.DataFrame(ROWS, columns=["created_at", "body"]).to_parquet()),
    ],
    ids=range(10),
)
def test_every_way_of_saving_a_table_gives_the_same_sentences(tmp_path, name, content):
    data, periods = read(tmp_path / name, content)
    assert [[(sentence.text, sentence.document) for sentence in period] for period in periods] == [
        [('The bank fell; a "mouse", too.', "row 1"), ("Two banks rose.", "row 1"), ("Mice ran.", "row 1")],
        [("Über the bank.", "row 3")],
    ]
    assert data.notes[0].startswith("Left out: 1 row in no period")


@pytest.mark.parametrize(
    ("name", "content", "periods", "message"),
    [
        ("t.csv", table(), ["1700-1750", "1946-2026"], "no text falls in the period 1700-1750.* from 1790 to 1999"),
        ("t.csv", table().encode("cp1252"), PERIODS, "not UTF-8"),
        ("t.csv", table().encode("utf-16"), PERIODS, "not UTF-8"),
        ("t.csv.gz", gzip.compress(table().encode())[:-12], PERIODS, "cut short"),
        ("t.parquet", pd.DataFrame(ROWS, columns=["date", "text"]).to_parquet()[:-12], PERIODS, "cut short"),
        ("t.csv", table(spelling="{:%d/%m/%y}"), PERIODS, 'line 2: "08/01/90" has no year of four digits'),
        ("t.csv", table(spelling="{:%d/%m/%Y}"), ["1790-01..1790-06", "1999"], "line 2: .* may or may not lie in"),
        ("t.csv", table(header=("when", "text")), PERIODS, "no header .* --date-column"),
        ("t.csv", table(), ["1790-1946", "1946-2026"], "overlap"),
        ("t.csv", table(), ["1899-1790", "1946"], "ends before it begins"),
        ("t.csv", "year,text\n" + "".join(f"{1900 + n},a\n" for n in range(40)), None, "1900 to 1939.* --periods"),
        ("t.jsonl", '{"text": "a", "year": 1800}\n[1]\n', PERIODS, "line 2: not a JSON object"),
    ],
    ids=range(12),
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, name, content, periods, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content, periods)


def test_groups_named_columns_and_rows_that_make_one_document(tmp_path):
    content = "party,said,talk\nWhig,One.,a\nTory,Two.,b\nwhig,Three.,a\n,Four.,c\n"
    data, periods = read(tmp_path / "t.csv", content, ["Whig", "Tory"], text="Said", date="party", document="talk")
    assert [[sentence.document for sentence in period] for period in periods] == [["a", "a"], ["b"]]
    assert data.notes == ["Left out: 1 row with no date, first on line 5."]
    assert read(tmp_path / "t.csv", "period,text\n1950s,b\n950,a\n", None)[0].periods == ["950", "1950s"]


@given(
    st.dates(date(1000, 1, 1)), st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%Y/%m/%dT10:00Z"])
)
def test_a_date_falls_in_its_own_day_month_year_and_decade(day, spelling):
    for name in (f"{day}", f"{day:%Y-%m}", f"{day.year}", f"{day.year // 10}0s", f"{day.year - 1}–{day.year}"):
        assert Periods(["-50-10", name]).of(day.strftime(spelling)) == 1


def test_inflected_forms_are_found_or_listed(tmp_path):
    def forms(targets, **options):
        _, periods = read(tmp_path / "t.csv", table(), targets=targets, **options)
        return [(name, usage.target) for sentence in periods[0] for name, usage in sentence.usages]

    assert forms({"bank": [], "mouse": []}) == [
        ("bank", "bank"),
        ("mouse", "mouse"),
        ("bank", "banks"),
        ("mouse", "Mice"),
    ]
    assert forms({"bank": [], "banks": []}) == [("bank", "bank"), ("banks", "banks")]
    assert forms({"bank": []}, language="none") == [("bank", "bank")]
    (tmp_path / "targets.csv").write_text('sep=,\nTargets\nWord,Forms\nbank,"rose, ran"\n')
    assert [found for _, found in forms(read_targets(tmp_path / "targets.csv"))] == ["bank", "rose", "ran"]


def test_files_are_documents_and_wrapped_lines_are_joined(tmp_path):
    wrapped = "It was the best of times, and the govern-\nment fell. It was the worst of times, and\n" * 3 + "so on.\n"
    for name in ("old/a.txt", "old/b.txt", "new.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(wrapped)
    data = read_texts([tmp_path / "old", tmp_path / "new.txt"], None, {}, "auto")
    old, new = (list(corpus(())) for corpus in data.corpora)
    assert (
        old[0].text == "It was the best of times, and the government fell." and "new.txt is one file" in data.notes[0]
    )
    assert {s.document for s in old + new} == {"old/a.txt", "old/b.txt", "new.txt, paragraph 1"}
    assert len(list(paragraphs(["one sentence on each line with no marks"] * 9))) == 9


@pytest.mark.parametrize(
    "text",
    [
        "Mr. Li won't go. She can.",
        "Он ушёл домой сам. Она нет.",
        "वह घर चला गया। वह नहीं।",
        "هل ذهب إلى البيت؟ لم يذهب.",
    ],
)
def test_sentences_and_words_in_other_scripts(text):
    assert [len(split_words(sentence)) for sentence in split_sentences(text)] == [4, 2]
