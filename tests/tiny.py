"""Tiny random encoders of each family, and a tiny invented language with known change."""

import random
from pathlib import Path

import yaml

from raysem.data.pair_files import write_pairs
from raysem.data.records import Mark, MarkedText, Pair, Usage
from raysem.data.tables import write_table

TOPICS = [
    ["river", "boat", "water", "fish", "shore", "wave", "sail", "harbour"],
    ["money", "loan", "price", "debt", "coin", "market", "trade", "profit"],
    ["music", "song", "drum", "choir", "tune", "dance", "note", "stage"],
]
WORDS = [f"{a}{b}" for a in ("bal", "dor", "fen", "gim") for b in ("ta", "ko", "mu")]
GOLD = {word: round(number / (len(WORDS) - 1), 2) for number, word in enumerate(WORDS)}
LETTERS = "abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ 0123456789 éü . , ! ' - @ # ( )"
FAMILIES = ("bert", "roberta", "xlm-roberta", "deberta", "deberta-v2")


def usage(rng, word, topic):
    before, after = (" ".join(rng.choices(TOPICS[topic], k=rng.randint(1, 6))) for _ in range(2))
    return Usage.between(f"the {before} ", word, f" of {after} .")


def pairs(words, per_word=8, seed=0):
    rng = random.Random(seed)
    return [
        Pair(f"{word}-{n}", word, usage(rng, word, n % 3), usage(rng, word, (n + n % 2) % 3), 1 - n % 2)
        for word in words
        for n in range(per_word)
    ]


def senses(words=WORDS, per_sense=4):
    """Each topic is a sense, and the first two are of one group. Every text marks its word and one of its company."""
    rng, texts = random.Random(0), []
    for word in words:
        for topic in [0, 1, 2] * per_sense:
            text, start, end = usage(rng, word, topic)
            company = text.split()[1]
            marks = [Mark(4, 4 + len(company), company, "only", "only")]
            texts.append(MarkedText(text, [*marks, Mark(start, end, word, f"s{topic}", f"g{topic // 2}")]))
    return texts


def write_senses(path):
    rows = [(m.word, m.sense, m.group, text, m.start, m.end) for text, marks in senses() for m in marks]
    write_table(path, rows, ["word", "sense", "group", "text", "start", "end"])
    return path


def corpus(later, per_word=40):
    """In the later period, each word moves to the second topic by its share in GOLD."""
    rng = random.Random(later)
    lines = [usage(rng, w, int(later and n < GOLD[w] * per_word)).text for w in WORDS for n in range(per_word)]
    lines += [usage(rng, "thing", n % 3).text for n in range(per_word * 15)]
    return rng.sample(lines, len(lines))


def _tokenizer(family):
    """The trainers of WordPiece and Unigram break ties anew in each run, so those vocabularies are written out."""
    import transformers

    letters = sorted(set(LETTERS) - {" "})
    stems, endings = sorted({word[:3] for word in WORDS}), sorted({word[3:] for word in WORDS})
    words = ["the", "of", "thing", *(word for topic in TOPICS for word in topic), *stems]
    if family == "bert":
        plain = [letter for letter in letters if letter.isascii() and not letter.isupper()]
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *plain, *words]
        pieces += [f"##{piece}" for piece in [*plain, *endings] if piece.isalnum()]
        return transformers.BertTokenizer({piece: number for number, piece in enumerate(pieces)})
    if family in ("roberta", "deberta"):
        blank = transformers.RobertaTokenizer() if family == "roberta" else transformers.DebertaTokenizer()
        return blank.train_new_from_iterator([*corpus(False), LETTERS], 300, show_progress=False)
    pieces = [(piece, -5.0) for piece in ["▁", *letters, *(f"▁{word}" for word in words), *endings]]
    if family == "xlm-roberta":
        return transformers.XLMRobertaTokenizer([(own, 0.0) for own in ("<s>", "<pad>", "</s>", "<unk>")] + pieces)
    return transformers.DebertaV2Tokenizer([(own, 0.0) for own in ("[PAD]", "[UNK]", "[CLS]", "[SEP]")] + pieces)


def write_encoder(folder, family="bert", width=16):
    import torch
    import transformers

    tokenizer = _tokenizer(family)
    relative = {"relative_attention": True, "pos_att_type": ["c2p", "p2c"], "position_biased_input": False}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        hidden_size=width,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=2 * width,
        max_position_embeddings=300,
        **(relative if family.startswith("deberta") else {}),
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def write_dataset(folder):
    for number in (1, 2):
        (folder / f"corpus{number}/token").mkdir(parents=True)
        (folder / f"corpus{number}/token/text.txt").write_text("\n".join(corpus(number == 2)))
    (folder / "truth").mkdir()
    (folder / "targets.txt").write_text("\n".join([*WORDS, "absent"]))
    (folder / "truth/graded.txt").write_text("".join(f"{word}\t{share}\n" for word, share in GOLD.items()))
    return folder


def write_project(folder: Path) -> Path:
    """An encoder, data for both tracks, and the config that is returned."""
    write_encoder(folder / "encoder")
    write_pairs(folder / "train.jsonl", pairs(WORDS[:9]))
    write_pairs(folder / "report.jsonl", pairs(WORDS[9:]))
    write_dataset(folder / "words")
    config = {
        "pairs": {
            "train": "train.jsonl",
            "report": "report.jsonl",
            "trials": 2,
            "prune_after": None,
            "settings": {"encoder": "./encoder", "experts": ["word"], "epochs": 2, "mlp_size": 8},
        },
        "change": {
            "datasets": {"words": "words"},
            "method": "circe",
            "max_usages": 10,
            "sgns": {"dimensions": 16, "window": 4, "negative": 5, "epochs": 20},
            "classifier": {"encoder": "./encoder", "max_sentences": 200},
            "theta": {"trials": 5},
        },
        "resources": {"cpus": 2},
    }
    (folder / "tiny.yaml").write_text(yaml.safe_dump(config))
    return folder / "tiny.yaml"
