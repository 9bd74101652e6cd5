"""Run a problem in floats. Never a proof."""

import argparse
from collections.abc import Mapping
from typing import Any

import numpy as np

from certify.kernel.claims.runs import STEPS
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, quote
from certify.model.problem import Problem
from certify.questions.common.options import check_count, refuse_overwriting
from certify.questions.common.problems import NO_SYSTEM, as_problem
from certify.questions.common.result import Result
from certify.runtime.storage import PathLike

from .runs import OFFSET, PEACE_DECAY, Options, simulated
from .simulation import Simulation

DEFAULT_STEPS, MAX_DEFAULT_STEPS = 1000, 10_000


def simulate(
    problem: Problem | PathLike,
    *,
    steps: int | None = None,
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
    certificate: Result | PathLike | bytes | None = None,
) -> Simulation:
    """Runs the problem's step, map or flow, or Tug-of-Peace if it has utilities.

    `start` is a point, one point per run, or a mapping from variables to either. Step t has the size
    rate*(1 + t/offset)**-decay. `time` is the length of a flow; `noise`, `delta` and `alarm` belong to Tug-of-Peace.
    `certificate` is checked against the problem, and its bound on the risk is shown beside the observed frequency.
    """
    problem = as_problem(problem)
    if not problem.statement.form:
        raise InputError(NO_SYSTEM)
    if steps is None:
        steps = min(problem.statement.get(STEPS) or DEFAULT_STEPS, MAX_DEFAULT_STEPS)
    check_count("steps", steps)
    check_count("runs", runs, least=1)
    check_count("seed", seed)
    options = Options(
        steps=steps,
        runs=runs,
        seed=seed,
        start=start,
        rate=_size("rate", rate),
        decay=_size("decay", decay, zero_allowed=True),
        offset=_size("offset", offset) or OFFSET,
        time=_size("time", time),
        family={str(name): _number(f"family.{name}", value) for name, value in (family or {}).items()},
        noise=_size("noise", noise, zero_allowed=True),
        delta=_size("delta", delta, zero_allowed=True) or 0,
        alarm=alarm,
    )
    _refuse_misplaced(options, problem.statement)
    with problem.naming_errors():
        simulation = simulated(problem.statement, options)
    if certificate is not None:
        if any(own is not None for own in (start, rate, decay, noise)) or delta or not alarm:
            raise InputError(
                "certificate: its bound is for the problem as stated; leave out the options that change it"
            )
        simulation.certified_risk = _certified_risk(certificate, problem)
    return simulation


def _certified_risk(certificate: Result | PathLike | bytes, problem: Problem) -> str:
    from certify.questions.check.command import check

    checked = check(certificate, against=problem, arithmetic="arrays")
    if not checked and problem.statement.drawn:
        checked = check(certificate, against=problem, kind="risk", arithmetic="arrays")
    if not checked or not checked.facts.keys() & {"risk", "probability"}:
        raise InputError(" ".join(["certificate: it bounds no probability for this problem.", *checked.notes]))
    return checked.facts.get("risk") or f"1 - ({checked.probability})"


def _refuse_misplaced(options: Options, statement: Statement) -> None:
    is_flow = options.is_flow(statement)
    if statement.form == "map" and (options.rate is not None or options.decay is not None):
        raise InputError("rate and decay: only for a problem with [dynamics] or [utilities]")
    if is_flow and options.decay is not None:
        raise InputError("decay: only for a problem with a rate")
    if options.time is not None and not is_flow:
        raise InputError("time: only for a problem with [dynamics] and no rate")
    if statement.form != "utilities" and (options.noise is not None or options.delta or not options.alarm):
        raise InputError("noise, delta and alarm: only for a problem with [utilities]")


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


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a problem file")
    add("-o", "--output", metavar="CSV", help="write every state here")
    add("--steps", type=int, help=f"default: the claim's, up to {MAX_DEFAULT_STEPS}, or {DEFAULT_STEPS}")
    add("--runs", type=int, default=10, help="default: %(default)s")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--start", metavar="x=1,y=2", help="default: random points of the start or the region; 0 for Tug-of-Peace")
    add("--rate", type=float, help="the size of the first step, in place of the file's rate")
    add(
        "--decay", type=float, help=f"step t is rate*(1 + t/offset)**-decay; default: 0, for Tug-of-Peace {PEACE_DECAY}"
    )
    add("--offset", type=float, default=OFFSET, help="default: %(default)g")
    add("--time", type=float, help="how long to follow a flow")
    add("--family", metavar="eps=0.1", help="family constants; default: drawn for each run")
    add("--noise", type=float, help="Tug-of-Peace: the bound on reward noise; default: the file's, or 0")
    add("--delta", type=float, default=0, help="Tug-of-Peace: draw targets from [target, target + DELTA]")
    add("--certificate", metavar="CERT", help="show its bound on the risk beside the observed frequency")
    add("--no-alarm", dest="alarm", action="store_false", help="Tug-of-Peace: the variant with no alarm and no reset")


def _assignments(option: str, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    pairs = [[side.strip() for side in part.split("=")] for part in text.split(",")]
    if any(len(pair) != 2 for pair in pairs) or len({pair[0] for pair in pairs}) < len(pairs):
        raise InputError(f"{option}: expected each name once, as in x=0.5,y=1, not {quote(text)}")
    return {name: _number(f"{option} {name}", value) for name, value in pairs}


def run(options: argparse.Namespace) -> Simulation:
    refuse_overwriting(options.file, options.output, "the output would overwrite the problem file")
    plain = "steps runs seed rate decay offset time noise delta alarm certificate".split()
    simulation = simulate(
        as_problem(options.file),
        start=_assignments("--start", options.start),
        family=_assignments("--family", options.family),
        **{name: getattr(options, name) for name in plain},
    )
    if options.output is not None:
        simulation.save(options.output)
    return simulation
