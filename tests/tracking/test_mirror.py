"""The mirror, against MLflow's real SQLite store."""

from dataclasses import replace

import pytest
from mlflow.exceptions import MlflowException

from raysem.errors import InputError
from raysem.tracking.mirror import Mirror
from raysem.tracking.runs import Point, Run
from raysem.tracking.store import Store

PARENT = Run("sweep", "sweep", "sweep", "RUNNING", 1.0)
TRIAL = Run("a/0", "a-0", "trial", "RUNNING", 2.0, params={"x": 1}, points=[Point("loss", 0.5, 1, 3.0)])
LATER = replace(TRIAL, status="FINISHED", ended=5.0, points=[*TRIAL.points, Point("loss", 0.25, 2, 4.0)])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    return Store(None, folder / "mlflow.db", folder / "mlruns/artifacts")


def synced(store, name, *runs):
    mirror = Mirror(store, name=name, sweep_id=name)
    mirror.sync([PARENT, *runs])
    return mirror


def test_a_new_launch_continues_the_same_runs(store):
    first, second = synced(store, "again", TRIAL), synced(store, "again", LATER)
    assert first.run_ids == second.run_ids
    assert [point.value for point in store.client().get_metric_history(first.run_ids["a/0"], "loss")] == [0.5, 0.25]


def test_a_curve_that_grows_is_whole(store):
    (mirror := synced(store, "grows", TRIAL)).sync([PARENT, LATER])
    assert [point.value for point in store.client().get_metric_history(mirror.run_ids["a/0"], "loss")] == [0.5, 0.25]


def test_a_deleted_run_stays_deleted_and_blocks_nothing(store):
    mirror, client = synced(store, "deleted", TRIAL), store.client()
    client.delete_run(mirror.run_ids["a/0"])
    runs = [PARENT, LATER, replace(LATER, key="a/1", name="a-1")]
    with pytest.raises(MlflowException):
        mirror.sync(runs)
    mirror.sync(runs)
    assert {run.info.run_name for run in client.search_runs([mirror.experiment_id])} == {"sweep", "a-1"}


def test_a_deleted_experiment_is_followed_by_a_new_one(store):
    store.client().delete_experiment(synced(store, "gone", TRIAL).experiment_id)
    experiment = store.client().get_experiment(synced(store, "gone", LATER).experiment_id)
    assert experiment.name == "gone (2)" and len(store.client().search_runs([experiment.experiment_id])) == 2


@pytest.mark.parametrize(
    "uri", ["https://ann:s%40cret@host/x", "postgresql://ann:s@cret@host/x", "postgresql://host/x?password=s%40cret"]
)
def test_credentials_are_kept_out_of_messages(store, uri):
    shown = replace(store, given=uri).redact(f"Could not reach {uri} with s@cret.")
    assert "cret" not in shown and "://host/x" in shown


@pytest.mark.parametrize(
    ("uri", "cause"), [("./mlruns", "not a server or a database"), ("databricks://profile", "not log to Databricks")]
)
def test_a_file_store_and_databricks_are_refused(store, uri, cause):
    with pytest.raises(InputError, match=cause):
        replace(store, given=uri).check()
