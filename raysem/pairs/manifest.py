"""What a model folder holds, read without loading any of it."""

from pathlib import Path
from typing import NamedTuple

from raysem.errors import InputError
from raysem.files import check_format, read_json, write_json

MANIFEST = "raysem.json"
MODEL_FORMAT = 1


class Manifest(NamedTuple):
    folder: Path
    members: list[str]

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """`folder` is a model's, or the results that hold one."""
        folder = folder / "model" if (folder / "model" / MANIFEST).is_file() else folder
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder}: not a raysem model, as it has no {MANIFEST}. Give a sweep's results/model.")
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
