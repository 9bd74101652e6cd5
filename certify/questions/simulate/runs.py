"""Runs of a step, a map, a flow or Tug-of-Peace."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.claims.dynamics import RATE, is_flow
from certify.kernel.claims.kinds.alarms import SUBGAUSSIAN
from certify.kernel.claims.kinds.tug_of_war import NOISE, TARGETS
from certify.kernel.claims.noise import SCHEDULE
from certify.kernel.claims.runs import AVOID, STEPS, UNTIL_EXIT
from certify.kernel.claims.statement import Entry, Statement
from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.syntax import Term
from certify.numerics.floats import Array
from certify.numerics.integrate import runge_kutta, time_step

from .batch import Batch
from .noise import scheduled_sizes
from .simulation import Simulation

MAX_NUMBERS = 50_000_000
PEACE_DECAY, OFFSET = 0.6, 100.0

# The next state, from this one and the number of the step.
Advance = Callable[[Array, int], Array]


class Options(NamedTuple):
    """The arguments of `simulate`, once they have been checked."""

    steps: int
    runs: int
    seed: int
    start: Any = None
    rate: float | None = None
    decay: float | None = None
    offset: float = OFFSET
    time: float | None = None
    family: Mapping[str, float] = {}
    noise: float | None = None
    delta: float = 0
    alarm: bool = True

    def is_flow(self, statement: Statement) -> bool:
        return self.rate is None and is_flow(statement) and statement.get(SCHEDULE) is None

    def schedule(self, decay: float) -> tuple[Array, str]:
        """What the rate is multiplied by at each step, and words for that."""
        words = f", times (1 + t/{self.offset:g})**-{decay:g}" if decay else ""
        return (1 + np.arange(self.steps) / self.offset) ** -decay, words


def simulated(statement: Statement, options: Options, check_time: Callable[[], None] = lambda: None) -> Simulation:
    if int(options.runs) * (int(options.steps) + 1) * len(statement.field) > MAX_NUMBERS:
        raise InputError(f"steps: runs x steps x variables is past the limit of {MAX_NUMBERS:,}")
    if int(options.runs) * len(statement.drawn) > MAX_NUMBERS:
        raise InputError(f"runs: runs x noises is past the limit of {MAX_NUMBERS:,}")
    with np.errstate(all="ignore"):
        batch = Batch(statement, options.runs, options.seed, options.family, check_time)
        start = None if options.start is None else batch.read_start(options.start)
        if statement.form == "utilities":
            return _tug_of_peace(batch, batch.low if start is None else start, options)
        return _dynamics(batch, batch.starting_points() if start is None else start, options)


def _dynamics(batch: Batch, start: Array, options: Options) -> Simulation:
    method, interval, advance = _rule(batch, options)
    states = np.empty((options.steps + 1, *start.shape))
    states[0] = start
    for step in range(options.steps):
        batch.redraw_parameters()
        batch.redraw_noise(states[step])
        states[step + 1] = batch.settle(advance(states[step], step))
    size, names = batch.shares.size, batch.shares.names
    inside, can_fail = batch.inside(states), batch.statement.get(AVOID) is not None or bool(batch.statement.drawn)
    return Simulation(
        method=method,
        variables=names[:size],
        states=states[:, :size].transpose(2, 0, 1),
        inside=inside.T,
        has_failed=_has_failed(batch, states, inside).T if can_fail else None,
        times=interval * np.arange(options.steps + 1.0),
        family=batch.family,
        shares={name: states[:, row].T for row, name in enumerate(names[size:], size)},
    )


def _has_failed(batch: Batch, states: Array, inside: Array) -> Array:
    """Whether each state breaks the claim, which covers only its own steps."""
    statement, avoided = batch.statement, batch.avoided(states)
    failed: Array = avoided & np.logical_and.accumulate(inside) if statement.get(UNTIL_EXIT) else avoided | ~inside
    failed[(statement.get(STEPS) or len(states)) + 1 :] = False
    return failed


def _stated_sizes(batch: Batch, options: Options) -> Array | None:
    """Those of the statement's schedule, unless the options give others."""
    if options.rate is not None:
        return None
    sizes = scheduled_sizes(batch.statement, batch.system, batch.settings, options.steps)
    if sizes is not None and options.decay is not None:
        raise InputError("decay: the problem has a schedule; give a rate as well to replace it")
    return sizes


def _rule(batch: Batch, options: Options) -> tuple[str, float, Advance]:
    """Words for the update, the time that one step takes, and the update."""
    statement = batch.statement
    if statement.form == "map":
        return "x <- G(x)", 1, lambda x, _: batch.field(x)
    if options.is_flow(statement):
        interval = _interval(batch) if options.time is None else options.time / max(options.steps, 1)
        method = f"dx/dt = F(x), by Runge-Kutta steps of {interval:.6g}"
        return method, interval, lambda x, _: runge_kutta(batch.field, x, interval)
    if (sizes := _stated_sizes(batch, options)) is not None:
        method = f"x <- x + rate*F(x), with rate = {statement.get(SCHEDULE)}"
        return method, 1, lambda x, step: x + sizes[step] * batch.field(x)
    rates: Any = options.rate
    if rates is None and (term := statement.get(RATE)) is not None:
        rates = batch.fixed([term])
        if not (rates > 0).all():
            raise InputError(f"claim.rate: must be positive, not {quote(term)}")
    shrink, schedule = options.schedule(options.decay or 0)
    method = f"x <- x + rate*F(x), with rate = {options.rate or statement.get(RATE)}{schedule}"
    return method, 1, lambda x, step: x + rates * shrink[step] * batch.field(x)


def _interval(batch: Batch) -> float:
    width = np.where(batch.high > batch.low, batch.high - batch.low, 1)
    shortest = min(time_step(batch.field, batch.random_points(), width, batch.random) for _ in range(8))
    return float(f"{shortest:.1g}") if shortest < np.inf else 1.0


def _tug_of_peace(batch: Batch, start: Array, options: Options) -> Simulation:
    statement = batch.statement
    if statement.constraints:
        raise InputError("region.constraints: a game with [utilities] has a box of actions and no constraints")
    if not batch.inside(start[None]).all():
        raise InputError("start: an action is outside its range in [region]")
    decay = PEACE_DECAY if options.decay is None else options.decay
    rate = options.rate or options.offset**-decay
    shrink, schedule = options.schedule(decay)
    sizes, pace = _stated_sizes(batch, options), str(statement.get(SCHEDULE))
    if sizes is None:
        sizes, pace = rate * shrink, f"{rate:.6g}{schedule}"
    deviation = _stated_bound(batch, SUBGAUSSIAN)
    stated = statement.get(TARGETS) or {}
    targets = batch.fixed(stated[name] for name in statement.field)
    targets = targets + batch.random.uniform(0, options.delta, start.shape)
    noise = _stated_bound(batch, NOISE) if options.noise is None else options.noise

    states, utilities = np.empty((2, options.steps + 1, *start.shape))
    alarms = np.zeros((options.steps + 1, batch.runs), dtype=bool)
    states[0], utilities[0] = start, batch.field(start)
    for step, size in enumerate(sizes):
        rewards = utilities[step] + noise * batch.random.uniform(-1, 1, start.shape)
        if statement.get(SUBGAUSSIAN) is not None:
            rewards += deviation * batch.random.standard_normal(start.shape)
        x = np.clip(states[step] + size * (targets - rewards), batch.low, batch.high)
        if options.alarm:
            alarms[step + 1] = (x >= batch.high).any(axis=0)
            x = np.where(alarms[step + 1], batch.low, x)
        batch.redraw_parameters()
        states[step + 1], utilities[step + 1] = x, batch.field(x)

    name = "Tug-of-Peace" if options.alarm else "Tug-of-Peace without alarms"
    return Simulation(
        method=f"{name}, with step {pace}",
        variables=list(statement.field),
        states=states.transpose(2, 0, 1),
        inside=batch.inside(states).T,
        times=np.arange(options.steps + 1.0),
        family=batch.family,
        utilities=utilities.transpose(2, 0, 1),
        alarms=alarms.T,
        has_failed=None if statement.get(SUBGAUSSIAN) is None else alarms.T,
        targets=targets.T,
    )


def _stated_bound(batch: Batch, entry: Entry[Term]) -> Array | float:
    if (term := batch.statement.get(entry)) is None:
        return 0.0
    bound = batch.fixed([term])
    if not (bound >= 0).all():
        raise InputError(f"{entry.place}: must be at least 0, not {quote(term)}")
    return bound
