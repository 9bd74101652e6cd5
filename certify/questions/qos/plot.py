"""A run of Tug-of-Peace against the certified equilibrium and the targets."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from certify.numerics.floats import Array
from certify.questions.simulate.simulation import Simulation
from certify.report.figures import BLUE, GREEN, INK, ORANGE, PURPLE, RED, symbol

COLOURS = BLUE, ORANGE, GREEN, PURPLE, "#56B4E9", "#777777"


def draw_peace(
    actions: Axes,
    utilities: Axes,
    simulation: Simulation,
    equilibrium: Array,
    targets: Array,
    check_time: Callable[[], None],
) -> None:
    """The first run is drawn in full, and the others faintly. `equilibrium` is empty if none is certified."""
    count, steps = len(simulation.variables), simulation.times
    few = count <= len(COLOURS)
    colours = COLOURS if few else colormaps["viridis"](np.linspace(0, 0.9, count))
    for axes, series, levels, quantity, label, dashes in (
        (actions, simulation.states, equilibrium, "action", "certified equilibrium", "--"),
        (utilities, simulation.utilities, targets, "utility", "targets", ":"),
    ):
        for player, (name, colour) in enumerate(zip(simulation.variables, colours, strict=False)):
            check_time()
            first, *others = np.asarray(series)[:, :, player]
            axes.plot(steps, first, color=colour, linewidth=1.1 if few else 0.5, label=symbol(name) if few else "")
            for run in others if few else []:
                axes.plot(steps, run, color=colour, linewidth=0.4, alpha=0.3)
        # Many levels would hide the runs, so they are marked at the end only.
        for level in levels:
            check_time()
            style: dict[str, Any] = {"linestyle": dashes, "linewidth": 0.8} if few else {"xmin": 0.96, "linewidth": 0.6}
            axes.axhline(level, color=INK, label=label, **style)
        axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        axes.set(xlabel="step", ylabel=quantity, xlim=(0, max(steps[-1], 1) * (1 if few else 1.5)))
    if len(alarms := steps[np.asarray(simulation.alarms)[0]]):
        place = actions.get_xaxis_transform()
        actions.plot(
            alarms, np.ones(len(alarms)), "v", color=RED, markersize=4, transform=place, clip_on=False, label="alarms"
        )
