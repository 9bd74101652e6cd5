"""What a polynomial identity may use to prove a goal: hypotheses, walls, and the ties of roots and reciprocals."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import NamedTuple

from flint import fmpq

from certify.kernel.bounds.program import Program
from certify.kernel.errors import Rejected
from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.expressions.arithmetic import LADDER, Number
from certify.kernel.expressions.graph import ordered
from certify.kernel.expressions.operators import MUL, SUM, VARIABLE, NaturalPower
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.numerics.rationals import outward
from certify.prover.outcomes import Point

from .polynomials import Combination, Expansion, Factor

MAX_ATOMS = 150
VANISHES: Factor = "any", "0"  # marks what is identically 0, so that its multiples need not be written
NEGATED: Factor = "any", "-1"

Suspect = Callable[[Point], None]
Proposals = Iterator[int | Step]  # a number is the estimated cost, in microseconds, of the work that comes next


class Product(NamedTuple):
    polynomial: Polynomial
    factors: list[Factor]

    def times(self, other: "Product") -> "Product":
        return Product(self.polynomial * other.polynomial, self.factors + other.factors)


class Premises(Expansion):
    """Each of `signed` is nonnegative and each of `equations` is 0. Their factors say why."""

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal)
        self.signed: list[Product] = []
        self.equations: list[Product] = []
        for number, (given, hypothesis) in enumerate(zip(goal.given, self.hypotheses, strict=True), 1):
            if not hypothesis.is_constant():
                group = self.equations if given.relation == "=" else self.signed
                group.append(Product(hypothesis, [("given", number)]))
        self._strict = {("given", number) for number, given in enumerate(goal.given, 1) if given.relation == ">"}
        LADDER[1].activate()
        ranges = Program(tuple(self.atoms)).enclose(LADDER[1], goal.box)
        self.ranges = [(_rational_end(low, 0), _rational_end(high, 1)) for low, high in ranges]

    def generators(self, polynomials: Iterable[Polynomial]) -> list[int]:
        """Those that occur in `polynomials`, and those that these are tied to."""
        used = {k for polynomial in polynomials for k in self.used(polynomial)}
        for k in reversed(self.relations):
            if k in used:
                used.update(self.used(self.relations[k]))
        return sorted(used)

    def ties(self, generators: list[int]) -> list[Product]:
        return [Product(self.tie(k), [VANISHES]) for k in generators if k in self.relations]

    def walls(self, k: int) -> list[Product]:
        """The distances from generator k to those ends of its range that are finite."""
        low, high = self.ranges[k]
        walls = [] if low is None else [self.ring.gen(k) - low]
        if high is not None:
            walls.append(high - self.ring.gen(k))
        return [Product(wall, [("nonnegative", self.text(wall))]) for wall in walls]

    def is_strict(self, factors: list[Factor]) -> bool:
        return all(factor in self._strict or factor[0] == "positive" for factor in factors)

    def step(self, terms: list[tuple[fmpq, list[Factor]]]) -> Step | None:
        """The `combine` step, unless the goal is strict and no term is."""
        if self.goal.strict and not any(self.is_strict(factors) for _, factors in terms):
            return None
        combination = Combination()
        for weight, factors in terms:
            if VANISHES not in factors:
                combination.add(weight, factors)
        return combination.step()

    def point(self, values: Mapping[int, fmpq]) -> Point:
        """The coordinates among these values of generators."""
        return {self.atoms[k].data: value for k, value in values.items() if self.atoms[k].op is VARIABLE}


def _rational_end(end: Number, side: int) -> fmpq | None:
    ends = outward(end, end)
    return ends[side] if ends else None


def gather(goal: Goal) -> Generator[int, None, Premises | None]:
    """Announces the cost of expanding the goal. The result is None if it is far from a polynomial of a fair size."""
    nodes = ordered([goal.node, *(given.node for given in goal.given)])
    atoms = [node for node in nodes if node.op not in (SUM, MUL) and not isinstance(node.op, NaturalPower)]
    if not 0 < len(atoms) <= MAX_ATOMS:
        return None
    yield 100 + 60 * len(atoms) + 10 * sum(len(node.args) for node in nodes)
    try:
        return Premises(goal)
    except Rejected:
        return None
