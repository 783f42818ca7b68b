"""XL-LEXEME's recipe as one would write it from the docs of sentence-transformers: marked targets, and mean pooling.

`python -m scripts.benchmarks.stock_lexeme ENCODER TABLE TARGETS OUT` ranks the targets by APD.
"""

import random
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from sentence_transformers import SentenceTransformer

from .processor import has_bf16

MOST = 100
"""Usages of a period, as in raysem."""


def load(encoder: Path | str) -> SentenceTransformer:
    model = SentenceTransformer(str(encoder), device="cpu")
    model.max_seq_length = 128
    return model


def marked(text: str, start: int, end: int) -> str:
    """The marks are single tokens that the vocabulary has, so that the model's size stays as it is."""
    return f"{text[:start]}< {text[start:end]} >{text[end:]}"


def rank(encoder: Path, table: Path, targets: Path, out: Path) -> None:
    words, rng = pd.read_csv(targets, sep="\t").word.tolist(), random.Random(0)
    pattern, texts = re.compile(rf"(?<![\w-])({'|'.join(words)})(?![\w-])", re.IGNORECASE), {}
    for period, own in pd.read_csv(table).groupby("period").text:
        for sentence in re.split(r"(?<=[.!?])\s+", " ".join(own)):
            for found in pattern.finditer(sentence):
                texts.setdefault((found[0].lower(), period), []).append(marked(sentence, *found.span()))
    drawn = {key: rng.sample(own, min(len(own), MOST)) for key, own in sorted(texts.items())}
    model = load(encoder).to(torch.bfloat16 if has_bf16() else torch.float32)
    vectors = model.encode(
        [text for own in drawn.values() for text in own], convert_to_tensor=True, normalize_embeddings=True
    )
    each = vectors.float().split([len(own) for own in drawn.values()])
    scores = [1 - float((first @ second.T).mean()) for first, second in zip(each[::2], each[1::2], strict=True)]
    pd.Series(scores, sorted(words)).to_csv(out / "ranking.tsv", sep="\t")


def train(encoder: Path, pairs: Sequence[Any], folder: Path, every: float, watch: Callable[[Any], bool]) -> None:
    """One epoch, which ends early once `watch` says so. It gets a function from pairs to their cosines."""
    from datasets import Dataset
    from sentence_transformers import SentenceTransformerTrainer, SentenceTransformerTrainingArguments
    from sentence_transformers.sentence_transformer.losses import ContrastiveLoss
    from transformers import PrinterCallback, TrainerCallback

    def columns(pairs: Sequence[Any]) -> dict[str, list[str]]:
        return {side: [marked(*getattr(pair, side)) for pair in pairs] for side in ("first", "second")}

    def cosines(pairs: Sequence[Any]) -> Any:
        with torch.autocast("cpu", enabled=has_bf16()):
            first, second = (model.encode(texts, convert_to_tensor=True).float() for texts in columns(pairs).values())
        return torch.cosine_similarity(first, second).numpy()

    class Watch(TrainerCallback):
        watched = time.perf_counter()

        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            if time.perf_counter() - self.watched > every:
                control.should_training_stop, self.watched = watch(cosines), time.perf_counter()

    model, data = load(encoder), Dataset.from_dict(columns(pairs) | {"label": [pair.label for pair in pairs]})
    arguments = SentenceTransformerTrainingArguments(
        str(folder),
        per_device_train_batch_size=16,
        num_train_epochs=1,
        learning_rate=4e-5,
        warmup_steps=10,
        bf16=has_bf16(),
        use_cpu=True,
        report_to="none",
        save_strategy="no",
        disable_tqdm=True,
    )
    trainer = SentenceTransformerTrainer(model, arguments, data, loss=ContrastiveLoss(model), callbacks=[Watch()])
    trainer.remove_callback(PrinterCallback)
    trainer.train()


if __name__ == "__main__":
    rank(*map(Path, sys.argv[1:]))
