"""Making a pair model of any architecture, and its folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file

from raysem import plugins
from raysem.errors import InputError
from raysem.files import read_json, write_json
from raysem.pairs.bi_encoder import BiEncoder
from raysem.pairs.cross_encoder import CrossEncoder
from raysem.pairs.experts import SymbolTable
from raysem.pairs.model import PairModel
from raysem.pairs.settings import ARCHITECTURES, Expert, PairSettings


def build_model(encoder: Path, settings: PairSettings, vocabularies: Mapping[Expert, SymbolTable]) -> PairModel[Any]:
    if settings.architecture not in ARCHITECTURES:
        if not isinstance(model := plugins.load(settings.architecture)(encoder, settings, vocabularies), PairModel):
            raise InputError(f"The architecture {settings.architecture} is no PairModel. Derive it from that class.")
        return model
    return (BiEncoder if settings.architecture == "bi" else CrossEncoder)(encoder, settings, vocabularies)


def save_member(model: PairModel[Any], folder: Path) -> None:
    model.encoder.save(folder / "encoder", model.settings.encoder)
    head = {name: weights for name, weights in model.state_dict().items() if not name.startswith("encoder.")}
    # cuDNN keeps an LSTM's weights in one block, which safetensors refuses to split.
    save_file({name: weights.cpu().clone() for name, weights in head.items()}, folder / "head.safetensors")
    write_json(folder / "member.json", {"settings": model.settings.model_dump(), "vocabularies": model.vocabularies})


def load_member(folder: Path, *, exact: bool = False) -> PairModel[Any]:
    """Ready to predict."""
    saved = read_json(folder / "member.json")
    # Format 1 has no precision: its models were trained and calibrated in float32.
    settings = {"precision": "float32"} | saved["settings"] | ({"precision": "exact"} if exact else {})
    known = {kind: SymbolTable(*vocabulary) for kind, vocabulary in saved["vocabularies"].items()}
    model = build_model(folder / "encoder", PairSettings(**settings), known)
    model.load_state_dict(model.encoder.state_dict(prefix="encoder.") | load_file(folder / "head.safetensors"))
    model.encoder.fix()
    return model
