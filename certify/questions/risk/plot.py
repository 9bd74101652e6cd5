"""Noisy runs against time."""

from typing import TYPE_CHECKING

from certify.questions.simulate.simulation import Simulation
from certify.report.figures import BLUE, GREY, PALE_BLUE

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_noisy_runs(axes: "Axes", simulation: Simulation, name: str, low: float, high: float) -> None:
    """One variable of each run, within its bounds in the region, and a cross where a run first fails."""
    axes.axhspan(low, high, label="region", facecolor=PALE_BLUE, edgecolor=BLUE)
    axes.plot(simulation.times, simulation[name].T, color=GREY, linewidth=0.6)
    failures = [(step, run[step]) for run, step in zip(simulation[name], simulation.failures, strict=True) if step]
    if failures:
        axes.plot(*zip(*failures, strict=True), "x", color="black", label="first failure")
    axes.set(xlabel="step", ylim=(low - 0.2 * (high - low), high + 0.2 * (high - low)))
    axes.set_ylabel(name, parse_math=False)
    axes.set_title(f"{simulation.failed} of {len(simulation.states)} simulated runs failed; not a proof", size="small")
