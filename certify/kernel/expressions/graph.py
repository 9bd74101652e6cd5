"""Expressions as a graph with shared nodes, and their derivatives.

A constructor may simplify: its result is defined, and equal to what was asked for, wherever that is defined.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from flint import fmpq, fmpz

from certify.kernel.errors import InputError

from . import operators as op
from .arithmetic import rational_power
from .numbers import MAX_BITS, ONE, ZERO, bounded
from .operators import MUL, SUM, VARIABLE, Condition, Operator, Regularity

MAX_POWER = 1000
MAX_SIZE = 20_000_000
MAX_INLINED_TERMS = 64

Weighted = Iterable[tuple[fmpq, "Node"]]
_by_id = attrgetter("id")


class Node:
    """`data` is the index of a variable, or the constant and the weights of a sum. A sum of nothing is a constant."""

    __slots__ = ("args", "data", "graph", "id", "op", "variables")

    def __init__(self, graph: Graph, operator: Operator, args: tuple[Node, ...], data: Any) -> None:
        self.graph, self.op, self.args, self.data = graph, operator, args, data
        self.id = len(graph.nodes)
        self.variables: int = 1 << data if operator is VARIABLE else 0  # a bit set
        for argument in args:
            self.variables |= argument.variables

    @property
    def rational(self) -> fmpq | None:
        return self.data[0] if self.op is SUM and not self.args else None

    def terms(self) -> Iterator[tuple[fmpq, Node]]:
        return zip(self.data[1], self.args, strict=True)

    def __add__(self, other: Node | fmpq | int) -> Node:
        return self.graph.sum([(ONE, self), (ONE, self.graph.node(other))])

    def __sub__(self, other: Node | fmpq | int) -> Node:
        return self.graph.sum([(ONE, self), (-ONE, self.graph.node(other))])

    def __rsub__(self, other: fmpq | int) -> Node:
        return self.graph.sum([(-ONE, self)], fmpq(other))

    def __neg__(self) -> Node:
        return self.graph.sum([(-ONE, self)])

    def __mul__(self, other: Node | fmpq | int) -> Node:
        return self.graph.product([self, self.graph.node(other)])

    def __pow__(self, exponent: fmpq | int) -> Node:
        return self.graph.power(self, fmpq(exponent))

    def __radd__(self, other: fmpq | int) -> Node:
        return self + other

    def __rmul__(self, other: fmpq | int) -> Node:
        return self * other


def bit_set(members: Iterable[int]) -> int:
    return sum(1 << index for index in set(members))


def indices(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def ordered(roots: Iterable[Node], within: int | None = None, stop: Iterable[Node] = ()) -> list[Node]:
    """The nodes under `roots`, arguments first, down to but without those in `stop`.

    With `within`, only those that depend on one of those variables.
    """
    seen = set(stop)
    found = []
    pending = list(roots)
    while pending:
        node = pending.pop()
        if node not in seen and (within is None or node.variables & within):
            seen.add(node)
            found.append(node)
            pending += node.args
    return sorted(found, key=_by_id)


class Graph:
    def __init__(self) -> None:
        self.nodes: dict[object, Node] = {}
        self.size = 0
        self.one = self.constant(ONE)
        self._conditions: dict[tuple[Node, Regularity], list[tuple[int, Sequence[Condition], Sequence[Condition]]]] = {}
        self._gradients: dict[tuple[Node, int], dict[int, Node]] = {}

    def intern(self, operator: Operator, args: tuple[Node, ...], data: Any = None) -> Node:
        # Hashing a rational is ten times slower than hashing its two integers.
        integers = [n for w in (data[0], *data[1]) for n in (w.p, w.q)] if operator is SUM else []
        key = (operator, args, *integers) if integers else (operator, args, data)
        node = self.nodes.get(key)
        if node is None:
            node = self.nodes[key] = Node(self, operator, args, data)
            self.size += 10 + len(args) + (sum(map(fmpz.bit_length, integers)) + node.variables.bit_length()) // 200
            if self.size > MAX_SIZE:
                raise InputError(f"the expressions and their derivatives are past the size limit of {MAX_SIZE:,}")
        return node

    def variable(self, index: int) -> Node:
        return self.intern(VARIABLE, (), index)

    def constant(self, value: fmpq) -> Node:
        return self.intern(SUM, (), (bounded(value), ()))

    def node(self, value: Node | fmpq | int) -> Node:
        return value if isinstance(value, Node) else self.constant(fmpq(value))

    def sum(self, terms: Weighted, constant: fmpq = ZERO) -> Node:
        weights: dict[Node, fmpq] = {}
        for weight, node in terms:
            # Long sums stay shared, or n agents that each use one total would cost n**2.
            if node.op is SUM and len(node.args) <= MAX_INLINED_TERMS:
                if node.data[0]:
                    constant = bounded(constant + weight * node.data[0])
                for inner, argument in node.terms():
                    share = weight * inner
                    weights[argument] = bounded(weights[argument] + share if argument in weights else share)
            else:
                weights[node] = bounded(weights[node] + weight if node in weights else weight)
        args = tuple(sorted([node for node, weight in weights.items() if weight], key=_by_id))
        if len(args) == 1 and constant == 0 and weights[args[0]] == 1:
            return args[0]
        return self.intern(SUM, args, (constant, tuple(map(weights.__getitem__, args))))

    def scaled_product(self, factors: Iterable[Node], scale: fmpq = ONE) -> tuple[fmpq, Node]:
        """A product from left to right, with its rational factors taken out."""
        result = None
        for factor in factors:
            if factor.op is SUM and not factor.args:
                scale = bounded(scale * factor.data[0])
                continue
            if factor.op is SUM and len(factor.args) == 1 and factor.data[0] == 0:
                scale, factor = bounded(scale * factor.data[1][0]), factor.args[0]
            if result is None:
                result = factor
            elif result is factor:
                result = factor**2
            else:
                result = self.intern(MUL, tuple(sorted((result, factor), key=_by_id)))
        return scale, result or self.one

    def product(self, factors: Iterable[Node]) -> Node:
        scale, node = self.scaled_product(factors)
        return node if scale is ONE else self.sum([(scale, node)])

    def power(self, base: Node, exponent: fmpq) -> Node:
        if abs(exponent) > MAX_POWER:
            raise InputError(f"an exponent is past the limit of {MAX_POWER}")
        if exponent == 0 or exponent == 1:
            return base if exponent == 1 else self.one
        if (value := base.rational) is not None:
            if exponent.q == 1 and (value != 0 or exponent > 0):
                if abs(exponent) * (value.height_bits() - 1) > MAX_BITS:
                    raise InputError(f"a constant needs more than {MAX_BITS} bits")
                return self.constant(value ** int(exponent.p))
            if value == 0 and exponent > 0:
                return base
            if value > 0 and (exact := rational_power(value, exponent)) is not None:
                return self.constant(exact)
        if exponent == -1:
            return self.intern(op.RECIPROCAL, (base,))
        if exponent < 0:
            return (base**-1) ** -exponent if exponent.q == 1 else (base**-exponent) ** -1
        return self.intern(op.natural_power(int(exponent.p)) if exponent.q == 1 else op.root(exponent), (base,))

    def apply(self, operator: Operator, *args: Node) -> Node:
        if operator is MUL:
            return self.product(args)
        values = [node.rational for node in args]
        if operator is op.RECIPROCAL:
            return args[0] ** -1
        if isinstance(operator, op.NaturalPower | op.Root):
            return args[0] ** operator.exponent
        if operator is op.POWER and values[1] is not None:
            return args[0] ** values[1]
        if operator in (op.ABS, op.MAX) and len(known := [v for v in values if v is not None]) == len(args):
            return self.constant(abs(known[0]) if operator is op.ABS else max(known))
        if operator in (op.SIN, op.COS) and (turns := self._multiple_of_pi(args[0])) is not None and turns.q <= 2:
            by_quarter = (0, 1, 0, -1) if operator is op.SIN else (1, 0, -1, 0)
            return self.node(by_quarter[int((2 * turns).p % 4)])
        return self.intern(operator, args)

    @staticmethod
    def _multiple_of_pi(node: Node) -> fmpq | None:
        if node.op is op.PI:
            return ONE
        if node.op is SUM and node.data[0] == 0 and all(argument.op is op.PI for argument in node.args):
            return sum(node.data[1], ZERO)
        return None

    def substitute(self, roots: Iterable[Node], values: Mapping[int, Node]) -> list[Node]:
        roots = list(roots)
        new: dict[Node, Node] = {}
        for node in ordered(roots, bit_set(values)):
            args = [new.get(argument, argument) for argument in node.args]
            new[node] = values[node.data] if node.op is VARIABLE else self.rebuild(node, args)
        return [new.get(root, root) for root in roots]

    def rebuild(self, node: Node, args: list[Node]) -> Node:
        if node.op is SUM:
            return self.sum(zip(node.data[1], args, strict=True), node.data[0])
        return self.apply(node.op, *args)

    def gradient(self, root: Node, within: int = -1) -> dict[int, Node]:
        """The partial derivative for each variable of `root` that is in the set `within`, by one backward sweep."""
        within &= root.variables
        if (root, within) not in self._gradients:
            gradient = {}
            shares: dict[Node, list[tuple[fmpq, Node]]] = {root: [(ONE, self.one)]}
            for node in reversed(ordered([root], within)):
                outer = self.sum(shares.pop(node))
                if node.op is VARIABLE:
                    gradient[node.data] = outer
                    continue
                inner: Sequence[Any] = node.data[1] if node.op is SUM else node.op.partials(self, node)
                for partial, argument in zip(inner, node.args, strict=True):
                    if argument.variables & within:
                        share = (partial, outer) if node.op is SUM else self.scaled_product([outer, partial])
                        shares.setdefault(argument, []).append(share)
            self._gradients[root, within] = gradient
        return self._gradients[root, within]

    def partial(self, root: Node, index: int) -> Node:
        return self.gradient(root, 1 << index).get(index) or self.constant(ZERO)

    def along(self, root: Node, field: Mapping[int, Node]) -> Node:
        """The derivative of `root` in the direction of `field`."""
        gradient = self.gradient(root, bit_set(field))
        return self.sum([self.scaled_product([partial, field[index]]) for index, partial in gradient.items()])

    def conditions(self, roots: Iterable[Node]) -> list[Condition]:
        """What makes `roots` defined."""
        return [c for node in ordered(roots) for c in node.op.conditions(self, Regularity.DEFINED, *node.args)]

    def regularity(self, root: Node, level: Regularity, within: int) -> list[Condition]:
        """What makes `root` defined, and regular to `level` in the variables `within`."""
        if (root, level) not in self._conditions:
            self._conditions[root, level] = [
                (node.variables, node.op.conditions(self, Regularity.DEFINED, *node.args), regular)
                for node in ordered([root])
                if (regular := node.op.conditions(self, level, *node.args))
            ]
        found = self._conditions[root, level]
        return [c for variables, defined, regular in found for c in (regular if variables & within else defined)]
