"""From a table of dated text to the report: by the command, from a notebook, and in a browser."""

import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tiny
from scipy.spatial.distance import cosine
from sweeps import environment

from raysem.config.change import ChangeConfig
from raysem.encoder.model import Encoder
from raysem.errors import InputError
from raysem.notebook import rank

MARKUP = '</script><img src=x onerror="document.title=1">'
PERIODS = "1900-1909,1910-1919,1920-1929"
STABLE = [f"{a}{b}" for a in ("hap", "jus", "kol", "lun") for b in ("ta", "ko", "mu", "ri")]


@pytest.fixture(scope="module")
def speeches():
    """Thirty years, in the last ten of which balta moves from the first topic to the second."""
    rng = random.Random(0)

    def sentence(word, year):
        topic = int(year >= 1920) if word == "balta" else STABLE.index(word) % 3
        return f"{tiny.usage(rng, word, topic).text[:-2].capitalize()} with Zorro {MARKUP}."

    rows = [(f"<b>{y}</b>", y, " ".join(sentence(w, y) for w in ["balta", *STABLE] * 4)) for y in range(1900, 1930)]
    return pd.DataFrame(rows, columns=["id", "year", "text"])


@pytest.fixture(scope="module")
def ranked(speeches, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rank")
    speeches.to_csv(folder / "speeches.csv", index=False)
    command = [sys.executable, "-m", "raysem", "rank", "speeches.csv", "--periods", PERIODS, "--out", "changes"]
    command += ["--encoder", encoder, "--set", "change={candidates: 5, controls: 15, max_usages: 30}"]
    done = subprocess.run(command, cwd=folder, env=environment(folder / "home"), capture_output=True, text=True)
    assert done.returncode == 0 and "too small for firm answers" in done.stdout, done
    return folder


def test_the_whole_vocabulary_is_ranked_and_names_are_set_aside(ranked):
    ranking = pd.read_csv(ranked / "changes/ranking.tsv", sep="\t", index_col="word")
    assert {"balta", *STABLE, *tiny.TOPICS[2]} <= set(ranking.index) and ranking.score.is_monotonic_decreasing
    tested = ranking.dropna(subset="p_value")
    assert 15 <= len(tested) <= 20 and "balta" in tested.index and ranking.changed.drop(tested.index).isna().all()
    assert (tested.p_corrected >= tested.p_value).all() and (tested.low <= tested.score).all()
    assert ranking.loc["balta", ["count1", "count2", "count3"]].tolist() == [40, 40, 40]
    unscored = pd.read_csv(ranked / "changes/unscored.tsv", sep="\t", index_col="word")
    assert "names" in unscored.reason["zorro"] and "zorro" not in ranking.index
    assert list(ranked.glob("mlruns/artifacts/**/report.html"))


def test_a_notebook_gets_the_commands_ranking(ranked, speeches, encoder):
    settings = {"change.candidates": 5, "change.controls": 15, "change.max_usages": 30}
    found = rank(speeches, PERIODS, encoder=encoder, settings=settings)
    expected = pd.read_csv(ranked / "changes/ranking.tsv", sep="\t")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=1e-4)


def test_the_planted_word_alone_is_changed_and_is_explained(speeches):
    targets = ["balta", *STABLE[:3], "absent"]
    found = rank(speeches, PERIODS, targets=targets, language="none", method="sgns").set_index("word")
    assert found.changed.to_dict() == {word: word == "balta" for word in targets[:-1]}
    assert found.turned["balta"] == "1920-1929"
    assert {tuple(cluster["shares"]) for cluster in found.clusters["balta"]} >= {(0, 0, 1)}
    assert any(word in found.examples["balta"][2][0]["before"] for word in tiny.TOPICS[1])


def test_the_default_blend_by_hand(encoder):
    """Centred PRT looks from the other targets' usages, and SGNS weighs in by the size of the text."""
    targets, rng = tiny.WORDS[:4], random.Random(0)
    usages = {(w, p): [tiny.usage(rng, w, p * n % 3) for _ in range(5)] for n, w in enumerate(targets) for p in (0, 1)}
    table = pd.DataFrame([("ab"[p], u.text) for (_, p), own in usages.items() for u in own], columns=["group", "text"])
    settings = {"change.sgns_words": 1000, "change.embedding.layers": 2}
    found = rank(table, targets=targets, language="none", encoder=encoder, settings=settings).set_index("word")
    vectors = {key: Encoder(encoder, max_length=128).embed(own) for key, own in usages.items()}
    for word in targets:
        centre = np.concatenate([own for (other, _), own in vectors.items() if other != word]).mean(0)
        expected = cosine(*(vectors[word, period].mean(0) - centre for period in (0, 1)))
        assert found.centred_prt[word] == pytest.approx(expected, abs=1e-3)
    words = min(len(" ".join(own.text).replace(" .", "").split()) for _, own in table.groupby("group"))
    weights = pd.Series(ChangeConfig.model_fields["weights"].default, dtype=float)
    weights["sgns"] *= words / 1000
    np.testing.assert_allclose(found.score, found[weights.index].rank() @ weights / weights.sum(), atol=1e-4)


@pytest.mark.parametrize("method", ["sgns", "time-classifier", "circe", "encoder"])
def test_every_method_ranks_the_whole_vocabulary(speeches, encoder, method):
    settings = {"change.candidates": 2, "change.controls": 3, "change.classifier.max_sentences": 20}
    settings |= {"change.max_usages": 10, "change.sgns": {"dimensions": 8, "epochs": 1}}
    found = rank(speeches, "1900-1909,1920-1929", method=method, encoder=encoder, settings=settings)
    assert {"balta", *STABLE} <= set(found.word) and found.score.notna().all() and 3 <= found.p_value.count() <= 5
    assert found.usual_effect.isna().all()  # Three controls are too few.


def test_a_corpus_of_two_lines_gets_a_score_no_test_and_a_plain_warning(encoder, capsys):
    table = pd.DataFrame({"group": ["a", "b"], "text": ["The boat, a boat, my boat.", "Boat. Boat! The boat"]})
    found = rank(table, targets=["boat"], encoder=encoder)
    assert (found.word[0], found.count1[0], found.changed[0], found.p_value[0]) == ("boat", 3, 0, None)
    assert "too small for firm answers" in capsys.readouterr().out


def test_a_notebooks_error_names_the_row():
    with pytest.raises(InputError, match='The table, index 1: "soon" has no year'):
        rank(pd.DataFrame({"date": ["1900", "soon"], "text": "a"}), PERIODS)


def test_a_notebook_loads_neither_ray_nor_mlflow():
    code = "import sys, raysem.notebook; assert not {'ray', 'mlflow'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
