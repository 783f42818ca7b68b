"""Users train on their own sense-marked text, with a teacher, and the adapters alone then serve as a model."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import tiny
import yaml
from sweeps import Sweep, environment

from raysem.files import files_under, read_json
from scripts.ship import ship

COMMIT = "b" * 40


def test_a_sweep_trains_adapters_which_rank_and_predict_over_the_hubs_encoder(project, encoder, tmp_path):
    shutil.copytree(encoder, tmp_path / "hub/models--some--encoder/snapshots" / COMMIT)
    (tmp_path / "text.txt").write_text("\n".join(tiny.corpus(True)))
    settings = {
        "encoder": f"some/encoder@{COMMIT}",
        "adapter_rank": 2,
        "vector_size": 16,
        "fgm_epsilon": 0,
        "epochs": 1,
    }
    pairs = {"senses": str(tiny.write_senses(tmp_path / "senses.tsv")), "variants": {"bi": {}}, "settings": settings}
    pairs |= {"teacher": {"model": str(encoder), "texts": {"text.txt": 500}}, "trials": 1, "search": {}}
    pairs["report"] = str(project.parent / "report.jsonl")
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump({"pairs": pairs, "resources": {"cpus": 1}}))
    variables = {"HF_HUB_CACHE": str(tmp_path / "hub")}
    with Sweep(tmp_path / "tiny.yaml", tmp_path / "w", **variables) as sweep:
        assert "pairs/teacher  done" in sweep.run() and sweep.check_mirror() == 4
    ship(sweep.folder.results, model := tmp_path / "adapters")
    assert sum(file.stat().st_size for file in files_under(model)) < 10_000

    def raysem(*arguments):
        command = [sys.executable, "-m", "raysem", *arguments]
        subprocess.run(command, env=environment(tmp_path / "home", **variables), cwd=tmp_path, check=True)

    raysem("predict", model, pairs["report"], "--details", "--out", "out.tsv")
    found, expected = (
        pd.read_csv(file, sep="\t").probability
        for file in (tmp_path / "out.tsv", sweep.folder.results / "predictions.tsv")
    )
    np.testing.assert_allclose(found, expected, atol=0.01)
    raysem("rank", project.parent / "words", "--model", model, "--out", "out", "--set", "change.max_usages=5")
    summary = read_json(Path(tmp_path / "out/summary.json"))
    expected = {"model": str(model), "encoder": f"some/encoder@{COMMIT}", "layers": 2, "precision": "bfloat16"}
    assert summary["change"]["words"]["embedding"] == expected and summary["version"]
