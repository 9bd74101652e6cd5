"""Finds the extremes of an expression in floats, and proves them to a tolerance."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.kinds.inequalities import compared
from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import OutOfTime
from certify.kernel.expressions.numbers import ZERO, write_number
from certify.numerics.rationals import approximate, exact, shortest_decimal
from certify.prover.budget import limited
from certify.prover.descent import Descent
from certify.prover.frame import Frame
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Disproved, Point, Undecided
from certify.prover.precise import quick_proof
from certify.prover.text import read_point
from certify.prover.trapping import find_inside, refutation
from certify.prover.witnesses import attack, attack_exactly, value_at
from certify.questions.common.decide import Answer, Proof

ATTEMPTS = 12
NEGLIGIBLE = fmpq(1, 10**9)  # an extreme this small beside the expression's size may be 0
SHORT_BITS = 40
SECONDS_FOR_A_TRY = 2


class Enclosure(NamedTuple):
    """`goals` prove that no value is below `low`, and `witness` has one that is at most `high`."""

    low: fmpq
    high: fmpq
    goals: Proofs
    witness: Proof


class Least:
    """The least value of the goal of `obligation`, which is the expression or its negative."""

    def __init__(self, obligation: Obligation, search: Search, tolerance: float, name: str) -> None:
        self.obligation, self.goal, self.search, self.name = obligation, obligation.goal, search, name
        self.tolerance, self.frame = exact(tolerance), Frame(obligation.goal)
        search.activity.append(f"looking for the {name} value in floats")
        self.point, self.value, size = self._descend(None)
        self.size = max(size, abs(self.value)) or fmpq(1)

    def enclose(self) -> Enclosure:
        for _ in range(ATTEMPTS):
            high, witness = self._attained()
            if (found := self._bounded(high)) is not None:
                return Enclosure(found[0], high, found[1], witness)
        raise Undecided(f"The {self.name} value kept moving as the search went on. The expression may be unbounded.")

    def _descend(self, start: Point | None) -> tuple[Point, fmpq, fmpq]:
        """A local minimum, its value, and the size of other values."""
        point, size = start or {}, 0.0
        if self.frame.moving:
            descent = Descent(self.frame)
            survey = descent.survey(None if start is None else self.frame.from_point(start), 30)
            size, survey = survey.scale, descent.survey(survey.lowest, 60)
            if np.isfinite(survey.least):
                point = self.frame.to_point(survey.lowest)
        values = [(value, p) for p in (point, start or point) if (value := self._value(p)) is not None]
        if not values or not np.isfinite(size):
            raise Undecided(f"Floats found no point of the region at which to look for the {self.name} value.")
        value, point = min(values, key=lambda pair: pair[0])
        return point, value, exact(size)

    def _value(self, point: Point) -> fmpq | None:
        return value_at(self.search.checker, self.goal, self.goal.node, point)

    def _near(self, first: fmpq, second: fmpq) -> list[fmpq]:
        """Short numbers between these shares of the tolerance from the estimate; then others, if that may be 0."""
        sizes = [abs(self.value)]
        if may_vanish := abs(self.value) <= NEGLIGIBLE * self.size:
            sizes.append(self.size)
        ends = [sorted(self.value + share * self.tolerance * size for share in (first, second)) for size in sizes]
        found = {shortest_decimal(low, high) for low, high in ends}
        return sorted(found | {ZERO} if may_vanish else found)

    def _attained(self) -> tuple[fmpq, Proof]:
        """A value just above the estimate, and a witness that is no greater. A short exact value is preferred."""
        checker = self.search.checker
        for high in self._near(fmpq(1, 50), fmpq(1, 5)):
            try:
                attack(checker, self.goal.about(self.goal.node - high, True), self.point)
            except Disproved as found:
                value = self._value(found.point)
                try:
                    if value is not None and value <= high and value.height_bits() <= SHORT_BITS:
                        attack_exactly(checker, self.goal.about(self.goal.node - value, True), found.point, {})
                except Disproved as exactly:
                    return value or ZERO, exactly.witness
                return high, found.witness
        raise Undecided(f"No exact point of the region was found near the {self.name} value that floats saw.")

    def _bounded(self, high: fmpq) -> tuple[fmpq, Proofs] | None:
        """A lower bound with its proof, or nothing if a better estimate turned up."""
        with suppress(Disproved):
            if proof := quick_proof(self.search.checker, self._at_least(high).goal):
                return high, {self.obligation.label: proof}
        lows = [low for low in reversed(self._near(fmpq(-7, 10), fmpq(-1, 2))) if low <= high]
        for low in lows:
            is_last = low == lows[-1]
            try:
                return low, (self.search if is_last else self._briefly()).prove([self._at_least(low)])
            except FalseObligation as false:
                point, value, _ = self._descend(read_point(self.goal, false.witness["point"]))
                if is_last or value < self.value - NEGLIGIBLE * self.size:
                    self.point, self.value = point, value
                    return None
            except (Undecided, OutOfTime):
                if is_last:
                    raise
        return None

    def _briefly(self) -> Search:
        return limited(self.search, 1 / 4, SECONDS_FOR_A_TRY)

    def _at_least(self, low: fmpq) -> Obligation:
        goal = self.goal.about(self.goal.node - low, False)
        return self.obligation._replace(goal=goal, subject=f"the {self.name} value")


def search_bound(statement: Statement, search: Search, tolerance: float) -> Answer:
    """`statement` has the claim `bound` with only its expression."""
    system = System(statement)
    *conditions, above, below = compared(system, (">=", ZERO), ("<=", ZERO)).core()
    holds: Proof = {"verdict": "proved"}
    try:
        search.prove(o for o in conditions if o.role is Role.SETUP)
        goals: Proofs = {}
        if system.region.constraints:
            holds["inside"], goals = find_inside(system.region, search)
        goals |= search.prove(conditions)
    except FalseObligation as false:
        return statement, {"holds": refutation(system, false)}
    with np.errstate(all="ignore"):
        lower, upper = Least(above, search, tolerance, "least"), Least(below, search, tolerance, "greatest")
        try:
            least, greatest = lower.enclose(), upper.enclose()
        except Undecided as undecided:
            estimates = [approximate(lower.value), approximate(-upper.value)]
            seen = "Floats saw values from {:.6g} to {:.6g}, which is not certified.".format(*estimates)
            advice = "A larger --tolerance makes the proof easier."
            raise Undecided(*undecided.lines, seen, advice, facts=undecided.facts) from None
    ends = {"least": [least.low, least.high], "greatest": [-greatest.high, -greatest.low]}
    claim = statement.claim | {key: list(map(write_number, pair)) for key, pair in ends.items()}
    refuted = {"verdict": "refuted", "goal": str(Key("holds", (1,)))}
    proof = {"least": refuted | {"witness": least.witness}, "greatest": refuted | {"witness": greatest.witness}}
    return statement.replace(claim=claim), proof | {"holds": holds | {"goals": goals | least.goals | greatest.goals}}
