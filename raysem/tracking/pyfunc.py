"""The pair ensemble as an MLflow model."""

import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def log_model(client: Any, run_id: str, folder: Path) -> None:
    """Log a model folder as `runs:/<run_id>/model`. MLflow's own `log_model` would make a new model on each call."""
    from mlflow import pyfunc
    from mlflow.models import Model

    client.log_artifacts(run_id, str(folder), "model/data")
    model = Model(artifact_path="model", run_id=run_id)
    pyfunc.add_to_model(model, loader_module=__name__, data="data")
    with tempfile.TemporaryDirectory() as scratch:
        model.save(str(Path(scratch, "MLmodel")))
        Path(scratch, "requirements.txt").write_text(f"raysem>={version('raysem')}\n")
        client.log_artifacts(run_id, scratch, "model")


class _Predictor:
    def __init__(self, folder: Path) -> None:
        from raysem.pairs.ensemble import Ensemble

        self.ensemble = Ensemble(folder)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> "pd.DataFrame":
        """From rows with the columns of a table of pairs, to rows of `id`, `label` and `probability`."""
        import pandas as pd

        from raysem.data.pair_files import pairs_from_records

        table = pd.DataFrame(model_input)
        pairs = pairs_from_records(table.astype(object).where(table.notna(), None).to_dict("records"))
        probabilities = self.ensemble.probabilities(pairs)
        columns = {"id": [pair.id for pair in pairs], "label": (probabilities > 0.5).astype(int)}
        return pd.DataFrame(columns | {"probability": probabilities}, index=table.index)


def _load_pyfunc(path: str) -> _Predictor:
    """MLflow calls this by name."""
    return _Predictor(Path(path))
