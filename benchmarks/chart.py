"""The README's chart."""

from pathlib import Path

from matplotlib.figure import Figure


def draw(rates: dict[str, float], file: Path) -> None:
    figure = Figure(figsize=(7, 2), layout="constrained")
    axes = figure.subplots()
    colours = ["#1f6feb" if runner.startswith("offramp") else "#8b949e" for runner in rates]
    axes.bar_label(
        axes.barh(list(rates), list(rates.values()), color=colours), fmt="%.0f", padding=4
    )
    axes.set_title(
        "Posts per CPU-second, on a multilingual stream with 5% offensive posts", size=10
    )
    axes.invert_yaxis()
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.savefig(file, metadata={"Date": None, "Creator": None})
