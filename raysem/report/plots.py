"""Plots, drawn without a screen."""

from collections.abc import Mapping, Sequence
from pathlib import Path


def plot_theta(
    path: Path, thetas: Sequence[float], rhos: Sequence[float], marks: Mapping[str, float | None], title: str
) -> None:
    """ρ(θ), with a line at each of the named θs."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.step(thetas, rhos, where="mid", color="black", linewidth=1.2)
    for number, (name, theta) in enumerate(marks.items()):
        axes.axvline(theta or 0, color=f"C{number}", linestyle="--", label=f"{name}: {theta:.2f}")
    axes.set(xlabel="θ (0 is SGNS alone, 1 the time classifier alone)", ylabel="Spearman's ρ", title=title)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=120)
