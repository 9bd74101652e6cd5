"""A polynomial goal as sums of squares times its premises (Putinar), by semidefinite programming."""

from collections.abc import Generator, Iterator, Mapping
from functools import reduce
from math import comb
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.errors import Rejected
from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.numerics.program import Array
from certify.numerics.rationals import simplest

from .chart import Chart, natural_origin, size_of
from .gram import NOISE, Answer, Block, GramProgram, Identity, microseconds_to_build, monomials
from .polishing import polish
from .polynomials import Factor
from .premises import VANISHES, Premises, Product, Proposals, Suspect, gather
from .rounding import Exact, complete, round_inside, round_on_boundary

MAX_MICROSECONDS = 30_000_000
MAX_DEGREE = 24
MAX_ENTRIES = 300_000  # of the exact equations
EXTRA_DEGREES = 0, 2, 4
MAX_REDUCTIONS = 4


def sum_of_squares(goal: Goal, suspect: Suspect) -> Proposals:
    """Where there is no such sum, the dual solution hints at the goal's lowest point, and `suspect` is told of it."""
    spent = 0
    for proposal in _proposals(goal, suspect):
        if isinstance(proposal, int) and (spent := spent + proposal) > MAX_MICROSECONDS:
            return
        yield proposal


def _proposals(goal: Goal, suspect: Suspect) -> Proposals:
    if (premises := (yield from gather(goal))) is None:
        return
    try:
        target = _without_denominators(premises)
    except Rejected:
        return
    zero: dict[int, fmpq] = {}
    for level in _levels(premises, target):
        if level.entries() <= MAX_ENTRIES and (yield from _search(premises, level, zero, suspect)):
            return


class Level(NamedTuple):
    """The identities in `generators` of at most this `degree`. The goal is `target` times its factors."""

    target: Product
    degree: int
    generators: list[int]
    signed: list[Product]
    equations: list[Product]

    def room(self, premise: Product) -> int:
        return self.degree - int(premise.polynomial.total_degree())

    def entries(self) -> int:
        count = len(self.generators)
        squares = sum(comb(comb(count + self.room(p) // 2, count) + 1, 2) * len(p.polynomial) for p in self.signed)
        return squares + sum(comb(count + self.room(p), count) * len(p.polynomial) for p in self.equations)


def _without_denominators(premises: Premises) -> Product:
    """The goal as a numerator times positive reciprocals, if ranges give their signs. Otherwise they stay, tied."""
    numerator, powers = premises.clear(premises.target)
    factors: list[Factor] = []
    for k, power in powers.items():
        low, high = premises.ranges[k]
        if low is None or high is None or low <= 0 <= high:
            return Product(premises.target, [])
        sign = 1 if low > 0 else -1
        numerator *= sign**power
        factors += [("positive", premises.text(sign * premises.ring.gen(k)))] * power
    return Product(numerator, factors)


def _levels(premises: Premises, target: Product) -> Iterator[Level]:
    """By rising degree, first without the walls of the box and then with them."""
    lowest = max(2, int(target.polynomial.total_degree() + 1) // 2 * 2)
    one = Product(premises.ring.constant(1), [])
    for degree in (lowest + extra for extra in EXTRA_DEGREES if lowest + extra <= MAX_DEGREE):
        signed, equations = (_within(degree, group) for group in (premises.signed, premises.equations))
        generators = premises.generators(product.polynomial for product in [target, *signed, *equations])
        if not generators:
            continue
        equations += _within(degree, premises.ties(generators))
        level = Level(target, degree, generators, [one, *signed], equations)
        if level.entries() > MAX_ENTRIES:
            return
        if degree == lowest or signed or equations:  # squares alone gain nothing from a higher degree
            yield level
        walls = [reduce(Product.times, sides) for sides in map(premises.walls, generators) if sides]
        yield level._replace(signed=level.signed + walls)


def _within(degree: int, products: list[Product]) -> list[Product]:
    return [product for product in products if product.polynomial.total_degree() <= degree]


def _search(
    premises: Premises, level: Level, zero: dict[int, fmpq], suspect: Suspect
) -> Generator[int | Step, None, bool]:
    """Whether higher levels are pointless. A zero of the goal that is found is kept in `zero`, to be the origin."""
    yield 500 + (8 + len(level.generators) // 2) * level.entries()
    relaxation = Relaxation(premises, level, zero)
    if step := relaxation.without_search():
        yield step
        return True
    program = relaxation.program
    for _ in range(MAX_REDUCTIONS + 1):
        if (cost := program.microseconds()) > MAX_MICROSECONDS:
            break
        yield int(cost)
        if (answer := program.solve()) is None:
            break
        if answer.margin < -NOISE:
            return program is relaxation.program and relaxation.blame(answer, suspect)
        yield 500 + 50 * sum(map(len, program.columns))
        if step := relaxation.round(program, answer):
            yield step
            return True
        if answer.margin > NOISE:
            break
        if not zero and (found := relaxation.zero(answer)):
            zero.update(found)
            return (yield from _search(premises, level, zero, suspect))
        if (face := program.on_face(answer)) is None:
            break
        yield microseconds_to_build(face)
        program = GramProgram(face)
    return False


class Relaxation:
    """One level as a program in a chart, and the way back from its solutions."""

    def __init__(self, premises: Premises, level: Level, zero: Mapping[int, fmpq]) -> None:
        self.premises, self.level = premises, level
        origin = {k: zero.get(k, natural_origin(*premises.ranges[k])) for k in level.generators}
        products = [level.target, *level.signed, *level.equations]
        self.chart = Chart(premises, origin, [product.polynomial for product in products])
        self.generators = [premises.ring.gen(k) for k in level.generators]
        self.target, self.size = self._scaled(level.target)
        self.signed = [self._scaled(premise) for premise in level.signed]
        self.equations = [self._scaled(premise) for premise in level.equations]
        self.multiples = [
            (number, monomial)
            for number, premise in enumerate(level.equations)
            for monomial in monomials(self.generators, level.room(premise))
        ]
        unknown = {k: -monomial * self.equations[number][0] for k, (number, monomial) in enumerate(self.multiples)}
        leading = [_leading_monomial(equation) for equation, _ in self.equations]
        blocks = [
            Block(weight, self._basis(level.room(premise) // 2, leading))
            for (weight, _), premise in zip(self.signed, level.signed, strict=True)
        ]
        self.program = GramProgram([Identity(self.target, unknown, blocks)])

    def _scaled(self, product: Product) -> tuple[Polynomial, fmpq]:
        polynomial = self.chart.inward(product.polynomial)
        size = size_of(polynomial)
        return polynomial / size, size

    def _basis(self, degree: int, leading: list[Polynomial]) -> list[Polynomial]:
        """A monomial that an equation rewrites in terms of others is not needed."""
        return [m for m in monomials(self.generators, degree) if not any((m % lead).is_zero() for lead in leading)]

    def round(self, program: GramProgram, answer: Answer) -> Step | None:
        if answer.margin > NOISE / 100 and (inside := round_inside(program, answer)):
            return self._step(program, inside)
        units = [self.equations[number][1] / self.size for number, _ in self.multiples]
        for (_, size), count in zip(self.signed, program.cone.blocks, strict=True):
            units += [size / self.size] * comb(count + 1, 2)
        steps = (self._step(program, found) for found in round_on_boundary(program, answer, units))
        return next(filter(None, steps), None)

    def without_search(self) -> Step | None:
        """Where the equations leave no choice, as for a quadratic with no premises."""
        count = len(self.program.columns)
        found = complete(self.program, [ZERO] * count) if count <= len(self.program.rows) else None
        return self._step(self.program, found) if found else None

    def _step(self, program: GramProgram, found: Exact) -> Step | None:
        premises, level, nothing = self.premises, self.level, 0 * self.target
        terms: list[tuple[fmpq, list[Factor]]] = []
        for block, squares, premise, (_, size) in zip(
            program.blocks, found.squares, level.signed, self.signed, strict=True
        ):
            basis = [self.chart.outward(element) for element in block.basis]
            for weight, coefficients in squares:
                side = sum((c * basis[i] for i, c in coefficients.items()), nothing)
                if side.is_constant():
                    terms.append((weight / size * side.leading_coefficient() ** 2, premise.factors))
                else:
                    terms.append((weight / size, [*premise.factors, ("square", premises.text(side))]))
        multipliers = [nothing] * len(level.equations)
        for (number, monomial), value in zip(self.multiples, found.unknowns, strict=True):
            multipliers[number] = multipliers[number] + value * monomial
        for multiplier, premise, (_, size) in zip(multipliers, level.equations, self.equations, strict=True):
            if VANISHES not in premise.factors and not multiplier.is_zero():
                terms.append((ONE / size, [*premise.factors, ("any", premises.text(self.chart.outward(multiplier)))]))
        return premises.step([(self.size * weight, factors + level.target.factors) for weight, factors in terms])

    def blame(self, answer: Answer, suspect: Suspect) -> bool:
        """Tells `suspect` where the goal seems lowest. True if it is plainly false there, as a polynomial."""
        if (point := self._lowest(answer)) is None:
            return False
        values = self.chart.values(point)
        suspect(self.premises.point(values))
        if (depth := -self._value(self.level.target.polynomial, values) / self.size) <= 0:
            return False
        premises = self.premises
        signed = [*premises.signed, *(wall for k in values for wall in premises.walls(k))]
        equations = [*premises.equations, *premises.ties(list(values))]
        slacks = [self._relative(premise.polynomial, values) for premise in signed]
        slacks += [-abs(self._relative(premise.polynomial, values)) for premise in equations]
        return min(slacks, default=ZERO) > -depth / 100

    def zero(self, answer: Answer) -> dict[int, fmpq] | None:
        """A rational point, other than the origin, where the goal seems lowest and is exactly 0."""
        if (point := self._lowest(answer)) is None:
            return None
        signed, equations = ([polynomial for polynomial, _ in group] for group in (self.signed, self.equations))
        values = self.chart.values(polish(self.target, signed, equations, self.level.generators, point))
        for digits in range(2, 15):
            reach = {k: unit / 10**digits for k, unit in self.chart.units.items()}
            simple = {k: simplest(value - reach[k], value + reach[k]) for k, value in values.items()}
            if self._value(self.level.target.polynomial, simple) == 0:
                return None if simple == self.chart.origin else simple
        return None

    def _lowest(self, answer: Answer) -> Array | None:
        """The mean of the dual measure. If it is spread over two lowest points, this moves to one of them."""
        if not (mass := answer.moment(self.target**0)) > NOISE:
            return None
        mean = np.array([answer.moment(u) for u in self.generators]) / mass
        second = np.array([[answer.moment(u * v) for u in self.generators] for v in self.generators]) / mass
        variances, axes = np.linalg.eigh(second - np.outer(mean, mean))
        return np.asarray(mean + np.sqrt(variances[-1]) * axes[:, -1] if variances[-1] > 1e-2 else mean)

    def _value(self, polynomial: Polynomial, values: Mapping[int, fmpq]) -> fmpq:
        return polynomial(*(values.get(k, ZERO) for k in range(self.premises.ring.nvars())))

    def _relative(self, polynomial: Polynomial, values: Mapping[int, fmpq]) -> fmpq:
        """The value in units of the largest coefficient in the chart."""
        return self._value(polynomial, values) / size_of(self.chart.inward(polynomial))


def _leading_monomial(polynomial: Polynomial) -> Polynomial:
    return polynomial.context().term(ONE, max(polynomial.monoms(), key=lambda powers: (sum(powers), powers)))
