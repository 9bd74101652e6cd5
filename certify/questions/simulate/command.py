"""Run a problem in floats. Never a proof."""

import argparse
import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from certify.kernel.errors import InputError, expect_table, quote
from certify.kernel.expressions.syntax import Term, parse
from certify.model.problem import Problem
from certify.numerics.program import Array
from certify.numerics.simulation import Runs, tug_of_peace
from certify.questions.common import as_problem
from certify.runtime.storage import PathLike, write_bytes

MAX_NUMBERS = 50_000_000
DISCLAIMER = "a simulation in floats, not a proof"
PEACE_DECAY, OFFSET = 0.6, 100.0
SHOWN_VARIABLES = 12


@dataclass(repr=False, eq=False)
class Simulation:
    """Trajectories. Arrays are indexed by run, then step, then variable; a state that is undefined is NaN."""

    method: str
    variables: list[str]
    states: Array
    inside: Array  # whether each state is in the region
    times: Array  # the step number, or the time of a flow
    family: dict[str, Array] = field(default_factory=dict)  # each run's constants
    utilities: Array | None = None  # without the noise
    alarms: Array | None = None  # true where the state is a reset
    targets: Array | None = None  # as drawn by each run
    verdict = "simulated"

    def save(self, path: PathLike) -> None:
        """Writes a CSV file with one row per run and step."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        extra = [] if self.utilities is None else [*(f"u[{name}]" for name in self.variables), "(alarm)"]
        writer.writerow(["(run)", "(time)", *self.variables, *extra])
        parts = [part for part in (self.states, self.utilities, self.alarms) if part is not None]
        for number in range(len(self.states)):
            rows = np.column_stack([self.times, *(part[number] for part in parts)])
            writer.writerows([number, *row] for row in rows.tolist())
        write_bytes(path, text.getvalue().encode())

    def to_json(self) -> dict[str, Any]:
        def last(values: Array) -> dict[str, Any]:
            final = np.where(np.isfinite(values[:, -1]), values[:, -1], None)  # type: ignore[call-overload]
            return dict(zip(self.variables, final.T.tolist(), strict=True))

        data = {
            "verdict": self.verdict,
            "note": DISCLAIMER,
            "method": self.method,
            "steps": len(self.times) - 1,
            "family": {name: values.tolist() for name, values in self.family.items()},
            "final": last(self.states),
            "first_step_outside": [None if row.all() else int(row.argmin()) for row in self.inside],
        }
        if self.utilities is not None and self.alarms is not None:
            data |= {"final_utilities": last(self.utilities), "alarms": self.alarms.sum(axis=1).tolist()}
        return data

    def __str__(self) -> str:
        runs, finite = len(self.states), np.isfinite(self.states[:, -1]).all(axis=1)
        lines = [f"SIMULATED: {DISCLAIMER}", "", f"Runs: {runs}. Steps: {len(self.times) - 1}. Method: {self.method}."]
        if self.alarms is None:
            lines.append(f"Runs that were outside the region at some step: {(~self.inside).any(axis=1).sum()}.")
        else:
            lines.append(f"Alarms: {self.alarms.sum()}, in {self.alarms.any(axis=1).sum()} of the runs.")
        if not finite.all():
            lines.append(f"Runs that overflowed or became undefined, left out below: {(~finite).sum()}.")
        if finite.any():
            lines.append("Last state, from the least to the greatest over the runs:")
            for k, name in enumerate(self.variables[:SHOWN_VARIABLES]):
                reward = "" if self.utilities is None else f", with utility {_span(self.utilities[finite, -1, k])}"
                lines.append(f"    {name}: {_span(self.states[finite, -1, k])}{reward}")
            if len(self.variables) > SHOWN_VARIABLES:
                lines.append(f"    and {len(self.variables) - SHOWN_VARIABLES} more; see --json or -o")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<certify.Simulation of shape {self.states.shape}: {DISCLAIMER}>"


def _span(values: Array) -> str:
    return f"{values.min():.6g} to {values.max():.6g}"


def simulate(
    problem: Problem | PathLike,
    *,
    steps: int = 1000,
    runs: int = 10,
    seed: int = 0,
    start: Any = None,
    rate: float | None = None,
    decay: float | None = None,
    offset: float = OFFSET,
    time: float | None = None,
    family: Mapping[str, float] | None = None,
    noise: float | None = None,
    delta: float = 0,
    alarm: bool = True,
) -> Simulation:
    """Runs the problem's step, map or flow, or Tug-of-Peace if it has utilities.

    `start` is a point, one point per run, or a mapping from variables to either. Step t has the size
    rate*(1 + t/offset)**-decay. `time` is the length of a flow; `noise`, `delta` and `alarm` belong to Tug-of-Peace.
    """
    problem = as_problem(problem)
    statement, form = problem.statement, problem.statement.form
    for name, count, least in ("steps", steps, 0), ("runs", runs, 1), ("seed", seed, 0):
        if not isinstance(count, Integral) or count < least:
            raise InputError(f"{name}: must be a whole number, at least {least}, not {quote(count)}")
    if int(runs) * (int(steps) + 1) * len(statement.field) > MAX_NUMBERS:
        raise InputError(f"steps: runs x steps x variables is past the limit of {MAX_NUMBERS:,}")
    rate, time, offset_ = _size("rate", rate), _size("time", time), _size("offset", offset) or OFFSET
    decay, noise, spread = _size("decay", decay, True), _size("noise", noise, True), _size("delta", delta, True) or 0
    is_flow = form == "dynamics" and rate is None and statement.rate is None
    for name, misplaced, owner in (
        ("rate and decay", form == "map" and (rate, decay) != (None, None), "[dynamics] or [utilities]"),
        ("decay", is_flow and decay is not None, "a rate"),
        ("time", time is not None and not is_flow, "[dynamics] and no rate"),
        ("noise, delta and alarm", form != "utilities" and (noise, spread, alarm) != (None, 0, True), "[utilities]"),
    ):
        if misplaced:
            raise InputError(f"{name}: only for a problem with {owner}")
    constants = {str(name): _number(f"family.{name}", value) for name, value in (family or {}).items()}

    with problem.naming_errors(), np.errstate(all="ignore"):
        batch = Runs(statement, runs, seed, constants)
        names, times = list(statement.field), np.arange(steps + 1.0)
        drawn = dict(zip(statement.family, batch.fixed(Term("name", n) for n in statement.family), strict=True))
        if start is not None:
            x = _read_start(start, names, runs)
        else:
            x = batch.low if form == "utilities" else batch.random_points()
        decay = PEACE_DECAY * (form == "utilities") if decay is None else decay
        shrink = (1 + times[:-1] / offset_) ** -decay
        schedule = f", times (1 + t/{offset_:g})**-{decay:g}" if decay else ""

        if form == "utilities":
            if statement.constraints:
                raise InputError("region.constraints: a game with [utilities] has a box of actions and no constraints")
            if not batch.inside(x).all():
                raise InputError("start: an action is outside its range in [region]")
            rate = rate or offset_**-decay
            targets = batch.fixed(statement.targets[name] for name in names) + batch.random.uniform(0, spread, x.shape)
            bound = np.array(noise) if noise is not None else _file_noise(batch)
            states, utilities, alarms = tug_of_peace(batch, x, rate * shrink, targets, bound, alarm)
            method = f"Tug-of-Peace{' without alarms' * (not alarm)}, with step {rate:.6g}{schedule}"
            states, utilities = states.transpose(2, 0, 1), utilities.transpose(2, 0, 1)
            return Simulation(
                method,
                names,
                states,
                np.asarray(np.isfinite(states).all(axis=2)),
                times,
                drawn,
                utilities,
                alarms.T,
                targets.T,
            )

        rates: Any = rate if rate is not None or statement.rate is None else batch.fixed([statement.rate])
        if is_flow:
            interval = batch.time_step() if time is None else time / max(steps, 1)
            method, times = f"dx/dt = F(x), by Runge-Kutta steps of {interval:.6g}", times * interval
        elif form == "map":
            method = "x <- G(x)"
        elif np.all(rates > 0):
            method = f"x <- x + rate*F(x), with rate = {rate or statement.rate}{schedule}"
        else:
            raise InputError(f"claim.rate: must be positive, not {quote(statement.rate)}")
        states, inside = np.empty((runs, steps + 1, len(names))), np.empty((runs, steps + 1), dtype=bool)
        for step in range(steps + 1):
            states[:, step], inside[:, step] = x.T, batch.inside(x)
            batch.redraw_parameters()
            if is_flow:
                x = batch.flow(x, interval)
            elif step < steps:
                x = batch.field(x) if form == "map" else x + rates * shrink[step] * batch.field(x)
        return Simulation(method, names, states, inside, times, drawn)


def _number(name: str, value: object) -> float:
    try:
        if np.isfinite(number := float(value)):  # type: ignore[arg-type]
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name}: must be a finite number, not {quote(value)}")


def _size(name: str, value: float | None, zero_allowed: bool = False) -> float | None:
    if value is None:
        return None
    if (number := _number(name, value)) < 0 or (number == 0 and not zero_allowed):
        raise InputError(f"{name}: must be {'at least' if zero_allowed else 'above'} 0, not {value}")
    return number


def _file_noise(batch: Runs) -> Array:
    term = parse(batch.statement.claim.get("noise", "0"), "claim.noise")
    batch.statement.require_fixed(term, "claim.noise")
    if not ((bound := batch.fixed([term])) >= 0).all():
        raise InputError(f"claim.noise: must be at least 0, not {quote(term)}")
    return bound


def _read_start(start: Any, names: list[str], runs: int) -> Array:
    table = expect_table({str(k): v for k, v in start.items()}, "start", names) if isinstance(start, Mapping) else None
    try:
        points = np.array(start if table is None else np.transpose(np.broadcast_arrays(*map(table.get, names))), float)  # type: ignore[arg-type]
        if np.isfinite(points).all() and np.atleast_1d(points).shape[-1] == len(names):
            return np.broadcast_to(points, (runs, len(names))).T
    except (TypeError, ValueError):
        pass
    raise InputError(f"start: expected {len(names)} finite numbers, or one row of them for each of the {runs} runs")


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a problem file")
    add("-o", "--output", metavar="CSV", help="write every state here")
    add("--steps", type=int, default=1000, help="default: %(default)s")
    add("--runs", type=int, default=10, help="default: %(default)s")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--start", metavar="x=1,y=2", help="default: random points of the region; 0 for Tug-of-Peace")
    add("--rate", type=float, help="the size of the first step, in place of the file's rate")
    add(
        "--decay", type=float, help=f"step t is rate*(1 + t/offset)**-decay; default: 0, for Tug-of-Peace {PEACE_DECAY}"
    )
    add("--offset", type=float, default=OFFSET, help="default: %(default)g")
    add("--time", type=float, help="how long to follow a flow")
    add("--family", metavar="eps=0.1", help="family constants; default: drawn for each run")
    add("--noise", type=float, help="Tug-of-Peace: the bound on reward noise; default: the file's, or 0")
    add("--delta", type=float, default=0, help="Tug-of-Peace: draw targets from [target, target + DELTA]")
    add("--no-alarm", dest="alarm", action="store_false", help="Tug-of-Peace: the variant with no alarm and no reset")


def _assignments(option: str, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    pairs = [[side.strip() for side in part.split("=")] for part in text.split(",")]
    if any(len(pair) != 2 for pair in pairs) or len({pair[0] for pair in pairs}) < len(pairs):
        raise InputError(f"{option}: expected each name once, as in x=0.5,y=1, not {quote(text)}")
    return {name: _number(f"{option} {name}", value) for name, value in pairs}


def run(options: argparse.Namespace) -> Simulation:
    from certify.model.files import load

    if options.output is not None and Path(options.output).resolve() == Path(options.file).resolve():
        raise InputError(f"{options.output}: the output would overwrite the problem file")
    plain = "steps runs seed rate decay offset time noise delta alarm".split()
    simulation = simulate(
        load(options.file),
        start=_assignments("--start", options.start),
        family=_assignments("--family", options.family),
        **{name: getattr(options, name) for name in plain},
    )
    if options.output is not None:
        simulation.save(options.output)
    return simulation
