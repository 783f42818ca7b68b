import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest
from sweeps import environment, free_port

from raysem.config.change import ChangeConfig
from raysem.config.defaults import current_defaults, with_defaults
from raysem.config.loading import load_config, presets
from raysem.config.schema import Config
from raysem.errors import InputError
from raysem.pipeline.order import preview
from raysem.pipeline.workspace import Workspace


@pytest.mark.parametrize("name", presets())
def test_every_preset_has_a_plan_before_anything_is_downloaded(name, command, tmp_path, monkeypatch):
    monkeypatch.setenv("RAYSEM_DATA", str(tmp_path / "data"))
    assert f"Sweep {name}" in command("sweep", name, "--dry-run", "--workspace", tmp_path / "workspace").out
    assert not list(tmp_path.iterdir())
    config = load_config(name)
    subjects = [*(config.pairs.variants if config.pairs else config.change.datasets), "ensemble", "mean of"]
    assert all(row.startswith(tuple(subjects)) for row in (config.paper.figures if config.paper else ()))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("pairs.settings.epoch=3", "pairs.settings: unknown key epoch. Did you mean epochs?"),
        ("pairs.search.lr_encodr={low: 1, high: 2}", "Did you mean lr_encoder?"),
        ("pairs.search.lr_encoder={low: 1e-3, high: 1e-4}", "low (0.001) must be under high (0.0001)"),
        ("pairs.search.fgm_epsilon={low: 0, high: 1, log: true}", "must start above 0"),
        ("pairs.search.pooling={choices: [mean, last]}", "'first', 'mean' or 'first_last', not 'last'"),
        ("pairs.search.epochs={low: 1, high: 3}", "both in settings and in search"),
        ("pairs.variants.wide.mlp_size=0", "variants.wide.mlp_size: Input should be greater than or equal to 1"),
        ("pairs.ensemble=[sgate]", "Did you mean s_gate?"),
        ("pairs.train=/nowhere/train.jl", "pairs.train: /nowhere/train.jl does not exist"),
        ("pairs.train=data:tempowik/train.data.jl", "Did you mean tempowic?"),
        ("pairs.settings.layers=3", "layers is 3"),
        ("change={method: encoder, embedding: {model: pairs}}", "Add the variant bi"),
        ("change={method: encoder, embedding: {model: /usr}}", "/usr: not a raysem model"),
        ("name=../up", "may hold only letters"),
        ("pairs.trials", "expected KEY=VALUE"),
        ("pairs.trials=[1", "not valid YAML"),
    ],
)
def test_a_bad_config_is_refused_before_ray_starts(project, command, tmp_path, option, message):
    assert message in command("sweep", project, "--set", option, "--workspace", tmp_path, status=2).err
    assert not list(tmp_path.iterdir())


def test_a_folder_with_no_text_is_refused_before_ray_starts(command, project, tmp_path):
    (folder := tmp_path / "code").mkdir()
    (folder / "a.py").write_text("import os\n")
    option, workspace = f"change.datasets.words.path={folder}", tmp_path / "w"
    printed = command("sweep", project, "--set", option, "--workspace", workspace, status=2)
    assert "does not read .py files" in printed.err and not workspace.exists()


def test_a_dead_cluster_is_refused_at_once(project, command, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    assert "No Ray cluster" in command("sweep", project, "--address", address, "--workspace", tmp_path, status=2).err


def test_a_missing_tagger_is_named(project, monkeypatch, tmp_path):
    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setenv("RAYSEM_DATA", str(tmp_path))
    with pytest.raises(InputError, match="raysem data get nltk_data"):
        preview(load_config(str(project), ["pairs.settings.experts=[pos]"]))


def test_paths_are_relative_to_where_they_are_written(project, tmp_path, monkeypatch):
    (tmp_path / "mine.yaml").write_text(f"extends: {project}\npairs: {{select: chosen.csv}}")
    monkeypatch.chdir("/usr")
    config = load_config(str(tmp_path / "mine.yaml"), ["pairs.report=other.csv"])
    assert (config.name, config.pairs.train) == ("mine", [str(project.parent / "train.jsonl")])
    assert (config.pairs.select, config.pairs.report) == (str(tmp_path / "chosen.csv"), "/usr/other.csv")


def test_a_variant_does_not_search_what_it_fixes():
    pairs = load_config(
        "demo", ["pairs.variants={plain: {fgm_epsilon: 0}, j_gate: {}}", "pairs.search.lr_experts=null"]
    ).pairs
    assert list(pairs.variant("plain").search) == ["lr_encoder"]
    assert pairs.variant("j_gate").settings.architecture == "j_gate"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2", "line 1: not valid YAML (seed is given twice)"),
        ("extends: bad.yaml", "extends itself"),
        ("a: &a [*a]", "levels"),
        ("", "expected keys"),
    ],
)
def test_broken_yaml(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        load_config(str(tmp_path / "bad.yaml"))


def test_under_ray_job_submit_the_workspace_leaves_rays_temporary_folder(tmp_path, monkeypatch):
    (scratch := tmp_path / "session/runtime_resources/working_dir_files/package").mkdir(parents=True)
    monkeypatch.chdir(scratch)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    assert Workspace.at(None).root == tmp_path / "raysem" and Workspace.at(Path("/data")).root == Path("/data")


def test_the_docs_name_every_key():
    schema, page = Config.model_json_schema(), (Path(__file__).parents[2] / "docs/config.md").read_text()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    assert not [key for key in keys if not re.search(rf"[`.]{key}[`:]", page)]


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["sweep", "smoke", "--dry-run"]])
def test_light_commands_import_nothing_heavy(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "raysem", *arguments]
    imports = subprocess.run(
        command, cwd=tmp_path, env=environment(tmp_path), capture_output=True, text=True, check=True
    )
    assert "raysem.cli" in imports.stderr and not re.search(
        r"\| +(torch|ray|mlflow|transformers)$", imports.stderr, re.M
    )


@pytest.mark.parametrize(
    ("options", "mapping", "expected"),
    [
        (["pairs.variants.bi={}"], "pairs.variants", ["base", "s_gate", "j_gate", "bi"]),
        (["pairs.variants.s_gate=null", "pairs.variants.bi={}"], "pairs.variants", ["base", "j_gate", "bi"]),
        (["pairs.variants={bi: {}}", "pairs.variants.base={}"], "pairs.variants", ["bi", "base"]),
        (["pairs.search.lr_encoder=null"], "pairs.search", ["fgm_epsilon", "lr_experts"]),
        (["pairs={search: {lr_encoder: null}}", "pairs.settings.fgm_epsilon=0"], "pairs.search", ["lr_experts"]),
        (["pairs.search.lr_encoder.high=1e-4"], "pairs.search", ["fgm_epsilon", "lr_encoder", "lr_experts"]),
        (["pairs.search.lr_encoder={choices: [0.1]}", "pairs.search={}"], "pairs.search", []),
        (["change.weights.mpe=1"], "change.weights", [*ChangeConfig.model_fields["weights"].default, "mpe"]),
        (["change.weights={prt: 1}"], "change.weights", ["prt"]),
        (["change.discovery_weights.screen=null"], "change.discovery_weights", ["sense_shift", "effect"]),
    ],
)
def test_one_entry_amends_a_default_mapping_and_a_whole_mapping_replaces_it(project, options, mapping, expected):
    assert list(attrgetter(mapping)(load_config(str(project), options))) == expected


def test_exact_reaches_every_encoder(project):
    config = load_config(str(project), ["pairs.variants.base.precision=int8", "exact=true"])
    parts = [config.pairs.variant(name).settings for name in config.pairs.variants]
    assert {part.precision for part in [*parts, config.change.classifier, config.change.embedding]} == {"exact"}


def test_a_sweep_keeps_its_recorded_defaults_in_all_that_the_config_leaves_open(project):
    config = load_config(str(project))
    assert with_defaults(config, current_defaults()) == config
    older = with_defaults(config, {"pairs.settings.epochs": 9, "pairs.settings.batch_size": 3, "change.gone": 1})
    assert (older.pairs.settings.epochs, older.pairs.settings.batch_size) == (2, 3) and older.change == config.change
