"""A proof of safety in the making. Each step is proved before the next is tried."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.obligations import Obligation
from certify.kernel.claims.principles.safety import Confinement, Held, collected
from certify.kernel.claims.principles.subset import intersection
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Shape, write_shapes
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.algebra import Algebra
from certify.kernel.expressions.graph import ordered
from certify.kernel.expressions.syntax import Inequality
from certify.kernel.goals.goal import Goal
from certify.kernel.theorems.phrases import named
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided

Step = list[Any]

MAX_EXPANDED, EXPANSION_BUDGET = 400, 300_000


class Safe(NamedTuple):
    """The kernel's `confine` gives `held` from `proof`."""

    proof: dict[str, Any]
    held: Held


class Argument(NamedTuple):
    """`failures`, which all arguments for one claim share, collects why steps could not be proved."""

    state: Confinement
    steps: list[Step]
    goals: Proofs
    failures: list[Exception]

    @classmethod
    def begin(cls, claim: Runs, goals: Proofs) -> "Argument":
        return cls(Confinement.at_first(claim), [], goals, [])

    @property
    def is_flow(self) -> bool:
        return isinstance(self.state.claim.dynamics, Flow)

    @property
    def may_leave(self) -> bool:
        return not (self.state.stays or self.state.claim.until_exit)

    def then(self, step: Step, search: Search) -> "Argument | None":
        try:
            obligations, state = collected(self.state.after(search.checker, step))
        except (Rejected, InputError):
            return None
        goals = self.proved(obligations, search)
        return None if goals is None else Argument(state, [*self.steps, step], self.goals | goals, self.failures)

    def proved(self, obligations: Sequence[Obligation], search: Search) -> Proofs | None:
        """Each goal first forgets the cuts that have nothing to do with it, which would only slow the prover."""
        known = {o.label: proof for o in obligations if (proof := _evident(o.goal)) is not None}
        unrelated = {o.label: _unrelated(o) for o in obligations if o.label not in known}
        try:
            proofs = search.prove([_forgetting(o, unrelated.get(o.label, [])) for o in obligations], known)
        except (FalseObligation, Undecided, OutOfTime) as failure:
            self.failures.append(failure)
            return None
        return {k: [["forget", unrelated[k]], *proof] if unrelated.get(k) else proof for k, proof in proofs.items()}

    def kept_in(self, shapes: Sequence[Shape], search: Search) -> "Argument | None":
        """With the cut that runs stay in one shape or, for steps, pass through several in turn."""
        tables = write_shapes([self._fitted(shape) for shape in shapes])
        if tables == [{}]:
            return self
        return self.then(["walls" if self.is_flow else "chain", *tables], search)

    def _fitted(self, shape: Shape) -> Shape:
        """The kernel takes rational bounds within those of the cell. Simple constraints are quicker as bounds."""
        system, cell = self.state.claim.system, self.state.cells[0]
        inequalities = list(shape.constraints)
        for name, (low, high) in shape.bounds.items():
            inequalities += [Inequality(named(name), ">=", low), Inequality(named(name), "<=", high)]
        ends = {name: list(bounds) for name, bounds in cell.bounds.items()}
        constraints = []
        for inequality in inequalities:
            name, relation, end = str(inequality.left), inequality.relation, inequality.right
            if name not in ends or relation not in ("<=", ">="):
                constraints.append(inequality)
                continue
            side = (">=", "<=").index(relation)
            gain = system.lower("cut", inequality._replace(left=ends[name][side]).slack()).rational
            if gain is None or (gain < 0 and name not in system.index):
                constraints.append(inequality)
            elif gain < 0:
                ends[name][side] = end
        bounds = {name: (low, high) for name, (low, high) in ends.items() if (low, high) != cell.bounds[name]}
        return Shape(bounds, constraints)

    def staying(self, search: Search, closed_first: bool = False) -> "Argument | None":
        """With the step that runs cannot leave T."""
        if not self.may_leave:
            return self
        options: list[Step] = [["stays"], ["stays", "closed"]] if self.is_flow else [["stays"]]
        for step in reversed(options) if closed_first else options:
            if argument := self.then(step, search):
                return argument
        return None

    def missing(self, number: int, search: Search) -> "Argument | None":
        """With the step that runs miss this avoided cell. Sets that touch are told apart only by a named constraint."""
        if number in self.state.missed:
            return self
        both = intersection(self.state.claim.avoid[number - 1].goal, self.state.cells[0].goal)
        numbers = [k for k, given in enumerate(both.given if both else (), 1) if given.relation != "="]
        options = list(dict.fromkeys([*numbers[:1], 0, *numbers[-1:]]))
        for share in 0.02, 0.5:
            for constraint in options:
                if argument := self.then(["misses", number, constraint], limited(search, share)):
                    return argument
        return None

    def finish(self, search: Search) -> Safe | None:
        argument = self.staying(search)
        for number in range(1, len(self.state.claim.avoid) + 1):
            argument = argument and argument.missing(number, search)
        if argument is None:
            return None
        obligations, held = collected(argument.state.conclusion())
        if (goals := self.proved(obligations, search)) is None:
            return None
        return Safe({"steps": argument.steps, "goals": argument.goals | goals}, held)


def _unrelated(obligation: Obligation) -> list[int]:
    """The hypotheses that no chain of shared variables links to the goal."""
    goal = obligation.goal
    if obligation.key.condition or goal.lemmas or not goal.node.variables:
        return []
    linked = goal.node.variables
    for _ in goal.given:
        for given in goal.given:
            if given.node.variables & linked:
                linked |= given.node.variables
    return [k for k, given in enumerate(goal.given, 1) if not given.node.variables & linked]


def _forgetting(obligation: Obligation, numbers: list[int]) -> Obligation:
    if not numbers:
        return obligation
    kept = tuple(given for k, given in enumerate(obligation.goal.given, 1) if k not in numbers)
    return obligation._replace(goal=obligation.goal._replace(given=kept))


def _evident(goal: Goal) -> list[Step] | None:
    """The proof of a goal that is one of its hypotheses, or that is 0 >= 0 once it is multiplied out."""
    for number, (node, relation) in enumerate(goal.given, 1):
        if node is goal.node and (relation == ">" or not goal.strict):
            return [["combine", [["given", number]], [["1", [1]]]]]
    if not goal.strict and goal.node.variables and len(ordered([goal.node])) < MAX_EXPANDED:
        with suppress(Rejected):
            algebra = Algebra([goal.node], EXPANSION_BUDGET)
            if algebra.is_zero(algebra.of[goal.node]):
                return [["combine", [], []]]
    return None
