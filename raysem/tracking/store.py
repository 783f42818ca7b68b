"""Where the runs are kept: the workspace's own SQLite file, or any tracking URI."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from filelock import FileLock

from raysem.errors import InputError
from raysem.files import written_aside
from raysem.tracking.mlflow_private import create_schema, relocate

_SECRETS = re.compile(r"(?<=://)(?P<login>\S*)@|[?&;](?:password|pwd|token|secret)\w*=(?P<value>[^&;\s]*)", re.I)
_SCHEMES = ("http", "https", "sqlite", "postgresql", "mysql", "mssql", "arn")


def sqlite_uri(database: Path) -> str:
    return f"sqlite:///{quote(str(database))}"


@dataclass(frozen=True, repr=False)
class Store:
    """A place for runs. `given` may hold credentials, so it is shown only through `redact`."""

    given: str | None
    database: Path
    artifacts: Path

    @property
    def uri(self) -> str:
        return self.given or sqlite_uri(self.database)

    @property
    def is_server(self) -> bool:
        return not self.uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))

    def check(self) -> None:
        if self.uri.startswith("databricks"):
            raise InputError("raysem does not log to Databricks, whose experiments need paths. Give an MLflow server.")
        if re.split(r"[:+]", self.uri)[0] not in _SCHEMES:
            raise InputError(
                f"The tracking URI {self.redact(self.uri)} is not a server or a database. "
                "Give http(s)://HOST, sqlite:///FILE or postgresql://HOST/DATABASE."
            )

    def redact(self, text: str) -> str:
        """`text` without the URI's credentials."""
        text = _SECRETS.sub("", text)
        for found in _SECRETS.finditer(self.uri):
            if secret := found["value"] or (found["login"] or "").split(":", 1)[-1]:
                text = re.sub(rf"(?<!\w)({re.escape(secret)}|{re.escape(unquote(secret))})(?!\w)", "***", text)
        return text

    def client(self) -> Any:
        from mlflow import MlflowClient

        if not self.given:
            self.prepare()
        return MlflowClient(self.uri)

    def reach(self) -> None:
        try:
            self.client().search_experiments(max_results=1)
        except Exception as error:  # Each store has its own errors.
            cause = self.redact(str(error)).partition("\n")[0][:200]
            raise InputError(f"{self.redact(self.uri)} does not answer ({cause}). Check the tracking URI.") from None

    def prepare(self) -> None:
        """Make the workspace's database, or point its artifacts to where the workspace lies now."""
        self.artifacts.mkdir(parents=True, exist_ok=True)
        with FileLock(self.artifacts.parent / "mlflow.lock"):
            if not self.database.exists():
                # MLflow's own creation of the schema survives neither a race nor a kill.
                with written_aside(self.database, self.artifacts.parent) as aside:
                    create_schema(sqlite_uri(aside), self.artifacts.parent)
            relocate(self.database, self.artifacts)
