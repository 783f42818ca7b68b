"""Tables as people save them: their columns, dates, periods and documents."""

import csv
import gzip
import io
import json
from compression import zstd
from datetime import date

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from indexed import indexed, write

from raysem.corpus.dates import Periods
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


def read(path, content, periods=PERIODS, **dataset):
    return indexed(write(path.parent, {path.name: content}) / path.name, periods=periods, **dataset)


def workbook(**sheets):
    with pd.ExcelWriter(stream := io.BytesIO()) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return stream.getvalue()


def long_window(text):
    """As Reddit's dumps are packed: a stream of unstated length, with a window of 2 GB."""
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(text.encode()) + packer.flush()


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
        ("t.txt", table("\t", ("reference-year", "text"), "{:%Y}")),
        (
            "t.xlsx",
            workbook(all=[["Speeches", None], [None, None], ["Date", "Text"], ["8 Jan 1790", ROWS[0][1]], *ROWS[1:]]),
        ),
        ("t.xlsx", workbook(one=[["year", "text"], [1790, ROWS[0][1]]], two=[["year", "text"], *ROWS[1:]])),
        ("t.csv.zst", long_window(table())),
    ],
    ids=range(14),
)
def test_every_way_of_saving_a_table_gives_the_same_sentences(tmp_path, name, content, request):
    found = read(tmp_path / name, content, words="bank\nmouse")
    assert found.written("bank") == [['The [bank] fell; a "mouse", too.', "Two [banks] rose."], ["Über the [bank]."]]
    names = {2: "row 4,row 6", 8: "line 1,line 5", 9: "index 0,index 2", 11: "sheet all, row 4,sheet all, row 6"}
    expected = (names | {12: "sheet one, row 2,sheet two, row 3"}).get(int(request.node.callspec.id), "row 2,row 4")
    assert ",".join(dict.fromkeys(own.document for own in found.samples()["bank"])) == expected
    assert found.counts["mouse"] == [2, 0] and "Left out: 1 row in no period" in found.notes


@pytest.mark.parametrize(
    ("name", "content", "periods", "message"),
    [
        ("t.csv", table(), ["1700-1750", "1946-2026"], "no text falls in the period 1700-1750.* from 1790 to 1999"),
        ("t.csv", table().encode("cp1252"), PERIODS, "not UTF-8"),
        ("t.csv", table().encode("utf-16"), PERIODS, "not UTF-8"),
        ("t.csv.gz", gzip.compress(table().encode())[:-12], PERIODS, "cut short"),
        ("t.csv.zst", long_window(table())[:-12], PERIODS, "cut short"),
        ("t.csv.zst", table(), PERIODS, "damaged"),
        ("t.parquet", pd.DataFrame(ROWS, columns=["date", "text"]).to_parquet()[:-12], PERIODS, "cut short"),
        ("t.csv", table(spelling="{:%d/%m/%y}"), PERIODS, 'line 2: "08/01/90" has no year of four digits'),
        ("t.csv", table(spelling="{:%d/%m/%Y}"), ["1790-01..1790-06", "1999"], "line 2: .* may or may not lie in"),
        ("t.csv", table(header=("when", "text")), PERIODS, "no dates .* among when.* --date-column"),
        ("t.csv", table(), ["1790-1946", "1946-2026"], "overlap"),
        ("t.csv", table(), ["1899-1790", "1946"], "ends before it begins"),
        ("t.csv", "year,text\n" + "".join(f"{1900 + n},a\n" for n in range(40)), None, "1900 to 1939.* --periods"),
        ("t.jsonl", '{"text": "a", "year": 1800}\n[1]\n', PERIODS, "line 2: not a JSON object"),
        ("t.xlsx", workbook(all=ROWS)[:-30], PERIODS, "not a workbook"),
        ("t.docx", b"PK", PERIODS, "does not read .docx files"),
        ("t.csv", "year,text\n1850,a\n87,b\n1950,c\n", PERIODS, 'line 3: "87" has no year of four digits'),
        ("t.csv", table(), ["1800s", "1900s"], "1800s may be a century or a decade. Write 1800-1899 or 1800-1809"),
        ("t.csv", "year,corpus,text\n1850,x,a\n1950,y,b\n", None, "may go by corpus or by year"),
        ("t.csv", "period,text\nTudor,a\nStuart,b\n", None, "the order of Stuart, Tudor is not known"),
        ("t.csv", "group,text\nWhig,a\nTory,b\nGreen,c\n", None, "the order of Green, Tory, Whig is not known"),
        ("t.csv", f"speech,year,said\n1,1850,{'a b ' * 9}\n2,1950,c\n", PERIODS, "speech is named like the text"),
        ("t.csv", 'year,text\n1850,"It is\n1950,a pipe of 9"\n1951,b\n', PERIODS, "line 2: a quote opens here"),
        ("t.csv", "print year,first year,text\n1850,1851,a\n", PERIODS, "may go by print year or by first year"),
        ("t.csv", "year,text\n1850,\n1950,a\n", PERIODS, "1790-1899. Left out: 1 row with no text, first at .*line 2"),
    ],
    ids=range(25),
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, name, content, periods, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content, periods)


def test_groups_named_columns_and_rows_that_make_one_document(tmp_path):
    content = "party,said,talk\nWhig,One.,a\nTory,Two.,b\nwhig,Three.,a\nNA,Four.,c\nWhig,Five.,d\n"
    names = {"text_column": "Said", "date_column": "party", "document_column": "talk"}
    found = read(tmp_path / "t.csv", content, ["Whig", "Tory"], **names)
    assert (found.survey.documents, found.lines("words.txt")) == ([2, 1], [["one three", "five"], ["two"]])
    assert "Left out: 1 row with no date, first at t.csv, line 5." in found.notes


@pytest.mark.parametrize(
    "ordered",
    ["950,1950s", "old,new", "Early,Middle,Late", "before,after", "t2,t10", "Tudor 1500,Stuart 1603", "a,b,c"],
)
def test_periods_that_are_not_named_come_in_the_order_of_time(tmp_path, ordered):
    content = "period,text\n" + "".join(f"{name},a\n" for name in reversed(ordered.split(",")))
    assert read(tmp_path / "t.csv", content, None).index.divided.periods == ordered.split(",")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,filename,year,text", "{n},{document}.txt,{year},{text}"),
        ("speech,year,sentence", "s{document},{year},{text}"),
        ("id,year,Body,Speech,sitting", "{n},{year},Upper chamber,{text},x{document}"),
        ("file,doc,year,text", "all.xml,{document},{year},{text}"),
    ],
)
def test_sentences_in_rows_are_joined_into_their_true_documents(tmp_path, header, row):
    cells = (
        {"n": n, "document": n // 4, "year": 1850 + n // 24 * 100, "text": f"The bank{n} of rivers."} for n in range(48)
    )
    found = read(tmp_path / "t.csv", "\n".join([header, *(row.format(**own) for own in cells)]))
    assert found.survey.documents == [6, 6] and found.survey.words["rivers"].documents == [6, 6]


def test_an_id_that_starts_again_each_year_joins_no_rows(tmp_path):
    rows = (f"{n % 2},{year},The x{year}{n}" for year in (1850, 1851, 1950, 1951) for n in range(2))
    assert read(tmp_path / "t.csv", "\n".join(["id,year,text", *rows])).survey.documents == [4, 4]


def test_an_id_that_joins_no_rows_gets_the_advice_on_documents(tmp_path):
    rows = [f"{n},{1850 + n // 4 * 100},The bank{n} of rivers." for n in range(8)]
    assert "Each row is a document. If several" in read(tmp_path / "t.csv", "\n".join(["id,year,text", *rows])).notes


def test_a_words_documents_do_not_depend_on_the_order_of_rows(tmp_path):
    rows = [f"d{n % 3},{1850 + n // 12 * 100},bank x{n}" for n in range(24)]
    for own in (rows, sorted(rows)):
        assert read(tmp_path / "t.csv", "\n".join(["doc,year,text", *own])).survey.words["bank"].documents == [3, 3]


def test_two_stray_quotes_join_no_rows_of_a_tsv_but_a_quoted_cell_may_have_lines(tmp_path):
    stray = 'year\ttext\n1850\t"A bank, she said.\n1950\tA bank.\n1951\tA bank of 9"\n'
    assert read(tmp_path / "t.tsv", stray, words="bank").counts == {"bank": [1, 2]}
    quoted = 'year,text\n1850,"A bank, she said.\nWell, a bank."\n1950,A bank.\n'
    assert read(tmp_path / "t.csv", quoted, words="bank").counts == {"bank": [2, 1]}


def test_a_workbooks_merged_dates_hold_for_each_row_and_other_sheets_are_counted(tmp_path):
    rows = [["year", "text"], [1850, "A bank."], [None, "No bank."], [1950, "The bank."]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(texts=rows, notes=[["About the bank"]])))
    book["texts"].merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    found = indexed(tmp_path / "t.xlsx", words="bank")
    assert found.counts == {"bank": [2, 1]} and "1 row on the sheet notes" in found.notes


def test_tweets_and_reddit_posts(tmp_path):
    then, now = "Fri Jun 05 08:00:00 +0000 2015", "Fri Jun 05 08:00:00 +0000 2020"
    whole = {"text": "on our way to the…", "extended_tweet": {"full_text": "on our way to the old bank"}}
    rows = [
        {
            "created_at": then,
            "text": "@bank tea &amp; cake at the #bank<br>http://x.example/bank \ud83d",
            "user": {"name": "a"},
        },
        {"created_at": now, **whole},
        {"created_at": now, "text": "RT @a: on our way…", "retweeted_status": whole},
        {"tweet": {"created_at": now, "full_text": "a *bank* again"}},
    ]
    found = read(tmp_path / "t.jsonl", "\n".join(map(json.dumps, rows)), ["2015", "2020"], words="bank")
    assert found.lines("words.txt") == [["tea cake at the bank"], ["on our way to the old bank", "a bank again"]]
    assert ".user.name" in pd.read_parquet(found.index.reading[0].output.path / "passages.parquet")
    rows = [
        {"created_utc": 1_300_000_000, "body": "my bank, see r/bank"},
        {"created_utc": 1_300_000_001, "body": "[deleted]"},
    ]
    rows += [{"created_utc": "1600000000.0", "title": "Which bank?", "selftext": "Any bank."}]
    found = read(tmp_path / "t.ndjson", "\n".join(map(json.dumps, rows)), ["2011-03", "2020"], words="bank")
    assert found.counts == {"bank": [1, 2]} and "1 row with no text" in found.notes


@given(
    st.dates(date(1000, 1, 1)), st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%Y/%m/%dT10:00Z"])
)
def test_a_date_falls_in_its_own_day_month_year_and_decade(day, spelling):
    for name in (f"{day}", f"{day:%Y-%m}", f"{day.year}", f"{day.year // 10}0s", f"{day.year - 1}–{day.year}"):
        assert Periods(["-50-10", name]).of(day.strftime(spelling)) == 1
