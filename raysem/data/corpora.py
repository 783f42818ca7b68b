"""Readers for change data sets: SemEval's and CIRCE's folders, and usage graphs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from raysem.data.records import ChangeData, Part
from raysem.data.scores import read_graded, read_words
from raysem.data.text import plain_name
from raysem.data.usage_graphs import read_usage_graphs, uses_files
from raysem.errors import InputError
from raysem.files import visible_files

Form = Literal["lemma", "token"]


def is_published(folder: Path) -> bool:
    """Whether it has the layout of a published data set."""
    return bool(uses_files(folder)) or (folder / "corpus1").is_dir() or all(_circe_files(folder))


def _circe_files(folder: Path) -> list[list[Path]]:
    return [sorted(folder.glob(f"{name}.txt*"))[:1] for name in ("c1", "c2")]


def read_folder(
    folder: Path,
    *,
    form: Form | None = None,
    targets: list[str] | None = None,
    groupings: tuple[str, str] | None = None,
) -> ChangeData:
    """Read a data set's folder, in whichever published layout it has. Tokens are read with their lemmas beside them."""
    if uses_files(folder):
        data = read_usage_graphs(folder, groupings)
        return replace(data, targets={word: [] for word in targets} if targets else data.targets)
    corpora: list[list[Path]]
    if (folder / "corpus1").is_dir():
        present: list[Form] = [name for name in ("lemma", "token") if (folder / "corpus1" / name).is_dir()]
        if form and present and form not in present:
            raise InputError(f"{folder}: there is no corpus1/{form}. Set form to {present[0]}.")
        if not form and len(present) > 1:
            lemmas, tokens = (read_folder(folder, form=own, targets=targets) for own in present)
            return replace(tokens, as_lemmas=lemmas)
        form = form or (present[0] if present else "token")
        corpora = [[folder / name / form if present else folder / name] for name in ("corpus1", "corpus2")]
    else:
        corpora, form = _circe_files(folder), form or "lemma"
    listed = _first(folder, "targets.txt", "targets.tsv")
    graded, binary = _first(folder, "truth/graded.txt", "truth.tsv"), _first(folder, "truth/binary.txt")
    gold = read_graded(graded) if graded else {}
    data = read_corpora(corpora, targets or (read_words(listed) if listed else list(gold)), form=form)
    return replace(data, gold=gold, binary_gold=read_graded(binary) if binary else {})


def read_corpora(periods: Sequence[Sequence[Path]], targets: list[str], *, form: Form = "token") -> ChangeData:
    """Corpora, each of text files or folders of them, with one sentence on each line."""
    parts = [Part(paths[0].parent, [file for path in paths for file in _text_files(path)]) for paths in periods]
    names = [f"corpus {number}" for number in range(1, len(parts) + 1)]
    return ChangeData(parts, form, names, {word: [] for word in targets})


def _first(folder: Path, *names: str) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _text_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    if not (files := visible_files(path)):
        raise InputError(f"{path}: the folder is empty. Put this period's text files in it.")
    for file in files:
        if Path(plain_name(file)).suffix not in ("", ".txt", ".text"):
            raise InputError(f"{file}: this corpus must be .txt files with a sentence on each line. Move it away.")
    return files
