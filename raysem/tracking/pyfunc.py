"""The pair ensemble as an MLflow model."""

import platform
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_PINNED = ("raysem", "mlflow", "torch", "transformers")


def log_model(client: Any, experiment_id: str, run_id: str, folder: Path) -> None:
    """Log a model folder as the run's `model`, once. MLflow's own `log_model` would make a new one on each call."""
    from mlflow.entities import LoggedModelOutput

    earlier = client.search_logged_models([experiment_id], f"source_run_id = '{run_id}'")
    logged = earlier[0] if earlier else client.create_logged_model(experiment_id, "model", run_id)
    if logged.status != "READY":
        with tempfile.TemporaryDirectory() as scratch:
            _describe(Path(scratch), run_id, logged.model_id)
            client.log_model_artifacts(logged.model_id, str(folder), "data")
            client.log_model_artifacts(logged.model_id, scratch)
        if not client.get_run(run_id).outputs.model_outputs:
            client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, 0)])
        client.finalize_logged_model(logged.model_id, "READY")


def _describe(folder: Path, run_id: str, model_id: str) -> None:
    """The model's signature and environment. MLflow passes on only the columns that a signature names."""
    import yaml
    from mlflow import pyfunc
    from mlflow.models import Model, ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    from raysem.data.pair_files import COLUMNS

    columns = [ColSpec(AnyType(), name, required=False) for names in COLUMNS.values() for name in names]
    answers = [ColSpec("string", "id"), ColSpec("long", "label"), ColSpec("float", "probability")]
    model = Model(run_id=run_id, model_id=model_id, signature=ModelSignature(Schema(columns), Schema(answers)))
    pyfunc.add_to_model(
        model, loader_module=__name__, data="data", conda_env="conda.yaml", python_env="python_env.yaml"
    )
    model.save(str(folder / "MLmodel"))
    needed, python = [f"{name}=={version(name).partition('+')[0]}" for name in _PINNED], platform.python_version()
    environments = {
        "python_env.yaml": {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]},
        "conda.yaml": {
            "name": "raysem",
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": needed}],
        },
    }
    for name, content in environments.items():
        (folder / name).write_text(yaml.safe_dump(content))
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in needed))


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
