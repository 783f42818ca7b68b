"""Folds, seeds, a final fit, a search of the change track and the docs' plug-ins in one sweep, and what follows it."""

import json
import re
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
import tiny
import yaml
from filelock import FileLock
from sklearn.metrics import f1_score
from sweeps import Sweep

from raysem.data.pair_files import write_pairs
from raysem.files import files_under, read_json

PLUGINS = re.search(r"```py\n(.*?)```", (Path(__file__).parents[2] / "docs/experiments.md").read_text(), re.S)[1]
SEARCH = {
    "sgns.window": {"low": 1, "high": 2},
    "embedding.layers": {"choices": [1, 2]},
    "weights.sgns": {"low": 0, "high": 9},
}


@pytest.fixture(scope="module")
def lab(project, encoder, tmp_path_factory):
    """It is killed once, in the middle of the search."""
    folder = tmp_path_factory.mktemp("lab")
    (folder / "mine.py").write_text(PLUGINS)
    write_pairs(folder / "pairs.jsonl", tiny.pairs(tiny.WORDS))
    pairs = {"train": "pairs.jsonl", "folds": 2, "final_fit": True, "trials": 2, "search": {}}
    pairs["settings"] = {"encoder": str(encoder), "epochs": 1, "mlp_size": 8, "lr_experts": 0.01}
    pairs["variants"] = {"base": {}, "linear": {"architecture": "mine:Linear", "loss": "mine:smoothed"}}
    change = {"datasets": {"words": str(project.parent / "words")}, "search": SEARCH, "trials": 6, "max_usages": 5}
    change |= {"weights": {"apd": 1, "mine:spread": 1}, "embedding": {"encoder": str(encoder)}, "controls": 0}
    change |= {"sgns": {"dimensions": 8, "epochs": 5}, "sgns_words": 1}
    (folder / "lab.yaml").write_text(
        yaml.safe_dump({"pairs": pairs, "change": change, "resources": {"cpus": 2}}, sort_keys=False)
    )
    with Sweep(folder / "lab.yaml", folder / "work", name="lab") as sweep:
        sweep.start().wait_for(lambda: sweep.folder.journal.exists() and "settings-2" in sweep.trials, pause=0.1)
        sweep.process.send_signal(signal.SIGKILL)
        sweep.process.wait()
        sweep.before = sweep.finished()
        sweep.run()
        sweep.summary = read_json(sweep.folder.results / "summary.json")
        sweep.scores = {(row["subject"], row["metric"]): row for row in sweep.summary["scores"]}
        yield sweep


def test_the_search_survives_a_kill_shares_its_stages_and_reports_other_words(lab):
    assert len(lab.before) > 10 and lab.before.items() <= lab.finished().items() and lab.check_mirror()
    trials = lab.ledger.trials("change/settings")
    assert [trial.state for trial in trials] == ["complete"] * 6 and {
        type(t.params["sgns.window"]) for t in trials
    } == {int}
    spaces = [stage for stage in lab.ledger.stages.values() if stage["name"] == "words/sgns-1-seed-0"]
    assert len(spaces) == len({trial.params["sgns.window"] for trial in trials})
    best, ranking = (
        lab.ledger.best("change/settings"),
        pd.read_csv(lab.folder.results / "rankings/words/ranking.tsv", sep="\t"),
    )
    reported = ranking.word.isin(read_json(lab.folder.results / "by-word.json")["change"]["words"]["gold"])
    chosen_on, shown = (own.score.corr(own.gold, method="spearman") for own in (ranking[~reported], ranking[reported]))
    assert (reported.sum(), best.score) == (6, pytest.approx(chosen_on))
    assert lab.scores["words", "rho_blend"]["value"] == pytest.approx(shown) and (ranking["mine:spread"] > 0).all()
    assert lab.summary["change"]["words"]["weights"].get("sgns", 0) == pytest.approx(best.params["weights.sgns"])


def test_folds_report_every_word_once_and_seeds_get_a_spread(lab):
    table = pd.read_csv(lab.folder.results / "predictions.tsv", sep="\t")
    assert sorted(table.id) == sorted(pair.id for pair in tiny.pairs(tiny.WORDS))
    assert lab.scores["ensemble", "macro_f1"]["value"] == pytest.approx(
        f1_score(table.true_label, table.label, average="macro")
    )
    folds = [set(lab.trials[f"base@fold{n}-0"].facts["by_word"]) for n in (1, 2)]
    assert folds[0].isdisjoint(folds[1]) and len(folds[0]) == len(folds[1]) == 6
    mean = lab.scores["base, mean of 2 seeds", "macro_f1"]
    assert mean["low"] <= mean["value"] <= mean["high"] and ("base, mean of 2 seeds", "macro_f1_sd") in lab.scores


def test_a_paired_difference_is_the_same_in_the_terminal_the_report_and_mlflow(lab, command):
    row = lab.scores["linear minus base", "macro_f1_difference"]
    means = [lab.scores[f"{name}, mean of 2 seeds", "macro_f1"]["value"] for name in ("linear", "base")]
    assert row["value"] == pytest.approx(means[0] - means[1]) and "linear minus base" in lab.output
    found = json.loads(
        command("compare", "lab:linear", f"{lab.folder.results}:base", "--workspace", lab.workspace, "--json").out
    )
    assert [found[0][key] for key in ("value", "low", "high")] == [row[key] for key in ("value", "low", "high")]
    page = (lab.folder.results / "report.html").read_text()
    assert page.index("The winners") < page.index('<main id="words">') < page.index("linear minus base")
    (run,) = (run for run in lab.runs()[1] if run.info.run_name == "ensemble")
    assert run.data.metrics["linear_minus_base.macro_f1_difference_low"] == row["low"]
    (found,) = json.loads(command("compare", "lab", "lab:mine:spread", "--workspace", lab.workspace, "--json").out)
    rhos = [lab.scores["words", f"rho_{part}"]["value"] for part in ("blend", "mine:spread")]
    assert (found["subject"], found["value"]) == ("words, 6 words", pytest.approx(rhos[0] - rhos[1]))
    assert "there is no bas." in command("compare", "lab", "lab:bas", "--workspace", lab.workspace, status=2).err


def test_the_model_is_the_final_fit_and_imports_only_what_is_named(lab, command, tmp_path, monkeypatch):
    steps = {name: trial.history[-1]["step"] for name, trial in lab.trials.items() if name.startswith("linear")}
    assert [step for name, step in steps.items() if "final" in name] == [12] and steps["linear@fold1-0"] == 5
    monkeypatch.setattr("raysem.plugins._allowed", {})
    monkeypatch.syspath_prepend(lab.config.parent)
    arguments = [
        "predict",
        lab.folder.results / "model",
        lab.config.parent / "pairs.jsonl",
        "--out",
        tmp_path / "a.tsv",
    ]
    assert "imports no code that you have not named" in command(*arguments, status=2).err
    assert "Wrote 96" in command(*arguments, "--plugin", lab.config.parent / "mine.py").out


def test_a_changed_plug_in_is_another_sweep_and_a_missing_one_is_refused_at_once(lab, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGINS + "# changed\n")
    output = lab.run("--set", f"plugins.mine={tmp_path}/mine.py", status=2)
    assert "pairs.plug-in data differs" in output and "change.plug-in data differs" in output
    assert "Put other.py beside the config" in lab.run("--set", "pairs.settings.loss=other:f", status=2)


def test_the_winners_config_repeats_them_and_clean_removes_only_what_is_raysems(lab, command, tmp_path):
    workspace = shutil.copytree(lab.workspace, tmp_path / "work")
    with Sweep(
        lab.folder.results / "winners.yaml", workspace, "--set", "pairs.final_fit=false", name="lab-winners"
    ) as again:
        again.run()
        for variant in ("base", "linear"):
            best = max((lab.ledger.best(f"pairs/{variant}@fold{n}") for n in (1, 2)), key=lambda trial: trial.score)
            assert again.trials[f"{best.subject}-0"].history[-1]["train_loss"] == best.history[-1]["train_loss"]
        ranking = "rankings/words/ranking.tsv"
        assert (again.folder.results / ranking).read_text() == (lab.folder.results / ranking).read_text()
        own = [workspace / "mlruns" / name for name in ("cache/notes.txt", "sweeps/lab/results/plot.png")]
        for file in own:
            file.write_text("mine")
        before, clean = files_under(workspace / "mlruns/cache"), ["clean", "lab", "--workspace", workspace]
        with FileLock(again.folder.lock):
            assert "lab-winners is running" in command(*clean, status=2).err
            assert "would go" in command(*clean, "--dry-run").out and files_under(workspace / "mlruns/cache") == before
        command(*clean)
        assert files_under(workspace / "mlruns/sweeps/lab") == own[1:] and own[0].exists()
        assert 0 < len(left := files_under(workspace / "mlruns/cache")) < len(before)
        assert "running" not in again.run() and files_under(workspace / "mlruns/cache") == left
