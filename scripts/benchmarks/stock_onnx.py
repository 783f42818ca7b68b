"""Usage vectors as one would get them from the docs of ONNX Runtime: fused, in int8, in batches sorted by length."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

from raysem.data.records import Usage

BATCH = 32


class _Layers(torch.nn.Module):
    """The word embeddings stay outside, since a multilingual model's would pass the 2 GB of an ONNX file."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, embedded: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        blocked = (1.0 - mask.unsqueeze(1).unsqueeze(2).float()) * -10_000.0
        return self.model.encoder(self.model.embeddings(inputs_embeds=embedded), attention_mask=blocked)[0]


class OnnxEncoder:
    def __init__(self, model: Any, tokenizer: Any, folder: Path) -> None:
        self.tokenizer, self.words = tokenizer, model.get_input_embeddings().weight.detach().numpy()
        model.set_attn_implementation("eager")
        plain, fused, short = (str(folder / f"{name}.onnx") for name in ("plain", "fused", "int8"))
        sample = torch.zeros(2, 9, self.words.shape[1]), torch.ones(2, 9, dtype=torch.int64)
        names = {"input_names": ["embedded", "mask"], "output_names": ["states"]}
        axes = {name: {0: "batch", 1: "length"} for name in ("embedded", "mask", "states")}
        torch.onnx.export(_Layers(model).eval(), sample, plain, dynamic_axes=axes, dynamo=False, **names)
        optimize_model(plain, "bert", model.config.num_attention_heads, model.config.hidden_size).save_model_to_file(
            fused
        )
        kind = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantize_dynamic(fused, short, per_channel=True, weight_type=QuantType.QInt8, extra_options=kind)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.session = onnxruntime.InferenceSession(short, options)

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        encoded = self.tokenizer([usage.text for usage in usages], truncation=True, max_length=128)
        order = np.argsort([len(ids) for ids in encoded["input_ids"]])
        vectors = np.empty((len(usages), self.words.shape[1]), np.float32)
        for rows in np.split(order, range(BATCH, len(order), BATCH)):
            batch = self.tokenizer.pad({"input_ids": [encoded["input_ids"][row] for row in rows]}, return_tensors="np")
            (states,) = self.session.run(
                None, {"embedded": self.words[batch["input_ids"]], "mask": batch["attention_mask"]}
            )
            for row, own in zip(rows.tolist(), states, strict=True):
                first, last = (encoded.char_to_token(row, char) for char in (usages[row].start, usages[row].end - 1))
                vectors[row] = own[first : last + 1].mean(0)
        return vectors
