"""A sweep's summary.json, as the tables that people read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

RESULTS_FORMAT = 1

_LABELS = {
    "macro_f1": "macro-F1",
    "rho_sgns": "ρ, SGNS",
    "rho_time_classifier": "ρ, time classifier",
    "rho_apd": "ρ, encoder's APD",
    "rho_prt": "ρ, encoder's PRT",
    "rho_centred_prt": "ρ, encoder's centred PRT",
    "rho_mpe": "ρ, encoder's MPE",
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


class Score(NamedTuple):
    """`subject` is a variant, the ensemble, a data set or a mean. `low` and `high` bound the 95% interval."""

    subject: str
    metric: str
    value: float | None
    low: float | None = None
    high: float | None = None
    synthetic: bool = False

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        return f"{self.value:.3f}" + ("" if self.low is None else f" [{self.low:.2f}, {self.high:.2f}]")


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def label(metric: str) -> str:
    return _LABELS.get(metric, metric.replace("_", " "))


def tables(summary: Mapping[str, Any]) -> Iterator[Table]:
    scores: dict[str, dict[str, Score]] = defaultdict(dict)
    for score in (Score(**score) for score in summary["scores"]):
        scores[score.subject][score.metric] = score
    if pairs := {subject: own for subject, own in scores.items() if "macro_f1" in own}:
        title = "Pairs" + (" (synthetic gold)" if summary["pairs"]["synthetic"] else "")
        rows = [[subject, str(own["macro_f1"]), str(own["accuracy"])] for subject, own in pairs.items()]
        yield Table(title, ["model", "macro-F1 [95% over words]", "accuracy"], rows)
    if gates := (summary["pairs"] or {}).get("gates"):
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


def ranking_heading(name: str, ranking: Mapping[str, Any]) -> str:
    facts = ["synthetic"] * ranking["synthetic"] + [f"{ranking['words']:,} words"]
    if ranking["changed"] is not None:
        facts.append(f"{ranking['changed']:,} marked as changed")
    if ranking["theta"] is not None:
        facts.append(f"θ = {ranking['theta']:.2f}, {ranking['theta_source']}")
    return f"Most changed in {name} ({'; '.join(facts)})"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
