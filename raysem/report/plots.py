"""Plots, drawn without a screen."""

from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import Any

from raysem.report.records import ScoreRow, Summary, TrialSummary

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#999999")
"""Okabe and Ito's, which colour-blind readers can tell apart."""


def _figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def _svg(figure: Any) -> bytes:
    """The same figure always gives the same bytes."""
    from matplotlib import rc_context

    with rc_context({"svg.hashsalt": "raysem"}):
        figure.savefig(stream := BytesIO(), format="svg", metadata={"Date": None})
    return stream.getvalue()


def plot_theta(
    path: Path, thetas: Sequence[float], rhos: Sequence[float], marks: Mapping[str, float | None], title: str
) -> None:
    """ρ(θ), with a line at each of the named θs, as PNG and as SVG."""
    figure = _figure(6.4, 3.6)
    axes = figure.subplots()
    axes.step(thetas, rhos, where="mid", color="black", linewidth=1.2)
    for number, (name, theta) in enumerate(marks.items()):
        axes.axvline(theta or 0, color=COLOURS[number], linestyle="--", label=f"{name}: {theta:.2f}")
    axes.set(xlabel="θ (0 is SGNS alone, 1 the time classifier alone)", ylabel="Spearman's ρ", title=title)
    axes.legend(frameon=False)
    figure.savefig(path.with_suffix(".png"), dpi=100)
    path.with_suffix(".svg").write_bytes(_svg(figure))


def plot_senses(axes: Any, senses: Any, timeline: Any, turns: Any) -> Any:
    """One word's rows of those three tables."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    periods = list(dict.fromkeys(timeline.period))
    for number, sense in enumerate(senses.itertuples()):
        own, colour = (
            timeline[timeline.sense == sense.sense].reset_index().dropna(subset="share"),
            COLOURS[number % len(COLOURS)],
        )
        label = _plain(sense.label + f" ({sense.verdict})" * (sense.verdict != "stable"))
        axes.plot(own.index, own.share, marker="osD^v"[number % 5], markersize=4, color=colour, label=label)
        axes.fill_between(own.index, own.low, own.high, color=colour, alpha=0.15, linewidth=0)
    for period in turns.period:
        axes.axvline(periods.index(period) - 0.5, color="grey", linestyle="--")
    ticks = [int(n) for n in MaxNLocator(8, integer=True).tick_values(0, len(periods) - 1) if 0 <= n < len(periods)]
    axes.set_xticks(ticks, [_plain(periods[n]) for n in ticks], rotation=30, horizontalalignment="right")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(title=_plain(senses.word.iloc[0]), ylabel="Share of usages, with its 95% band", ylim=(0, 1))
    axes.legend(frameon=False, fontsize="small")
    return axes


def _plain(text: str) -> str:
    """matplotlib reads what stands between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def search_plots(summary: Summary) -> Iterator[tuple[str, bytes]]:
    """Headings, each with its plot."""
    if scores := [score for score in summary["scores"] if score["metric"] == "macro_f1"]:
        yield "The variants compared", _variants(scores)
    pairs = summary["pairs"]["trials"] if summary["pairs"] else {}
    yield from _effects("The effect of each searched parameter", "macro-F1 on select", pairs)
    yield from _effects(
        "The effect of each searched setting of the change track", "mean ρ", {"trial": summary["search"]}
    )


def _effects(heading: str, measure: str, searches: Mapping[str, Sequence[TrialSummary]]) -> Iterator[tuple[str, bytes]]:
    """A variant's folds are shown together. With nothing searched, there is no plot."""
    trials: dict[str, list[TrialSummary]] = {}
    for subject, own in searches.items():
        trials.setdefault(subject.partition("@")[0], []).extend(trial for trial in own if trial["score"] is not None)
    if searched := list(dict.fromkeys(key for own in trials.values() for trial in own for key in trial["params"])):
        yield heading, _svg(parameters_figure(searched, trials, measure))


def _variants(scores: Sequence[ScoreRow]) -> bytes:
    figure = _figure(6.4, 0.8 + 0.3 * len(scores))
    axes = figure.subplots()
    for row, score in enumerate(scores):
        axes.plot([score["low"], score["high"]], [row, row], color="grey")
        axes.plot(score["value"], row, "o", color=COLOURS[0])
    axes.set(xlabel="macro-F1, with its 95% interval over words", ylim=(len(scores) - 0.5, -0.5))
    axes.set_yticks(range(len(scores)), [score["subject"] for score in scores])
    return _svg(figure)


def parameters_figure(searched: Sequence[str], trials: Mapping[str, Sequence[TrialSummary]], measure: str) -> Any:
    """Each trial's score, against each of its parameters. A pruned one is a cross."""
    from matplotlib.ticker import LogLocator, NullFormatter

    columns = min(len(searched), 3)
    rows = -(-len(searched) // columns)
    figure, legend = _figure(3.4 * columns + 1.6, 2.8 * rows), {}
    for place, key in enumerate(searched, 1):
        axes = figure.add_subplot(rows, columns, place)
        values = [trial["params"][key] for own in trials.values() for trial in own if key in trial["params"]]
        numeric = all(type(value) in (int, float) for value in values)
        for (number, name), (state, marker) in product(enumerate(trials), {"complete": "o", "pruned": "x"}.items()):
            if own := [trial for trial in trials[name] if key in trial["params"] and trial["state"] == state]:
                across = [t["params"][key] if numeric else _plain(str(t["params"][key])[-24:]) for t in own]
                style = {"color": COLOURS[number % len(COLOURS)], "marker": marker}
                legend[name + ", pruned" * (state == "pruned")] = axes.scatter(
                    across, [t["score"] for t in own], **style
                )
        if numeric and 0 < 4 * min(values) < max(values):
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if max(values) < 1000 * min(values) else (1,)))
            axes.xaxis.set_minor_formatter(NullFormatter())
        elif numeric:
            axes.locator_params("x", nbins=4)
        if numeric:
            axes.xaxis.set_major_formatter("{x:.3g}")
        axes.tick_params("x", labelrotation=30)
        axes.set(xlabel=key, ylabel=measure)
    figure.legend(legend.values(), legend, loc="outside right upper", frameon=False)
    return figure
