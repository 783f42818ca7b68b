"""Usage vectors on a GPU, where the baseline is transformers in bf16 with batches sorted by length."""

import numpy as np
import torch
import transformers

from raysem.corpus.words import word_spans
from raysem.data.records import Usage
from raysem.encoder.model import Encoder

from .bench import Bench, Race

LARGE = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16, "intermediate_size": 4096}
BATCH = 256


def embed(bench: Bench, large: bool) -> Race:
    """A random encoder of the shape of the model `large`, and one usage in each text, so that no text is shared."""
    tweets = [usage.text for pair in bench.pairs("train") for usage in pair.usages]
    texts = [f"{number} {tweets[number % len(tweets)]}" for number in range(30_000 if large else 3000)]
    usages = [Usage(text, *spans[len(spans) // 2]) for text in texts if (spans := word_spans(text))]
    tokenizer, folder = transformers.AutoTokenizer.from_pretrained(bench.encoder), bench.kept()
    config = transformers.RobertaConfig(vocab_size=len(tokenizer), max_position_embeddings=514, **LARGE)
    with torch.device("cuda"):
        stock = transformers.RobertaModel(config).eval()
    for part in (stock, tokenizer):
        part.save_pretrained(folder)
    stock, encoder = stock.bfloat16(), Encoder(folder, max_length=128).fix().to("cuda")

    @torch.inference_mode()
    def baseline() -> dict[str, int]:
        encoded = tokenizer(texts, truncation=True, max_length=128)
        order, found = np.argsort([len(ids) for ids in encoded["input_ids"]]), []
        for rows in np.split(order, range(BATCH, len(order), BATCH)):
            batch = tokenizer.pad({"input_ids": [encoded["input_ids"][row] for row in rows]}, return_tensors="pt")
            places = [encoded.char_to_token(row, usages[row].start) or 0 for row in rows.tolist()]
            found.append(stock(**batch.to("cuda")).last_hidden_state[range(len(rows)), places])
        return {"usages": len(torch.cat(found).float().cpu())}

    return Race(baseline, lambda: {"usages": len(encoder.embed(usages))})
