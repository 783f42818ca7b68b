"""The ledger: the only record of what a sweep has done. Only the driver writes it."""

import json
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

import optuna
from optuna.storages import JournalStorage
from optuna.trial import FrozenTrial, TrialState

from raysem.config.defaults import OF_LEDGER_FORMAT_1, Defaults, current_defaults
from raysem.config.search import Params
from raysem.errors import InputError
from raysem.files import check_format, digest
from raysem.pipeline.stages import Identity
from raysem.sweep.ledger.facts import Facts, StageFacts, SweepFacts, TrialFacts
from raysem.sweep.ledger.journal import Journal

LEDGER_FORMAT = 2
RANDOM_TRIALS = 4
"""Trials that a study finishes before TPE takes over from random sampling."""

State = Literal["unfinished", "complete", "pruned", "failed"]
STATES: dict[TrialState, State] = {
    TrialState.RUNNING: "unfinished",
    TrialState.COMPLETE: "complete",
    TrialState.PRUNED: "pruned",
    TrialState.FAIL: "failed",
}

optuna.logging.set_verbosity(optuna.logging.ERROR)


@dataclass(frozen=True)
class TrialRecord:
    """A trial as the ledger has it."""

    study: str
    number: int
    state: State
    score: float | None
    params: Params
    history: list[dict[str, float]]
    facts: TrialFacts

    @property
    def track(self) -> str:
        return self.study.split("/")[0]

    @property
    def subject(self) -> str:
        """The variant, or for θ the data set."""
        return self.study.split("/")[1]

    @property
    def name(self) -> str:
        return f"{self.subject}{'/theta' if self.track == 'theta' else ''}-{self.number}"


def _unrecorded(key: str, value: object) -> object:
    """What a sweep had for a key that its ledger lacks. Most are settings that came later, and so never differ."""
    if key.partition(".")[2].startswith(("weights.", "unfamiliar_weights.", "discovery_weights.")):
        return 0
    absent: dict[str, object] = {
        "pairs.senses data": None,
        "pairs.teacher data": None,
        "pairs.folds": None,
        "pairs.seeds": {},
        "change.search": "{}",
    }
    return absent.get(key, value)


class Ledger:
    """A sweep's record: one Optuna study for each search, and the study `sweep`, whose attributes hold all else."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._storage = JournalStorage(Journal(path))
        self._ids = {
            name: self._storage.get_study_id_from_name(name) for name in optuna.get_all_study_names(self._storage)
        }
        self._finished: dict[tuple[str, int], TrialRecord] = {}
        if sweep := self.facts.get("sweep"):
            check_format(path, sweep["format"], LEDGER_FORMAT)

    @property
    def facts(self) -> Facts:
        return cast(Facts, self._attributes)

    @property
    def _attributes(self) -> dict[str, Any]:
        return dict(self._storage.get_study_user_attrs(self._ids["sweep"])) if "sweep" in self._ids else {}

    def note(self, key: str, value: Any) -> None:
        if self._attributes.get(key) != value:
            self._storage.set_study_user_attr(self._id("sweep"), key, value)

    @property
    def defaults(self) -> Defaults:
        """Those of the release that started the sweep."""
        return sweep.get("defaults", OF_LEDGER_FORMAT_1) if (sweep := self.facts.get("sweep")) else {}

    def begin(self, name: str, identity: Identity) -> None:
        """Start the ledger, or make sure that it is about this very sweep."""
        identity = json.loads(json.dumps(identity))
        if not (sweep := self.facts.get("sweep")):
            start = SweepFacts(format=LEDGER_FORMAT, id=uuid.uuid4().hex, started=time.time(), identity=identity)
            self.note("sweep", start | {"defaults": dict(current_defaults())})
            return
        old = {key: _unrecorded(key, value) for key, value in identity.items()} | sweep["identity"]
        if changes := [key for key, value in identity.items() if old[key] != value]:
            lines = [
                f"  {k} differs" if k.endswith(" data") else f"  {k}: was {old[k]}, is {identity[k]}" for k in changes
            ]
            raise InputError(
                f"The sweep {name} was started with other data or settings:\n" + "\n".join(lines) + "\n"
                f"Undo the change to resume it, or start a new sweep with --set name={name}-2. It will reuse the cache."
            )

    def study_for(self, study: str, objective_key: str | None) -> str:
        """A search whose objective has changed, as when a job was mended, starts again in a study of its own."""
        if objective_key is None:
            return study
        objectives = self.facts.get("objectives", {})
        keys = list(dict.fromkeys([*objectives.get(study, ()), objective_key]))
        self.note("objectives", objectives | {study: keys})
        return f"{study}/{number + 1}" if (number := keys.index(objective_key)) else study

    @property
    def stages(self) -> dict[str, StageFacts]:
        return {key: value for key, value in self._attributes.items() if key.startswith("stage/")}

    @property
    def studies(self) -> list[str]:
        return [name for name in list(self._ids) if name != "sweep"]

    def trials(self, study: str) -> list[TrialRecord]:
        frozen = self._storage.get_all_trials(self._ids[study], False, list(STATES)) if study in self._ids else []
        return [self._finished.get((study, trial.number)) or self._record(study, trial) for trial in frozen]

    def best(self, study: str) -> TrialRecord | None:
        """The complete trial with the highest score, and of equals the first."""
        complete = [trial for trial in self.trials(study) if trial.state == "complete"]
        return max(complete, key=lambda trial: trial.score or 0.0, default=None)

    def open_trial(
        self, study: str, number: int, *, seed: int, prune_after: int | None, given: Mapping[str, float] | None = None
    ) -> optuna.Trial:
        """The unfinished trial `number`, which is made if it is the next one. Its samples depend on its number."""
        study_id = self._id(study)
        sampler = optuna.samplers.TPESampler(
            seed=int(digest(seed, study, number), 16) % 2**32, n_startup_trials=RANDOM_TRIALS
        )
        pruner = optuna.pruners.MedianPruner(prune_after) if prune_after else optuna.pruners.NopPruner()
        opened = optuna.load_study(study_name=study, storage=self._storage, sampler=sampler, pruner=pruner)
        if number == len(self.trials(study)):
            if given:
                opened.enqueue_trial(dict(given), skip_if_exists=bool(opened.get_trials(False, [TrialState.WAITING])))
            return opened.ask()
        return optuna.Trial(opened, self._storage.get_trial_id_from_study_id_trial_number(study_id, number))

    def _id(self, study: str) -> int:
        if study not in self._ids:
            self._ids[study] = self._storage.create_new_study([optuna.study.StudyDirection.MAXIMIZE], study)
        return self._ids[study]

    def _record(self, study: str, trial: FrozenTrial) -> TrialRecord:
        facts = dict(trial.user_attrs)
        history = [facts.pop(key) for key in list(facts) if key.startswith("evaluation/")]
        params = facts.pop("params", {})
        record = TrialRecord(
            study, trial.number, STATES[trial.state], trial.value, params, history, cast(TrialFacts, facts)
        )
        if trial.state.is_finished():
            self._finished[study, trial.number] = record
        return record
