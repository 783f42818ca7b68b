"""`rank --out` touches nothing that raysem did not write, and refuses before the work."""

import os
import stat
import subprocess
import sys

import pandas as pd
import pytest
import tiny

from raysem.errors import InputError
from raysem.files import files_under
from raysem.notebook import rank
from raysem.pipeline.export import WRITTEN

TABLE = pd.DataFrame(
    [(group, line) for group in "ab" for line in tiny.corpus(group == "b", 4)], columns=["group", "text"]
)
SENSES = ["senses.tsv", "usages.tsv", "timeline.tsv", "turnover.tsv"]


def ranked(out, targets=tiny.WORDS[:3]):
    settings = {"change.sgns": {"dimensions": 4, "epochs": 1}, "change.controls": 0}
    return rank(TABLE, targets=targets, language="none", method="sgns", settings=settings, out=out)


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files_under(folder)}


def test_the_users_files_and_mode_stay_and_an_earlier_runs_files_go(tmp_path):
    (tmp_path / "answer").mkdir()
    own = {"theta.png": b"mine", "notes.txt": b"mine", "answer/mine.txt": b"mine"}
    for name, content in own.items():
        (tmp_path / name).write_bytes(content)
    tmp_path.chmod(0o700)
    ranked(tmp_path, ["absent", *tiny.WORDS[:3]])
    assert (tmp_path / "unscored.tsv").exists()
    ranked(tmp_path)
    written = {"report.html", "ranking.tsv", "words.json", "summary.json", WRITTEN, *SENSES}
    assert contents(tmp_path).keys() == {*own, *written, "answer/task1/table.txt", "answer/task2/table.txt"}
    assert own.items() < contents(tmp_path).items() and stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


@pytest.mark.parametrize("name", ["report.html", "summary.json", "unscored.tsv", "answer"])
def test_a_file_in_the_way_is_refused_before_the_work(tmp_path, name, capsys):
    (tmp_path / name).write_text("[1]")
    with pytest.raises(InputError, match=f"holds {name}, which raysem did not write"):
        ranked(tmp_path)
    assert contents(tmp_path) == {name: b"[1]"} and not capsys.readouterr().out


@pytest.mark.parametrize("listed", [True, False])
def test_its_own_files_are_replaced_until_the_user_changes_one(tmp_path, listed):
    """The first release wrote no list of its files."""
    for _ in range(2):
        ranked(tmp_path)
        if not listed:
            for name in (WRITTEN, *SENSES):
                (tmp_path / name).unlink()
    (tmp_path / "ranking.tsv").write_text("with my remarks")
    os.utime(tmp_path / "ranking.tsv", (0, (tmp_path / "summary.json").stat().st_mtime + 600))
    with pytest.raises(InputError, match=r"holds ranking\.tsv"):
        ranked(tmp_path)


@pytest.fixture
def periods(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "text.txt").write_text("The balta.")
    return tmp_path / "a", tmp_path / "b"


@pytest.mark.parametrize("option", ["--out", "--workspace"])
def test_a_place_inside_an_input_folder_is_refused(command, periods, tmp_path, option):
    places = {"--out": tmp_path / "out", "--workspace": tmp_path / "work"} | {option: periods[1] / "inside"}
    printed = command("rank", *periods, *(part for pair in places.items() for part in pair), status=2)
    assert f"read as text. Choose another {option}" in printed.err and not places[option].exists()


def test_the_runs_own_targets_are_not_overwritten(command, periods, tmp_path):
    ranked(out := tmp_path / "out")
    before = contents(out)
    printed = command("rank", *periods, "--targets", out / "ranking.tsv", "--out", out, status=2)
    assert "ranking.tsv is an input" in printed.err and contents(out) == before


def test_a_read_only_folder_is_refused_at_once(periods, tmp_path, unshare):
    (out := tmp_path / "out").mkdir()
    script = ["sh", "-c", 'mount -t tmpfs -o ro tmpfs "$0" && exec "$@"', out]
    rank = [sys.executable, "-m", "raysem", "rank", *periods, "--out", out, "--workspace", tmp_path / "work"]
    done = subprocess.run([*unshare, *script, *rank], capture_output=True, text=True)
    assert (done.returncode, "Choose another --out" in done.stderr) == (2, True) and not (tmp_path / "work").exists()
