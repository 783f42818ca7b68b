"""A user's own architecture, loss or distance, named as `module:object`.

A module is imported only once it is allowed: by the config that names it, or by whoever loads a model. So a model
folder, which names its architecture, cannot make raysem run code.
"""

import importlib
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Iterable
from functools import reduce
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from raysem.errors import InputError
from raysem.files import content_hash, read_json, write_json

REFERENCE = re.compile(r"(?P<top>[^\W\d]\w*)(\.\w+)*:\w+(\.\w+)*")
VARIABLE = "RAYSEM_PLUGINS"

_ABOUT = "plugin.json"
_allowed: dict[str, Path | None] = {}
_imported: dict[str, str] = {}


def modules_of(names: Iterable[object]) -> list[str]:
    """The top-level modules that some of these names refer to."""
    return sorted({found["top"] for name in names if (found := REFERENCE.fullmatch(str(name)))})


def beside(module: str, folders: Iterable[Path]) -> Path | None:
    """Its file or its package in the first of the folders that has one."""
    places = (own for folder in folders for own in (folder / f"{module}.py", folder / module))
    return next((own for own in places if own.is_file() or (own / "__init__.py").is_file()), None)


def _files(source: Path) -> list[Path]:
    return sorted(source.rglob("*.py")) if source.is_dir() else [source]


def fingerprint(module: str, source: Path | None) -> str:
    """Stands for its code. With no `source`, it is an installed one. Refuses what cannot be imported."""
    if source is None:
        if not importlib.util.find_spec(module):
            raise InputError(f"There is no module {module}. Put {module}.py beside the config, or install it.")
        return " ".join(version(name) for name in packages_distributions().get(module, ()))
    for file in _files(source):
        try:
            compile(file.read_bytes(), file, "exec")
        except (SyntaxError, OSError) as error:
            raise InputError(f"{file}: {error}. Correct it.") from None
    return content_hash(*_files(source))


def pack(folder: Path, module: str, source: Path | None) -> None:
    """A copy that can travel to the workers, and that no later edit changes."""
    write_json(folder / _ABOUT, module)
    for file in _files(source) if source else ():
        assert source
        target = folder / module / file.relative_to(source) if source.is_dir() else folder / f"{module}.py"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def allow_packed(folders: Iterable[Path]) -> None:
    for folder in folders:
        module = read_json(folder / _ABOUT)
        _allowed[module] = beside(module, [folder])


def allow(given: Iterable[Path | str]) -> None:
    """Each is a file, a package's folder, or the name of an installed module."""
    for path in map(Path, given):
        if not (path.exists() or str(path).isidentifier()):
            raise InputError(f"The plug-in {path} does not exist. Check the path.")
        _allowed[path.stem] = path.resolve() if path.exists() else None


def load(reference: str) -> Any:
    (module,), (dotted, _, name) = modules_of([reference]), reference.partition(":")
    allow(filter(None, os.environ.get(VARIABLE, "").split(os.pathsep)) if module not in _allowed else ())
    if module not in _allowed:
        raise InputError(
            f"This model needs {reference}, and raysem imports no code that you have not named. If you trust it, give "
            f"--plugin {module}.py, or set {VARIABLE} to that file."
        )
    if (source := _allowed[module]) and _imported.get(module) != (code := content_hash(*_files(source))):
        _import(module, source)
        _imported[module] = code
    try:
        return reduce(getattr, name.split("."), importlib.import_module(dotted))
    except (ImportError, AttributeError) as error:
        raise InputError(f"{reference} cannot be loaded ({error}). Correct its name, or its module.") from None


def _import(module: str, source: Path) -> None:
    """In place of any earlier version of it, which a notebook or a worker may hold."""
    for name in [name for name in sys.modules if name.partition(".")[0] == module]:
        del sys.modules[name]
    spec = importlib.util.spec_from_file_location(module, source / "__init__.py" if source.is_dir() else source)
    assert spec and spec.loader
    sys.modules[module] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[module])
