"""A step shrinks distances on T, in a weighted maximum norm or in the norm |matrix*x|."""

from collections.abc import Iterator

from flint import fmpq

from certify.kernel.claims.derivatives import along
from certify.kernel.claims.dynamics import Step, dynamics_of
from certify.kernel.claims.frames import Frame
from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.wording import norm
from certify.kernel.errors import Rejected, expect, expect_table
from certify.kernel.expressions.numbers import ONE, ZERO, read_number
from certify.kernel.expressions.syntax import Term
from certify.kernel.theorems.phrases import formula, named, number

from .zeros import Zeros


def step_size(zeros: Zeros) -> fmpq | None:
    """The rational h for which the step is x + h*residuals, if there is one."""
    dynamics = dynamics_of(zeros.system)
    if not isinstance(dynamics, Step):
        return None
    return ONE if dynamics.rate is None else dynamics.rate.node.rational


class Contraction:
    """The step's derivative has a norm below `factor` on T. It bounds distances only if T is convex."""

    def __init__(self, zeros: Zeros, data: object) -> None:
        kind = "matrix" if "matrix" in expect(data, dict, "claim.contraction") else "weights"
        table = expect_table(data, "claim.contraction", ("factor", kind))
        self.zeros, self.factor, rate = zeros, read_number(table["factor"]), step_size(zeros)
        if rate is None or not 0 < self.factor < 1:
            raise Rejected("a contraction needs a map or a rational rate, and a factor between 0 and 1")
        self.rate = rate
        self.weights = zeros.read_weights(table[kind]) if kind == "weights" else []
        self.frame = Frame(zeros.system, table[kind]) if kind == "matrix" else None

    def obligations(self) -> Iterator[Obligation]:
        if self.frame:
            return self._euclidean(self.frame)
        system = self.zeros.system
        diagonal = [[self.rate if i == j else ZERO for j in system.state] for i in system.state]
        return self.zeros.contracts(system.region.goal, diagonal, self.weights, self.factor)

    def _euclidean(self, frame: Frame) -> Iterator[Obligation]:
        system, graph = self.zeros.system, self.zeros.system.graph
        on, count = system.region.goal, len(system.state)
        gradients = yield from self.zeros.jacobian(on)
        direction = {name: graph.variable(count + i) for i, name in enumerate(system.state)}
        image = [
            v + along(system, g, direction) * self.rate for v, g in zip(direction.values(), gradients, strict=True)
        ]
        before, after = (
            graph.sum([(ONE, entry**2) for entry in frame.times(vector)])
            for vector in (list(direction.values()), image)
        )
        goal = on.about(before * self.factor**2 - after, True)._replace(box=on.box + ((-ONE, ONE),) * count)
        for i, name in enumerate(system.state):
            yield Obligation(Key("direction", (name,)), Role.SUPPORT, goal.within({count + i: (ONE, ONE)}))

    def norm(self) -> Term:
        if self.frame:
            return self.frame.size(euclidean=True)
        pairs = zip(map(named, self.zeros.system.state), self.weights, strict=True)
        return norm([x if w == 1 else formula("x/w", x=x, w=number(w)) for x, w in pairs], euclidean=False)
