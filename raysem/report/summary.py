"""A sweep's summary, as the tables that people read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from raysem.change.parts import PARTS, part_named
from raysem.report.records import RankingSummary, Score, Summary

_LABELS = {
    "macro_f1": "macro-F1",
    "binary_macro_f1": "binary macro-F1",
    "rho": "ρ",
    **{f"rho_{name}": f"ρ, {part.label}" for name, part in PARTS.items()},
    "rho_blend": "ρ, blend",
    "rho_fixed": "ρ, blend at the fixed θ",
    "rho_heuristic": "ρ, blend at the heuristic θ",
    "rho_tuned": "ρ, blend at the tuned θ",
    "rho_oracle": "ρ, blend at the oracle θ",
    "theta_fixed": "fixed θ",
    "theta_heuristic": "heuristic θ",
    "theta_tuned": "tuned θ",
    "theta_oracle": "oracle θ",
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def label(metric: str) -> str:
    return _LABELS.get(metric) or (f"ρ, {metric[4:]}" if metric.startswith("rho_") else metric.replace("_", " "))


def tables(summary: Summary) -> Iterator[Table]:
    scores: dict[str, dict[str, Score]] = defaultdict(dict)
    for score in (Score(**score) for score in summary["scores"]):
        scores[score.subject][score.metric] = score
    if pairs := {subject: own for subject, own in scores.items() if "macro_f1" in own}:
        title = "Pairs" + (" (synthetic gold)" if summary["pairs"] and summary["pairs"]["synthetic"] else "")
        columns = {"macro_f1": "macro-F1 [95% over words]", "accuracy": "accuracy"}
        columns |= {"macro_f1_sd": "its SD over seeds"} if any("macro_f1_sd" in own for own in pairs.values()) else {}
        rows = [[subject, *(str(own.get(metric, "")) for metric in columns)] for subject, own in pairs.items()]
        yield Table(title, ["model", *columns.values()], rows)
    if rows := [
        [name, str(own["macro_f1_difference"])] for name, own in scores.items() if "macro_f1_difference" in own
    ]:
        yield Table("Paired differences", ["models", "macro-F1 [95% over words]"], rows)
    if gates := summary["pairs"] and summary["pairs"]["gates"]:
        experts = list(dict.fromkeys(expert for weights in gates.values() for expert in weights))
        rows = [[name, *(_number(weights.get(expert)) for expert in experts)] for name, weights in gates.items()]
        yield Table("The gates' mean weights on the reported pairs", ["model", *experts], rows)
    for subject, own in scores.items():
        if subject not in pairs and any(metric.startswith("rho") for metric in own):
            title = f"Change: {subject}" + (" (synthetic gold)" if any(s.synthetic for s in own.values()) else "")
            yield Table(title, ["measure", "value [95% over words]"], [[label(m), str(s)] for m, s in own.items()])
    if paper := summary["paper"]:
        metrics = list(dict.fromkeys(metric for figures in paper["figures"].values() for metric in figures))
        rows = []
        for subject, figures in paper["figures"].items():
            own = next((own for name, own in scores.items() if name.startswith(f"{subject}, mean")), scores[subject])
            ours = {metric: score.value for metric, score in own.items()}
            rows.append([subject, *(f"{_number(ours.get(m))} ({_number(figures.get(m))})" for m in metrics)])
        yield Table(f"{paper['title']}: this sweep (the paper)", ["", *map(label, metrics)], rows)


def winners_tables(summary: Summary) -> Iterator[Table]:
    if pairs := summary["pairs"]:
        scores = {row["subject"]: str(Score(**row)) for row in summary["scores"] if row["metric"] == "macro_f1"}
        rows = [["ensemble", "", "", scores.get("ensemble", "-"), "the mean of the models below"]]
        for subject, own in sorted(pairs["members"].items(), key=lambda member: -(member[1]["score"] or 0)):
            name, trial = subject.partition("@")[0], f"{subject}-{own['trial']}, of {len(pairs['trials'][subject])}"
            rows.append([name, trial, _number(own["score"]), scores.get(name, "-"), _values(own["params"])])
        header = ["model", "trial", "macro-F1 on select", "macro-F1 reported [95% over words]", "searched settings"]
        yield Table("The winners" + " (synthetic gold)" * pairs["synthetic"], header, rows)
    if trials := [trial for trial in summary["search"] if trial["score"] is not None]:
        best = sorted(trials, key=lambda trial: -(trial["score"] or 0))[:3]
        rows = [[f"settings-{own['number']}", _number(own["score"]), _values(own["params"])] for own in best]
        title = f"The best of the change track's {len(summary['search'])} trials. The first made the rankings"
        yield Table(title, ["trial", "mean ρ on the words that are not reported", "searched settings"], rows)


def _values(params: Mapping[str, object]) -> str:
    shown = (f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}" for key, value in params.items())
    return ", ".join(shown) or "none was searched"


def periods_table(ranking: RankingSummary) -> Table:
    rows = [[own["name"], f"{own['documents']:,}", f"{own['words']:,}"] for own in ranking["periods"]]
    return Table("periods", ["period", "documents", "words"], rows)


def ranking_heading(name: str, ranking: RankingSummary) -> str:
    facts = ["synthetic"] * ranking["synthetic"] + [f"{ranking['words']:,} words"]
    if ranking["changed"] is not None:
        facts.append(f"{ranking['changed']:,} marked as changed")
    if ranking["theta"] is not None:
        facts.append(f"θ = {ranking['theta']:.2f}, {ranking['theta_source']}")
    return f"Most changed in {name} ({'; '.join(facts)})"


def measured_with(ranking: RankingSummary) -> str:
    """The model and the weights that a ranking rests on."""
    facts = []
    if embedding := ranking["embedding"]:
        facts.append(f"Measured with {embedding['model'] or embedding['encoder']}.")
    if (known := ranking["familiarity"]) is not None:
        facts.append(f"Its familiarity with this text's language is {known:.2f}, on a scale from 0 to 1.")
    if len(weights := ranking["weights"] or {}) > 1:
        shares = {part_named(part).label: weight / sum(weights.values()) for part, weight in weights.items()}
        facts.append(
            f"The blend: {', '.join(f'{name} {share:.0%}' for name, share in shares.items() if share > 1e-5)}."
        )
    return " ".join(facts)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
