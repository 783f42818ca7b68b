"""From the ledger to the ensemble task's orders, and from its output to results/."""

from statistics import fmean
from typing import Any

from raysem.change.assessment import Tuning
from raysem.errors import RaysemError
from raysem.files import digest, read_json, remove
from raysem.report.summary import Score
from raysem.sweep import final, jobs
from raysem.sweep.final_change import Dataset
from raysem.sweep.final_pairs import Member
from raysem.sweep.ledger import Ledger, TrialRecord
from raysem.sweep.plan import Plan
from raysem.sweep.searches import Search, weights_of
from raysem.sweep.stages import RECORD, Artifact, Stage
from raysem.sweep.workspace import SweepFolder


def require_members(plan: Plan, ledger: Ledger) -> None:
    """An ensemble never silently lacks a variant."""
    for name in plan.pairs.config.variants if plan.pairs else ():
        if not ledger.best(f"pairs/{name}"):
            trials = ledger.trials(f"pairs/{name}")
            raise RaysemError(
                f"All {len(trials)} trials of {name} failed, so there is no ensemble. The last one: "
                f"{trials[-1].facts.get('failure')}\nAdd trials with --trials {len(trials) + 2}, "
                "or change the settings and start anew with --set name=NAME."
            )


def _best_weights(variant: str, ledger: Ledger, folder: SweepFolder) -> tuple[TrialRecord, Artifact]:
    best = ledger.best(f"pairs/{variant}")
    assert best is not None
    key = digest(ledger.facts["sweep"]["id"], best.name)
    return best, Artifact(key, folder.trial(variant, best.number) / weights_of(best))


def plan_the_rest(plan: Plan, ledger: Ledger, folder: SweepFolder) -> list[Stage]:
    """The change track's stages, now that the pair searches and the screening are done."""
    pairs, change = plan.pairs, plan.config.change
    if not (pairs and change and change.embedding.model == "pairs" and (variant := pairs.config.bi_variant)):
        return plan.plan_close_looks()
    best, weights = _best_weights(variant, ledger, folder)
    settings = pairs.settings_for(variant, best.params)
    encoder = pairs.encoders[settings.encoder]
    settings = settings.model_copy(update={"encoder": encoder.key})
    inputs = {"encoder": encoder, "weights": weights}
    trained = plan.cache.stage(f"{best.name}/encoder", jobs.trained_encoder, inputs, {"settings": settings})
    return [trained, *plan.plan_close_looks(trained.output / "encoder")]


def ensemble_stage(
    plan: Plan, ledger: Ledger, folder: SweepFolder, searches: dict[str, tuple[Search, Tuning]]
) -> Stage:
    """Call it when every search and every other stage is done. `searches` are those for θ."""
    config = plan.config
    paper = config.paper.model_dump() if config.paper else None
    summary: dict[str, Any] = {"name": config.name, "paper": paper, "pairs": None, "scores": []}
    inputs: dict[str, Any] = {"splits": None, "lexicon": None, "encoders": [], "weights": []}
    members = []
    if pairs := plan.pairs:
        inputs |= {"splits": pairs.splits, "lexicon": pairs.lexicon}
        summary["pairs"] = {"synthetic": pairs.synthetic, "members": {}, "trials": {}}
        for name in pairs.config.variants:
            trials, (best, weights) = ledger.trials(f"pairs/{name}"), _best_weights(name, ledger, folder)
            summary["pairs"]["trials"][name] = [
                {"number": t.number, "state": t.state, "score": t.score, "params": t.params} for t in trials
            ]
            if name in pairs.config.members:
                settings = pairs.settings_for(name, best.params)
                members.append(Member(name, settings))
                inputs["weights"].append(weights)
                inputs["encoders"].append(pairs.encoders[settings.encoder])
                summary["pairs"]["members"][name] = {"trial": best.number, "score": best.score, "params": best.params}
            reports = [trial.facts["report"] for trial in trials if trial.facts.get("report")]
            if reports and (len(reports) > 1 or name not in pairs.config.members):
                subject = f"{name}, mean of {len(reports)} seeds" if len(reports) > 1 else name
                means = {key.removeprefix("report_"): fmean(report[key] for report in reports) for key in reports[0]}
                summary["scores"] += [
                    Score(subject, *item, synthetic=pairs.synthetic)._asdict() for item in means.items()
                ]
    datasets, thetas = [], {}
    if config.change:
        for dataset, data in zip(plan.datasets, plan.measured.values(), strict=True):
            tuned = None
            if data.name in searches and (winner := ledger.best(searches[data.name][0].study)):
                tuned = searches[data.name][1], winner.params["theta"]
            thetas[data.name] = tuned and tuned[1], dataset.group
            datasets.append(Dataset.of(dataset, data, tuned))
    fixed_theta = config.change.theta.value if config.change else None
    key = digest(ledger.facts["sweep"]["id"], summary, thetas)
    # These come after the key, since they name paths, which change when a workspace moves.
    summary |= {"notes": plan.notes, "config": config.model_dump(mode="json")}
    orders = {"members": members, "datasets": datasets, "fixed_theta": fixed_theta, "summary": summary}
    output = Artifact(key, folder.stages / f"results-{key}")
    return Stage("ensemble", final.ensemble, inputs, orders, output, "inference" if members else "plain")


def is_current(stage: Stage, folder: SweepFolder) -> bool:
    record = folder.results / RECORD
    return record.exists() and read_json(record)["key"] == stage.key


def publish(stage: Stage, ledger: Ledger, folder: SweepFolder) -> None:
    """Make the task's output the results, and note them in the ledger. A kill between any two steps does no harm."""
    if not is_current(stage, folder):
        if folder.results.exists():
            folder.results.rename(folder.scratch / "old-results")
        stage.output.path.rename(folder.results)
    known, record = ledger.facts.get("ensemble", {}), read_json(folder.results / RECORD)
    if known.get("ended") != record["ended"]:
        summary = read_json(folder.results / "summary.json")
        edition = {"scores": summary["scores"], "members": (summary["pairs"] or {}).get("members", {})}
        first = {"started": known.get("started", record["started"]), "edition": known.get("edition", -1) + 1}
        ledger.note("ensemble", record | edition | first)
    remove(folder.scratch / "old-results")
    remove(folder.stages)
