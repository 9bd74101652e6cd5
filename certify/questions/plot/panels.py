"""Chooses the panels for a problem or a theorem."""

import numpy as np
from matplotlib.figure import Figure

from certify.kernel.claims.kinds.tug_of_war import TARGETS
from certify.kernel.claims.runs import STEPS, UNTIL_EXIT
from certify.kernel.errors import InputError
from certify.numerics.floats import Array
from certify.questions.qos.plot import draw_peace
from certify.questions.risk.plot import draw_noisy_runs
from certify.questions.simulate.runs import Options, simulated
from certify.questions.sweep.plot import draw_sweep
from certify.report.figures import canvas

from .line import draw_line
from .margins import draw_margins
from .portrait import Plane
from .scene import Scene

LONGEST, WORK = 16_000, 40_000_000
SETTLED = 0.004  # of the picture's width


def compose(scene: Scene, shown: list[str], options: Options, is_length_free: bool) -> Figure:
    """`shown` names the one or two axes, and `options` describes the runs, which may be longer if that is free."""
    if scene.statement.kind == "sweep":
        figure, (axes,) = canvas(1, 5, 5.2 if len(shown) > 1 else 2.3)
        draw_sweep(axes, scene.facts["parts"], shown, scene.at)
        for name, set_scale in zip(shown, (axes.set_xscale, axes.set_yscale), strict=False):
            if name in scene.style.log:
                _require_positive_range(scene, name)
                set_scale("log")
    elif scene.statement.form == "utilities":
        figure, (actions, utilities) = canvas(2, 8, 4)
        equilibrium = scene.numbers(low for low, _ in scene.facts.get("equilibrium", {}).values())
        targets = scene.numbers((scene.still.get(TARGETS) or {}).values())
        simulation = simulated(scene.noisy, options, scene.checker.check_time)
        draw_peace(actions, utilities, simulation, equilibrium, targets, scene.checker.check_time)
    elif scene.statement.drawn:
        if is_length_free and scene.statement.get(STEPS) is not None:
            options = options._replace(steps=_longest(scene, options))
        figure = _noisy_runs(scene, shown, options)
    elif len(shown) == 1:
        figure, (axes,) = canvas(1, 5, 4.4)
        draw_line(axes, scene, scene.names.index(shown[0]))
    else:
        if scene.style.margins and scene.shares.size > 2 and scene.claim is not None:
            figure, (axes, side) = canvas(2, 8.6, 4.9)
            draw_margins(side, scene.claim, scene.checker)
        else:
            figure, (axes,) = canvas(1, 5, 5.4)
        plane = Plane(axes, scene, shown)
        runs = _runs(scene, shown, options)
        while is_length_free and _should_run_on(scene, runs, options, plane):
            options = options._replace(steps=4 * options.steps)
            runs = _runs(scene, shown, options)
        plane.draw(runs)
    return figure


def _require_positive_range(scene: Scene, name: str) -> None:
    ends = (scene.statement.ranged | scene.statement.family)[name]
    if ends and not scene.numbers(ends)[0] > 0:
        raise InputError(f"log: the range of {name} must be positive")


def _noisy_runs(scene: Scene, shown: list[str], options: Options) -> Figure:
    figure, panels = canvas(len(shown), 4 + 2 * len(shown), 3.6)
    steps = min(options.steps, scene.statement.get(STEPS) or options.steps)
    simulation = simulated(scene.noisy, options._replace(steps=steps, runs=options.runs or 1), scene.checker.check_time)
    for axes, name in zip(panels, shown, strict=True):
        row = scene.names.index(name)
        draw_noisy_runs(axes, simulation, name, scene.low[row], scene.high[row])
        axes.set(ylim=scene.window(name), yscale=scene.scale(name).kind)
    return figure


def _should_run_on(scene: Scene, runs: Array, options: Options, plane: Plane) -> bool:
    """Whether some run in the picture still covers other ground in its last quarter than in the one before."""
    if runs.shape[1] <= options.steps or 4 * options.steps > _longest(scene, options):
        return False
    flat = np.stack([scale.flat(runs[:, :, k]) for k, scale in enumerate(plane.scales)], axis=2)
    width = np.array([np.ptp(scale.flat(scene.window(scale.name))) for scale in plane.scales])
    *_, before, last = (np.stack([part.min(axis=1), part.max(axis=1)]) for part in np.array_split(flat, 4, axis=1))
    is_seen = ((plane.low <= runs[:, -1]) & (runs[:, -1] <= plane.high)).all(axis=1)
    return bool((abs(last - before) > SETTLED * width)[:, is_seen].any())


def _longest(scene: Scene, options: Options) -> int:
    """The most steps that a run takes unasked. The text of a statement stands for the cost of a step."""
    return max(options.steps, min(LONGEST, WORK // (len(str(scene.statement.data)) * max(options.runs, 3))))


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
