"""What a model folder holds, read without loading any of it."""

from pathlib import Path
from typing import NamedTuple

import raysem
from raysem.encoder.source import find_encoder
from raysem.errors import InputError
from raysem.files import check_format, read_json, write_json

MANIFEST = "raysem.json"
MODEL_FORMAT = 2
SHIPPED = Path(raysem.__file__).parent / "models"
NAMES = ("small", "large", "large-en")
"""The models that come with raysem."""
DEFAULT_MODEL = "small"


def is_shipped(model: str) -> bool:
    """A model folder of the user's own that has such a name comes first."""
    return model in NAMES and not _has_manifest(model)


def is_model(name: str) -> bool:
    return _has_manifest(name) or (name in NAMES and not Path(name, "config.json").is_file())


def _has_manifest(folder: str) -> bool:
    return any(Path(folder, place, MANIFEST).is_file() for place in ("", "model"))


class Manifest(NamedTuple):
    folder: Path
    members: list[str]

    @classmethod
    def read(cls, model: Path | str) -> "Manifest":
        """`model` is one of `NAMES`, a model's folder, or the results that hold one."""
        folder = SHIPPED / model if is_shipped(str(model)) else Path(model)
        folder = folder / "model" if (folder / "model" / MANIFEST).is_file() else folder
        if not (folder / MANIFEST).is_file():
            raise InputError(
                f"{folder}: not a raysem model, as it has no {MANIFEST}. Give {', '.join(NAMES)} or a sweep's "
                "results/model."
            )
        saved = read_json(folder / MANIFEST)
        check_format(folder / MANIFEST, saved.get("format"), MODEL_FORMAT)
        return cls(folder, saved["members"])

    def write(self) -> None:
        write_json(self.folder / MANIFEST, {"format": MODEL_FORMAT, "members": self.members}, indent=2)

    def member(self, name: str) -> Path:
        return self.folder / "members" / name

    def usage_encoder(self) -> Path:
        """The encoder of the first bi-encoder. The others were never trained on a text alone."""
        for folder in map(self.member, self.members):
            if read_json(folder / "member.json")["settings"]["architecture"] == "bi":
                return folder / "encoder"
        raise InputError(f"{self.folder} has no bi-encoder to measure with. Train one with the variant bi.")


def locate_encoder(name: str) -> Path:
    """The folder of a hub encoder or a local one, or of the bi-encoder in a model."""
    return find_encoder(str(Manifest.read(name).usage_encoder().absolute()) if is_model(name) else name)
