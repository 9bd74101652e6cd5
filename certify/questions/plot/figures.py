"""Chooses the panels for a problem or a theorem."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from certify.kernel.certificate import Theorem
from certify.kernel.goals.checker import Checker

from .margins import draw_margins
from .peace import draw_peace
from .portrait import Plane, draw_line
from .scene import Scene
from .style import canvas
from .sweeps import draw_sweep

if TYPE_CHECKING:
    from certify.questions.simulate.command import Simulation


def compose(scene: Scene, shown: list[str], simulate: Callable[[], "Simulation | None"], checker: Checker) -> Figure:
    """`shown` names the one or two axes."""
    if scene.statement.kind == "sweep":
        figure, (axes,) = canvas(1, 5, 5.2 if len(shown) > 1 else 2.3)
        draw_sweep(axes, scene.facts["parts"], shown, scene.at)
    elif scene.statement.form == "utilities":
        figure, (actions, utilities) = canvas(2, 8, 4)
        if (simulation := simulate()) is not None:
            draw_peace(actions, utilities, scene, simulation)
    elif len(scene.names) == 1:
        figure, (axes,) = canvas(1, 5, 4.4)
        draw_line(axes, scene)
    else:
        if len(scene.names) > 2 and scene.claim is not None:
            figure, (axes, side) = canvas(2, 8.6, 4.9)
            draw_margins(side, scene.claim, checker)
        else:
            figure, (axes,) = canvas(1, 5, 5.4)
        simulation = simulate()
        states = np.empty((0, 1, len(scene.names))) if simulation is None else simulation.states
        if simulation is not None and scene.goals is not None and not scene.statement.claim["strict"]:
            # With no margin, rounding alone can carry a run out of a region that is proved invariant.
            states = np.where(np.logical_and.accumulate(simulation.inside, axis=1)[:, :, None], states, np.nan)
        Plane(axes, scene, [scene.names.index(name) for name in shown]).draw(states)
    return figure


def status(theorem: Theorem | None) -> str:
    """What the kernel has verified, in a few words."""
    if theorem is None:
        return "Not verified: drawn from the problem alone"
    statement, (verdict, _, _, facts) = theorem.statement, theorem.finding
    if verdict == "undefined":
        return "Verified: the system is undefined at a point of the region"
    if statement.kind == "qos":
        return f"Verified: the targets are {'feasible' if facts['feasible'] else 'not feasible'}"
    if statement.kind == "equilibria":
        count = len(facts["equilibria"])
        return (
            f"Verified: {'exactly' if facts['complete'] else 'at least'} {count} equilibri{'um' if count == 1 else 'a'}"
        )
    if statement.kind == "rate":
        bracket = f"the rate {facts['proved_rate']} is safe and {facts['refuted_rate']} is not"
        return "Verified: " + {"all": "every rate is safe", "none": "no rate is safe"}.get(facts["safe_rates"], bracket)
    if statement.kind == "sweep":
        return "Verified: the verdict on each decided part"
    if statement.form == "dynamics" and statement.rate is None and verdict == "refuted":
        failure = "does not point strictly inward" if statement.claim["strict"] else "points outward"
        return f"Verified: the field {failure} at the witness"
    quality = "trapping" if statement.claim["strict"] else "invariant"
    rate = " for the flow" * (statement.form == "dynamics")
    if statement.rate is not None:
        rate = f" at rate {statement.rate}" if len(str(statement.rate)) < 17 else " at its rate"
    return f"Verified: the region is {'not ' * (verdict != 'proved')}{quality}{rate}"
