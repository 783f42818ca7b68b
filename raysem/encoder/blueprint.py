"""How an encoder was trained, which decides how it is read."""

import math
from pathlib import Path
from typing import Literal, TypedDict

from safetensors import safe_open

from raysem.encoder.settings import Count, Precision
from raysem.errors import InputError
from raysem.files import check_format, read_json, write_json
from raysem.settings import Settings

BLUEPRINT, TUNED_WEIGHTS = "raysem-encoder.json", "raysem-encoder.safetensors"
BLUEPRINT_FORMAT = 1
READOUT_BIAS = "readout.projection.bias"
MARKS = ("<t>", "</t>")
"""What XL-LEXEME, and the models that follow it, put around the target."""
_POOLINGS: dict[str, Literal["mean", "cls"]] = {"mean_tokens": "mean", "mean": "mean", "cls_token": "cls", "cls": "cls"}


class EncoderReading(TypedDict):
    """The arguments with which an `Encoder` is made to embed usages."""

    max_length: int
    layers: int | None
    precision: Precision


class Blueprint(Settings):
    """What is known of an encoder's training.

    `base` is the hub encoder, as `name@revision`, that a folder with no transformer of its own builds on.

    `layers` are those to read up to. With `sentence_pooling`, the target stands between `MARKS`, and the vector is the
    whole text's.
    """

    base: str | None = None
    layers: Count | None = None
    precision: Precision = "bfloat16"
    sentence_pooling: Literal["mean", "cls"] | None = None

    def write(self, folder: Path) -> None:
        write_json(folder / BLUEPRINT, {"format": BLUEPRINT_FORMAT, **self.model_dump()}, indent=2)


def depth(folder: Path) -> int | None:
    config = read_json(folder / "config.json")
    return config.get("num_hidden_layers", config.get("n_layers"))


def vector_size(folder: Path, wanted: int | None = None) -> int:
    """Of the encoder's own readout, or else of the `wanted` one, or else of its states."""
    if (folder / TUNED_WEIGHTS).is_file():
        with safe_open(folder / TUNED_WEIGHTS, "numpy") as tuned:
            if READOUT_BIAS in tuned.keys():  # noqa: SIM118 (it is no dictionary)
                return tuned.get_slice(READOUT_BIAS).get_shape()[0]
    config = read_json(folder / "config.json")
    return wanted or config.get("hidden_size", config.get("dim"))


def read_blueprint(folder: Path) -> Blueprint:
    """A tuned encoder is read at its last layer, and another three quarters up: those above serve its pre-training."""
    if (folder / BLUEPRINT).is_file():
        saved = read_json(folder / BLUEPRINT)
        check_format(folder / BLUEPRINT, saved.pop("format", None), BLUEPRINT_FORMAT)
        return Blueprint(**saved)
    if (folder.parent / "member.json").is_file():  # A model folder of format 1 has no blueprints.
        return Blueprint(precision="float32")
    if (folder / "modules.json").is_file():
        return _of_sentence_transformer(folder)
    layers = depth(folder)
    return Blueprint(layers=layers and math.ceil(layers * 3 / 4))


def _of_sentence_transformer(folder: Path) -> Blueprint:
    """Without marks, its sentence vector would be the same for each word of a text, so the target's tokens serve."""
    if not has_marks(folder):
        return Blueprint()
    modules = {module["type"].rpartition(".")[2]: module["path"] for module in read_json(folder / "modules.json")}
    file = folder / modules.get("Pooling", "1_Pooling") / "config.json"
    pooling = read_json(file) if file.is_file() else {}
    modes = [key.removeprefix("pooling_mode_") for key, on in pooling.items() if on is True and "_mode_" in key]
    modes = modes or [str(pooling.get("pooling_mode"))]
    if modules.keys() - {"Transformer", "Pooling", "Normalize"} or len(modes) > 1 or modes[0] not in _POOLINGS:
        raise InputError(
            f"{folder}: a model with target marks must end in mean or CLS pooling, as set in {file}, and this one "
            f"has {', '.join(modules)} with the pooling {' and '.join(modes)}. Use another encoder."
        )
    return Blueprint(sentence_pooling=_POOLINGS[modes[0]])


def has_marks(folder: Path) -> bool:
    files = [folder / name for name in ("added_tokens.json", "tokenizer_config.json", "tokenizer.json")]
    contents = (file.read_bytes() for file in files if file.is_file())
    return any(all(f'"{mark}"'.encode() in content for mark in MARKS) for content in contents)
