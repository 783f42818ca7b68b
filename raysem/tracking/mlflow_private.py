"""The private parts of MLflow that raysem relies on. tests/tracking/test_mirror.py fails when MLflow moves them."""

import sqlite3
from contextlib import closing
from pathlib import Path

_PLACES = (("experiments", "artifact_location"), ("runs", "artifact_uri"), ("logged_models", "artifact_location"))


def create_schema(uri: str, artifacts: Path) -> None:
    """A client would keep the file open, under a name that it is about to lose."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    SqlAlchemyStore(uri, artifacts.as_uri()).engine.dispose()


def relocate(file: Path, artifacts: Path) -> None:
    """MLflow stores absolute paths and has no call to change them. A copied workspace would write into its original."""
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        query = "SELECT experiment_id, artifact_location FROM experiments WHERE artifact_location LIKE ?"
        for experiment, old in database.execute(query, ["file://%/mlruns/artifacts/%"]).fetchall():
            if (new := f"{artifacts.as_uri()}/{old.rpartition('/')[2]}") != old:
                for table, column in _PLACES:
                    update = f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE experiment_id = ?"
                    database.execute(update, [old, new, experiment])
                database.execute(
                    "UPDATE model_versions SET storage_location = replace(storage_location, ?, ?)",
                    [f"{old}/", f"{new}/"],
                )
