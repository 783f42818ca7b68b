"""Readers for change data sets: SemEval's and CIRCE's folders, and usage graphs."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from raysem.data.dated import TABLE_FORMATS
from raysem.data.records import ChangeData, Sentence
from raysem.data.scores import read_graded, read_words
from raysem.data.targets import Targets
from raysem.data.text import LONGEST_SENTENCE, plain_name, read_lines, short_sentences
from raysem.data.usage_graphs import read_usage_graphs, uses_files
from raysem.errors import InputError
from raysem.files import files_under

Form = Literal["lemma", "token"]

_LEADING_YEAR = re.compile(r"-?\d{1,4}\t")


def read_folder(
    folder: Path,
    *,
    form: Form | None = None,
    targets: list[str] | None = None,
    groupings: tuple[str, str] | None = None,
) -> ChangeData:
    """Read a data set's folder, in whichever published layout it has. Lemmas are preferred to tokens."""
    if uses_files(folder):
        data = read_usage_graphs(folder, groupings)
        return replace(data, targets=targets or data.targets)
    corpora: list[list[Path]]
    if (folder / "corpus1").is_dir():
        present: list[Form] = [name for name in ("lemma", "token") if (folder / "corpus1" / name).is_dir()]
        if form and present and form not in present:
            raise InputError(f"{folder}: there is no corpus1/{form}. Set form to {present[0]}.")
        form = form or (present[0] if present else "token")
        corpora = [[folder / name / form if present else folder / name] for name in ("corpus1", "corpus2")]
    elif all(corpora := [sorted(folder.glob(f"{name}.txt*"))[:1] for name in ("c1", "c2")]):
        form = form or "lemma"
    else:
        raise InputError(
            f"{folder}: not a data set folder. It needs corpus1/ and corpus2/ (SemEval), c1.txt and c2.txt (CIRCE) "
            "or data/*/uses.csv (usage graphs). Otherwise give a file or a folder for each period."
        )
    listed = _first(folder, "targets.txt", "targets.tsv")
    graded, binary = _first(folder, "truth/graded.txt", "truth.tsv"), _first(folder, "truth/binary.txt")
    gold = read_graded(graded) if graded else {}
    data = read_corpora(corpora, targets or (read_words(listed) if listed else list(gold)), form=form)
    return replace(data, gold=gold, binary_gold=read_graded(binary) if binary else {})


def read_corpora(periods: Sequence[Sequence[Path]], targets: list[str], *, form: Form = "token") -> ChangeData:
    """Corpora, each of text files or folders of them, with one sentence on each line."""
    files = [[file for path in paths for file in text_files(path)] for paths in periods]
    names = [f"corpus {number}" for number in range(1, len(files) + 1)]
    return ChangeData(tuple(partial(_sentences, own, form) for own in files), targets, files, form, names)


def without_year(line: str) -> str:
    year = _LEADING_YEAR.match(line)
    return line[year.end() :] if year else line


def _first(folder: Path, *names: str) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def text_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    files = [file for file in files_under(path) if not any(p.startswith(".") for p in file.relative_to(path).parts)]
    if not files:
        raise InputError(f"{path}: the folder is empty. Put this period's text files in it.")
    for file in files:
        if plain_name(file).endswith(tuple(TABLE_FORMATS.keys() - {".json"})):
            raise InputError(f"{file}: a table cannot be one of several corpora. Give one table with all periods.")
    return files


def _sentences(files: list[Path], form: Form, targets: Collection[str]) -> Iterator[Sentence]:
    read = Targets(targets).in_lemmas if form == "lemma" else Targets(targets).in_text
    for file in files:
        for line in read_lines(file):
            line = unicodedata.normalize("NFC", without_year(line))
            for piece in short_sentences(line) if len(line) > LONGEST_SENTENCE else (line,):
                if (sentence := read(piece)).words:
                    yield sentence
