"""Finds the equilibria in a region, and the proof that there are no others."""

from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from certify.kernel.claims.dynamics import RATE, dynamics_of
from certify.kernel.claims.frames import meet
from certify.kernel.claims.kinds.equilibria import require_fixed_system, write_box, zeros_in_hull
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.obligations import Role
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError, OutOfTime
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.numbers import write_number
from certify.kernel.goals.goal import Box
from certify.numerics.program import Array
from certify.numerics.rationals import outward, shortest_decimal
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Search
from certify.prover.outcomes import Undecided
from certify.prover.trapping import find_inside, ill_formed
from certify.questions.common.decide import Answer

from .behaviour import search_attraction, search_stability
from .contraction import search_contraction
from .cover import Cover
from .isolation import Isolated, Isolation
from .newton import Newton

MAX_FAILURES = 30
LARGEST_BOUND = 10**150


class Census:
    """The equilibria certified so far. `failed` holds zeros that looked simple but got no proof."""

    def __init__(self, newton: Newton, search: Search) -> None:
        self.newton, self.isolation = newton, Isolation(newton, search)
        self.found: list[Isolated] = []
        self.surroundings: list[Box] = []
        self.failed: list[Array] = []
        self._settled = np.empty((0, 2, newton.count))

    def explore(self, starts: Array) -> Array:
        """Certifies the new zeros that Newton's method finds, and returns those that it cannot."""
        points, regular, singular = self.newton.land_at_scale(starts)
        for point in points[:, regular].T:
            if self._is_settled(point[:, None])[0]:
                continue
            reach = 1e-9 * self.newton.scale(point[:, None])[:, 0]
            ends = np.array([point - reach, point + reach])
            if not self.isolation.is_outside(point):
                isolated = None
                with suppress(OutOfTime):
                    self.isolation.search.checker.check_time()
                    isolated = self.isolation.isolate(point) if len(self.failed) < MAX_FAILURES else None
                if isolated is None:
                    self.failed.append(point)
                elif not any(meet(isolated.box, other.box) for other in self.found):
                    self.found.append(isolated)
                    self.surroundings.append(isolated.around)
                    ends = np.array([list(map(float, pair)) for pair in isolated.around]).T
            self._settled = np.concatenate([self._settled, ends[None]])
        return np.column_stack([self._near_zeros(points[:, singular]), *self.failed])

    def _near_zeros(self, points: Array) -> Array:
        """Newton's method also calls a point singular where it has merely not settled yet."""
        sizes = np.einsum("pij,jp->ip", abs(self.newton.jacobians(points)), self.newton.scale(points))
        return points[:, (abs(self.newton.values(points)) <= 1e-10 * sizes).all(axis=0) & ~self._is_settled(points)]

    def _is_settled(self, points: Array) -> Any:
        low, high = self._settled[:, 0, :, None], self._settled[:, 1, :, None]
        return ((low <= points) & (points <= high)).all(axis=1).any(axis=0)


def search_equilibria(statement: Statement, search: Search, notes: list[str]) -> Answer:
    """If F is undefined in the region, the statement comes back as it is, with the proof of that."""
    require_fixed_system(statement)
    notes.clear()
    claim = Trapping(statement)
    try:
        search.prove(claim.setup())
        if claim.system.region.slacks:
            find_inside(claim.region, search)
        search.prove(claim.system.defined())
    except FalseObligation as false:
        if false.obligation.role is Role.SETUP:
            raise ill_formed(claim.system, false) from None
        return statement, {"verdict": "undefined", **false.hint()}
    hull = _hull(claim.system, search)
    zeros = zeros_in_hull(search.checker, statement, hull)
    proof: dict[str, Any] = {"hull": hull}
    for name, ends in zip(zeros.system.state, zeros.system.on_box.box, strict=True):
        if max(map(abs, ends)) > LARGEST_BOUND:
            raise InputError(f"region.{name}: equilibria are found only within bounds of size 1e150; rescale it")
    try:
        proof["goals"] = search.prove([*zeros.system.well_formed(), *zeros.system.defined()])
    except FalseObligation:
        raise Undecided(
            "A constraint is undefined just outside a bound that is not rational; round that bound."
        ) from None
    answer: dict[str, Any] = {"kind": "equilibria"}
    if (rate := statement.get(RATE)) is not None:
        answer["rate"] = str(rate)
    # Checking an equilibrium takes about as long as isolating it, so that is left half of the time.
    whole, search = search, limited(search, 0.45)
    search.activity.append("isolating the equilibria")
    with np.errstate(all="ignore"):
        newton = Newton(zeros)
        census, starts = Census(newton, search), _starts(newton)
        census.explore(starts[:, : max(8, 4000 // newton.count**2)])
        undecided: list[Box] = []
        contraction = None
        if len(census.found) == 1:
            centre = [float(low) for low, _ in census.found[0].box]
            points = np.column_stack([starts, centre])
            contraction = search_contraction(statement, newton, points, limited(search, 0.5, 10))
        if contraction:
            answer["contraction"], proof["contraction"] = contraction
        else:
            cover = Cover(newton, whole, census.surroundings, census.explore)
            undecided, proof["cover"] = cover.run()
            if undecided:
                notes.append(_EXHAUSTED if cover.exhausted else _SINGULAR)
        proof |= _behaviour(statement, census, not contraction and not undecided, whole, notes)
    order = sorted(range(len(census.found)), key=lambda k: census.found[k].box)
    if "cover" in proof:
        renumbered = {old + 1: new for new, old in enumerate(order, 1)}
        proof["cover"] = [renumbered.get(step, step) if type(step) is int else step for step in proof["cover"]]
    answer["equilibria"] = [write_box(statement, census.found[k].box) for k in order]
    answer["undecided"] = [write_box(statement, box) for box in undecided]
    if not order and zeros.system.on_box.box in undecided:
        facts = {"equilibria": [], "complete": False, "undecided": answer["undecided"]}
        raise Undecided("No equilibrium was isolated, and no part of the region was ruled out.", *notes, facts=facts)
    return statement.replace(claim=answer), proof | {"equilibria": [census.found[k].proof for k in order]}


def _behaviour(
    statement: Statement, census: Census, may_converge: bool, search: Search, notes: list[str]
) -> dict[str, Any]:
    """Adds stability to the proofs of the equilibria, and returns any section on convergence."""
    dynamics = dynamics_of(census.newton.zeros.system)
    hints = search_stability(dynamics, [each.box for each in census.found], limited(search, 0.2))
    for isolated, hint in zip(census.found, hints, strict=True):
        if hint:
            isolated.proof["stability"] = hint
    if not may_converge or len(hints) != 1 or (hints[0] and hints[0]["growing"]):
        return {}
    if runs := search_attraction(statement, limited(search, 0.3, 3)):
        return {"runs": runs}
    notes.append(_NOT_SHOWN)
    return {}


_EXHAUSTED = "The search reached its limit of time or work. Try a smaller region, or a longer --timeout."
_NOT_SHOWN = (
    "Convergence to the equilibrium from all of T is not shown. Runs may still converge: `certify prove` searches "
    "further, with converges = true in [claim] and perhaps a [start]."
)
_SINGULAR = (
    "An undecided box is typical of a singular equilibrium, a continuum of them, or one on a kink of the system "
    "or a curved part of the boundary."
)


def _hull(system: System, search: Search) -> dict[str, list[str]]:
    hull = {}
    LADDER[1].activate()
    for name in (name for name in system.state if name not in system.index):
        (low, _), (_, high) = search.checker.program(system.ends[name]).enclose(LADDER[1], system.on_box.box)
        if (ends := outward(low, high)) is None:
            raise InputError(f"region.{name}: the bounds are too large")
        # Room for the box of an equilibrium that lies on a bound.
        pad = (ends[1] - ends[0] + abs(ends[0]) + abs(ends[1])) / 10**9
        hull[name] = [
            write_number(end if type(given) is fmpq else shortest_decimal(*sorted((end + s * pad, end + 2 * s * pad))))
            for given, end, s in zip((low, high), ends, (-1, 1), strict=True)
        ]
    return hull


def _starts(newton: Newton) -> Array:
    """The centre, the two extreme corners, then random points, many of them on faces."""
    random, count = np.random.default_rng(0), max(8, min(400, 1_000_000 // newton.count**2))
    unit = random.random((newton.count, count))
    unit = np.where(random.random(unit.shape) < np.linspace(0, 1.3, count), unit.round(), unit)
    unit[:, :3] = 0.5, 0, 1
    points: Array = newton.low + (newton.high - newton.low) * unit
    return points
