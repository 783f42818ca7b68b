"""The figures on which the models and the default blend are chosen. None is from a data set that results report.

`python -m scripts.benchmarks.senses MEASURE,... MODEL... [--most N]` reads the data from RAYSEM_DATA.
"""

import argparse
import codecs
import random
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import simplemma
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import roc_auc_score

from raysem.change.blend import Blend
from raysem.change.distances import DISTANCES, Centre, unit
from raysem.change.familiarity import merged_words, separation
from raysem.change.settings import EmbeddingSettings
from raysem.config.loading import load_config
from raysem.corpus.concordance import view
from raysem.corpus.spelling import plain
from raysem.corpus.unlabelled import sample_pieces
from raysem.corpus.words import word_spans
from raysem.data.downloads import data_home
from raysem.data.pair_files import find_split, read_pairs
from raysem.data.records import Pair, Usage
from raysem.data.senses import read_semcor_file, read_senses
from raysem.data.text import split_words
from raysem.encoder.blueprint import read_blueprint
from raysem.encoder.model import Encoder
from raysem.pairs.manifest import locate_encoder
from raysem.pairs.splits import make_splits
from raysem.senses.dictionary import make_dictionaries
from raysem.senses.grain import read_grain
from raysem.senses.inventory import find_senses, means_of
from raysem.stats.metrics import spearman

MCL_WIC = "mcl_wic_*/dev.*.data"
FICTION = "klmnpr"
"""The Brown corpus's letters for its imaginative prose."""
LEAST, MOST = 6, 40
"""Usages of a lemma in each kind of prose."""


def held_out() -> list[Pair]:
    """The pairs of the lemmas that `small` and `large` were not trained on."""
    config = load_config("large")
    senses = [text for name in ("semcor", "wordnet") for text in read_senses(data_home() / name)]
    return make_splits([], [], None, [], senses=senses, held_out=config.pairs.held_out, seed=config.seed)[0].select


def am2ico() -> dict[str, list[Pair]]:
    folders = sorted(folder for folder in (data_home() / "am2ico").iterdir() if folder.is_dir())
    return {folder.name: read_pairs(find_split(folder, "report")) for folder in folders}


def pairs(encoder: Encoder, most: int | None) -> Iterator[tuple[str, float]]:
    """The AUC of the cosine."""
    files = sorted(data_home().glob(MCL_WIC))
    sets = {f"MCL-WiC {file.name[4:6]}": read_pairs(file) for file in files}
    sets |= {"AM2iCo": [pair for own in am2ico().values() for pair in own], "SemCor and WordNet": held_out()}
    for name, own in sets.items():
        own = random.Random(0).sample(own, min(most or len(own), len(own)))
        vectors = unit(encoder.embed([usage for pair in own for usage in pair.usages]))
        yield name, roc_auc_score([pair.label for pair in own], (vectors[::2] * vectors[1::2]).sum(1))


def views(encoder: Encoder, most: int | None) -> Iterator[tuple[str, float]]:
    """The mean AUC on MCL-WiC, as written and as `rank` shows a usage to the encoder."""
    sets = [random.Random(0).sample(read_pairs(file), most or 1000) for file in sorted(data_home().glob(MCL_WIC))]
    for reach in (None, 16, 8, 5):
        scores = []
        for own in sets:
            usages = [usage for pair in own for usage in pair.usages]
            vectors = unit(encoder.embed(viewed(usages, reach) if reach else usages))
            scores.append(roc_auc_score([pair.label for pair in own], (vectors[::2] * vectors[1::2]).sum(1)))
        yield f"{reach} words a side" if reach else "as written", np.mean(scores)


def gaps(encoder: Encoder, most: int | None) -> Iterator[tuple[str, float]]:
    """How far apart the centres of two senses lie in each language, on the scale of the grain."""
    for file in sorted(data_home().glob(MCL_WIC)):
        own = random.Random(0).sample(read_pairs(file), most or 1000)
        vectors = unit(encoder.embed(viewed([usage for pair in own for usage in pair.usages], 16)))
        cosines, same = (vectors[::2] * vectors[1::2]).sum(1), np.array([pair.label for pair in own], bool)
        yield f"MCL-WiC {file.name[4:6]}", 1 - cosines[~same].mean() / cosines[same].mean()


def viewed(usages: list[Usage], reach: int) -> list[Usage]:
    sides = [[[text[a:b] for a, b in word_spans(text)] for text in (own.before, own.after)] for own in usages]
    inner = Counter(word for before, after in sides for word in before[1:] + after)
    spellings = {word.lower(): word for word, _ in reversed(inner.most_common())}

    def spelt(words: list[str]) -> list[str]:
        return [plain(spellings.get(word.lower(), word)) for word in words]

    return [
        view(spelt(before[-reach:]), *spelt([own.target]), spelt(after[:reach]))
        for own, (before, after) in zip(usages, sides, strict=True)
    ]


def sense_shift(first: Counter[str], second: Counter[str]) -> float:
    """The graded gold of a word, from the counts of its senses on two sides."""
    return jensenshannon(*([own[sense] for sense in first | second] for own in (first, second)))


def blend(encoder: Encoder, _: int | None) -> Iterator[tuple[str, float]]:
    """ρ with the shift of the held-out lemmas' senses from SemCor's informative prose to its fiction."""
    words, found = {pair.word for pair in held_out()}, defaultdict(lambda: ([], []))
    for file in sorted(data_home().glob("semcor/**/tagfiles/*.xml")):
        for text, marks in read_semcor_file(file):
            for mark in (mark for mark in marks if mark.word in words):
                found[mark.word][file.name[3] in FICTION].append((Usage(text, mark.start, mark.end), mark.group))
    rng, gold, vectors = random.Random(0), {}, {}
    for word, kinds in found.items():
        if min(map(len, kinds)) >= LEAST:
            kinds = [rng.sample(own, min(len(own), MOST)) for own in kinds]
            gold[word] = sense_shift(*(Counter(group for _, group in own) for own in kinds))
            vectors[word] = [encoder.embed(viewed([usage for usage, _ in own], 16)) for own in kinds]
    centre = Centre.of(np.concatenate(own) for own in vectors.values())
    parts = {
        name: {
            word: distance.measure(*(rows - distance.centred * centre.without(np.concatenate(own)) for rows in own))
            for word, own in vectors.items()
        }
        for name, distance in DISTANCES.items()
    }
    yield "lemmas", len(gold)
    for other, share in [("prt", 0), *((name, n / 4) for name in ("prt", "centred_prt") for n in range(1, 5))]:
        ranking = Blend(parts).ranking({"apd": 1 - share, other: share})
        yield f"apd {1 - share}, {other} {share}", spearman([ranking[word] for word in gold], list(gold.values()))


def definitions(encoder: Encoder, _: int | None) -> Iterator[tuple[str, float]]:
    """Whether the definition of a held-out lemma's sense is of the lexicographer file of most of its usages."""
    words, found = {pair.word for pair in held_out()}, defaultdict(list)
    for text, marks in read_senses(data_home() / "semcor"):
        for mark in (mark for mark in marks if mark.word in words and "_" not in mark.word):
            found[mark.word[:-2]].append((Usage(text, mark.start, mark.end), mark.sense.split(":")[1]))
    known, grain, right = (
        make_dictionaries(data_home() / "wordnet", list(found), encoder.embed),
        encoder.grain.distance,
        [],
    )
    for lemma in (lemma for lemma in known if len(found[lemma]) >= LEAST):
        usages, files = zip(*random.Random(0).sample(found[lemma], min(len(found[lemma]), 100)), strict=True)
        senses = find_senses(units := unit(encoder.embed(viewed(list(usages), 16))), grain)
        for sense, number in enumerate(known[lemma].nearest(means_of(units, senses, range(senses.max() + 1)), grain)):
            usual = Counter(np.array(files)[senses == sense]).most_common(1)[0][0]
            right.append(np.nan if number is None else known[lemma].files[number] == usual)
    yield from {
        "senses": len(right),
        "with a definition": np.isfinite(right).mean(),
        "right": np.nanmean(right),
    }.items()


def languages(encoder: Encoder, _: int | None) -> Iterator[tuple[str, float]]:
    """The separation of merged words, from which a blend's familiarity follows."""
    texts = {name: sample_pieces(data_home() / name, 200_000, 0) for name in ("semcor", "eltec_deu")}
    for name in ("semcor", "eltec_deu"):
        texts[f"{name}, enciphered"] = [codecs.encode(text, "rot13") for text in texts[name]]
    for name, language in (("semcor", "en"), ("eltec_deu", "de")):
        lemmas = ([simplemma.lemmatize(word, language) for word in split_words(text)] for text in texts[name])
        texts[f"{name}, as lemmas"] = list(map(" ".join, lemmas))
    texts |= {f"am2ico {code}": [pair.first.text for pair in own] for code, own in am2ico().items()}
    for name, own in texts.items():
        if usages := merged_words([own], 0):
            yield name, separation(encoder.embed(viewed(usages, 12)))


if __name__ == "__main__":
    measures = {function.__name__: function for function in (pairs, views, gaps, blend, definitions, languages)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", help=f"of {', '.join(measures)}, joined by commas")
    parser.add_argument("models", nargs="+", help="models or encoders")
    parser.add_argument("--most", type=int, help="pairs of each set")
    parser.add_argument("--precision")
    arguments = parser.parse_args()
    for model in arguments.models:
        folder, given = locate_encoder(model), EmbeddingSettings(precision=arguments.precision)
        loaded = Encoder(folder, **given.reading(read_blueprint(folder))).fix()
        loaded.grain = read_grain(folder)
        for measure in arguments.measures.split(","):
            for name, value in measures[measure](loaded, arguments.most):
                print(f"{model}\t{name}\t{value:.3f}", flush=True)
