"""The layouts of published data sets: a sentence on each line, and usage graphs."""

import bz2
import gzip

import pytest
from indexed import indexed, write

from raysem.config.loading import build_config
from raysem.errors import InputError
from raysem.pipeline.in_process import InProcess
from raysem.pipeline.order import Work, carry_out
from raysem.pipeline.plan import make_plan
from raysem.pipeline.stages import Cache

HEADER = "lemma\tgrouping\tcontext\tindexes_target_token\r\n"


def semeval(folder, lemmas, tokens, targets):
    files = {f"corpus{n}/lemma/c.txt.gz": gzip.compress(lemmas.encode()) for n in "12"}
    files |= {f"corpus{n}/token/c.txt.bz2": bz2.compress(tokens.encode()) for n in "12"}
    return write(folder, files | {"targets.txt": targets})


def test_targets_are_whole_words_and_the_encoder_never_sees_their_suffix(tmp_path):
    lemmas, tokens = (
        "ball ball_nn licet#2 licet Licet\n\n",
        "Balls, football, foot-ball; ball_nn's pinned, pined licet#2",
    )
    folder = semeval(tmp_path / "s", lemmas, tokens, "ball_nn\npin_vb\nlicet\n")
    found = indexed(folder, form="token")
    assert found.survey.forms == {"ball_nn": ["ball_nn", "balls"], "pin_vb": ["pinned"], "licet": []}
    assert found.lines("words.txt")[0][0].startswith("ball_nn foot")
    found = indexed(folder, form="lemma")
    assert found.written("licet")[0] == ["ball ball_nn licet#2 [licet] Licet"]
    assert found.samples()["ball_nn"][0].view == ("ball ball licet licet Licet", 5, 9)
    assert found.lines("text.txt")[0] == ["ball ball licet#2 licet Licet"]


def test_encoders_read_the_tokens_and_sgns_the_lemmas(tmp_path, encoder):
    lemmas, tokens = (
        "".join(f"{line} {n}\n" for n in "abcd") for line in ("the boat_nn sail", "The boats were sailing")
    )
    dataset = {"path": str(semeval(tmp_path / "s", lemmas, tokens, "boat_nn"))}
    config = build_config(
        {"name": "s", "change": {"datasets": {"s": dataset}, "embedding": {"encoder": str(encoder)}}}, [], None, ""
    )
    work = Work(make_plan(config, Cache(tmp_path / "cache"), print), tmp_path, tmp_path / "results", print)
    assert (
        "The boats were sailing"
        in (carry_out(work, InProcess(print)).output.path / "rankings/s/usages.tsv").read_text()
    )
    assert work.texts["s"].stages.sgns[0].inputs["corpus"].path.read_text().startswith("the boat_nn sail a")


def test_circes_folder(tmp_path):
    found = indexed(
        write(tmp_path / "c", {"c1.txt": "1850\tein Tier\n", "c2.txt": "Tier", "truth.tsv": "Tier\t-1.5\n"})
    )
    assert found.index.data.gold == {"Tier": -1.5} and found.lines("words.txt") == [["ein Tier"], ["Tier"]]


def test_a_document_on_one_line_is_cut_up_and_loses_no_word(tmp_path):
    text = " ".join(f"The ball x{n}." for n in range(1000)) + "".join(f" ball y{n}" for n in range(6000))
    found = indexed(semeval(tmp_path / "s", "", text, "ball"), form="token")
    assert found.counts == {"ball": [7000, 7000]} and max(map(len, found.lines("text.txt")[0])) <= 5000


def test_usage_graphs_with_year_ranges_and_relatedness(tmp_path):
    rows = "".join(f'rev\t{years}\t"En rev og rev\t4:7\r\n' for years in ("1970-2015", "1929-1965", "2016-2020"))
    stats = "lemma\tgrouping\tCOMPARE\nrev\t1929-1965_1970-2015\t3.5\nrev\t1970-2015_2016-2020\t1\n"
    folder = write(tmp_path / "g", {"data/rev/uses.tsv": HEADER + rows, "stats/stats_groupings.tsv": stats})
    with pytest.raises(InputError, match="groupings 1929-1965, 1970-2015, 2016-2020"):
        indexed(folder)
    found = indexed(folder, groupings=("1929-1965", "1970-2015"))
    assert found.index.data.gold == {"rev": -3.5} and found.written("rev") == [['"En [rev] og rev']] * 2


def test_dwug_italian_writes_its_two_groupings_as_one_number(tmp_path):
    rows = "".join(f"pilota\t{grouping}\tUn pilota\t3:9\r\n" for grouping in "12")
    stats = "lemma\tgrouping\tchange_graded\npilota\t12\t0.5\n"
    folder = write(tmp_path / "g", {"data/pilota/uses.csv": HEADER + rows, "stats/opt/stats_groupings.csv": stats})
    assert indexed(folder).index.data.gold == {"pilota": 0.5}


def test_a_usage_graphs_spans_are_checked_and_counted(tmp_path):
    rows = ["1\tThe path to the bank.\t4:8", '1\t"A ""big"" bank."\t8:12', "2\tOne bank.\t0:0", "2\tNothing.\t0:0"]
    found = indexed(write(tmp_path / "g", {"data/bank/uses.csv": HEADER + "".join(f"bank\t{row}\n" for row in rows)}))
    assert found.written("bank") == [['A "big" [bank].', "The path to the [bank]."], ["One [bank]."]]
    assert "2 uses had a wrong span" in found.notes and "Left out: 1 row whose span marks no word" in found.notes
