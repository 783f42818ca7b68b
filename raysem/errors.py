"""The errors that raysem reports to its users. A message names the place, the cause and the way out."""

import errno
import os
from collections.abc import Iterable
from difflib import get_close_matches


class RaysemError(Exception):
    """Work that could not be finished."""

    exit_status = 1


class InputError(RaysemError):
    """A file, an option or a config that has to be corrected."""

    exit_status = 2


class Interrupted(RaysemError):
    """Work that was stopped on request, and that the same command continues."""

    exit_status = 130

    def __init__(self, message: str = "Interrupted. Run the same command again to go on.") -> None:
        super().__init__(message)


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or all of them where none is near."""
    names = sorted(valid)
    nearest = get_close_matches(name.lower(), names, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(names)}."


def some(names: Iterable[object], limit: int = 5) -> str:
    """The first few of `names`, for a message."""
    shown = [str(name) for name in names]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit:,} more" if len(shown) > limit else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def is_disk_full(error: BaseException | None) -> bool:
    """Goes by the message, since torch, safetensors, SQLite and Ray each wrap the system's error in their own."""
    messages = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
    while error is not None:
        if any(message in str(error) for message in messages):
            return True
        error = error.__cause__ or error.__context__
    return False
