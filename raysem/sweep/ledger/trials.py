"""A search's trials in the ledger: those that are missing, one that is open, and what they all found."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import optuna

from raysem.config.search import Params, Range
from raysem.errors import RaysemError
from raysem.files import digest, remove
from raysem.pairs.selection import best_evaluation, weights_name
from raysem.pipeline.searches import Search, Searched
from raysem.pipeline.stages import Artifact
from raysem.pipeline.workspace import SweepFolder
from raysem.report.records import TrialSummary
from raysem.sweep.ledger.facts import TrialFacts
from raysem.sweep.ledger.records import STATES, Ledger, State, TrialRecord


def missing(search: Search, ledger: Ledger) -> list[int]:
    """The numbers of the trials that are unfinished or not yet begun."""
    trials = ledger.trials(search.study)
    return [t.number for t in trials if t.state == "unfinished"] + list(range(len(trials), search.trials))


class OpenTrial:
    """A trial that is being run, with its parameters drawn. Those that the ledger has already stay as they are."""

    def __init__(self, search: Search, ledger: Ledger, number: int) -> None:
        self.search, self.number, self.key = search, number, f"{search.study}/{number}"
        given = search.first[number] if number < len(search.first) else None
        trial = ledger.open_trial(search.study, number, seed=search.seed, prune_after=search.prune_after, given=given)
        if "params" not in trial.user_attrs:
            trial.set_user_attr("started", time.time())
            drawn = {key: _suggest(trial, key, span, key in search.whole) for key, span in search.space.items()}
            trial.set_user_attr("params", search.fixed | drawn)
        self._trial, self._since = trial, time.monotonic() - trial.user_attrs.get("seconds", 0)
        self.params: Params = trial.user_attrs["params"]

    def note_settings(self, settings: Mapping[str, object]) -> None:
        if "settings" not in self._trial.user_attrs:
            if self.search.synthetic:
                self._trial.set_user_attr("gold", "synthetic")
            self._trial.set_user_attr("settings", settings)

    def record(self, history: Sequence[Mapping[str, float]], score: str) -> None:
        """Add the evaluations that the ledger lacks. They are counted, not stepped, since batch sizes may differ."""
        known = self._trial.user_attrs
        for index, evaluation in enumerate(history):
            if f"evaluation/{index}" not in known:
                self._trial.report(evaluation[score], index)
                self._trial.set_user_attr(f"evaluation/{index}", evaluation)
                self.note_time()

    def note_time(self) -> None:
        """How long it has run in all its launches, which leaves out the time between them."""
        self._trial.set_user_attr("seconds", time.monotonic() - self._since)

    def should_prune(self) -> bool:
        return self._trial.should_prune()

    def finish(self, state: State, score: float | None = None, **facts: Unpack[TrialFacts]) -> None:
        for key, value in {**facts, "ended": time.time(), "seconds": time.monotonic() - self._since}.items():
            self._trial.set_user_attr(key, value)
        optuna_state = next(theirs for theirs, ours in STATES.items() if ours == state)
        self._trial.study.tell(self._trial, score if state == "complete" else None, optuna_state)


def _suggest(trial: optuna.Trial, key: str, span: Range, whole: bool) -> Any:
    if span.choices is not None:
        # By position, since a choice may be a list, and Optuna takes only scalars.
        return span.choices[int(trial.suggest_categorical(key, list(range(len(span.choices)))))]
    assert span.low is not None and span.high is not None
    if whole:
        return trial.suggest_int(key, int(span.low), int(span.high), log=span.log)
    return trial.suggest_float(key, span.low, span.high, log=span.log)


def found_by(search: Search, ledger: Ledger, folder: SweepFolder) -> Searched:
    """Of a search with no trial missing. An ensemble never silently lacks a variant."""
    trials, best = ledger.trials(search.study), ledger.best(search.study)
    if best is None:
        raise RaysemError(
            f"All {len(trials)} trials of {search.subject} failed, so there is no ensemble. The last one: "
            f"{trials[-1].facts.get('failure')}\nAdd trials with --trials {len(trials) + 2}, "
            "or change the settings and start anew with --set name=NAME."
        )
    summaries = [TrialSummary(number=t.number, state=t.state, score=t.score, params=t.params) for t in trials]
    key = digest(ledger.facts["sweep"]["id"], best.name)
    weights = Artifact(key, folder.trial(search.subject, best.number) / weights_of(best)) if search.trains else None
    reports = [trial.facts["report"] for trial in trials if trial.facts.get("report")]
    by_word = [trial.facts["by_word"] for trial in trials if trial.facts.get("by_word")]
    return Searched(summaries, summaries[best.number], weights, reports, by_word)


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
