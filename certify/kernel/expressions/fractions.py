"""Nodes as quotients of polynomials in lowest terms, which stay small where divisions are nested."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly_ctx
from flint.utils.flint_exceptions import DomainError

from certify.kernel.errors import Rejected

from .algebra import MAX_DEGREE, MAX_WORK, Polynomial
from .graph import MAX_INLINED_TERMS, Node, ordered
from .operators import MUL, RECIPROCAL, SUM, VARIABLE, NaturalPower

# The work of factoring and of dividing is not known beforehand, so their inputs are kept small.
MAX_DIVISOR_TERMS, MAX_DIVISOR_DEGREE, MAX_DIVIDEND_TERMS = 2000, 40, 100_000


class Fraction(NamedTuple):
    """`below` has the power of each of the `divisors`, by its place."""

    above: Polynomial
    below: Counter[int]


class Fractions:
    """Generator k stands for `atoms[k]`. Wherever a node is defined, its divisors are not 0 and it is its fraction."""

    def __init__(self, atoms: tuple[Node, ...]) -> None:
        self.atoms, self.budget, self.term_size = atoms, 0, 8 + len(atoms) // 8
        self.ring = fmpq_mpoly_ctx.get(("a", max(1, len(atoms))))
        self.divisors: list[Polynomial] = []
        self.of = {atom: Fraction(self.ring.gen(k), Counter()) for k, atom in enumerate(atoms)}

    def expand(self, roots: Sequence[Node], budget: int) -> None:
        self.budget = budget
        for node in ordered(roots, stop=self.of):
            self.of[node] = self._fraction(node, [self.of[argument] for argument in node.args])

    def fixing(self, polynomial: Polynomial, values: Mapping[int, fmpq]) -> Polynomial:
        """`values` are those of some variables."""
        fixed: dict[str | int, fmpq]
        fixed = {k: values[x.data] for k, x in enumerate(self.atoms) if x.op is VARIABLE and x.data in values}
        return polynomial.subs(fixed) if fixed else polynomial

    def _fraction(self, node: Node, args: list[Fraction]) -> Fraction:
        if node.op is RECIPROCAL:
            return self._reciprocal(args[0])
        if node.op is SUM:
            return self._sum(node, args)
        result, *factors = args * node.op.exponent if isinstance(node.op, NaturalPower) else args
        for factor in factors:
            one, other = self._lowest(result.above, factor.below), self._lowest(factor.above, result.below)
            result = Fraction(self._times(one.above, other.above), one.below + other.below)
        return result

    def _reciprocal(self, fraction: Fraction) -> Fraction:
        if not 0 < len(fraction.above) <= MAX_DIVISOR_TERMS or fraction.above.total_degree() > MAX_DIVISOR_DEGREE:
            raise Rejected("a denominator is 0, or past the size limit")
        self._spend(len(fraction.above) * (100 + fraction.above.total_degree() ** 2))
        weight, factors = fraction.above.factor()
        self.divisors += [factor for factor, _ in factors if factor not in self.divisors]
        below = Counter({self.divisors.index(factor): int(power) for factor, power in factors})
        return Fraction(self._raised(self.ring.constant(1 / weight), fraction.below), below)

    def _sum(self, node: Node, args: list[Fraction]) -> Fraction:
        above, below = self.ring.constant(node.data[0]), Counter[int]()
        for argument in args:
            below |= argument.below
        above = self._raised(above, below)
        for weight, argument in zip(node.data[1], args, strict=True):
            self._spend((len(above) + len(argument.above)) // 8)
            above += weight * self._raised(argument.above, below - argument.below)
        return self._lowest(above, below)

    def _raised(self, polynomial: Polynomial, powers: Counter[int]) -> Polynomial:
        for k in powers.elements():
            polynomial = self._times(polynomial, self.divisors[k])
        return polynomial

    def _lowest(self, above: Polynomial, below: Counter[int]) -> Fraction:
        if below and len(above) > MAX_DIVIDEND_TERMS:
            raise Rejected("the identity is past the size limit")
        left = below.copy()
        for k in below:
            with suppress(DomainError):
                while left[k]:
                    self._spend(len(above))
                    above = above / self.divisors[k]
                    left[k] -= 1
        return Fraction(above, +left)

    def _times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        bits = max(map(fmpq.height_bits, [*a.coeffs(), *b.coeffs()]), default=0)
        self._spend(len(a) * len(b) * (1 + bits // 128) + bits * bits // 32768)
        if a.total_degree() + b.total_degree() > MAX_DEGREE:
            raise Rejected(f"a polynomial is past the degree limit of {MAX_DEGREE}")
        return a * b

    def _spend(self, terms: int) -> None:
        self.budget -= terms * self.term_size
        if self.budget < 0:
            raise Rejected("the identity is past the size limit")


_over = lru_cache(maxsize=4)(Fractions)  # the goals of one claim share most of their nodes


def as_fractions(roots: Sequence[Node], own: int | None = None, budget: int = MAX_WORK) -> Fractions:
    """With `own`, a polynomial without those variables is an atom, unless it is a short sum, which other sums open."""
    opaque = _opaque(ordered(roots), own)
    reached = {*roots, *(argument for node in ordered(roots, stop=opaque) for argument in node.args)}
    fractions = _over(tuple(sorted(reached & opaque, key=lambda atom: atom.id)))
    fractions.expand(roots, budget)
    return fractions


def _opaque(nodes: list[Node], own: int | None) -> set[Node]:
    opaque: set[Node] = set()
    polynomials: set[Node] = set()
    for node in nodes:
        is_arithmetic = node.op in (SUM, MUL) or isinstance(node.op, NaturalPower)
        if (is_arithmetic or node.op is VARIABLE) and polynomials.issuperset(node.args):
            polynomials.add(node)
        is_foreign = own is not None and node in polynomials and not node.variables & own
        is_short_sum = node.op is SUM and len(node.args) <= MAX_INLINED_TERMS
        if not (is_arithmetic or node.op is RECIPROCAL) or (is_foreign and not is_short_sum):
            opaque.add(node)
    return opaque


def equal_as_fractions(a: Node, b: Node, own: int | None, values: Mapping[int, fmpq]) -> bool:
    """True only if `a` and `b` are equal wherever both are defined and the variables in `values` have those."""
    difference = a - b
    fractions = as_fractions([difference], own)
    return bool(fractions.fixing(fractions.of[difference].above, values).is_zero())
