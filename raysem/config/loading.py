"""From a YAML file or a preset, and `--set` options, to a checked config."""

import os
import re
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

import raysem
from raysem.config.common import describe_problems
from raysem.config.defaults import current_defaults
from raysem.config.schema import Config
from raysem.data.text import read_lines
from raysem.errors import InputError, suggest
from raysem.pairs.manifest import NAMES, is_model
from raysem.plugins import beside, fingerprint, modules_of

MAX_VALUES = 100_000
MAX_DEPTH = 20

Tree = dict[str, Any]
"""A config as YAML gives it, before it is checked."""

_PATH_KEY = re.compile(
    r"pairs/(train|augment|senses|definitions|select|report|test|vectors|tagger|teacher/(model|texts))|"
    r"change/(embedding/model|search/embedding\.model/choices|senses/definitions)|plugins/[^/]+|"
    r"change/datasets/[^/]+(/(path|corpora|targets|gold|tune_words|metadata|labels))?"
)
_MAPPINGS_WITH_DEFAULTS = (
    "pairs.search",
    "pairs.variants",
    "change.weights",
    "change.unfamiliar_weights",
    "change.discovery_weights",
)
_NOT_PATHS = [(("vectors",), "sgns"), (("model",), "pairs"), (("definitions",), "auto")]
_ENCODER_KEY = re.compile(r".*[/.]encoder(/choices)?")


def presets() -> dict[str, Path]:
    """The presets lie in `tuning/` of a checkout, and inside the package once it is built."""
    package = Path(raysem.__file__).parent
    folder = package / "presets" if (package / "presets").is_dir() else package.parent / "tuning"
    return {file.stem: file for file in sorted(folder.glob("*.yaml"))}


def load_config(source: str, options: Iterable[str] = (), trials: int | None = None) -> Config:
    file = _find(source, Path.cwd())
    values = {"name": re.sub(r"[^\w.-]+|^\W", "_", file.stem)} | _read(file, ())
    return build_config(values, options, trials, source, file.parent)


def build_config(values: Tree, options: Iterable[str], trials: int | None, place: str, folder: Path = Path()) -> Config:
    """Apply `KEY=VALUE` options, whose values are YAML, and check the whole. Plug-ins may lie in `folder`."""
    over_defaults = _over_defaults({}, values, "", set())
    for option in options:
        key, equals, text = option.partition("=")
        if not equals or not key:
            raise InputError(f"--set {option}: expected KEY=VALUE, such as pairs.settings.epochs=2.")
        change = reduce(lambda inner, part: {part: inner}, reversed(_sections(key)), _parse(text, f"--set {key}"))
        change = _anchored(change, Path.cwd(), f"--set {key}")
        over_defaults = _over_defaults(values, change, key, over_defaults)
        values = _merged(values, change)
    if trials is not None:
        track = "pairs" if isinstance(values.get("pairs"), dict) else "change"
        if track == "change" and not _mapping(values, "change.search"):
            raise InputError(f"--trials is for a search, and {place} has none. For θ, set change.theta.trials.")
        values = _merged(values, {track: {"trials": trials}})
    try:
        config = Config.model_validate(_without_removed(_with_defaults(values, over_defaults)))
    except ValidationError as error:
        raise InputError("\n".join(f"{place}: {line}" for line in describe_problems(error).splitlines())) from None
    near = {module: beside(module, [folder.absolute(), Path.cwd()]) for module in modules_of(config.named_code)}
    found = {module: str(path) for module, path in near.items() if path} | config.plugins
    for module in near:
        fingerprint(module, Path(found[module]) if module in found else None)
    return config.model_copy(update={"plugins": found}) if found else config


def _sections(key: str) -> list[str]:
    """A key of change.search has dots of its own."""
    if searched := re.fullmatch(r"change\.search\.(.+?)(?:\.(low|high|log|choices))?", key):
        return ["change", "search", *filter(None, searched.groups())]
    return key.split(".")


def _find(source: str, base: Path) -> Path:
    if (base / source).is_file():
        return (base / source).resolve()
    if source not in presets():
        raise InputError(f"{source} is neither a file nor a preset. {suggest(source, presets())}")
    return presets()[source]


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        last = {key.value: key for key in keys}
        for key in keys:
            if last[key.value] is not key:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _parse(text: str, place: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{place}{line}: not valid YAML ({getattr(error, 'problem', error)}). Correct it.") from None


def _read(file: Path, children: tuple[Path, ...]) -> Tree:
    if file in children:
        raise InputError(f"{file} extends itself. Break the circle.")
    values = _anchored(_parse("".join(read_lines(file)), file), file.parent, file)
    if not isinstance(values, dict):
        raise InputError(f"{file}: expected keys such as pairs: or change: at the top. Start from a preset.")
    if (parent := values.pop("extends", None)) is None:
        return values
    inherited = _read(_find(str(parent), file.parent), (*children, file))
    inherited.pop("name", None)
    return _merged(inherited, values)


def _anchored(values: Any, base: Path, place: object) -> Any:
    """The values with every path made absolute, so that it means what it meant where it was written."""
    budget = iter(range(MAX_VALUES))

    def walk(value: Any, keys: tuple[str, ...], depth: int) -> Any:
        if next(budget, None) is None or depth > MAX_DEPTH:
            raise InputError(f"{place}: over {MAX_VALUES:,} values or {MAX_DEPTH} levels. Make it smaller.")
        if isinstance(value, dict):
            walked = {str(key): walk(item, (*keys, str(key)), depth + 1) for key, item in value.items()}
            named_by_paths = keys == ("pairs", "teacher", "texts")
            return {walk(key, keys, depth): item for key, item in walked.items()} if named_by_paths else walked
        if isinstance(value, list):
            return [walk(item, keys, depth + 1) for item in value]
        if not isinstance(value, str) or (keys[-1:], value) in _NOT_PATHS or value.startswith(("data:", "sotu:")):
            return value
        path, key = base / os.path.expanduser(value), "/".join(keys)  # noqa: PTH111 (Path's raises on ~nobody)
        if re.search(r"model(/choices)?$", key) and value in NAMES and not is_model(str(path)):
            return value
        is_folder = _ENCODER_KEY.fullmatch(key) and (path.is_dir() or value.startswith((".", "~")))
        return str(path.resolve()) if _PATH_KEY.fullmatch(key) or is_folder else value

    return walk(values, (), 0)


def _merged(base: Any, change: Any) -> Any:
    """Mappings merge key by key, and anything else replaces. So do an empty mapping and a searched range."""
    if isinstance(base, str) and isinstance(change, dict) and change:
        base = {"path": base}  # A data set given by its folder alone.
    if not (isinstance(base, dict) and isinstance(change, dict) and change):
        return change
    if (base.get("choices") and "low" in change) or (base.get("low") is not None and "choices" in change):
        return change
    return base | {key: _merged(base.get(key), value) for key, value in change.items()}


def _mapping(values: Tree, dotted: str) -> Any:
    track, name = dotted.split(".")
    return own.get(name) if isinstance(own := values.get(track), dict) else None


def _over_defaults(values: Tree, change: Tree, key: str, before: set[str]) -> set[str]:
    """The mappings whose given entries amend the default ones, once `change` has come as the option `key`.

    A mapping that is given whole takes the default's place. A single entry, or the removal of one, amends it.
    """
    amended = set()
    for dotted in _MAPPINGS_WITH_DEFAULTS:
        given = _mapping(change, dotted)
        entries = key.startswith(f"{dotted}.") or (isinstance(given, dict) and None in given.values())
        if (dotted in before and given != {}) or (entries and _mapping(values, dotted) is None):
            amended.add(dotted)
    return amended


def _with_defaults(values: Tree, amended: set[str]) -> Tree:
    for dotted in amended:
        if isinstance(given := _mapping(values, dotted), dict):
            (track, name), default = dotted.split("."), current_defaults()[dotted]
            if name == "search" and isinstance(fixed := values[track].get("settings"), dict):
                default = {key: span for key, span in default.items() if key not in fixed}
            values = values | {track: values[track] | {name: _merged(default, given)}}
    return values


def _without_removed(values: Tree) -> Tree:
    """In the sections whose keys are names, null takes an entry out."""
    for dotted in (*_MAPPINGS_WITH_DEFAULTS, "change.datasets", "change.search"):
        if isinstance(entries := _mapping(values, dotted), dict):
            track, section = dotted.split(".")
            kept = {name: entry for name, entry in entries.items() if entry is not None}
            values = values | {track: values[track] | {section: kept}}
    return values
