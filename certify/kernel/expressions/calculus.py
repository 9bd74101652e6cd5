"""`diff(u, x)` and `at(u, x = a)`.

Their u is built in a graph of its own, the *open* one. There each name that can be varied is a plain variable, and each
operation is either analytic wherever it is defined or a piece with a known slope. The result is then copied out.
"""

from collections.abc import Callable, Container, Iterable, Mapping, MutableMapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol

from flint import fmpq

from certify.kernel.errors import InputError, quote

from . import slopes
from .graph import Graph, Node, indices, ordered
from .lowering import Lowered, Lowering, Use
from .operators import VARIABLE, NaturalPower, Operator, Regularity
from .slopes import Piece
from .syntax import Term, parse

MAX_ORDER = 12  # of a derivative, whose size may grow severalfold with each order

# Operations that must be defined, with the term to blame if one is not.
Guards = dict[tuple[Operator, tuple[Node, ...]], Term]

_formula = cache(parse)


class Declarations(Protocol):
    """`abbreviations` come innermost first."""

    @property
    def sections(self) -> Mapping[str, str]: ...

    @property
    def abbreviations(self) -> Mapping[str, Term]: ...

    @property
    def rational_names(self) -> Container[str]: ...

    def needed_by(self, terms: Iterable[Term]) -> list[str]: ...


class Open(NamedTuple):
    """An expression is defined where its `guards` are, and there it equals `node`."""

    node: Node
    guards: Guards


def is_independent(term: Term) -> bool:
    return term.kind == "call" and term.text == "independent"


class Calculus:
    """Lowers a statement's expressions to `graph`. `names` may grow, but a name that was used must keep its node."""

    def __init__(
        self,
        declared: Declarations,
        graph: Graph,
        names: MutableMapping[str, Node],
        check_time: Callable[[], None] = lambda: None,
    ) -> None:
        self.declared, self.graph, self.names = declared, graph, names
        self.open = _OpenGraph(declared, check_time)
        self._meanings: dict[str, Lowered] = {}
        self._rank = {name: k for k, name in enumerate(declared.abbreviations)}

    def lower(self, term: Term) -> Lowered:
        return _WithCalculus(self.graph, self.names, self.open).lower(term)

    def meaning(self, name: str) -> Term:
        term = self.declared.abbreviations[name]
        return term.parts[0] if is_independent(term) else term

    def define(self, name: str, meaning: Lowered) -> None:
        self.names[name], self._meanings[name] = meaning.node, meaning

    def evaluated(self, expressions: Iterable[Lowered]) -> list[str]:
        """The defined names whose values `expressions` use, directly or not, innermost first."""
        found: set[str] = set()
        pending = [name for expression in expressions for name in expression.mentions]
        while pending:
            if (name := pending.pop()) in self._meanings and name not in found:
                found.add(name)
                pending += self._meanings[name].mentions
        return sorted(found, key=self._rank.__getitem__)


class _Whole(Operator):
    """A piece, as an operator of the open graph."""

    def __init__(self, piece: Piece, home: "_OpenGraph") -> None:
        super().__init__(piece.formula)
        self.piece, self.home = piece, home

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [self.home.slope(node, k).node for k in range(len(node.args))]


def _order(term: Term, orders: Mapping[str, int]) -> int:
    """How deeply `diff` is nested in `term`, given that for each abbreviation."""
    if not term.parts:
        return orders.get(term.text, 0)
    inner = max(_order(part, orders) for part in term.parts)
    return inner + 1 if term.kind == "call" and term.text == "diff" else inner


def _require_low_order(order: int, where: str) -> None:
    if order > MAX_ORDER:
        raise InputError(f"in {where}, diff is nested past the limit of {MAX_ORDER} deep, counting its definitions")


class _TimedGraph(Graph):
    """A short formula with `diff` and `at` can stand for millions of nodes."""

    def __init__(self, check_time: Callable[[], None]) -> None:
        self.check_time = check_time
        super().__init__()

    def intern(self, operator: Operator, args: tuple[Node, ...], data: Any = None) -> Node:
        self.check_time()
        return super().intern(operator, args, data)


class _OpenGraph:
    def __init__(self, declared: Declarations, check_time: Callable[[], None]) -> None:
        self.declared, self.graph = declared, _TimedGraph(check_time)
        self.varied: list[str] = []
        self.names: dict[str, Node] = {}
        self.guards: dict[str, Guards] = {}
        self.copies: dict[object, dict[Node, Node]] = {}
        self._operators: dict[Piece, _Whole] = {}
        self._slopes: dict[tuple[Node, int], Open] = {}
        self._pieces: dict[Node, list[Node]] = {}

    @cached_property
    def orders(self) -> dict[str, int]:
        orders: dict[str, int] = {}
        for name, term in self.declared.abbreviations.items():
            orders[name] = _order(term, orders)
            _require_low_order(orders[name], name)
        return orders

    def can_vary(self, name: str) -> bool:
        term = self.declared.abbreviations.get(name)
        return name in self.declared.sections if term is None else is_independent(term)

    def index(self, name: str) -> int:
        if not self.can_vary(name):
            raise InputError(f"{quote(name)} cannot be varied: it is not a variable, and has no range")
        if name not in self.names:
            self.names[name], self.guards[name] = self.graph.variable(len(self.varied)), {}
            self.varied.append(name)
        return int(self.names[name].data)

    def operator(self, piece: Piece) -> _Whole:
        if piece not in self._operators:
            self._operators[piece] = _Whole(piece, self)
        return self._operators[piece]

    def lower(self, term: Term) -> Open:
        if not term.names() <= self.names.keys():
            for name in self.declared.needed_by([term]):
                if name not in self.names and not self.can_vary(name):
                    self.names[name], self.guards[name] = self._build(self.declared.abbreviations[name], self.names)
        return self._build(term, self.names)

    def _build(self, term: Term, names: Mapping[str, Node]) -> Open:
        node, uses, mentions = _InPieces(self.graph, names, self).lower(term)
        guards: Guards = {}
        for name in sorted(mentions) if names is self.names else ():
            guards |= self.guards[name]
        for operator, args, source in uses:
            if isinstance(operator, _Whole) or operator.conditions(self.graph, Regularity.DEFINED, *args):
                guards.setdefault((operator, args), source)
        return Open(node, guards)

    def slope(self, node: Node, k: int) -> Open:
        if (node, k) not in self._slopes:
            self._slopes[node, k] = self._build(_formula(_piece_of(node).slope(k)), _arguments(node.args))
        return self._slopes[node, k]

    def pieces(self, root: Node) -> list[Node]:
        if root not in self._pieces:
            self._pieces[root] = [node for node in ordered([root]) if isinstance(node.op, _Whole)]
        return self._pieces[root]

    def derivative(self, term: Term) -> Open:
        """By the chain rule, which holds where the slope of each piece that moves is defined."""
        _require_low_order(_order(term, self.orders), "this formula")
        (root, guards), index = self.lower(term.parts[0]), self.index(term.parts[1].text)
        for node in self.pieces(root):
            for k, argument in enumerate(node.args):
                if argument.variables >> index & 1:
                    for guard in self.slope(node, k).guards:
                        guards.setdefault(guard, term)
        return Open(self.graph.gradient(root).get(index) or self.graph.node(0), guards)


class _WithCalculus(Lowering):
    def __init__(self, graph: Graph, names: Mapping[str, Node], home: _OpenGraph) -> None:
        super().__init__(graph, names, home.declared.rational_names)
        self.home = home

    def calculus(self, term: Term) -> Node:
        if term.text == "diff":
            return self.copy(term, self.home.derivative(term), {})
        if term.text != "at":
            raise InputError("independent(...) must be the whole of a definition")
        names, values = term.parts[1::2], term.parts[2::2]
        point = {self.home.index(name.text): self.node(value) for name, value in zip(names, values, strict=True)}
        if len(point) < len(names):
            raise InputError("at gives a variable two values")
        node, guards = self.home.lower(term.parts[0])
        return self.copy(term, Open(node, dict.fromkeys(guards, term)), point)

    def copy(self, source: Term, expression: Open, point: Mapping[int, Node]) -> Node:
        """Its conditions are the guards, and for regularity also those of the pieces that remain in it."""
        root, guards = expression
        copies = self.home.copies.setdefault((self.graph, *point.items()), {})
        roots = [root, *(argument for _, args in guards for argument in args)]
        used = 0
        for node in roots:
            used |= node.variables
        values = {k: point.get(k) or self.name(self.home.varied[k]) for k in indices(used)}
        for node in ordered(roots, stop=copies):
            self.home.graph.check_time()
            args = [copies[argument] for argument in node.args]
            if node.op is VARIABLE:
                copies[node] = values[node.data]
            elif isinstance(node.op, _Whole):
                copies[node] = self.written_out(node.op, args).node
            else:
                copies[node] = self.graph.rebuild(node, args)
        for (operator, inner), blamed in guards.items():
            self.uses += filter(self.restricts, self.uses_of(operator, [copies[a] for a in inner], blamed))
        for node in self.home.pieces(root):
            self.uses += self.uses_of(node.op, [copies[argument] for argument in node.args], source)
        return copies[root]

    def written_out(self, operator: _Whole, args: Sequence[Node]) -> Lowered:
        return Lowering(self.graph, _arguments(args), ()).lower(_formula(operator.piece.formula))

    def uses_of(self, operator: Operator, args: Sequence[Node], source: Term) -> list[Use]:
        if isinstance(operator, _Whole):
            return [use._replace(source=source) for use in self.written_out(operator, args).uses]
        return [Use(operator, tuple(args), source)]

    def restricts(self, use: Use) -> bool:
        return isinstance(use.operator, _Whole) or bool(
            use.operator.conditions(self.graph, Regularity.DEFINED, *use.args)
        )


class _InPieces(_WithCalculus):
    """Lowers to the open graph."""

    def name(self, text: str) -> Node:
        if text not in self.names and self.home.can_vary(text):
            self.home.index(text)
        return super().name(text)

    def written_out(self, operator: _Whole, args: Sequence[Node]) -> Lowered:
        use = Use(operator, tuple(args), _formula(operator.piece.formula))
        return Lowered(self.graph.intern(operator, use.args), [use], frozenset())

    def whole(self, source: Term, piece: Piece, *args: Node) -> Node:
        self.uses.append(Use(self.home.operator(piece), args, source))
        return self.graph.intern(self.home.operator(piece), args)

    def call(self, source: Term, first: Node, *others: Node) -> Node:
        piece = slopes.extreme(source.text, 1 + len(others)) if others else slopes.CALLS.get(source.text)
        return super().call(source, first) if piece is None else self.whole(source, piece, first, *others)

    def real_power(self, source: Term, base: Node, exponent: Node) -> Node:
        return self.whole(source, slopes.REAL_POWER, base, exponent)

    def power(self, source: Term, base: Node, value: fmpq) -> Node:
        if value > 1 and self.is_piece(base, slopes.CALLS["Abs"]):
            return self.whole(source, slopes.power_of_size(0, value), *base.args)
        for function in ("Min", "Max") if value > 1 else ():
            inner = [argument for argument in base.args if argument.rational != 0]
            if self.is_piece(base, slopes.extreme(function, 2)) and len(inner) == 1:
                return self.whole(source, slopes.power(f"{function}(u0, 0)", value), *inner)
        if value.q != 1:
            return self.whole(source, slopes.power("u0", value), base)
        return super().power(source, base, value)

    def product(self, source: Term, factors: list[Node], scale: fmpq) -> tuple[fmpq, Node]:
        """Abs(u) and a power of u or of -u become one piece, which has a derivative at u = 0 too."""
        for size in dict.fromkeys(factor for factor in factors if self.is_piece(factor, slopes.CALLS["Abs"])):
            (u,) = size.args
            for k, factor in enumerate(factors):
                base, n = (factor.args[0], factor.op.exponent) if isinstance(factor.op, NaturalPower) else (factor, 1)
                if base in (u, -u) and size in factors:
                    whole = self.whole(source, slopes.power_of_size(n, fmpq(factors.count(size))), base)
                    factors = [whole, *(other for j, other in enumerate(factors) if j != k and other is not size)]
                    break
        return super().product(source, factors, scale)

    def is_piece(self, node: Node, piece: Piece) -> bool:
        return isinstance(node.op, _Whole) and node.op.piece is piece


def _piece_of(node: Node) -> Piece:
    if not isinstance(node.op, _Whole):
        raise TypeError("only a piece has slopes")
    return node.op.piece


def _arguments(args: Sequence[Node]) -> dict[str, Node]:
    return {f"u{k}": argument for k, argument in enumerate(args)}
