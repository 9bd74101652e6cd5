"""A goal and its hypotheses as exact polynomials, and the `combine` steps built from them."""

from collections.abc import Callable

from flint import fmpq

from certify.kernel.expressions.algebra import Algebra, Polynomial
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import ONE, write_number
from certify.kernel.expressions.operators import RECIPROCAL, Root
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.prover.text import write

BUDGET = 3_000_000  # far below the kernel's, which must also expand the answer
Factor = tuple[str, str | int]
Sample = Callable[[Node], fmpq | None]  # a node's value at a typical point, which suggests its sign


def like_goal(goal: Goal, text: str) -> Factor:
    """A factor that is to be proved as strictly as the goal itself."""
    return "positive" if goal.strict else "nonnegative", text


def sign_of(node: Node, sample: Sample) -> fmpq:
    return -ONE if (sample(node) or ONE) < 0 else ONE


class Expansion(Algebra):
    def __init__(self, goal: Goal) -> None:
        roots = goal.pinned(goal.node, *(given.node for given in goal.given))
        super().__init__(roots, BUDGET)
        self.goal = goal
        self.target, *self.hypotheses = (self.of[root] for root in roots)
        self._tidied: dict[int, Node] = {}

    def used(self, polynomial: Polynomial) -> list[int]:
        return [k for k, degree in enumerate(polynomial.degrees()) if degree > 0]

    def tie(self, k: int) -> Polynomial:
        """The polynomial that is 0 because generator k is a reciprocal or a root."""
        generator, argument = self.ring.gen(k), self.relations[k]
        return generator * argument - 1 if self.atoms[k].op is RECIPROCAL else generator**self.degree - argument

    def node(self, polynomial: Polynomial) -> Node:
        graph = self.goal.space.graph
        return graph.sum(
            [
                graph.scaled_product([self._atom_node(k) ** int(e) for k, e in enumerate(exponents) if e], weight)
                for exponents, weight in polynomial.terms()
            ]
        )

    def _atom_node(self, k: int) -> Node:
        """The atom, with its arguments cancelled where they are polynomials in disguise, as in tanh(eps*u/eps)."""
        if k not in self._tidied:
            atom = self._tidied[k] = self.atoms[k]
            if atom.args and atom.op is not RECIPROCAL and not isinstance(atom.op, Root):
                self._tidied[k] = atom.graph.rebuild(atom, [self._cancelled(argument) for argument in atom.args])
        return self._tidied[k]

    def _cancelled(self, node: Node) -> Node:
        if any(k in self.relations for k in self.used(self.of[node])):
            numerator, denominator = self.fraction(self.of[node])
            quotient, remainder = divmod(numerator, denominator)
            if remainder.is_zero():
                return self.node(quotient)
        return node

    def fraction(self, polynomial: Polynomial) -> tuple[Polynomial, Polynomial]:
        numerator, powers = self.clear(polynomial)
        denominator = self.ring.constant(1)
        for k, power in powers.items():
            top, bottom = self.fraction(self.relations[k])
            numerator = self.times(numerator, self.power(bottom, power))
            denominator = self.times(denominator, self.power(top, power))
        return numerator, denominator

    def text(self, polynomial: Polynomial) -> str:
        return write(self.goal.space, self.node(polynomial))


class Combination:
    """Collects the factors and terms of a `combine` step."""

    def __init__(self) -> None:
        self.factors: dict[Factor, int] = {}
        self.terms: list[Step] = []

    def add(self, weight: fmpq, factors: list[Factor]) -> None:
        numbers = [self.factors.setdefault(factor, len(self.factors) + 1) for factor in factors]
        self.terms.append([write_number(weight), numbers])

    def step(self) -> Step:
        return ["combine", [list(factor) for factor in self.factors], self.terms]
