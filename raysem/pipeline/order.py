"""The order of the work. Ray's runner, the one for one process, the dry run and "is it finished?" follow it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

from raysem.change.assessment import Tuned
from raysem.config.schema import Config
from raysem.config.search import Params
from raysem.pipeline.change import preview as change_preview
from raysem.pipeline.change.dataset import DatasetPlan, Examination, TextPlan
from raysem.pipeline.change.indexing import Index
from raysem.pipeline.change.measuring import Dataset, gather, theta_searches
from raysem.pipeline.change.sample_stages import FirstLook, first_look, first_samples, sampling
from raysem.pipeline.change.search import SUBJECT, selection, trial_score
from raysem.pipeline.change.text_plan import plan_text
from raysem.pipeline.change.word_stages import examine
from raysem.pipeline.embedding import Embedder
from raysem.pipeline.ensemble import Findings, ensemble_stage
from raysem.pipeline.pairs import preview as pairs_preview
from raysem.pipeline.pairs.winners import best_of, final_fits, winners
from raysem.pipeline.plan import Plan, about
from raysem.pipeline.repeat import winning_config
from raysem.pipeline.searches import Runner, Search, Searched
from raysem.pipeline.stages import Stage


class Work:
    """The stages and searches of a plan. Each is worked out once, when `STEPS` first asks for it."""

    def __init__(self, plan: Plan, aside: Path, results: Path, say: Callable[[str], None]) -> None:
        self.given, self._aside, self._results, self._say = plan, aside, results, say
        self.searched: dict[str, Searched] = {}
        self.notes = list(plan.notes)

    @cached_property
    def change_searches(self) -> list[Search]:
        if not ((change := self.given.config.change) and change.search):
            return []
        synthetic = any(own.known.synthetic for own in self.given.datasets)
        shared = {"synthetic": synthetic, "whole": change.whole_numbers, "evaluate": self._evaluate}
        return [Search(f"change/{SUBJECT}", change.trials, change.search, self.given.config.seed, **shared)]  # type: ignore[arg-type]

    def _evaluate(self, trials: Sequence[Params], runner: Runner) -> list[float | str]:
        """Each trial is the change track on the data sets that are chosen on, and all take each step together."""
        assert self.given.config.change
        gold, works = selection(self.given.datasets, self.given.config.change), list[Work | str]()
        chosen_on = replace(self.given, pairs=None, datasets=[own for own in self.given.datasets if own.name in gold])
        for values in trials:
            try:  # No score depends on the control words.
                works.append(
                    Work(chosen_on.with_change({**values, "controls": 0}), self._aside, self._results, lambda _: None)
                )
            except ValueError as error:
                works.append(str(error))
        _take_steps(STEPS[:-1], [work for work in works if isinstance(work, Work)], runner, searching=False)
        return [
            own
            if isinstance(own, str)
            else trial_score((data.measured for data in own.datasets), gold, own.fixed_theta)
            for own in works
        ]

    @cached_property
    def plan(self) -> Plan:
        """With the settings that a search of the change track chose."""
        return self.given.with_change(self.searched[SUBJECT].best["params"]) if self.change_searches else self.given

    @property
    def fixed_theta(self) -> float | None:
        return self.plan.config.change.theta.value if self.plan.config.change else None

    @cached_property
    def indexes(self) -> list[Index]:
        return [index for dataset in self.plan.datasets for index in (dataset.index, dataset.lemma_index) if index]

    @cached_property
    def _waiting(self) -> set[str]:
        """The words of these can be examined only after the screens, or after the pairs track."""
        return {
            d.name
            for d in self.plan.datasets
            if d.index and (not d.index.data.targets or d.config.embedding.model == "pairs")
        }

    @cached_property
    def final_fits(self) -> list[Search]:
        return (
            list(final_fits(pairs, self.searched, self.plan.config.seed).values()) if (pairs := self.plan.pairs) else []
        )

    @cached_property
    def texts(self) -> dict[str, TextPlan]:
        plan = self.plan
        texts = {d.name: plan_text(d, d.index, plan.cache, plan.config.seed) for d in plan.datasets if d.index}
        self._tell(texts)
        return texts

    def _tell(self, datasets: Mapping[str, TextPlan | Examination]) -> None:
        for note in (note for name, own in datasets.items() for note in about(name, own.notes)):
            self.notes.append(note)
            self._say(note.text)

    def _with_text(self, *, waiting: bool) -> Iterator[tuple[DatasetPlan, TextPlan]]:
        return ((d, self.texts[d.name]) for d in self.plan.datasets if d.index and (d.name in self._waiting) == waiting)

    def _embedder(self, dataset: DatasetPlan) -> Embedder | None:
        return self.trained[1] if dataset.config.embedding.model == "pairs" and self.trained else dataset.embedder

    @cached_property
    def listed_samples(self) -> dict[str, Stage]:
        return {d.name: sampling(d, text, self.plan.config.seed, None) for d, text in self._with_text(waiting=False)}

    @cached_property
    def first_samples(self) -> dict[str, Stage]:
        seed = self.plan.config.seed
        return {d.name: own for d, text in self._with_text(waiting=True) if (own := first_samples(d, text, seed))}

    @cached_property
    def first_looks(self) -> dict[str, FirstLook]:
        return {
            d.name: first_look(d, text, self.first_samples[d.name], embedder, self.plan.cache)
            for d, text in self._with_text(waiting=True)
            if d.name in self.first_samples and (embedder := self._embedder(d))
        }

    @cached_property
    def chosen_samples(self) -> dict[str, Stage]:
        seed, looks = self.plan.config.seed, self.first_looks
        return {d.name: sampling(d, text, seed, looks.get(d.name)) for d, text in self._with_text(waiting=True)}

    def _examine(self, samples: dict[str, Stage], looks: Mapping[str, FirstLook]) -> dict[str, Examination]:
        cache, seed, own = self.plan.cache, self.plan.config.seed, [d for d in self.plan.datasets if d.name in samples]
        found = {
            d.name: examine(d, self.texts[d.name], samples[d.name], looks.get(d.name), self._embedder(d), cache, seed)
            for d in own
        }
        self._tell(found)
        return found

    @cached_property
    def listed(self) -> dict[str, Examination]:
        return self._examine(self.listed_samples, {})

    @cached_property
    def trained(self) -> tuple[Stage, Embedder] | None:
        pairs, change = self.plan.pairs, self.plan.config.change
        if not (pairs and change and change.embedding.model == "pairs" and (variant := pairs.config.bi_variant)):
            return None
        return pairs.trained_encoder(variant, self.searched[best_of(pairs, variant, self.searched)[0]], self.plan.cache)

    @cached_property
    def chosen(self) -> dict[str, Examination]:
        return self._examine(self.chosen_samples, self.first_looks)

    @cached_property
    def datasets(self) -> list[Dataset]:
        examined = self.listed | self.chosen
        return [gather(own, self.texts.get(own.name), examined.get(own.name)) for own in self.plan.datasets]

    @cached_property
    def thetas(self) -> list[Search]:
        change, measured = self.plan.config.change, [dataset.measured for dataset in self.datasets]
        return theta_searches(measured, change.theta, self.plan.config.seed) if change else []

    @cached_property
    def ensemble(self) -> Stage:
        plan, examined, searched = self.plan, self.listed | self.chosen, self.searched
        pairs = winners(plan.pairs, searched, plan.config.seed) if plan.pairs else None
        tuned = {
            search.subject: Tuned(searched[search.subject].best["params"]["theta"], own.tuned_on, own.report_gold)
            for search in self.thetas
            if (own := search.tuning) and search.subject in searched
        }
        embeddings = {
            dataset.name: embedder.summary(dataset.config.embedding)
            for dataset in plan.datasets
            if dataset.name in examined and (embedder := examined[dataset.name].embedder)
        }
        findings = Findings(
            pairs[0] if pairs else None,
            self.datasets,
            tuned,
            embeddings,
            searched[SUBJECT].trials if self.change_searches else [],
        )
        repeat = winning_config(self.given, searched)
        in_order = [(examined[d.name], d.config.senses.vectors) for d in plan.datasets if d.name in examined]
        inputs = {
            **(pairs[1] if pairs else {}),
            "samples": [own.samples for own, _ in in_order],
            "vectors": [shard for own, wanted in in_order if wanted for shard in own.vectors],
        }
        return ensemble_stage(plan, findings, self.notes, inputs, repeat, self._aside, self._results)


def _pair_inputs(work: Work) -> list[Stage]:
    return work.given.pairs.stages if work.given.pairs else []


def _cutting(work: Work) -> list[Stage]:
    return [stage for index in work.indexes for stage in index.cutting]


def _reading(work: Work) -> list[Stage]:
    return [stage for index in work.indexes for stage in index.reading]


def _surveying(work: Work) -> list[Stage]:
    return [stage for index in work.indexes for stage in index.surveying]


def _listed_samples(work: Work) -> list[Stage]:
    return list(work.listed_samples.values())


def _corpus_models(work: Work) -> list[Stage]:
    return [stage for text in work.texts.values() for stage in text.stages.all]


def _screens(work: Work) -> list[Stage]:
    return [stage for text in work.texts.values() if text.words.vocabulary for stage in text.stages.screens]


def _first_samples(work: Work) -> list[Stage]:
    return [*(work.trained or ())[:1], *work.first_samples.values()]


def _first_looks(work: Work) -> list[Stage]:
    return [stage for look in work.first_looks.values() for stage in look.stages]


def _finalists(work: Work) -> list[Stage]:
    return [look.choice for look in work.first_looks.values()]


def _chosen_samples(work: Work) -> list[Stage]:
    return list(work.chosen_samples.values())


def _listed_words(work: Work) -> list[Stage]:
    return [stage for own in work.listed.values() for stage in own.stages]


def _chosen_words(work: Work) -> list[Stage]:
    return [stage for own in work.chosen.values() for stage in own.stages]


class Step(NamedTuple):
    """A part of the work. It waits for the stages in `after`, starts its own `stages`, and runs its `searches`.

    `describe` says what it would do, and checks all that can be checked without a download or a write.
    """

    title: str
    describe: Callable[[Config], Iterable[str]] = lambda _: ()
    after: Sequence[Callable[[Work], list[Stage]]] = ()
    stages: Sequence[Callable[[Work], list[Stage]]] = ()
    searches: Callable[[Work], list[Search]] = lambda _: []


STEPS = (
    Step(
        "Pairs track",
        lambda config: pairs_preview.inputs(config.pairs) if config.pairs else (),
        stages=[_pair_inputs],
    ),
    Step(
        "Search of the change track",
        lambda config: change_preview.search(config.change) if config.change else (),
        searches=lambda work: work.change_searches,
    ),
    Step(
        "Change track",
        lambda config: change_preview.datasets(config.change) if config.change else (),
        stages=[_cutting],
    ),
    Step("Index", after=[_cutting], stages=[_reading]),
    Step("Periods and their words", after=[_reading], stages=[_surveying]),
    Step("Samples of listed words", after=[_surveying], stages=[_listed_samples]),
    Step("Models of the corpora", after=[_listed_samples], stages=[_corpus_models, _listed_words]),
    Step(
        "Searches for the pair models",
        lambda config: pairs_preview.searches(config.pairs) if config.pairs else (),
        after=[_pair_inputs],
        searches=lambda work: work.plan.pairs.searches(work.plan.config.seed) if work.plan.pairs else [],
    ),
    Step("Final fit", searches=lambda work: work.final_fits),
    Step("Samples for a first look", after=[_screens], stages=[_first_samples]),
    Step("First look", after=[_first_samples], stages=[_first_looks]),
    Step("Samples of chosen words", after=[_finalists], stages=[_chosen_samples]),
    Step(
        "Words",
        lambda config: ["a task for each, after any screen or bi-encoder that it needs"] if config.change else (),
        after=[_chosen_samples],
        stages=[_chosen_words],
    ),
    Step(
        "Searches for theta",
        lambda config: change_preview.theta(config.change) if config.change else (),
        after=[_corpus_models, _listed_words, _chosen_words],
        searches=lambda work: work.thetas,
    ),
    Step(
        "Ensemble task",
        lambda _: ["scores the report split and writes results/"],
        stages=[lambda work: [work.ensemble]],
    ),
)


def carry_out(work: Work, runner: Runner) -> Stage:
    """Returns the ensemble task, done."""
    _take_steps(STEPS, [work], runner, searching=True)
    runner.wait([work.ensemble])
    return work.ensemble


def _take_steps(steps: Sequence[Step], works: Sequence[Work], runner: Runner, *, searching: bool) -> None:
    for step, work in product(steps, works):
        runner.wait([stage for stages in step.after for stage in stages(work)])
        runner.start([stage for stages in step.stages for stage in stages(work)])
        work.searched |= runner.search(step.searches(work)) if searching else {}


def preview(config: Config) -> list[str]:
    """The dry run."""

    def lines(step: Step) -> Iterator[str]:
        if own := list(step.describe(config)):
            yield step.title
            yield from (f"  {line}" for line in own)

    return [f"Sweep {config.name}", *(line for step in STEPS for line in lines(step))]
