"""Both tracks as one would write them from the docs of Tune: OptunaSearch, ASHA and Ray's MLflow callback.

Run as `python -m scripts.benchmarks.stock_sweep CONFIG WORKSPACE`, with the config that raysem gets.
"""

import json
import sys
from pathlib import Path
from typing import Any

import raysem.tracking  # noqa: F401 (turns off MLflow's telemetry)
from raysem.config.schema import Resources
from raysem.data.pair_files import read_pairs
from raysem.sweep.cluster.connection import choose_address, connected


def train(params: dict[str, Any], given: dict[str, Any], lexicon: Path) -> None:
    import torch
    from ray import tune

    from raysem.pairs.lexicon import Lexicon
    from scripts.benchmarks import stock_pairs as stock

    torch.manual_seed(0)
    settings, architecture = given["settings"], params["architecture"]
    data = stock.Data(settings["encoder"], settings["experts"] * (architecture != "base"), Lexicon(lexicon))
    examples, select = (data.encode(read_pairs(Path(given[role]))) for role in ("train", "select"))
    model, half = stock.Model(settings["encoder"], architecture, data), len(examples) // 16
    for step in stock.train(model, data, examples, "cpu", epochs=settings["epochs"], **params):
        if step % half == 0:
            folder = Path(tune.get_context().get_trial_dir())
            torch.save(model.state_dict(), folder / "model.pt")
            tune.report({"score": stock.macro_f1(model, data, select, "cpu")})


def change(given: dict[str, Any]) -> Any:
    from scripts.benchmarks import stock_change as stock

    folder, settings = Path(given["datasets"]["eras"]["path"]), given["classifier"]
    corpora, targets = [folder / "c1.txt", folder / "c2.txt"], (folder / "targets.txt").read_text().split()
    dependent = stock.classifier_distances(settings["encoder"], corpora, targets, published=False)
    return stock.sgns_distances(corpora, targets, None), dependent


def main(config: Path, workspace: Path, lexicon: Path) -> None:
    given = json.loads(config.read_text())
    with connected(choose_address("local"), Resources()):  # Only so that Ray stays on this machine.
        import ray
        from ray import tune
        from ray.air.integrations.mlflow import MLflowLoggerCallback
        from ray.tune.schedulers import ASHAScheduler
        from ray.tune.search.optuna import OptunaSearch

        ranking = [ray.remote(change).remote(given["change"])] if given["change"] else []
        space = {key: tune.loguniform(span["low"], span["high"]) for key, span in given["pairs"]["search"].items()}
        results = tune.Tuner(
            tune.with_parameters(train, given=given["pairs"], lexicon=lexicon),
            param_space=space | {"architecture": tune.choice(["base", "s_gate", "j_gate"])},
            tune_config=tune.TuneConfig(
                metric="score",
                mode="max",
                search_alg=OptunaSearch(seed=given["seed"]),
                scheduler=ASHAScheduler(max_t=2 * given["pairs"]["settings"]["epochs"]),
                num_samples=3 * given["pairs"]["trials"],
                max_concurrent_trials=int(ray.cluster_resources()["CPU"]),
                reuse_actors=True,
            ),
            run_config=tune.RunConfig(
                storage_path=str(workspace),
                verbose=0,
                callbacks=[MLflowLoggerCallback(f"sqlite:///{workspace}/mlflow.db", experiment_name="stock")],
            ),
        ).fit()
        ray.get(ranking)
    assert not results.errors, results.errors[0]
    (workspace / "best.json").write_text(json.dumps(max(result.metrics_dataframe.score.max() for result in results)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
