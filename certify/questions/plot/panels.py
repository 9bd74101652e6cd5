"""Chooses the panels for a problem or a theorem."""

import numpy as np
from matplotlib.figure import Figure

from certify.kernel.certificate import Theorem
from certify.kernel.claims.dynamics import RATE, is_flow
from certify.kernel.claims.kinds.tug_of_war import TARGETS
from certify.kernel.claims.runs import STEPS, UNTIL_EXIT
from certify.numerics.floats import Array
from certify.questions.qos.plot import draw_peace
from certify.questions.risk.plot import draw_noisy_runs
from certify.questions.simulate.runs import Options, simulated
from certify.questions.sweep.plot import draw_sweep
from certify.report.figures import canvas

from .margins import draw_margins
from .portrait import Plane, draw_line
from .scene import Scene


def compose(scene: Scene, shown: list[str], options: Options) -> Figure:
    """`shown` names the one or two axes, and `options` describes the runs."""
    if scene.statement.kind == "sweep":
        figure, (axes,) = canvas(1, 5, 5.2 if len(shown) > 1 else 2.3)
        draw_sweep(axes, scene.facts["parts"], shown, scene.at)
    elif scene.statement.form == "utilities":
        figure, (actions, utilities) = canvas(2, 8, 4)
        equilibrium = scene.numbers(low for low, _ in scene.facts.get("equilibrium", {}).values())
        targets = scene.numbers((scene.still.get(TARGETS) or {}).values())
        simulation = simulated(scene.noisy, options, scene.checker.check_time)
        draw_peace(actions, utilities, simulation, equilibrium, targets, scene.checker.check_time)
    elif scene.statement.drawn:
        figure, panels = canvas(len(shown), 4 + 2 * len(shown), 4)
        steps = min(options.steps, scene.statement.get(STEPS) or options.steps)
        simulation = simulated(
            scene.noisy, options._replace(steps=steps, runs=options.runs or 1), scene.checker.check_time
        )
        for axes, name in zip(panels, shown, strict=True):
            row = scene.names.index(name)
            draw_noisy_runs(axes, simulation, name, scene.low[row], scene.high[row])
    elif len(shown) == 1:
        figure, (axes,) = canvas(1, 5, 4.4)
        draw_line(axes, scene, scene.names.index(shown[0]))
    else:
        if scene.shares.size > 2 and scene.claim is not None:
            figure, (axes, side) = canvas(2, 8.6, 4.9)
            draw_margins(side, scene.claim, scene.checker)
        else:
            figure, (axes,) = canvas(1, 5, 5.4)
        Plane(axes, scene, shown).draw(_runs(scene, shown, options))
    return figure


def _runs(scene: Scene, shown: list[str], options: Options) -> Array:
    """Indexed by run, step and axis."""
    if not options.runs:
        return np.empty((0, 1, 2))
    statement = scene.statement
    options = options._replace(steps=min(options.steps, statement.get(STEPS) or options.steps))
    if (run := scene.failing_run) and not (statement.family or statement.ranged):
        first = scene.numbers(run["from"][name] for name in statement.field)
        options = options._replace(start=first, runs=1)
        if scene.is_flow and "pace" in run:
            options = options._replace(time=run["steps"] * scene.numbers([run["pace"]])[0])
        else:
            options = options._replace(steps=run.get("steps", 0))
    simulation = simulated(scene.noisy, options, scene.checker.check_time)
    states = np.stack([simulation[name] for name in shown], axis=2)
    if statement.get(UNTIL_EXIT) or (scene.goals is not None and not statement.claim["strict"]):
        # With no margin, rounding alone can carry a run out of a region that is proved invariant.
        states[~np.logical_and.accumulate(simulation.inside, axis=1)] = np.nan
    return states


def status(theorem: Theorem | None) -> str:
    """What the kernel has verified, in a few words."""
    if theorem is None:
        return "Not verified: drawn from the problem alone"
    statement, verdict, facts = theorem.statement, theorem.finding.verdict, theorem.finding.facts
    if facts.get("holds") is False:
        return "Verified: an inequality of the claim fails at the witness"
    if verdict == "undefined":
        return "Verified: the system is undefined at a point of the region"
    if statement.kind == "probability":
        return f"Verified: a run is safe with probability at least {facts['probability']}"
    if statement.kind == "qos" and "risk" in facts:
        return f"Verified: the targets are feasible, and the probability of an alarm is at most {facts['risk']}"
    if statement.kind == "qos":
        return f"Verified: the targets are {'feasible' if facts['feasible'] else 'not feasible'}"
    if statement.kind == "runs":
        return f"Verified: the claim about runs from the start is {'true' if verdict == 'proved' else 'false'}"
    if theorem.finding.headline:
        return f"Verified: {theorem.finding.headline}"
    if is_flow(statement) and verdict == "refuted":
        failure = "does not point strictly inward" if statement.claim["strict"] else "points outward"
        return f"Verified: the field {failure} at the witness"
    quality = "trapping" if statement.claim["strict"] else "invariant"
    if verdict != "proved":
        quality = f"not {quality}"
    if statement.form == "map":
        return f"Verified: the region is {quality}"
    if statement.get(RATE) is None:
        return f"Verified: the region is {quality} for the flow"
    rate = f"rate {statement.get(RATE)}" if len(str(statement.get(RATE))) < 17 else "its rate"
    return f"Verified: the region is {quality} at {rate}"
