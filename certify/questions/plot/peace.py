"""A run of Tug-of-Peace against the certified equilibrium and the targets."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from .scene import Scene
from .style import BLUE, GREEN, INK, ORANGE, PURPLE, RED, symbol

if TYPE_CHECKING:
    from certify.questions.simulate.command import Simulation

COLOURS = BLUE, ORANGE, GREEN, PURPLE, "#56B4E9", "#777777"


def draw_peace(actions: Axes, utilities: Axes, scene: Scene, simulation: "Simulation") -> None:
    """The first run is drawn in full, and the others faintly."""
    count, steps = len(scene.names), simulation.times
    few = count <= len(COLOURS)
    colours = COLOURS if few else colormaps["viridis"](np.linspace(0, 0.9, count))
    enclosure = scene.facts.get("equilibrium")
    equilibrium: Any = scene.numbers(enclosure[name][0] for name in scene.names) if enclosure else []
    targets = scene.numbers(scene.still.targets[name] for name in scene.names)
    for axes, series, levels, quantity, label, dashes in (
        (actions, simulation.states, equilibrium, "action", "certified equilibrium", "--"),
        (utilities, simulation.utilities, targets, "utility", "targets", ":"),
    ):
        for player, (name, colour) in enumerate(zip(scene.names, colours, strict=False)):
            first, *others = np.asarray(series)[:, :, player]
            axes.plot(steps, first, color=colour, linewidth=1.1 if few else 0.5, label=symbol(name) * few)
            for run in others if few else []:
                axes.plot(steps, run, color=colour, linewidth=0.4, alpha=0.3)
        # Many levels would hide the runs, so they are marked at the end only.
        for level in levels:
            style: dict[str, Any] = {"linestyle": dashes, "linewidth": 0.8} if few else {"xmin": 0.96, "linewidth": 0.6}
            axes.axhline(level, color=INK, label=label, **style)
        axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        axes.set(xlabel="step", ylabel=quantity, xlim=(0, max(steps[-1], 1) * (1 if few else 1.5)))
    if len(alarms := steps[np.asarray(simulation.alarms)[0]]):
        place = actions.get_xaxis_transform()
        actions.plot(
            alarms, np.ones(len(alarms)), "v", color=RED, markersize=4, transform=place, clip_on=False, label="alarms"
        )
