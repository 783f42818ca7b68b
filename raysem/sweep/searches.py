"""The searches of a sweep: one study for each pair variant, and one for each data set's θ."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import optuna

from raysem.change.assessment import Tuning, tuning
from raysem.change.circe import heuristic_theta, peak
from raysem.files import remove
from raysem.pairs.selection import best_evaluation, weights_name
from raysem.pairs.settings import PairSettings
from raysem.sweep.config import Range
from raysem.sweep.ledger import Ledger, TrialRecord
from raysem.sweep.plan import Plan
from raysem.sweep.plan_pairs import PairsPlan
from raysem.sweep.workspace import SweepFolder


@dataclass(frozen=True)
class Search:
    """`first` lists parameters to try before any is sampled."""

    study: str
    trials: int
    space: Mapping[str, Range]
    seed: int
    prune_after: int | None = None
    first: Sequence[Mapping[str, float]] = field(default_factory=list)

    @property
    def subject(self) -> str:
        return self.study.split("/")[1]

    def missing(self, ledger: Ledger) -> list[int]:
        """The numbers of the trials that are unfinished or not yet begun."""
        trials = ledger.trials(self.study)
        return [t.number for t in trials if t.state == "unfinished"] + list(range(len(trials), self.trials))

    def open(self, ledger: Ledger, number: int) -> optuna.Trial:
        """Trial `number` with its parameters drawn. Those that the ledger has already stay as they are."""
        given = self.first[number] if number < len(self.first) else None
        trial = ledger.open_trial(self.study, number, seed=self.seed, prune_after=self.prune_after, given=given)
        if "params" not in trial.user_attrs:
            trial.set_user_attr("started", time.time())
            trial.set_user_attr("params", {key: _suggest(trial, key, span) for key, span in self.space.items()})
        return trial


def _suggest(trial: optuna.Trial, key: str, span: Range) -> Any:
    if span.choices is not None:
        # By position, since a choice may be a list, and Optuna takes only scalars.
        return span.choices[int(trial.suggest_categorical(key, list(range(len(span.choices)))))]
    assert span.low is not None and span.high is not None
    if key != "theta" and isinstance(getattr(PairSettings.model_validate({key: span.low}), key), int):
        return trial.suggest_int(key, int(span.low), int(span.high), log=span.log)
    return trial.suggest_float(key, span.low, span.high, log=span.log)


def pair_searches(plan: PairsPlan, seed: int) -> list[Search]:
    """A variant with nothing to search repeats itself with other seeds, and none of those trials is stopped early."""
    spaces = {name: plan.config.variant(name).search for name in plan.config.variants}
    return [
        Search(f"pairs/{name}", plan.config.trials, space, seed, plan.config.prune_after if space else None)
        for name, space in spaces.items()
    ]


def theta_searches(plan: Plan) -> dict[str, tuple[Search, Tuning]]:
    """ρ(θ) is a step function whose best step may be narrow, so its peak is tried along with 0, 1 and the heuristic."""
    if not plan.config.change:
        return {}
    config, seed, datasets, searches = plan.config.change.theta, plan.config.seed, list(plan.measured.values()), {}
    for data in datasets if config.value is None and config.trials else ():
        if found := tuning(data, datasets, oracle=config.oracle):
            thetas = [heuristic_theta(data.accuracy or 0.5), peak(found.objective.curve()), 0.0, 1.0]
            first = [{"theta": theta} for theta in dict.fromkeys(thetas)]
            search = Search(f"theta/{data.name}", config.trials, {"theta": Range(low=0, high=1)}, seed, first=first)
            searches[data.name] = search, found
    return searches


def weights_of(trial: TrialRecord) -> str:
    return weights_name(best_evaluation(trial.history)["step"])


def tidy_trials(ledger: Ledger, folder: SweepFolder, variant: str) -> None:
    """Keep the checkpoints of unfinished trials and the weights of the best one, and delete all else."""
    study, root = f"pairs/{variant}", folder.trial(variant, 0).parent
    trials, best = ledger.trials(study), ledger.best(study)
    for path in root.iterdir() if root.exists() else ():
        number = int(path.name) if path.name.isdigit() else len(trials)
        if best and number == best.number:
            for file in path.iterdir():
                if file.name != weights_of(best):
                    remove(file)
        elif number >= len(trials) or trials[number].state != "unfinished":
            remove(path)
