"""The kernel's nodes as syntax trees, for printing in the language of another prover."""

from flint import fmpq

from certify.kernel.expressions import operators as op
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.syntax import Term, parse
from certify.kernel.theorems.phrases import named

# A larger term is given a name. Written out, a graph with shared nodes could be exponentially large.
MAX_INLINE_SIZE = 200

ZERO, ONE = Term("number", "0"), Term("number", "1")

# The operators that are not written as a call of their name.
_PATTERNS = {
    op.PI: parse("pi"),
    op.MUL: parse("u*v"),
    op.RECIPROCAL: parse("1/u"),
    op.SIGN: parse("u/Abs(u)"),
}


def number(value: fmpq) -> Term:
    return _sum([(value, ONE)])


class Transcript:
    """Its terms hold natural numbers, `+ - * /`, powers to a natural number, `pi` and the primitive functions, and
    also `root(u, p, q)` for u**(p/q) with p/q > 0 and `power(u, v)` for any other power.

    Each of `definitions` uses only those before it. Their names hold a dot, which a user's cannot.
    """

    def __init__(self) -> None:
        self.definitions: dict[str, Term] = {}
        self._terms: dict[Node, Term] = {}
        self._sizes: dict[Node, int] = {}

    def declare(self, node: Node, term: Term) -> None:
        """Each variable must be declared before it is met. Any other node may be."""
        self._terms[node], self._sizes[node] = term, 1

    def term(self, root: Node) -> Term:
        pending = [root]
        while pending:
            node = pending.pop()
            if node in self._terms:
                continue
            if missing := [argument for argument in node.args if argument not in self._terms]:
                pending += [node, *missing]
            else:
                self._add(node)
        return self._terms[root]

    def _add(self, node: Node) -> None:
        term = self._written(node, tuple(self._terms[argument] for argument in node.args))
        size = 1 + sum(self._sizes[argument] for argument in node.args)
        if size > MAX_INLINE_SIZE:
            label = f"part.{len(self.definitions) + 1}"
            self.definitions[label] = term
            term, size = named(label), 1
        self._terms[node], self._sizes[node] = term, size

    def _written(self, node: Node, parts: tuple[Term, ...]) -> Term:
        operator = node.op
        if operator is op.SUM:
            constant, weights = node.data
            return _sum([*zip(weights, parts, strict=True), (constant, ONE)])
        if isinstance(operator, op.NaturalPower):
            return Term("power", "", (parts[0], _natural(operator.exponent)))
        if isinstance(operator, op.Root):
            return Term("call", "root", (parts[0], _natural(operator.exponent.p), _natural(operator.exponent.q)))
        if operator in _PATTERNS:
            return _PATTERNS[operator].substitute(dict(zip("uv", parts, strict=False)))
        return Term("call", operator.name, parts)


def _natural(value: object) -> Term:
    return Term("number", str(value))


def _sum(weighted: list[tuple[fmpq, Term]]) -> Term:
    nonzero = [(weight, term) for weight, term in weighted if weight != 0]
    if not nonzero:
        return ZERO
    signs = "".join("+" if weight > 0 else "-" for weight, _ in nonzero)
    return Term("sum", signs, tuple(_multiple(abs(weight), term) for weight, term in nonzero))


def _multiple(weight: fmpq, term: Term) -> Term:
    if weight == 1:
        return term
    factor = _natural(weight.p)
    if weight.q != 1:
        factor = Term("product", "*/", (factor, _natural(weight.q)))
    return factor if term == ONE else Term("product", "**", (factor, term))
