"""Finding an encoder's files, in a folder or on the Hugging Face hub, without loading it."""

import math
from pathlib import Path

from raysem.encoder.settings import TrainingSettings
from raysem.errors import InputError
from raysem.files import content_hash, read_json

_TOKENIZER = ("tokenizer*.json", "special_tokens_map.json", "added_tokens.json", "vocab.*", "merges.txt", "*.model")
_WEIGHTS = (
    ("model*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model*.bin", "pytorch_model.bin.index.json"),
)


def _present(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def encoder_files(folder: Path) -> list[Path]:
    """The files that loading reads, or none if the folder lacks a config, a tokenizer or weights."""
    weights = _present(folder, _WEIGHTS[0]) or _present(folder, _WEIGHTS[1])
    parts = [_present(folder, ("config.json",)), _present(folder, _TOKENIZER), weights]
    return [file for part in parts for file in part] if all(parts) else []


def tokenizer_key(folder: Path) -> str:
    """The same for folders whose tokenizers are the same."""
    return content_hash(*_present(folder, ("config.json", *_TOKENIZER)))


def find_encoder(name: str) -> Path:
    """The folder of a local encoder, or of a hub model, which is downloaded unless the hub's cache has it."""
    if Path(name).is_dir() or name.startswith(("/", ".")):
        if not encoder_files(Path(name)):
            raise InputError(f"{name}: no encoder here. Save a model and its tokenizer to it with save_pretrained.")
        return Path(name).absolute()
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, "config.json")
        if isinstance(cached, str) and encoder_files(Path(cached).parent):
            return Path(cached).parent
        for weights in _WEIGHTS:
            patterns = ["config.json", *_TOKENIZER, *weights]
            folder = Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))
            if encoder_files(folder):
                return folder
        cause = "it has no PyTorch weights or no tokenizer"
    except Exception as error:  # The hub's client passes on its HTTP library's errors, which share no base class.
        cause = str(error).strip().partition("\n")[0]
    raise InputError(f"The encoder {name} could not be fetched ({cause}). Check the name, or give a local folder.")


def depth(folder: Path) -> int | None:
    config = read_json(folder / "config.json")
    return config.get("num_hidden_layers", config.get("n_layers"))


def meaning_layer(folder: Path) -> int | None:
    """The layer at which to read an untuned encoder: three quarters up. Those above serve its pre-training task."""
    layers = depth(folder)
    return layers and math.ceil(layers * 3 / 4)


def check_fits(folder: Path, settings: TrainingSettings) -> None:
    """Refuse settings that ask for more layers or positions than the encoder has."""
    config = read_json(folder / "config.json")
    layers = depth(folder)
    # RoBERTa's family counts positions from 2.
    offset = 2 if config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet") else 0
    positions = config["max_position_embeddings"] - offset if "max_position_embeddings" in config else None
    for key, most in (("layers", layers), ("frozen_layers", settings.layers or layers), ("max_length", positions)):
        value = getattr(settings, key)
        if value and most and value > most:
            raise InputError(f"{key} is {value}, but {settings.encoder} allows {most} at most. Lower it.")
