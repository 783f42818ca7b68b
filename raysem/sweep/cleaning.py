"""What takes a workspace's disk, and removing what is no longer wanted. Only raysem's own files are ever removed."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from raysem.errors import InputError
from raysem.files import files_under, read_json, remove
from raysem.pipeline.workspace import SweepFolder, Workspace

_KEY = re.compile(r"[0-9a-f]{24}(\.checkpoints)?")
_RESULT = re.compile(
    r"\.stage\.json|summary\.json|by-word\.json|report\.html|winners\.yaml|(answer/)?(test-)?predictions\.tsv|"
    r"answer/task[12]/[^/]+\.txt|model/(raysem\.json|(members|lexicon)/.+)|rankings/[^/]+/(words\.json|vectors\.npy|"
    r"theta\.(png|svg)|(ranking|senses|usages|timeline|turns|turnover|unscored|spellings|theta)\.tsv)"
)
"""People leave notes and plots of their own among the results."""


class Holding(NamedTuple):
    what: str
    size: int
    goes: bool


def clean_workspace(workspace: Workspace, names: Sequence[str], *, dry_run: bool) -> list[Holding]:
    named = [workspace.sweep_named(name) for name in names]
    with ExitStack() as locks:
        for folder in () if dry_run else workspace.folders():
            try:
                locks.enter_context(FileLock(folder.lock, timeout=0))
            except Timeout:
                raise InputError(f"The sweep {folder.path.name} is running. Wait for it, or stop it.") from None
        kept = [folder for folder in workspace.folders() if folder not in named]
        cached = [path for path in workspace.cache.glob("*") if _KEY.fullmatch(path.name)]
        unknown = [folder.path.name for folder in kept if not folder.needs.is_file()]
        needed = {path.name for path in cached} if unknown else {key for own in kept for key in read_json(own.needs)}
        why = f", for all that is known until {', '.join(unknown)} is run again" * bool(unknown)
        parts = {f"the sweep {own.path.name}": (_own_paths(own), own in named) for own in workspace.folders()}
        parts |= {
            f"the cache that sweeps need{why}": ([path for path in cached if path.name in needed], False),
            "the cache that no sweep needs": ([path for path in cached if path.name not in needed], True),
            "MLflow's runs and models": ([workspace.database, workspace.artifacts], False),
        }
        found = [Holding(what, _size(paths), goes) for what, (paths, goes) in parts.items()]
        for path in (path for paths, goes in parts.values() if goes and not dry_run for path in paths):
            _remove_whole(path, workspace)
    for folder in () if dry_run else named:
        remove(folder.lock)
        for path in [*sorted(folder.path.rglob("*/"), reverse=True), folder.path]:
            with suppress(OSError):  # It holds something of the user's.
                path.rmdir()
    return found


def _own_paths(folder: SweepFolder) -> list[Path]:
    results = files_under(folder.results) if folder.results.exists() else []
    own = [file for file in results if _RESULT.fullmatch(file.relative_to(folder.results).as_posix())]
    return [*own, folder.trials, folder.stages, folder.scratch, folder.needs, folder.receipt, folder.journal]


def _size(paths: Iterable[Path]) -> int:
    return sum(file.lstat().st_size for path in paths if path.exists() for file in files_under(path))


def _remove_whole(path: Path, workspace: Workspace) -> None:
    """A result in the cache is moved away first, since half of one would pass for done."""
    remove(path.rename(workspace.cache / f".aside-{path.name}") if path.parent == workspace.cache else path)
