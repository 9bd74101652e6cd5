"""Finds the largest safe rate: the least time at which a ray x + t*F(x) leaves the region."""

from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from certify.kernel.claims.kinds.rate import at_rate, at_rest, curved_wall, no_return, require_curving_away
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.principles.subset import lies_in
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.numbers import ZERO, write_number
from certify.numerics.boxes import corners
from certify.numerics.program import Array, FloatProgram
from certify.numerics.rationals import exact, shortest_decimal
from certify.prover.budget import limited
from certify.prover.descent import Descent
from certify.prover.frame import Frame
from certify.prover.obligations import FalseObligation, Search
from certify.prover.outcomes import Disproved, Point, Undecided
from certify.prover.precise import closes_at_once
from certify.prover.text import read_point
from certify.prover.trapping import search_trapping
from certify.prover.witnesses import attack
from certify.questions.common.decide import Answer

HUGE = 1e100
ATTEMPTS = 12
REFINEMENTS = 60
NOISE = 1e-14  # a slack this small beside its size on the region may be rounding


class FirstExit:
    """An upper estimate of the largest rate, in floats, with the goal and the point that set it."""

    def __init__(self, flow: Trapping, search: Search, tolerance: float) -> None:
        self.checker, self.activity, self.tolerance = search.checker, search.activity, tolerance
        system = self.system = flow.system
        # The rate is one more coordinate, so that each goal is compiled once for all rates.
        self.index = len(system.coordinates)
        step = {name: x + system.graph.variable(self.index) * system.field[name] for name, x in system.state.items()}
        template = system.region.goal._replace(box=(*system.region.goal.box, (ZERO, ZERO)))
        self.goals = {o.label: o.goal for o in lies_in(Key("step"), Role.CLAIM, step, flow.region, template, True)}
        self.rate, self.label = HUGE, ""
        self.crossing = _crossing_time(system)
        self.point: Point = {}

    @property
    def collapsed(self) -> bool:
        """Steps this short are lost in rounding, so some point of the boundary leaves at once."""
        return self.rate < 1e-11 * self.crossing

    def scan(self) -> None:
        for label in self.goals:
            self.lower(label)

    def lower(self, label: str, start: Point | None = None) -> None:
        """Dinkelbach's iteration: find the worst point at the current rate, and lower the rate to its exit time."""
        goal = self.goals[label].within({self.index: (exact(self.rate),) * 2})
        if self.collapsed or not goal.node.variables >> self.index & 1 or closes_at_once(self.checker, goal):
            return
        self.activity.append(f"estimating the rate at which the goal '{label}' fails")
        descent = Descent(frame := Frame(goal))
        unit = None if start is None else frame.from_point(start)
        with np.errstate(all="ignore"):
            frame.origin[-1] = 0
            noise = NOISE * descent.survey(steps=0).scale
            for _ in range(REFINEMENTS):
                self.checker.check_time()
                before = frame.origin[-1] = self.rate
                survey = descent.survey(unit, 10 if unit is None else 25)
                if not survey.least < -noise:
                    return
                self.rate, self.label = _exit_time(frame, survey.lowest, before, noise), label
                self.point = frame.to_point(survey.lowest)
                if self.collapsed or (unit is not None and self.rate > before * (1 - self.tolerance / 200)):
                    return
                unit = None if self.rate < before / 2 else survey.lowest


def _crossing_time(system: System) -> float:
    """The rate at which a typical step crosses the box."""
    low, high = corners(system.on_box.box)
    widths = [top - bottom for bottom, top in map(system.ends.__getitem__, system.state)]
    with np.errstate(all="ignore"):
        points = low + (high - low) * np.random.default_rng(0).random((len(low), 32))
        values = FloatProgram([*widths, *system.field.values()], range(len(low))).values(points)
        times = np.fmin.reduce(abs(values[: len(widths)] / values[len(widths) :]))
    return float(np.median(times[np.isfinite(times)])) if np.isfinite(times).any() else 0.0


def _exit_time(frame: Frame, unit: Array, rate: float, noise: float) -> float:
    """The least rate at which the goal is negative at one point, given that it is at `rate`."""
    points = np.repeat(frame.place(unit[:, None]), 256, axis=1)
    low, high = rate * 1e-200 + 1e-300, rate
    for _ in range(8):
        rates = points[-1] = np.geomspace(low, high, 256)
        outside = ~(frame.program.values(points)[0] >= -noise)
        first = int(outside.argmax()) if outside.any() else 255
        low, high = rates[max(first - 1, 0)], rates[first]
    return float(high)


def search_rate(statement: Statement, search: Search, tolerance: float) -> Answer:
    if statement.form == "map":
        raise InputError("a [map] is the next state itself and has no rate; write it as [dynamics]")
    flow = Trapping(at_rate(statement, None), search.checker.check_time)
    estimate = FirstExit(flow, search, tolerance)
    estimate.scan()
    if estimate.rate == HUGE and (answer := _every_rate(flow, search)):
        return answer
    refuted: tuple[fmpq, dict[str, Any]] | None = None
    flow_tested = False
    for _ in range(ATTEMPTS):
        hopeless = estimate.collapsed or estimate.rate == HUGE
        if not flow_tested and (hopeless or refuted or estimate.rate < 1e-3 * estimate.crossing):
            flow_tested = True
            if answer := _no_rate(flow, search):
                return answer
        if hopeless:
            break
        rate, width = exact(estimate.rate), exact(estimate.rate * tolerance / (1 + tolerance))
        # The proof gets most of the room, as a witness costs the same however close it is.
        low = shortest_decimal(rate - width * 4 / 5, rate - width / 2)
        try:
            proof = search_trapping(at_rate(statement, write_number(low)), search)
        except Undecided as undecided:
            hint = f"Floats put the largest rate near {estimate.rate:.6g}, which is not certified."
            advice = "A larger --tolerance makes the proof easier."
            facts = undecided.facts | {"estimated_rate": estimate.rate}
            raise Undecided(hint, *undecided.lines, advice, facts=facts) from None
        if proof["verdict"] == "proved":
            high = shortest_decimal(rate + width / 50, rate + width / 6)
            if refuted is None or refuted[0] > high:
                refuted = high, _refute(statement, high, estimate, search)
            ends = {"proved_rate": write_number(low), "refuted_rate": write_number(refuted[0])}
            return _stating(flow, "bracketed", **ends), {"safe": proof, "unsafe": refuted[1]}
        if proof["verdict"] == "undefined":
            return _stating(flow, "some"), {"flow": proof, "goals": {}}
        refuted, estimate.rate = (low, proof), float(low)
        estimate.lower(proof["goal"], read_point(flow.system.on_box, proof["witness"]["point"]))
    if estimate.rate == HUGE:
        raise Undecided("No step was seen to leave the region, but it is not certified that every rate works.")
    family = ["The safe rate may depend on the [family]; try `certify prove` with such a rate."]
    raise Undecided(
        f"No safe rate was found: in floats, the goal '{estimate.label}' fails at rates down to {estimate.rate:.3g}.",
        "It is not certified that no rate works.",
        *(family if statement.family else []),
    )


def _stating(flow: Trapping, extent: str, **ends: str) -> Statement:
    return flow.statement.claiming("rate", strict=flow.strict, safe_rates=extent, **ends)


def _refute(statement: Statement, rate: fmpq, estimate: FirstExit, search: Search) -> dict[str, Any]:
    claim = Trapping(at_rate(statement, write_number(rate)))
    chosen: Obligation = next(o for o in claim.core() if o.label == estimate.label)
    try:
        attack(search.checker, chosen.goal, estimate.point)
    except Disproved as false:
        return {"verdict": "refuted", "goal": chosen.label, "witness": false.witness}
    proof = search_trapping(claim.statement, search)
    if proof["verdict"] != "refuted":
        raise Undecided(f"Floats put the largest rate near {estimate.rate:.6g}, but no witness was found above it.")
    return proof


def _every_rate(flow: Trapping, search: Search) -> Answer | None:
    with suppress(FalseObligation, Undecided):
        statement = at_rate(flow.statement, "1")
        if (proof := search_trapping(statement, search))["verdict"] == "proved":
            return _stating(flow, "all"), {"safe": proof, "goals": search.prove(at_rest(Trapping(statement).system))}
    return None


def _no_rate(flow: Trapping, search: Search) -> Answer | None:
    if not flow.strict and (answer := _tangent(flow, limited(search, 1 / 8))):
        return answer
    try:
        proof = search_trapping(flow.statement, limited(search, 1 / 3))
    except Undecided:
        return None
    if proof["verdict"] == "proved":
        return None
    try:
        goals = search.prove(no_return(flow, next(o.key for o in flow.core() if o.label == proof["goal"])))
    except (FalseObligation, Undecided):
        raise Undecided(
            f"The flow fails the goal '{proof['goal']}', as `certify prove` shows when no rate is given.",
            "That constraint is not shown to be convex, so a long step may jump the gap.",
            "It is not certified that no rate works.",
        ) from None
    return _stating(flow, "some"), {"flow": proof, "goals": goals}


def _tangent(flow: Trapping, search: Search) -> Answer | None:
    """The flow may run along a curved boundary, as gradient play on a bilinear game does, while every step leaves."""
    strict = Trapping(at_rate(flow.statement, None, strict=True))
    for obligation in strict.core():
        if curved_wall(strict, obligation.key):
            with suppress(FalseObligation, Undecided, Rejected, OutOfTime):
                try:
                    search.prove([obligation])
                except FalseObligation as false:
                    proof = {"verdict": "refuted", **false.hint()}
                    require_curving_away(search.checker, strict, strict.refute(search.checker, proof))
                    concave = no_return(strict, obligation.key)
                    return _stating(flow, "some"), {"tangent": proof, "goals": search.prove(concave)}
    return None
