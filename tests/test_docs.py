"""The docs' commands and Python examples, run on tiny data and models that stand under the docs' own names.

A preset needs downloads and up to days, so `sweep` is a dry run, but for one tiny sweep that stands for the demo.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import pandas as pd
import pytest
import tiny
from indexed import write
from sweeps import Sweep, environment

import raysem

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SMALL = ["--set", "change={max_usages: 3, controls: 0, candidates: 2, sgns: {dimensions: 4, epochs: 1}}"]
SMALL += ["--set", "resources.cpus=1"]
OTHER_PROGRAMS = ("ray ", "srun ", "until ", "head=", "source ", "exec ", "pip ")


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.S | re.M)
    return [block for page in PAGES for block in pattern.findall(page.read_text(encoding="utf-8"))]


def commands():
    lines = (line for block in blocks("sh") for line in block.replace("\\\n", " ").splitlines())
    parts = (part.strip() for line in lines for part in line.split("&&"))
    found = (shlex.split(part, comments=True) for part in parts if not part.startswith(OTHER_PROGRAMS))
    return list(dict.fromkeys(shlex.join(words) for words in found if words))


@pytest.fixture(scope="module")
def folder(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "work"
    options = ("--set", "name=demo", "--set", "change=null", "--set", "pairs.variants={bi: {}}", "--trials", "1")
    with Sweep(project, folder, *options, name="demo") as sweep:
        sweep.run()
    for name in ("small", "large", "mlruns/sweeps/best-cpu/results/model"):
        shutil.copytree(sweep.folder.results / "model", folder / name)
    rows = [(year, line) for year in (1800, 2000) for line in tiny.corpus(year > 1900, 4)]
    pd.DataFrame(rows, columns=["date", "text"]).to_csv(folder / "speeches.csv", index=False)
    for name in ("1990s", "2020s"):
        shutil.copytree(project.parent / f"words/corpus{1 + (name == '2020s')}/token", folder / name)
    for name in ("dwug_en", "dwug_de", "semeval_english", "semeval_latin"):
        shutil.copytree(project.parent / "words", folder / "data" / name)
    write(folder, {f"novels/{name}.txt": "\n".join(tiny.corpus(name != "a", 4)) for name in "abc"})
    write(folder, {"novels.tsv": "file\tyear\na\t1850\nb\t1910\nc\t1950\n"})
    shutil.copy(project.parent / "words/targets.txt", folder / "words.txt")
    for name in ("truth.tsv", "context_free.tsv", "context_dependent.tsv", "blend.tsv"):
        shutil.copy(project.parent / "words/truth/graded.txt", folder / name)
    (folder / "pairs.csv").write_text(blocks("csv")[0])
    return folder


@pytest.mark.parametrize("line", commands())
def test_a_command(folder, line, command, monkeypatch, tmp_path):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("RAYSEM_DATA", str(tmp_path))
    line = re.sub(r"^(python -m raysem\.|scripts/(?=sweep))", "raysem ", line)
    program, *arguments = shlex.split(line)
    if program != "raysem":  # The scripts for development, which take long, and one line of Python.
        module = re.match(r"python -m (\S+)", line)
        if arguments[:1] == ["-c"]:
            subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
        else:
            assert (ROOT / (module[1].replace(".", "/") + ".py" if module else program)).is_file()
    elif arguments[0] == "sweep":
        shallow = ["--set", "pairs.settings={layers: null, frozen_layers: null}"] * ("encoder=mlruns" in line)
        assert "Ensemble task" in command(*arguments, *shallow, "--dry-run").out
    elif arguments[0] == "ui":
        assert "MLflow" in command(*arguments, "--help").out
    elif arguments[0] == "rank":
        rank = [
            sys.executable,
            "-m",
            "raysem",
            *arguments,
            *SMALL,
            *([] if "--model" in line else ["--model", "small"]),
        ]
        subprocess.run(rank, env=environment(tmp_path, RAYSEM_DATA=str(folder / "data")), check=True)
        assert len(pd.read_csv(Path(arguments[arguments.index("--out") + 1], "ranking.tsv"), sep="\t")) > 5
    else:
        assert command(*arguments).out


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example(folder, code, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr("raysem.pipeline.change.plan.SHIPPED", folder)
    exec(code, names := {})
    results = [names[name] for name in ("changes", "vectors", "same_meaning", "pairs") if name in names]
    assert results and all(len(result) for result in results)


def test_the_ways_of_adding_to_raysem(folder, tmp_path):
    shutil.copytree(Path(raysem.__file__).parent, tmp_path / "raysem", ignore=shutil.ignore_patterns("models"))
    touched = []
    for block in blocks("diff"):
        hunks = re.findall(r"--- (\S+)\n (.*\n)\+(.*\n)", block)
        touched.append(len({file for file, _, _ in hunks}))
        for file, anchor, added in hunks:
            text = (tmp_path / file).read_text(encoding="utf-8")
            assert text.count(anchor) == 1
            (tmp_path / file).write_text(text.replace(anchor, anchor + added), encoding="utf-8")
    assert touched == [1, 2, 1]
    pd.read_csv(folder / "speeches.csv").to_json(tmp_path / "table.jsonlines", orient="records", lines=True)
    rank = [
        sys.executable,
        "-m",
        "raysem",
        "rank",
        "table.jsonlines",
        "--targets",
        folder / "words.txt",
        "--out",
        "out",
    ]
    rank += ["--language", "none", "--model", folder / "small", *SMALL, "--set", "change.weights={farthest: 1}"]
    subprocess.run(rank, cwd=tmp_path, env=environment(tmp_path / "home"), check=True)
    word = json.loads((tmp_path / "out/words.json").read_text())["words"][0]
    assert word["farthest"] > 0 and word["clusters"][0]["spread"] > 0
    script = re.search(r'"#senses": ?"data:text/javascript;base64,([^"]+)', (tmp_path / "out/report.html").read_text())
    assert b"sense.spread" in b64decode(script[1])
