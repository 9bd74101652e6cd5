"""A proof of safety in the making. Each step is proved before the next is tried."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.obligations import Obligation
from certify.kernel.claims.principles.safety import Confinement, Held, collected
from certify.kernel.claims.principles.subset import intersection
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Shape, write_shapes
from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.syntax import Inequality
from certify.kernel.goals.rules import Step
from certify.kernel.theorems.phrases import named
from certify.prover.budget import limited
from certify.prover.obligations import NO_PROOF, Proofs, Search
from certify.prover.openings import forgetting_unrelated, prove_after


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
        try:
            return prove_after(forgetting_unrelated, search, obligations)
        except NO_PROOF as failure:
            self.failures.append(failure)
            return None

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
            side = 0 if relation == ">=" else 1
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
