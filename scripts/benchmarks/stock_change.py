"""CIRCE as one would write it from the docs of gensim, transformers and SciPy."""

import random
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup


@torch.inference_mode()
def usage_vectors(model: Any, tokenizer: Any, corpus: Path, targets: Sequence[str], size: int) -> dict[str, list[Any]]:
    """Each sentence that holds a target is encoded once, in batches of `size`, and read at all its targets."""
    pattern = re.compile(rf"(?<![\w-])({'|'.join(targets)})(?![\w-])", re.IGNORECASE)
    lines, vectors = list(filter(pattern.search, corpus.read_text(encoding="utf-8").splitlines())), defaultdict(list)
    for at in range(0, len(lines), size):
        encoded = tokenizer(lines[at : at + size], padding=True, truncation=True, max_length=256, return_tensors="pt")
        states = model(**encoded).last_hidden_state
        for row, line in enumerate(lines[at : at + size]):
            for match in pattern.finditer(line):
                first, last = (encoded.char_to_token(row, char) for char in (match.start(), match.end() - 1))
                if last is not None:
                    vectors[match[0].lower()].append(states[row, first : last + 1].mean(0).numpy())
    return vectors


def sgns_distances(corpora: Sequence[Path], targets: Sequence[str], folder: Path | None) -> list[float]:
    """With a `folder`, the vectors pass through text files."""
    from gensim.models import KeyedVectors, Word2Vec

    spaces = []
    for corpus in corpora:
        sentences = [re.findall(r"\w+(?:-\w+)*", line) for line in corpus.read_text("utf-8").lower().splitlines()]
        workers = torch.get_num_threads()
        space = Word2Vec(sentences, sg=1, vector_size=300, window=10, negative=1, min_count=1, workers=workers).wv
        if folder:
            space.save_word2vec_format(str(folder / "vectors.txt"))
            space = KeyedVectors.load_word2vec_format(str(folder / "vectors.txt"))
        space.vectors = space.get_normed_vectors() - space.get_normed_vectors().mean(0)
        spaces.append(space)
    shared = [word for word in spaces[0].index_to_key if word in spaces[1]]
    rotation, _ = orthogonal_procrustes(spaces[0][shared], spaces[1][shared])
    return np.linalg.norm(spaces[0][list(targets)] @ rotation - spaces[1][list(targets)], axis=1).tolist()


def classifier_distances(
    encoder: Path, corpora: Sequence[Path], targets: Sequence[str], *, published: bool
) -> tuple[list[float], float]:
    """Each target's MPE, and the accuracy. As `published`, rows are padded to 128, and usages embedded one by one."""
    tokenizer, model = (
        AutoTokenizer.from_pretrained(encoder),
        AutoModelForSequenceClassification.from_pretrained(encoder),
    )
    lines, rng = [corpus.read_text(encoding="utf-8").splitlines() for corpus in corpora], random.Random(0)
    size = min(map(len, lines))
    rows = rng.sample([(line, period) for period, own in enumerate(lines) for line in rng.sample(own, size)], 2 * size)
    train, held_out = (
        [part[at : at + 16] for at in range(0, len(part), 16)]
        for part in (rows[2 * size // 5 :], rows[: 2 * size // 5])
    )

    def run(batch: list[tuple[str, int]]) -> Any:
        options = {"padding": "max_length" if published else True, "truncation": True, "max_length": 128}
        encoded = tokenizer([line for line, _ in batch], return_tensors="pt", **options)
        return model(**encoded, labels=torch.tensor([period for _, period in batch]))

    optimizer = torch.optim.AdamW(model.train().parameters(), 4e-5, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(train) // 20, len(train))
    for batch in train:
        run(batch).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.eval()
    with torch.inference_mode():
        hits = [
            p == row[1]
            for batch in held_out
            for p, row in zip(run(batch).logits.argmax(1).tolist(), batch, strict=True)
        ]
    first, second = (usage_vectors(model.base_model, tokenizer, c, targets, 1 if published else 16) for c in corpora)
    return [float(cdist(first[word], second[word]).mean()) for word in targets], float(np.mean(hits))


def published_circe(encoder: Path, data: Path, out: Path) -> None:
    corpora, targets = [data / "c1.txt", data / "c2.txt"], (data / "targets.txt").read_text().split()
    free = sgns_distances(corpora, targets, out)
    dependent, accuracy = classifier_distances(encoder, corpora, targets, published=True)
    theta = max(2 * accuracy - 1, 0)
    ranks = theta * rankdata(dependent) + (1 - theta) * rankdata(free)
    (out / "ranking.tsv").write_text("".join(f"{word}\t{rank}\n" for word, rank in zip(targets, ranks, strict=True)))


if __name__ == "__main__":
    published_circe(*map(Path, sys.argv[1:]))
