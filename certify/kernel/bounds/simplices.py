"""Ranges on a product of simplices.

A sum of terms a(x)*c, in which each a is affine on one simplex, is a convex combination of the sums that have each a at
one vertex. That holds whatever the c depend on, since they keep their values.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from flint import fmpq

from certify.kernel.expressions.algebra import linear_form
from certify.kernel.expressions.arithmetic import Arithmetic, Range
from certify.kernel.expressions.graph import Node, bit_set, indices, ordered
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.operators import MUL, SUM, VARIABLE
from certify.kernel.goals.goal import Goal

MAX_FACTORS = 32
CORNER = -1


class Simplex(NamedTuple):
    """Vertex k is the corner `lows`, with coordinate k raised by its step. Unless `is_flat`, the corner is one too."""

    coordinates: tuple[int, ...]
    lows: tuple[fmpq, ...]
    steps: tuple[fmpq, ...]
    is_flat: bool = False


def simplices_of(goal: Goal) -> dict[int, Simplex]:
    """For each hypothesis that caps a positive combination of coordinates that no earlier one has, its simplex."""
    found, taken = {}, 0
    for number, (node, relation) in enumerate(goal.given, 1):
        constant, weights = linear_form(node)
        if not weights or node.variables & taken or any(x.op is not VARIABLE or w >= 0 for x, w in weights.items()):
            continue
        room = constant + sum((weight * goal.box[x.data][0] for x, weight in weights.items()), ZERO)
        if room >= 0:
            members = sorted(((x.data, w) for x, w in weights.items()), key=lambda pair: goal.space.name_of(pair[0]))
            steps = tuple(ZERO if goal.box[k][0] == goal.box[k][1] else room / -weight for k, weight in members)
            lows = tuple(goal.box[k][0] for k, _ in members)
            found[number] = Simplex(tuple(k for k, _ in members), lows, steps, relation == "=")
            taken |= node.variables
    return found


class Share(NamedTuple):
    """A node that is affine on a simplex: at each vertex it is `least` plus its entry in `rises`, if it has one."""

    simplex: int
    least: fmpq
    rises: Mapping[int, fmpq]

    def rank(self) -> tuple[int, int, list[tuple[int, fmpq]], fmpq]:
        return len(self.rises), self.simplex, sorted(self.rises.items()), self.least


class Ranges:
    """`simplices` hold every coordinate that is asked about, each once."""

    def __init__(self, A: Arithmetic, simplices: Sequence[Simplex]) -> None:
        self.A, self.simplices = A, simplices
        self._home = {k: (n, place) for n, own in enumerate(simplices) for place, k in enumerate(own.coordinates)}
        self._bits = [bit_set(own.coordinates) for own in simplices]
        self._known: dict[Node, Range] = {}
        self._shares: dict[Node, Share | None] = {}
        self._splits: dict[Node, tuple[Share, Node] | None] = {}

    def of(self, root: Node, spend: Callable[[int], None]) -> Range:
        """It holds wherever `root` is defined. `spend` is told of the work done."""
        if root not in self._known:
            for node in ordered([root], stop=self._known):
                spend(1 + len(node.args))
                self._known[node] = self.A.interval(*self._range(node, spend))
        return self._known[root]

    def _range(self, node: Node, spend: Callable[[int], None]) -> Range:
        A = self.A
        if (share := self._share(node)) is not None:
            return A.number(share.least), A.number(share.least + max(share.rises.values(), default=ZERO))
        if node.op is not SUM:
            return node.op.enclose(A, *(self._known[argument] for argument in node.args))
        plain = self._total(node.data[0], ((weight, self._known[term]) for weight, term in node.terms()))
        if len(node.args) < 2 or not any(map(self._split, node.args)):
            return plain
        low, high = self._at_vertices(node, spend)
        if not A.is_finite(plain[1] - plain[0]):
            return low, high
        return (A.max(low, plain[0]), A.min(high, plain[1])) if A.is_finite(high - low) else plain

    def _at_vertices(self, node: Node, spend: Callable[[int], None]) -> Range:
        A, graph = self.A, node.graph
        parts, base = [], []
        rises: dict[int, dict[int, list[tuple[fmpq, Node]]]] = defaultdict(lambda: defaultdict(list))
        for weight, term in node.terms():
            if (split := self._split(term)) is None:
                parts.append((weight, self._known[term]))
                continue
            share, cofactor = split
            base.append((weight * share.least, cofactor))
            for vertex, rise in share.rises.items():
                rises[share.simplex][vertex].append((weight * rise, cofactor))
        parts.append((fmpq(1), self.of(graph.sum(base), spend)))
        for n, sums in rises.items():
            ranges = [self.of(graph.sum(terms), spend) for terms in sums.values()]
            if len(sums) < len(self._vertices(n)):
                ranges.append((A.number(ZERO), A.number(ZERO)))
            lows, highs = zip(*ranges, strict=True)
            parts.append((fmpq(1), (reduce(A.min, lows), reduce(A.max, highs))))
        return self._total(node.data[0], parts)

    def _total(self, constant: fmpq, parts: Iterable[tuple[fmpq, Range]]) -> Range:
        low = high = self.A.number(constant)
        for weight, (least, most) in parts:
            scale = self.A.number(weight)
            if weight < 0:
                least, most = most, least
            low, high = low + scale * least, high + scale * most
        return low, high

    def _vertices(self, n: int) -> list[int]:
        simplex = self.simplices[n]
        raised = [place for place, step in enumerate(simplex.steps) if step > 0]
        return raised if simplex.is_flat and raised else [*raised, CORNER]

    def _share(self, node: Node) -> Share | None:
        if node not in self._shares:
            self._shares[node] = self._as_share(node) if node.op in (SUM, VARIABLE) and node.variables else None
        return self._shares[node]

    def _as_share(self, node: Node) -> Share | None:
        n, _ = self._home[next(indices(node.variables))]
        if node.variables & ~self._bits[n] or any(term.op not in (SUM, VARIABLE) for term in node.args):
            return None
        corner, weights = linear_form(node)
        if any(term.op is not VARIABLE for term in weights):
            return None
        simplex, changes = self.simplices[n], dict.fromkeys(self._vertices(n), ZERO)
        for variable, weight in weights.items():
            _, place = self._home[variable.data]
            corner += weight * simplex.lows[place]
            if place in changes:
                changes[place] = weight * simplex.steps[place]
        lowest = min(changes.values())
        return Share(n, corner + lowest, {vertex: c - lowest for vertex, c in changes.items() if c > lowest})

    def _split(self, term: Node) -> tuple[Share, Node] | None:
        """A term as its affine factor that rises at the fewest vertices, times the rest."""
        if term not in self._splits:
            self._splits[term] = self._find_split(term, MAX_FACTORS)
        return self._splits[term]

    def _find_split(self, term: Node, depth: int) -> tuple[Share, Node] | None:
        if (share := self._share(term)) is not None:
            return share, term.graph.one
        options = []
        for one, other in (term.args, term.args[::-1]) if term.op is MUL and depth else ():
            if (inner := self._find_split(one, depth // 2 if other.op is MUL else depth - 1)) is not None:
                options.append((inner[0], inner[1] * other))
        return min(options, key=lambda option: option[0].rank(), default=None)
