"""Finding an encoder's files, in a folder or on the Hugging Face hub, without loading it."""

import re
from contextlib import suppress
from pathlib import Path

from raysem.encoder.blueprint import BLUEPRINT, MARKS, TUNED_WEIGHTS, depth, has_marks, read_blueprint
from raysem.encoder.settings import TrainingSettings
from raysem.errors import InputError
from raysem.files import content_hash, read_json

_VOCABULARY = ("tokenizer.json", "vocab.*", "*.model")
_TOKENIZER = (*_VOCABULARY, "tokenizer*.json", "special_tokens_map.json", "added_tokens.json", "merges.txt")
_SENTENCE_TRANSFORMER = ("modules.json", "*_Pooling/config.json")
_DECODES = re.compile(r"ForCausalLM|GPT\w*LMHeadModel")
_DECODERS = re.compile(r"gpt|llama|qwen|mistral|gemma|phi|opt$|bloom|falcon|olmo")
"""The usual ones. `Encoder` tries out any other family once it is loaded."""
NO_OFFSETS = "its tokenizer does not say where in the text its tokens stand"
_WEIGHTS = (
    ("model*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model*.bin", "pytorch_model.bin.index.json"),
)


def _present(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def _lacks(folder: Path) -> str | None:
    """The first thing that a whole transformer has, and the folder has not."""
    needed = {"config.json": ("config.json",), "vocabulary": _VOCABULARY, "weights": (_WEIGHTS[0][0], _WEIGHTS[1][0])}
    if _present(folder, ("vocab.json",)):  # Byte-pair encoding splits every word into letters without its merges.
        needed["merges.txt"] = ("merges.txt", "tokenizer.json", "*.model")
    return next((what for what, patterns in needed.items() if not _present(folder, patterns)), None)


def transformer_files(folder: Path) -> list[Path]:
    """The files that transformers reads."""
    weights = _present(folder, _WEIGHTS[0]) or _present(folder, _WEIGHTS[1])
    return [*_present(folder, ("config.json",)), *_present(folder, _TOKENIZER), *weights]


def tuning_files(folder: Path) -> list[Path]:
    """The files that loading reads besides: what raysem tuned, or how a model with target marks pools."""
    pools = read_blueprint(folder).sentence_pooling
    return _present(folder, (BLUEPRINT, TUNED_WEIGHTS, *(_SENTENCE_TRANSFORMER if pools else ())))


def tokenizer_key(folder: Path) -> str:
    """The same for folders whose tokenizers are the same."""
    return content_hash(*_present(folder, ("config.json", *_TOKENIZER)))


def _base(folder: Path) -> str | None:
    only_adapters = (folder / BLUEPRINT).is_file() and not (folder / "config.json").is_file()
    return read_blueprint(folder).base if only_adapters else None


def transformer_folder(folder: Path) -> Path:
    """`folder` itself, unless it holds only adapters over a hub encoder."""
    return find_encoder(base) if (base := _base(folder)) else folder


def own_layers(folder: Path) -> int | None:
    """The layers that an encoder of raysem's was cut to, of which its base may have more."""
    return read_blueprint(folder).layers if (folder / BLUEPRINT).is_file() else None


def is_local(name: str) -> bool:
    return Path(name).is_dir() or name.startswith(("/", "."))


def find_encoder(name: str) -> Path:
    """The folder of a local encoder, or of a hub model (`name` or `name@revision`), downloaded unless it is cached."""
    folder = Path(name).absolute() if is_local(name) else _from_hub(name)
    if not _base(folder):
        if lacking := _lacks(folder):
            raise InputError(
                f"{name}: no encoder here, as it has no {lacking}. Save a model and its tokenizer to it with "
                "save_pretrained."
            )
        _check_kind(name, folder)
    return folder


def _from_hub(name: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    repository, _, pinned = name.partition("@")
    revision = pinned or None
    try:
        config, modules = (
            try_to_load_from_cache(repository, f, None, revision) for f in ("config.json", "modules.json")
        )
        # `modules` is None while it is unknown whether this is a sentence-transformers model, which is read otherwise.
        if isinstance(config, str) and modules is not None and not _lacks(Path(config).parent):
            return Path(config).parent
        with suppress(EntryNotFoundError):
            hf_hub_download(repository, "modules.json", revision=revision)  # The cache notes its absence too.
        for weights in _WEIGHTS:
            patterns = {"allow_patterns": ["config.json", "bpe.codes", *_TOKENIZER, *_SENTENCE_TRANSFORMER, *weights]}
            folder = Path(snapshot_download(repository, revision=revision, ignore_patterns="[!0-9]*/*", **patterns))  # type: ignore[call-overload]
            if not (lacking := _lacks(folder)):
                return folder
        cause = f"it has no {lacking}"
    except Exception as error:  # The hub's client passes on its HTTP library's errors, which share no base class.
        cause = str(error).strip().partition("\n")[0]
    raise InputError(f"The encoder {name} could not be fetched ({cause}). Check the name, or give a local folder.")


def _check_kind(name: str, folder: Path) -> None:
    """Told from the files, so that the driver can refuse before any work, and without importing transformers."""
    config = read_json(folder / "config.json")
    kind, decodes = config.get("model_type"), _DECODES.search(" ".join(config.get("architectures") or ()))
    if config.get("is_encoder_decoder"):
        cause = f"it is an encoder-decoder ({kind}), which raysem cannot read"
    elif config.get("is_decoder") or decodes or _DECODERS.match(kind or ""):
        cause = f"it is a decoder ({kind}), in which a word sees nothing of the text to its right"
    elif (folder / "bpe.codes").is_file():
        cause = NO_OFFSETS
    elif has_marks(folder) and not read_blueprint(folder).sentence_pooling:
        cause = (
            f"it was trained with the marks {' and '.join(MARKS)}, but lacks the modules.json that says how it pools"
        )
    else:
        return
    raise InputError(f"{name} cannot serve as the encoder: {cause}. Use one such as FacebookAI/xlm-roberta-base.")


def with_revision(name: str) -> str:
    """A hub encoder as `name@commit`, which always means the same files. A folder's name stays as it is."""
    return name if is_local(name) else f"{name.partition('@')[0]}@{find_encoder(name).name}"


def check_fits(folder: Path, settings: TrainingSettings) -> None:
    """Refuse settings that ask for more layers or positions than the encoder has."""
    config = read_json(transformer_folder(folder) / "config.json")
    layers = own_layers(folder) or depth(transformer_folder(folder))
    # RoBERTa's family counts positions from 2.
    offset = 2 if config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet") else 0
    positions = config["max_position_embeddings"] - offset if "max_position_embeddings" in config else None
    for key, most in (("layers", layers), ("frozen_layers", settings.layers or layers), ("max_length", positions)):
        value = getattr(settings, key)
        if value and most and value > most:
            raise InputError(f"{key} is {value}, but {settings.encoder} allows {most} at most. Lower it.")
