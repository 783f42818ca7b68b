"""`evaluate`, `blend`, and what results look like."""

import io
import json

import pytest

from raysem.report.page import write_page
from raysem.report.records import Score
from raysem.report.summary import tables
from raysem.report.terminal import Row, Terminal


@pytest.fixture
def files(tmp_path):
    def files(*contents):
        for number, content in enumerate(contents):
            (tmp_path / f"{number}.tsv").write_text(content)
        return [tmp_path / f"{number}.tsv" for number in range(len(contents))]

    return files


def test_missing_repeated_and_unknown_ids_are_handled_and_reported(command, files):
    printed = command("evaluate", *files("a\t1\na\t1\nb\t0\nc\t0\nz\t1\n", "a\t1\nb\t0\nc\t1\nd\t0\ne\tNA\n"), "--json")
    expected = {"accuracy": 0.5, "macro_f1": 0.5, "count": 4, "missing": 1, "unknown": 1, "repeated": 1, "blank": 1}
    assert json.loads(printed.out) == expected
    assert all(text in printed.err for text in ("count as wrong: d", "ignored: z", "count once: a"))


def test_a_ranking_is_scored_by_its_score_or_its_label_as_the_gold_demands(command, files):
    ranking = "word\tscore\tchanged\nA\t3\t1\nb\t2\t0\nc\t1\t0\n"
    assert command("evaluate", *files(ranking, "a\t.9\nb\t.1\nc\t.5\n")).out.startswith("spearman\t0.5000")
    assert command("evaluate", *files(ranking, "a\t1\nb\t0\nc\t1\n")).out.startswith("accuracy\t0.6667")


@pytest.mark.parametrize(
    ("prediction", "gold", "message"),
    [
        ("a\t1\na\t0\n", "a\t1\n", "line 2: a has another value on line 1"),
        ("a\t.5\nb\t.7\n", "a\t1\nb\t0\n", "holds graded scores"),
        ("a\t.5\nb\t.7\n", "c\t.1\nd\t.2\n", "share no word or id"),
        ("a\t.5\nb\t.5\n", "a\t.1\nb\t.2\n", "scores that differ"),
        ("a\t.5\nb\thigh\n", "a\t.1\nb\t.2\n", 'line 2: "high" is neither'),
    ],
)
def test_what_cannot_be_scored_is_refused(command, files, prediction, gold, message):
    assert message in command("evaluate", *files(prediction, gold), status=2).err


def test_blend(command, files, tmp_path):
    inputs, out = files("a\t.1\nb\t.2\nc\t.3\nd\t.4\n", "a\t9\nb\t7\nc\t8\n"), tmp_path / "new/answer.txt"
    assert "left out: d" in command("blend", *inputs, "--accuracy", 0.625, "--out", out).err
    assert out.read_text() == "a\t1.5\nb\t1.75\nc\t2.75\n"
    command("blend", *inputs, "--theta", 1, "--binary", "--out", out)
    assert out.read_text() == "a\t1\nb\t0\nc\t0\n"
    assert "from 0 to 1" in command("blend", *inputs, "--accuracy", 82, "--out", out, status=2).err
    assert "overwritten" in command("blend", *inputs, "--theta", 1, "--out", inputs[0], status=2).err


TRIAL = {"score": 0.5, "state": "complete"}
SUMMARY = {
    "name": "x",
    "notes": [],
    "warnings": [],
    "search": [],
    "pairs": {
        "synthetic": True,
        "trials": {"base": [TRIAL | {"params": {"lr_encoder": lr, "encoder": "$a^$"}} for lr in (1e-6, 1e-4)]},
        "members": {"base": {"trial": 0, "score": 0.5, "params": {"encoder": "$a^$"}}},
        "gates": {"j_gate": {"encoder": 0.75, "word": 0.25}},
        "worst_errors": [{"id": "1", "label": 1, "probability": 0.1, "texts": [["<i>", "<script>", ""]] * 2}],
    },
    "scores": [Score("base", metric, 0.5, 0.4, 0.6, True)._asdict() for metric in ("macro_f1", "accuracy")],
    "paper": {"title": "Table 9", "figures": {"base": {"macro_f1": 0.77}}},
    "change": {"a": {"synthetic": False, "words": 1, "changed": 0, "theta": None, "top": ["<script>[red]x"]}},
}
SUMMARY["change"]["a"] |= {"embedding": None, "weights": None, "familiarity": None, "periods": []}


def test_tables_call_gold_synthetic_and_stand_beside_the_papers():
    pairs, gates, paper = tables(SUMMARY)
    assert pairs.title == "Pairs (synthetic gold)" and pairs.rows[0][1] == "0.500 [0.40, 0.60]"
    assert gates.rows == [["j_gate", "0.750", "0.250"]]
    assert paper.rows == [["base", "0.500 (0.770)"]]


def test_words_stay_text_in_the_page_and_on_the_terminal(tmp_path, capsys):
    write_page(tmp_path, SUMMARY | {"change": {}}, {})
    page = (tmp_path / "report.html").read_text()
    assert "&lt;i&gt;<mark>&lt;script&gt;</mark>" in page and page.count("<img alt=") == 2
    Terminal().summary(SUMMARY)
    assert "<script>[red]x" in capsys.readouterr().out


def test_the_live_table_keeps_running_rows_in_view(monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    terminal = Terminal()
    terminal.console.file, terminal.console.size = io.StringIO(), (100, 12)
    with terminal.live(lambda: [Row("busy", "running", 1, 4, 90), *(Row(f"old-{n}", "done") for n in range(50))]):
        pass
    shown = terminal.console.file.getvalue()
    assert "0:01:30 left" in shown and "old-49" in shown and "old-1 " not in shown
