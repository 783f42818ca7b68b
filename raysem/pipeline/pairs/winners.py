"""What the pairs track's searches found: each variant's best trials, and the seeds of the fixed ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from raysem.pairs.settings import PairSettings
from raysem.pipeline.pairs.plan import PairsPlan
from raysem.pipeline.searches import Search, Searched
from raysem.pipeline.stages import Inputs
from raysem.report.records import MemberSummary, TrialSummary
from raysem.stats.paired import ByWord


@dataclass(frozen=True)
class Member:
    """A variant's best trial, as a part of the ensemble. `subject` names its search."""

    variant: str
    subject: str
    settings: PairSettings
    summary: MemberSummary


@dataclass(frozen=True)
class Winners:
    """`folds` has each fold's members, and there is one without cross-validation. `final` are those of a final fit.

    `seeds` are the runs of fixed variants, whose trials were scored themselves. A ledger of format 1 has only their
    `means`. `variants` are in the config's order.
    """

    folds: list[list[Member]]
    final: list[Member]
    trials: dict[str, list[TrialSummary]]
    seeds: dict[str, list[ByWord]]
    means: dict[str, tuple[int, dict[str, float]]]
    variants: list[str]
    synthetic: bool

    @property
    def members(self) -> list[Member]:
        return [member for members in [*self.folds, self.final] for member in members]

    def nameless(self) -> "Winners":
        """Without the encoders' paths, for a key."""

        def of(members: list[Member]) -> list[Member]:
            return [replace(own, settings=own.settings.model_copy(update={"encoder": ""})) for own in members]

        return replace(self, folds=list(map(of, self.folds)), final=of(self.final))


def best_of(plan: PairsPlan, variant: str, searched: Mapping[str, Searched]) -> tuple[str, TrialSummary]:
    """The variant's best trial in any fold, after its search's subject."""
    return max(((own, searched[own].best) for own in plan.subjects(variant)), key=lambda own: own[1]["score"] or 0)


def final_fits(plan: PairsPlan, searched: Mapping[str, Searched], seed: int) -> dict[str, Search]:
    """For each member. The subject names the winner, so that a new winner gets a fit of its own."""
    found = {}
    for variant in plan.config.members if plan.config.final_fit else ():
        subject, best = best_of(plan, variant, searched)
        study = f"pairs/{subject}{'-' if '@' in subject else '@'}final-{best['number']}"
        own_seed = plan.config.seeds.get(variant, seed) + best["number"]
        found[variant] = Search(study, 1, {}, own_seed, fixed=best["params"], synthetic=plan.synthetic)
    return found


def winners(plan: PairsPlan, searched: Mapping[str, Searched], seed: int) -> tuple[Winners, Inputs]:
    """With the files that `conclude` needs."""
    config = plan.config

    def member(variant: str, subject: str) -> Member:
        best = searched[subject].best
        summary = MemberSummary(trial=best["number"], score=best["score"], params=best["params"])
        return Member(variant, subject, plan.settings_for(variant, best["params"]), summary)

    members = [name for name in config.variants if name in config.members]
    folds = [[member(name, plan.subjects(name)[fold]) for name in members] for fold in range(len(plan.folds))]
    final = [member(name, search.subject) for name, search in final_fits(plan, searched, seed).items()]
    seeds, means = {}, {}
    for name in config.variants:
        each = [searched[subject] for subject in plan.subjects(name)]
        if all(len(own.by_word) == len(own.reports) > 0 for own in each):
            runs = zip(*(own.by_word for own in each), strict=False)
            seeds[name] = [{word: counts for fold in run for word, counts in fold.items()} for run in runs]
        elif reports := each[0].reports:
            means[name] = (
                len(reports),
                {key.removeprefix("report_"): fmean(own[key] for own in reports) for key in reports[0]},
            )
    trials = {subject: searched[subject].trials for name in config.variants for subject in plan.subjects(name)}
    found = Winners(folds, final, trials, seeds, means, list(config.variants), plan.synthetic)
    return found, {
        "splits": [*plan.folds, *[plan.everything] * bool(final)],
        "plugins": plan.plugins,
        "lexicon": plan.lexicon,
        "encoders": [plan.encoders[own.settings.encoder] for own in found.members],
        "weights": [weights for own in found.members if (weights := searched[own.subject].weights)],
    }
