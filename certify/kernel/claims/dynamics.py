"""How a system moves: by its flow, or in steps."""

from collections.abc import Iterator
from functools import cached_property

from certify.kernel.errors import InputError
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.syntax import Term
from certify.kernel.theorems.phrases import Relation, formula, relation, symbol

from .obligations import Obligation
from .statement import Statement, fixed_quantity
from .system import System

RATE = fixed_quantity("claim.rate")

F_OF_X, G_OF_X = (symbol(letter, of=symbol("x")) for letter in "FG")


class Flow:
    formula = relation(formula("dx/dt"), "=", F_OF_X)

    def __init__(self, system: System) -> None:
        self.system = system

    def setup(self) -> Iterator[Obligation]:
        return iter(())


class Step:
    """x + rate*F(x), or G(x) if there is no rate."""

    def __init__(self, system: System, rate: Term | None) -> None:
        self.system = system
        self.rate = None if rate is None else system.expression(RATE.place, rate)
        self.image, self.formula = step_formula(rate), update_formula(rate)

    def setup(self) -> Iterator[Obligation]:
        return iter(()) if self.rate is None else self.system.positive(self.rate)

    def next_state(self) -> dict[str, Node]:
        return dict(self._next_state)

    @cached_property
    def _next_state(self) -> dict[str, Node]:
        if self.rate is None:
            return self.system.field
        return {name: x + self.rate.node * self.system.field[name] for name, x in self.system.state.items()}


Dynamics = Flow | Step


def step_formula(rate: Term | None) -> Term:
    return G_OF_X if rate is None else formula("x + rate*F", rate=rate, F=F_OF_X)


def update_formula(rate: Term | None) -> Relation:
    return relation(symbol("x"), "<-", step_formula(rate))


def is_flow(statement: Statement) -> bool:
    return statement.form == "dynamics" and statement.get(RATE) is None


def dynamics_of(system: System) -> Dynamics:
    statement = system.statement
    if statement.form not in ("dynamics", "map"):
        raise InputError("this claim needs [dynamics] or a [map]")
    if statement.form == "map" and statement.get(RATE) is not None:
        raise InputError("claim.rate: a [map] is the next state itself and takes no rate")
    return Flow(system) if is_flow(statement) else Step(system, statement.get(RATE))
