"""What the benchmarks share: the encoder, the data and a scratch folder."""

import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from raysem.data.cleaning import clean_pair
from raysem.data.downloads import data_home, fetch, source_named
from raysem.data.pair_files import read_pairs
from raysem.data.records import Pair
from raysem.data.vectors import VectorTable
from raysem.encoder.source import find_encoder
from raysem.pairs.lexicon import Lexicon, split_usage
from raysem.pairs.tagger import TAGGER

DEBERTA_LARGE = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16, "intermediate_size": 4096}
DEBERTA_LARGE |= {"relative_attention": True, "pos_att_type": ["c2p", "p2c"], "position_biased_input": False}


class Race(NamedTuple):
    """Each side may return figures to show. Among them, `seconds` replaces the time that the call took."""

    baseline: Callable[[], dict[str, Any] | None]
    raysem: Callable[[], dict[str, Any] | None]


def raysem_command(*arguments: object, code: Path | None = None) -> None:
    """Of the raysem in the folder `code`, or else of this one."""
    command = [sys.executable, "-m", "raysem", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=code)


class Bench:
    """With a `tokenizer`, the encoder is a random DeBERTa-large on the GPU."""

    def __init__(self, folder: Path, encoder: str, tokenizer: str | None) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.folder, self.cuda, self.device = folder, bool(tokenizer), "cuda" if tokenizer else "cpu"
        self.encoder = folder / "deberta-large" if tokenizer else find_encoder(encoder)
        if tokenizer:
            transformers.AutoTokenizer.from_pretrained(tokenizer).save_pretrained(self.encoder)
            with torch.device("cuda"):
                transformers.DebertaModel(transformers.DebertaConfig(**DEBERTA_LARGE)).save_pretrained(self.encoder)

    def scratch(self) -> Path:
        """An empty folder, in place of the last one."""
        shutil.rmtree(self.folder / "scratch", ignore_errors=True)
        (self.folder / "scratch").mkdir()
        return self.folder / "scratch"

    def kept(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def data(self, name: str) -> Path:
        return fetch(source_named(name), data_home() / name)

    def pairs(self, split: str, count: int | None = None) -> list[Pair]:
        """TempoWiC's, cleaned. Past their number, tweets of one word are paired anew, as in its test file."""
        pairs = [clean_pair(p) for p in read_pairs(self.data("tempowic") / f"{split}.data.jl") if not p.wrong_span]
        rng = random.Random(0)
        rng.shuffle(pairs)
        by_word = {word: [pair for pair in pairs if pair.word == word] for word in {pair.word for pair in pairs}}
        for pair in rng.choices(pairs, k=max((count or 0) - len(pairs), 0)):
            pairs.append(replace(pair, id=f"new-{len(pairs)}", second=rng.choice(by_word[pair.word]).second))
        return pairs[:count]

    def mcl_wic(self, split: str, count: int) -> list[Pair]:
        pairs = read_pairs(self.data("mcl_wic_en") / f"{split}.en-en.data")
        return random.Random(0).sample(pairs, count)

    @cached_property
    def lexicon_folder(self) -> Path:
        """NLTK's tagger, and random vectors as wide as the presets' GloVe."""
        folder, usages = self.kept(), (usage for pair in self.pairs("train") for usage in pair.usages)
        words = sorted({word.lower() for usage in usages for word in split_usage(usage).words})
        vectors = np.random.default_rng(0).normal(0, 0.3, (len(words), 200))
        VectorTable.write(folder / "vectors", zip(words, vectors, strict=True))
        shutil.copytree(self.data("nltk_data") / "taggers" / TAGGER, folder / "tagger")
        return folder

    def lexicon(self) -> Lexicon:
        return Lexicon(self.lexicon_folder)
