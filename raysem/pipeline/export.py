"""Copying a ranking's results into a folder of the user's, without touching any file that raysem did not write."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from raysem.config.schema import Config
from raysem.data.corpora import is_published
from raysem.errors import InputError, some
from raysem.files import content_hash, files_under, make_writable, read_json, write_json, written_aside
from raysem.pipeline.change.reading import has_given_parts
from raysem.pipeline.change.results import answer_files
from raysem.pipeline.sources import peek

WRITTEN = ".raysem-files.json"
"""The hashes of the files that raysem wrote into a folder, by their names."""
_FILES = ("report.html", "ranking.tsv", "words.json", "summary.json", "unscored.tsv", "spellings.tsv")
_SENSE_FILES = ("senses.tsv", "usages.tsv", "timeline.tsv", "turns.tsv", "turnover.tsv", "by-word.json")
_THETA_FILES = ("theta.tsv", "theta.png", "theta.svg")


def prepare_out(out: Path, config: Config, workspace: Path | None) -> None:
    """Make `out`, or refuse it before the work."""
    assert config.change
    ((name, dataset),) = config.change.datasets.items()
    inputs = {ref: path.resolve() for ref in dataset.references if (path := peek(ref, f"change.datasets.{name}"))}
    texts = [inputs[ref] for ref in dataset.corpora or () if ref in inputs]
    if dataset.path in inputs:
        source = inputs[dataset.path]
        texts += (
            [source / "corpus1", source / "corpus2"] if is_published(source) or has_given_parts(source) else [source]
        )
    for option, folder in (("--out", out), ("--workspace", workspace)):
        if inside := [text for text in texts if folder and folder.resolve().is_relative_to(text)]:
            raise InputError(f"{folder} lies in {inside[0]}, all of which is read as text. Choose another {option}.")
    names = [*_FILES, *_SENSE_FILES, *answer_files(name), *["vectors.npy"] * config.change.senses.vectors]
    names += _THETA_FILES if config.change.method == "circe" else ()
    for file in (out / own for own in {*names, *_written(out)}):
        if file.resolve() in inputs.values():
            raise InputError(
                f"{file} is an input, and would be overwritten. Copy it elsewhere, or choose another --out."
            )
    _refuse_others(out, names)
    make_writable(out)


def export_ranking(results: Path, out: Path) -> None:
    """Copy the one data set's ranking, its answer files, the summary and the report. Those of an earlier run go."""
    ranking = next((results / "rankings").iterdir())
    files = {
        file.relative_to(ranking if file.is_relative_to(ranking) else results).as_posix(): file
        for file in files_under(results)
        if not file.name.startswith(".")
    }
    _refuse_others(out, list(files))
    old, new = _written(out), {name: [content_hash(file)] for name, file in files.items()}
    _note(out, {name: old.get(name, []) + new.get(name, []) for name in old | new})  # In case of a kill from here on.
    for name, file in files.items():
        with written_aside(out / name) as aside:
            shutil.copyfile(file, aside)
    for name in old.keys() - new.keys():
        (out / name).unlink()
    _note(out, new)


def _note(out: Path, hashes: dict[str, list[str]]) -> None:
    with written_aside(out / WRITTEN) as aside:
        write_json(aside, hashes)


def _refuse_others(out: Path, names: list[str]) -> None:
    ours = _written(out)
    others = [name for name in names if name not in ours and ((out / name).exists() or (out / name).is_symlink())]
    others += {str(above) for name in names for above in Path(name).parents[:-1] if (out / above).is_file()}
    if others:
        raise InputError(
            f"{out} holds {some(others)}, which raysem did not write or which was changed since, and would be "
            "overwritten. Move that away, or choose another --out."
        )


def _written(out: Path) -> dict[str, list[str]]:
    """The files in `out` that are as raysem left them."""
    files: dict[str, list[str]] = {}
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):  # Then they are not raysem's.
        noted = read_json(out / WRITTEN) if (out / WRITTEN).exists() else dict.fromkeys(_of_first_release(out))
        for name, hashes in noted.items():
            file = out / name
            if file.is_file() and file.resolve() == out.resolve() / name:
                found = content_hash(file)
                files |= {name: [found]} if hashes is None or found in hashes else {}
    return files


def _of_first_release(out: Path) -> Iterator[str]:
    """raysem 0.1 kept no list. Its summary names the files, and they have its time unless they were changed."""
    summary, made = read_json(out / "summary.json"), (out / "summary.json").stat().st_mtime
    for name, ranking in summary["change"].items() if summary["format"] == 1 and "config" in summary else ():
        for own in (*_FILES, *(_THETA_FILES if ranking["theta"] is not None else ()), *answer_files(name)):
            if (out / own).is_file() and abs((out / own).stat().st_mtime - made) < 60:
                yield own
