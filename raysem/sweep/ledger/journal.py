"""The file under the ledger: Optuna's journal, with one writer and nothing lost to a kill or a full disk."""

import json
import os
from pathlib import Path
from typing import Any

from optuna.storages.journal import BaseJournalBackend

from raysem.errors import InputError


class Journal(BaseJournalBackend):
    """A journal file. Optuna's own file backend has a lock that outlives a kill, and would append to a torn line."""

    def __init__(self, path: Path) -> None:
        self._path = path
        content = path.read_bytes() if path.exists() else b""
        self._size = content.rfind(b"\n") + 1
        self._logs = []
        for number, line in enumerate(content[: self._size].splitlines(), 1):
            try:
                self._logs.append(json.loads(line))
            except ValueError:
                raise InputError(f"{path}, line {number} is damaged. Restore the file, or rename the sweep.") from None

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        return self._logs[log_number_from:]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        lines = [json.dumps(log, separators=(",", ":")) + "\n" for log in logs]
        with self._path.open("ab") as file:
            file.truncate(self._size)  # Cuts off what a kill or a full disk left of the last write.
            file.write("".join(lines).encode())
            file.flush()
            os.fsync(file.fileno())
            self._size = file.tell()
        self._logs.extend(map(json.loads, lines))
