"""Folders and files in each format, their dates, and the shards that they are read in."""

import gzip

import pytest
import tiny
from indexed import indexed, write

from raysem.data.text import paragraphs
from raysem.errors import InputError

PERIODS = "1800-1899,1900-1999"


def tei(body):
    header = "<teiHeader><title>The bank</title><date>2021</date></teiHeader>"
    return (
        f'<TEI xmlns="http://www.tei-c.org/ns/1.0">{header}<text><front>A bank</front><body>{body}</body></text></TEI>'
    )


def conllu(*rows):
    return "".join("\t".join([*row.split(), *"______"][:9]) + "\t_\n" for row in rows) + "\n"


def one_period(tmp_path, name, content, words):
    write(tmp_path, {name: content, "other.txt": "Nothing."})
    return indexed(tmp_path / name, tmp_path / "other.txt", words=words, language="en")


def test_tei_gives_the_body_without_notes_and_with_words_whole(tmp_path):
    body = """<div><head>One</head><p>The <hi>b</hi>ank<note>See bank.</note> of the <choice><sic>rvier</sic>
        <corr>river</corr></choice> was <pb n="2"/><fw>The bank</fw> steep. Its ban<lb break="no"/>ks were over-
        <lb/>grown.</p><lg><l>A bank</l><l>of cloud</l></lg></div>"""
    assert one_period(tmp_path, "a.xml.gz", gzip.compress(tei(body).encode()), "bank").written("bank")[0] == [
        "A [bank] of cloud",
        "Its [banks] were overgrown.",
        "The [bank] of the river was steep.",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.conllu",
            conllu(
                "1 We we PRON",
                "2 saw see VERB",
                "3-4 tha _",
                "3 th the DET",
                "4 a a DET",
                "4.1 saw saw NOUN",
                "5 sawes saw NOUN",
                "6 . . PUNCT",
            ),
        ),
        (
            "a.vert",
            "<doc id='1'>\n<s>\nWe\twe\tPP\nsaw\tsee\tVVD\ntha\tthe\tDT\nsawes\tsaw\tNNS\n.\t.\tSENT\n</s>\n</doc>\n",
        ),
        ("a.vrt", "<text>\nWe\tPP\twe-d\nsaw\tVVD\tsee-v\ntha\tDT\tthe-x\nsawes\tNNS\tsaw-n\n.\tSENT\t.\n</text>\n"),
        (
            "a.xml",
            tei(
                '<p><s><w lemma="we">We</w><w lemma="see" pos="V">saw</w> tha '
                '<w lemma="saw" pos="N">sawes</w><pc>.</pc></s></p>'
            ),
        ),
    ],
)
def test_a_files_own_lemmas_and_word_classes_decide(tmp_path, name, content):
    found = one_period(tmp_path, name, content, "saw\nsee_vb\nsee_nn")
    assert found.counts == {"saw": [1, 0], "see_vb": [1, 0], "see_nn": [0, 0]}
    assert found.written("saw")[0] == ["We saw tha [sawes] ."]


@pytest.mark.parametrize(
    ("name", "content"), [("a.vert", "The\n{}\tbank\tNNS\n"), ("a.conllu", conllu("1 The the", "2 {} bank"))]
)
def test_a_terminals_colours_are_no_part_of_a_token(tmp_path, name, content):
    found = one_period(tmp_path, name, content.format("\x1b[01;31m\x1b[Kbanks\x1b[m\x1b[K"), "bank")
    assert found.written("bank")[0] == ["The [banks]"]


def test_one_annotated_file_holds_dated_documents(tmp_path):
    years = (1850, 1860, 1950, 1960)
    files = {
        "a.vert": "".join(f'<doc id="{year}" year="{year}">\nbank\nx{year}\n</doc>\n' for year in years),
        "a.conllu": "".join(
            f"# newdoc id = {y}\n# date = {y}\n{conllu('1 bank bank')}{conllu(f'1 x{y} x')}" for y in years
        ),
    }
    for name in files:
        found = indexed(write(tmp_path, files) / name, periods=PERIODS, words="bank")
        assert (found.counts, found.survey.documents) == ({"bank": [2, 2]}, [2, 2])


def test_files_are_documents_and_wrapped_lines_are_joined(tmp_path):
    wrapped = "It was the best of times, and the govern-\nment fell. It was the worst of times, and\n" * 3 + "so on.\n"
    write(tmp_path, {"old/a.txt": wrapped, "old/b.txt": "No government.", "new.txt": f"{wrapped}\nA government."})
    found = indexed(tmp_path / "old", tmp_path / "new.txt", words="government")
    assert found.written("government")[0][0] == "It was the best of times, and the [government] fell."
    assert {own.document for own in found.samples()["government"]} == {
        *("old/a.txt", "old/b.txt", "new.txt, paragraph 1", "new.txt, paragraph 2")
    }
    assert "new.txt is one document" in found.notes
    assert len(list(paragraphs(["one sentence on each line with no marks"] * 9))) == 9


def test_other_files_are_passed_over_by_name_and_never_read_as_prose(tmp_path):
    others = {f"old/{name}": "bank" for name in ("README.md", "readme.txt", "metadata.tsv", "b.pdf", "c")}
    system = {"old/Thumbs.db": b"\xd0\xcf", "old/.DS_Store": b"\0", "old/__MACOSX/a.txt": b"\0"}
    write(tmp_path, {"old/a.txt": "A bank.", "new.ndjson": '{"bank": 1, "text": "The bank."}', **others, **system})
    found = indexed(tmp_path / "old", tmp_path / "new.ndjson", words="bank")
    assert found.counts == {"bank": [1, 1]} and all(name[4:] in found.notes for name in others)
    with pytest.raises(InputError, match=r"b\.pdf: raysem does not read \.pdf files"):
        indexed(tmp_path / "old/b.pdf", tmp_path / "new.ndjson")


@pytest.mark.parametrize(
    "names",
    [
        ("news_1850_7", "news_1851_1975", "news_1950_12"),
        ("1850-03-01", "18510301 a", "b 1950"),
        ("1850/a", "1851/a", "1950/b/c"),
    ],
)
def test_a_folders_dates_come_from_its_files_names(tmp_path, names):
    write(tmp_path, {f"texts2020/{name}.txt": f"A bank x{n}." for n, name in enumerate([*names, "undated"])})
    found = indexed(tmp_path / "texts2020", periods=PERIODS, words="bank")
    assert found.counts == {"bank": [2, 1]} and "1 file with no date: texts2020/undated.txt" in found.notes


def test_a_folders_dates_come_from_its_table_and_two_years_in_a_name_are_not_guessed(tmp_path):
    table = "Novels\nauthor-birth;Name;reference-year\n1790;A_1801_1950;1850\n1890;b_1802_1951.xml;1950\n1;gone;NA\n"
    files = {
        f"texts/{name}.xml": tei(f"<p>A bank {name}.</p>") for name in ("a_1801_1950", "b_1802_1951", "c_1803_1952")
    }
    write(tmp_path, {**files, "texts/list.csv": table})
    found = indexed(tmp_path / "texts", periods=PERIODS, words="bank", metadata=tmp_path / "texts/list.csv")
    assert found.counts == {"bank": [1, 1]}
    assert all(part in found.notes for part in ("column reference-year", "no file: gone", "1 file with no date"))
    with pytest.raises(InputError, match=r"names hold several years.*--metadata"):
        indexed(tmp_path / "texts", periods=PERIODS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", tei("<p>A bank")[:-9], "a.xml: not valid XML"),
        ("a.xml", "<html>A bank</html>", "a.xml: this XML is not TEI"),
        ("a.xml", tei("<hi>" * 5000 + "</hi>" * 5000), "a.xml: its elements are nested"),
        ("a.conllu", "1 bank bank\n", "a.conllu, line 1: 1 fields"),
        ("a.conllu", conllu("x bank bank"), "a.conllu, from line 1: not CoNLL-U"),
    ],
    ids=range(5),
)
def test_a_damaged_file_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        one_period(tmp_path, name, content, "bank")


def test_a_shard_with_no_words_does_no_harm(tmp_path):
    write(
        tmp_path, {"old/a.txt": "A bank.", "old/b.txt": "\n" * 3000, "old/c.txt": "* " * 3000, "new.txt": "The bank."}
    )
    found = indexed(tmp_path / "old", tmp_path / "new.txt", words="bank", shard_bytes=2000)
    assert found.counts == {"bank": [1, 1]} and "with no text: old/c.txt" in found.notes


def test_shards_outlive_a_damaged_file_and_serve_other_periods_and_targets(tmp_path):
    lines, cache = tiny.corpus(False, 400), tmp_path / "cache"
    files = {f"texts/{1850 + 4 * n}.txt.gz": gzip.compress("\n".join(lines[n::30]).encode()) for n in range(30)}
    cache.mkdir()

    def read(**dataset):
        return indexed(tmp_path / "texts", cache=cache, shard_bytes=30_000, **{"periods": PERIODS} | dataset)

    write(tmp_path, files | {"texts/1966.txt.gz": files["texts/1966.txt.gz"][:-20]})
    with pytest.raises(InputError, match=r"1966\.txt\.gz: the file is cut short"):
        read()
    write(tmp_path, files)
    mended = read()
    assert len(mended.index.reading) > 8 and mended.ran.count("index_shard") == 1
    assert not {"index_shard", "cut_file", "lexicon"} & set(read(periods="1850-1859,1860-1999", words="balta").ran)


def test_the_size_of_the_shards_changes_nothing(tmp_path):
    rows = (f"d{n % 7},{1850 + 100 * later},{line}" for later in (0, 1) for n, line in enumerate(tiny.corpus(later, 8)))
    table = write(tmp_path, {"t.csv": "\n".join(["doc,year,text", *rows])}) / "t.csv"
    whole, cut = (indexed(table, words="balta\ngimmu", shard_bytes=size) for size in (10**6, 3000))
    assert "cut_file" in cut.ran and cut.ran.count("index_shard") > 5
    assert whole.survey == cut.survey and whole.samples(most=5) == cut.samples(most=5)
