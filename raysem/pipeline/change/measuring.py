"""What a data set's finished stages found, gathered for the search for θ and for the ensemble task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from heapq import nlargest
from statistics import median

from raysem.change.assessment import Measured, tuning
from raysem.change.blend import Scores
from raysem.change.circe import heuristic_theta, peak
from raysem.change.discovery import over_vocabulary
from raysem.change.familiarity import familiarity
from raysem.change.weights import blend_weights
from raysem.config.change import ThetaConfig
from raysem.config.search import Range
from raysem.files import digest, read_json
from raysem.pipeline.change import jobs
from raysem.pipeline.change.dataset import DatasetPlan, Examination, TextPlan
from raysem.pipeline.change.sample_jobs import TURNOVER
from raysem.pipeline.searches import Search
from raysem.pipeline.stages import COLLECTED
from raysem.report.page_data import FINDABLE
from raysem.report.records import PeriodSummary
from raysem.senses.profile import Profile
from raysem.senses.turnover import Turnover
from raysem.stats.metrics import Estimate
from raysem.stats.permutation import Difference


@dataclass(frozen=True)
class Dataset:
    """All that was found out about a data set. One of finished rankings has no periods.

    `counts` and `forms` are those of the ranked words and of the commonest others. `company` holds each word's
    neighbours and collocates by era. `keys` are those of the stages, and `shards` counts the vectors' files if they are
    wanted.
    """

    measured: Measured
    group: str
    periods: list[PeriodSummary] = field(default_factory=list)
    ranked: list[str] = field(default_factory=list)
    counts: dict[str, list[int]] = field(default_factory=dict)
    unscored: dict[str, str] = field(default_factory=dict)
    controls: list[str] | None = None
    alpha: float = 0.05
    differences: dict[str, Difference] = field(default_factory=dict)
    profiles: dict[str, Profile] = field(default_factory=dict)
    telling: dict[str, list[list[int]]] = field(default_factory=dict)
    company: dict[str, dict[str, list[list[str]]]] = field(default_factory=dict)
    familiarity: float | None = None
    variants: list[list[str]] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    frequencies: dict[str, float] = field(default_factory=dict)
    forms: dict[str, list[str]] = field(default_factory=dict)
    turnover: list[Turnover] = field(default_factory=list)
    eras: list[str] = field(default_factory=list)
    are_groups: bool = False
    senses_first: bool = False
    shards: int = 0


def gather(plan: DatasetPlan, text: TextPlan | None, examined: Examination | None) -> Dataset:
    if not (text and examined):
        return Dataset(plan.known, plan.group)
    corpora, words, config = text.corpora, examined.words, plan.config
    findings: dict[str, jobs.Finding] = read_json(examined.findings.output.path / COLLECTED)
    each, survey = [read_json(stage.output.path / jobs.COMPANY) for stage in text.stages.company], corpora.survey
    company = {
        word: {"neighbours": [own[0] for own in periods], "collocates": [own[1] for own in periods]}
        for word, *periods in zip(text.words.ranked, *each, strict=True)
    }
    divided, common = (
        corpora.index.divided,
        nlargest(FINDABLE, survey.words, key=lambda word: sum(survey.words[word].total)),
    )
    sizes = zip(divided.periods, survey.period_documents, survey.period_tokens, strict=True)
    known = familiarity(examined.probe.record()["metrics"].get("separation")) if examined.probe else None
    known = 1.0 if examined.embedder and config.asks_familiarity and not examined.probe else known
    counts = corpora.by_period(dict.fromkeys([*words.ranked, *words.unscored, *common]))
    return Dataset(
        measured=_measured(plan, text, examined, known),
        group=plan.group,
        periods=[PeriodSummary(name=name, documents=documents, words=tokens) for name, documents, tokens in sizes],
        ranked=words.ranked,
        counts=counts,
        unscored=words.unscored,
        controls=words.controls if config.controls else None,
        alpha=config.alpha,
        differences={word: Difference(*tested) for word, own in findings.items() if (tested := own.get("difference"))},
        profiles={word: own["profile"] for word, own in findings.items() if "profile" in own},
        telling={word: own["telling"] for word, own in findings.items() if "telling" in own},
        company=_with_stand_ins(company, survey.stand_ins, words.ranked),
        familiarity=known,
        variants=survey.variants,
        keys=[stage.key for stage in [*text.stages.all, *examined.stages] if not stage.part_of],
        frequencies=words.frequencies(list(findings)),
        forms={word: survey.forms.get(word, []) for word in counts},
        turnover=read_json(text.stages.turnover.output.path / TURNOVER) if text.stages.turnover else [],
        eras=divided.eras,
        are_groups=divided.are_groups,
        senses_first="sense_shift" in config.parts,
        shards=len(examined.vectors) * config.senses.vectors,
    )


def _measured(plan: DatasetPlan, text: TextPlan, examined: Examination, familiarity: float | None) -> Measured:
    found = {stage.key: read_json(stage.output.path / COLLECTED) for stage in examined.parts.values()}
    estimates = {
        part: {word: own["distances"][part] for word, own in found[stage.key].items() if part in own["distances"]}
        for part, stage in examined.parts.items()
    }
    for part in estimates.keys() & {"sgns", "contexts"}:
        estimates[part] = _with_stand_ins(estimates[part], text.corpora.survey.stand_ins, examined.words.ranked)
    parts, lows, highs = ({part: _column(each, column) for part, each in estimates.items()} for column in range(3))
    config, words, classifier, tokens = plan.config, examined.words, text.stages.classifier, text.corpora.survey.tokens
    weights = blend_weights(
        config.weights if config.method == "blend" else dict.fromkeys(config.parts, 1),
        config.unfamiliar_weights,
        familiarity,
        words=min(tokens[0], tokens[-1]),
        enough=config.sgns_words,
        screened=bool(words.vocabulary),
    )
    blends = config.method == "blend" or (words.vocabulary and config.method != "circe")
    accuracy = classifier.record()["metrics"]["classifier_accuracy"] if classifier else None
    data = replace(
        plan.known, parts=parts, lows=lows, highs=highs, accuracy=accuracy, weights=weights if blends else None
    )
    if not words.vocabulary:
        lacking = "sgns" in parts and not parts["sgns"].keys() >= set(words.ranked)
        return replace(data, typical={"sgns": median(parts["sgns"].values() or [0])}) if lacking else data
    screen = read_json(text.stages.contexts.output.path / jobs.SCREEN)
    return over_vocabulary(data, screen, words.frequencies(words.ranked), words.controls)


def _with_stand_ins[Value](
    found: dict[str, Value], stand_ins: Mapping[str, str], ranked: list[str]
) -> dict[str, Value]:
    """What a model of the running text `found`, which cannot tell apart two targets of one form."""
    return found | {word: found[other] for word in ranked if (other := stand_ins.get(word, "")) in found}


def _column(estimates: Mapping[str, Estimate], column: int) -> Scores:
    return {word: value for word, own in estimates.items() if (value := own[column]) is not None}


def theta_searches(datasets: Sequence[Measured], config: ThetaConfig, seed: int) -> list[Search]:
    """ρ(θ) is a step function whose best step may be narrow, so its peak is tried along with 0, 1 and the heuristic."""
    searches = []
    for data in datasets if config.value is None and config.trials else ():
        if found := tuning(data, datasets, oracle=config.oracle):
            thetas = [heuristic_theta(data.accuracy or 0.5), peak(curve := found.objective.curve()), 0.0, 1.0]
            search = Search(
                f"theta/{data.name}",
                config.trials,
                {"theta": Range(low=0, high=1)},
                seed,
                first=[{"theta": theta} for theta in dict.fromkeys(thetas)],
                tuning=found,
                objective_key=digest(curve),
                synthetic=data.synthetic,
            )
            searches.append(search)
    return searches
