"""Exact identities between nodes, as polynomials in the parts that are not polynomial."""

from collections.abc import Sequence
from heapq import heappop, heappush
from math import lcm

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from certify.kernel.errors import Rejected

from .graph import Node, ordered
from .numbers import ONE, ZERO, bounded
from .operators import MUL, RECIPROCAL, SUM, NaturalPower, Root

MAX_WORK = 200_000_000
MAX_DEGREE = 2000
MAX_ROOT = 12

Polynomial = fmpq_mpoly


def _is_atom(node: Node) -> bool:
    return node.op not in (SUM, MUL) and not isinstance(node.op, NaturalPower)


def _is_simple_root(node: Node) -> bool:
    return isinstance(node.op, Root) and node.op.exponent.q <= MAX_ROOT


class Algebra:
    """Generator k stands for `atoms[k]`. Reciprocals and roots are tied to earlier generators by `relations`."""

    def __init__(self, roots: Sequence[Node], budget: int = MAX_WORK) -> None:
        nodes = ordered(roots)
        count = max(1, sum(map(_is_atom, nodes)))
        self.budget, self.term_size = budget, 8 + count // 8
        self._spend(count * self.term_size)
        self.ring = fmpq_mpoly_ctx.get(("a", count))
        # Every root is a power of one root of this degree.
        self.degree = lcm(*(int(n.op.exponent.q) for n in nodes if isinstance(n.op, Root) and _is_simple_root(n)))
        self.atoms: list[Node] = []
        self.relations: dict[int, Polynomial] = {}
        self._known: dict[object, dict[str, tuple[list[Polynomial], bool, Polynomial]]] = {}
        self.of: dict[Node, Polynomial] = {}
        for node in nodes:
            self.of[node] = self._expand(node, [self.of[argument] for argument in node.args])

    def _expand(self, node: Node, args: list[Polynomial]) -> Polynomial:
        if node.op is SUM:
            total = self.ring.constant(node.data[0])
            for weight, argument in zip(node.data[1], args, strict=True):
                self._spend((len(total) + len(argument)) * self.term_size // 8)
                total += weight * argument
            return total
        if node.op is MUL:
            return self.times(*args)
        if isinstance(node.op, NaturalPower):
            return self.power(args[0], node.op.exponent)
        if isinstance(node.op, Root) and _is_simple_root(node):
            atom = self._atom(node.args[0] ** fmpq(1, self.degree), args, related=True)
            return self.power(atom, int((node.op.exponent * self.degree).p))
        return self._atom(node, args, related=node.op is RECIPROCAL)

    def _atom(self, node: Node, args: list[Polynomial], related: bool) -> Polynomial:
        """One generator for all the nodes that apply one operator to equal arguments."""
        if node.rational is not None:
            return self.ring.constant(node.rational)
        self._spend(sum(map(len, args)) * self.term_size * 30)
        known, key = self._known.setdefault((node.op, node.data), {}), str(args)
        if key not in known:
            tied = any(degrees[k] > 0 for degrees in [a.degrees() for a in args] for k in self.relations)
            for others, others_tied, generator in known.values():
                if (tied or others_tied) and all(self.is_zero(a - b) for a, b in zip(args, others, strict=True)):
                    return generator
            if related:
                self.relations[len(self.atoms)] = args[0]
            known[key] = args, tied, self.ring.gen(len(self.atoms))
            self.atoms.append(node)
        return known[key][2]

    def times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        bits = max((c.height_bits() for p in (a, b) for c in p.coeffs()), default=0)
        self._spend(len(a) * len(b) * (self.term_size + bits // 16) + bits * bits // 4096)
        if a.total_degree() + b.total_degree() > MAX_DEGREE:
            raise Rejected(f"a polynomial is past the degree limit of {MAX_DEGREE}")
        return a * b

    def power(self, base: Polynomial, exponent: int) -> Polynomial:
        result = self.ring.constant(1)
        for _ in range(exponent):
            result = self.times(result, base)
        return result

    def clear(self, polynomial: Polynomial) -> tuple[Polynomial, dict[int, int]]:
        """Writes `polynomial` as a reduced one without reciprocals, times the given powers of reciprocal generators."""
        powers = {}
        for k, argument in reversed(self.relations.items()):
            inverse = self.atoms[k].op is RECIPROCAL
            divisor = self.ring.gen(k) ** (1 if inverse else self.degree)
            digits = []
            while not polynomial.is_zero():
                self._spend(len(polynomial) * self.term_size)
                polynomial, digit = divmod(polynomial, divisor)
                digits.append(digit)
            for digit in digits if inverse else reversed(digits):
                polynomial = digit if polynomial.is_zero() else self.times(polynomial, argument) + digit
            if inverse and len(digits) > 1:
                powers[k] = len(digits) - 1
        return polynomial, powers

    def is_zero(self, polynomial: Polynomial) -> bool:
        self._spend(1000)
        return bool(polynomial.is_zero() or self.clear(polynomial)[0].is_zero())

    def _spend(self, work: int) -> None:
        self.budget -= work
        if self.budget < 0:
            raise Rejected("the identity is past the size limit")


def linear_form(root: Node) -> tuple[fmpq, dict[Node, fmpq]]:
    """`root` as a constant and the nonzero weights of nodes that are not sums."""
    constant, weights = ZERO, {root: ONE}
    sums = [(-root.id, root)] if root.op is SUM else []
    while sums:
        _, node = heappop(sums)
        scale = weights.pop(node)
        constant = bounded(constant + scale * node.data[0])
        for weight, term in node.terms():
            if term.op is SUM and term not in weights:
                heappush(sums, (-term.id, term))
            weights[term] = bounded(weights.get(term, ZERO) + scale * weight)
    return constant, {node: weight for node, weight in weights.items() if weight}


def identical(a: Node, b: Node) -> bool:
    """True only if `a` and `b` are equal wherever both are defined."""
    if a is b or linear_form(a - b) == (ZERO, {}):
        return True
    algebra = Algebra([a, b])
    return algebra.is_zero(algebra.of[a] - algebra.of[b])
