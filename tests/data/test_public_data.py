"""The published files, which are not in the repository. RAYSEM_TEST_DATA names a folder that holds them."""

import json

import pytest
from indexed import indexed
from sweeps import Sweep

from raysem.config.loading import load_config
from raysem.data.pair_files import find_split, read_pairs
from raysem.data.vectors import read_vectors
from raysem.files import read_json
from raysem.pairs.lexicon import Lexicon, split_usage
from raysem.pairs.tagger import TAGGER, nltk_tagger

CIRCE = load_config("circe-predictions")


@pytest.mark.parametrize(
    ("file", "pairs", "wrong_spans"),
    [
        ("tempowic/train.data.jl", 1428, 4),
        ("tempowic/validation.data.jl", 396, 0),
        ("tempowic/trial.data.jl", 20, 0),
        ("wic/train/train.data.txt", 5428, 1),
        ("wic/dev/dev.data.txt", 638, 0),
        ("wic/test/test.data.txt", 1400, 0),
        ("wic_superglue/val.jsonl", 500, 0),
        ("mcl_wic_en/training.en-en.data", 8000, 2),
        ("mcl_wic_en/dev.en-en.data", 1000, 0),
        ("mcl_wic_en/test.en-en.data", 1000, 0),
        ("am2ico/de/dev.tsv.gz", 500, 0),
        ("am2ico/tr/train.tsv.gz", 3904, 0),
    ],
)
def test_pairs(public, file, pairs, wrong_spans):
    read = read_pairs(public / file)
    assert len(read) == pairs and {pair.label for pair in read} == {0, 1}
    assert sum(bool(pair.wrong_span) for pair in read) == wrong_spans


@pytest.mark.parametrize("name", ["tempowic", "wic", "mcl_wic_en"])
def test_a_folder_stands_for_its_splits(public, name):
    assert find_split(public / name, "train").name.startswith("train")
    assert find_split(public / name, "report").name.startswith(("validation", "dev"))


@pytest.mark.parametrize(
    ("name", "targets", "sentences"),
    [("dwug_en", 46, 9107), ("dwug_de", 50, 9125), ("semeval_english", 37, 54_864), ("semeval_latin", 40, 587_195)],
)
def test_change_data(public, tmp_path, name, targets, sentences):
    found = indexed(public / name, cache=tmp_path)
    assert len(found.counts) == targets and found.index.data.gold.keys() == found.counts.keys()
    assert 0.9 * sentences < sum(found.survey.documents) <= sentences and all(map(all, found.counts.values()))
    if name == "semeval_latin":
        assert [round(sum(own) / 1e6, 1) for own in zip(found.survey.tokens, found.survey.repeats, strict=True)] == [
            1.9,
            9.0,
        ]


def test_tweets_get_nltks_own_tags(public, tmp_path):
    (tmp_path / "tagger").symlink_to(public / "nltk_data/taggers" / TAGGER)
    lexicon, reference = Lexicon(tmp_path), nltk_tagger(tmp_path / "tagger")
    for pair in read_pairs(public / "tempowic/validation.data.jl"):
        words = split_usage(pair.first).words
        assert lexicon.tags(words) == [tag for _, tag in reference.tag(words)]


def test_glove_and_the_tagger(public, tmp_path):
    assert [len(vector) for _, vector in read_vectors(next((public / "glove").glob("*25d*")))] == [25] * 11_925
    (tmp_path / "tagger").symlink_to(public / "nltk_data/taggers" / TAGGER)
    assert Lexicon(tmp_path).tags(["They", "wrote", "a", "song"]) == ["PRP", "VBD", "DT", "NN"]


def test_evaluate_agrees_with_tempowics_scorer(public, command):
    files = (public / "tempowic" / f"validation.{name}.tsv" for name in ("random-preds", "labels"))
    assert command("evaluate", *files).out.startswith("accuracy\t0.5000\nmacro_f1\t0.4932")


@pytest.mark.parametrize("name", CIRCE.change.datasets)
def test_blend_and_evaluate_give_circes_table_2(public, command, tmp_path, name):
    folder, accuracy = public / "circe_predictions" / name, CIRCE.change.datasets[name].accuracy
    free, dependent, blended = folder / "context_free.tsv", folder / "context_dependent.tsv", tmp_path / "blend.tsv"
    command("blend", free, dependent, "--accuracy", accuracy, "--out", blended)
    for metric, file in (("rho_sgns", free), ("rho_time_classifier", dependent), ("rho_heuristic", blended)):
        rho = json.loads(command("evaluate", file, folder / "truth.tsv", "--json").out)["spearman"]
        assert rho == pytest.approx(CIRCE.paper.figures[name][metric], abs=0.003)


def test_the_theta_search_reaches_circes_table_3(public, tmp_path):
    with Sweep("circe-predictions", tmp_path / "w", name="circe-predictions", RAYSEM_DATA=str(public)) as sweep:
        assert "CIRCE, Tables 2 and 3" in sweep.run("--set", "change.theta.trials=6")
    scores = {
        (s["subject"], s["metric"]): s["value"] for s in read_json(sweep.folder.results / "summary.json")["scores"]
    }
    for name, figures in CIRCE.paper.figures.items():
        assert sweep.ledger.best(f"theta/{name}").score >= figures["rho_oracle"] - 0.003
    assert scores["mean of submission", "rho_heuristic"] == pytest.approx(0.495, abs=0.003)
