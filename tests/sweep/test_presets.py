"""The papers' presets, each to its table, on tiny models and on data in the publishers' layouts."""

import gzip
import json
import re

import pytest
import tiny
from indexed import write
from sweeps import Sweep

from raysem.config.loading import load_config, presets

TABLES = [name for name in presets() if "-table" in name]


def tempowic(name, labels, words):
    pairs = tiny.pairs(words, 4)
    tweets = [[{"text": u.text, "text_start": u.start, "text_end": u.end} for u in pair.usages] for pair in pairs]
    rows = [{"id": p.id, "word": p.word, "tweet1": a, "tweet2": b} for p, (a, b) in zip(pairs, tweets, strict=True)]
    files = {
        f"{name}.data.jl": "\n".join(map(json.dumps, rows)),
        labels: "".join(f"{p.id}\t{p.label}\n" for p in pairs),
    }
    return {f"tempowic/{file}": text for file, text in files.items()}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    from nltk.tag import PerceptronTagger

    folder, wic = tmp_path_factory.mktemp("published"), tiny.pairs(["thing"], 4)
    files = tempowic("train", "train.labels.tsv", tiny.WORDS[:3]) | tempowic(
        "validation", "validation.labels.tsv", tiny.WORDS[3:6]
    )
    files |= tempowic("test-codalab-10k", "test.gold.tsv", tiny.WORDS[6:9])
    places = ["-".join(str(len(usage.before.split())) for usage in pair.usages) for pair in wic]
    files["wic/train/train.data.txt"] = "".join(
        f"thing\tN\t{at}\t{p.first.text}\t{p.second.text}\n" for p, at in zip(wic, places, strict=True)
    )
    files["wic/train/train.gold.txt"] = "".join(f"{'FT'[pair.label]}\n" for pair in wic)
    files["glove/glove.twitter.27B.200d.txt"] = "".join(f"{word} {n} 1 -1\n" for n, word in enumerate(tiny.TOPICS[0]))
    targets = tiny.WORDS[::3]
    for name in ("durel", "surel", "semeval_english", "semeval_german", "semeval_latin", "semeval_swedish"):
        files |= {
            f"{name}/corpus{n + 1}/lemma/c.txt.gz": gzip.compress("\n".join(tiny.corpus(n, 2)).encode()) for n in (0, 1)
        }
        listed, gold = ("targets.txt", "truth/graded.txt") if "semeval" in name else ("targets.tsv", "truth.tsv")
        files |= {
            f"{name}/{listed}": "\n".join(targets),
            f"{name}/{gold}": "".join(f"{w}\t{tiny.GOLD[w]}\n" for w in targets),
        }
    (tagger := PerceptronTagger(load=False)).train([[("the", "DT"), ("river", "NN")]], nr_iter=1)
    (place := folder / "nltk_data/taggers/averaged_perceptron_tagger_eng").mkdir(parents=True)
    for name, content in {
        "weights": tagger.model.weights,
        "tagdict": tagger.tagdict,
        "classes": [*tagger.classes],
    }.items():
        (place / f"averaged_perceptron_tagger_eng.{name}.json").write_text(json.dumps(content))
    return write(folder, files)


@pytest.mark.parametrize("name", TABLES)
def test_a_preset_runs_to_its_table(name, data, encoder):
    """Only the encoders and the length of the training differ from the paper's."""
    config = load_config(name)
    if config.pairs:
        options = [f"pairs.variants.{own}.encoder={encoder}" for own in config.pairs.variants]
        options += ["pairs.settings={epochs: 1, evaluations_per_epoch: 1}"]
    else:
        options = [f"change.datasets.{own}.encoder={encoder}" for own in config.change.datasets]
        options += ["change.sgns.epochs=1", f"change.theta.trials={min(config.change.theta.trials, 4)}"]
    arguments = [part for option in [*options, "resources.cpus=1"] for part in ("--set", option)]
    with Sweep(name, data / "work", *arguments, name=name, RAYSEM_DATA=str(data)) as sweep:
        table = sweep.run().partition(f"{config.paper.title}: this sweep (the paper)")[2]
    for subject, figures in config.paper.figures.items():
        (row,) = (line for line in table.splitlines() if re.match(rf" *{subject}  ", line))
        assert len(re.findall(r"\d\.\d{3} \(\d\.\d{3}\)", row)) == len(figures), row
