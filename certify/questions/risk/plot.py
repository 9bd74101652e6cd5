"""Noisy runs against time."""

from typing import TYPE_CHECKING

from certify.questions.simulate.simulation import Simulation
from certify.report.figures import BLUE, ORANGE, PALE_BLUE, symbol

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_noisy_runs(axes: "Axes", simulation: Simulation, name: str, low: float, high: float) -> None:
    """One variable of each run, within its bounds in the region, and a cross where a run first fails."""
    axes.axhspan(low, high, label="region", facecolor=PALE_BLUE, edgecolor=BLUE)
    first, *_ = axes.plot(simulation.times, simulation[name].T, color=ORANGE, linewidth=0.6, alpha=0.85)
    first.set_label(f"simulated runs ({simulation.failed} of {len(simulation.states)} failed)")
    failures = [(step, run[step]) for run, step in zip(simulation[name], simulation.failures, strict=True) if step]
    if failures:
        axes.plot(*zip(*failures, strict=True), "x", color="black", label="first failure")
    axes.set(xlabel="step", xmargin=0, ylabel=symbol(name))
