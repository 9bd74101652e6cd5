"""SymPy expressions as text, by an iterative walk over a list of allowed node types.

SymPy is only read: nothing here asks it to print, simplify or decide a sign.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import sympy
from mpmath import libmp
from sympy.codegen import cfunctions

from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.functions import TABLE
from certify.kernel.expressions.numbers import MAX_DIGITS, MAX_EXPONENT
from certify.kernel.expressions.syntax import MAX_NESTING, NAME, RESERVED

from .expressions import fraction_text, name_text

MAX_TEXT = 16_000_000
# A part that is used twice gets a name once its text is longer than this.
SHARED_LENGTH = 60
# One node opens at most three levels of the parser, and learning rules wrap a few more around the result.
NAMED_DEPTH = MAX_NESTING // 4

SUM, PRODUCT, POWER, ATOM = range(4)

# The kernel's functions for which SymPy has a class of the same name.
_CALLS = {
    getattr(module, name): name
    for module in (sympy, cfunctions)
    for name in TABLE
    if isinstance(getattr(module, name, None), type)
}
# SymPy introduces these by itself. Every part is real wherever it is defined, and 0*z keeps the domain of z.
_REWRITES = {
    sympy.cot: "cos({0})/sin({0})",
    sympy.sec: "1/cos({0})",
    sympy.csc: "1/sin({0})",
    sympy.coth: "1/tanh({0})",
    sympy.sech: "1/cosh({0})",
    sympy.csch: "1/sinh({0})",
    sympy.erfc: "1 - erf({0})",
    sympy.asinh: "log(({0}) + sqrt(({0})**2 + 1))",
    sympy.atanh: "log((1 + ({0}))/(1 - ({0})))/2",
    sympy.re: "{0}",
    sympy.im: "0*({0})",
    sympy.conjugate: "{0}",
    sympy.UnevaluatedExpr: "{0}",
}
_OPERATIONS = {sympy.Add, sympy.Mul, sympy.Pow, *_CALLS, *_REWRITES}
_RELATIONS = {sympy.Le: "<=", sympy.Ge: ">=", sympy.Lt: "<", sympy.Gt: ">", sympy.Eq: "=="}


class _Text(NamedTuple):
    """`body`, negated if `negative`. If it is a reciprocal, `divisor` is what a product divides by."""

    body: str
    rank: int = ATOM
    negative: bool = False
    depth: int = 0
    divisor: str = ""

    def __str__(self) -> str:
        return f"-{self.magnitude(PRODUCT)}" if self.negative else self.body

    def magnitude(self, rank: int) -> str:
        return self.body if self.rank >= rank else f"({self.body})"

    def operand(self) -> str:
        return f"({self})" if self.negative else self.magnitude(ATOM)


class Translator:
    """`add` every expression, then ask for each `text`. After `share`, long or deep parts go to `definitions`."""

    def __init__(self, on_symbol: Callable[[Any], None]) -> None:
        self._on_symbol = on_symbol
        self.symbols: dict[str, Any] = {}
        self.definitions: dict[str, str] = {}
        self._prefix = ""
        # Objects are told apart by identity, as SymPy's equality is recursive. `_kept` keeps the identities valid.
        self._number_of: dict[int, int] = {}
        self._kept: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._nodes: list[Any] = []
        self._uses: Counter[int] = Counter()
        self._texts: list[_Text] = []

    def share(self, prefix: str) -> None:
        self._prefix = prefix

    def add(self, expression: Any, where: str) -> None:
        for side in _sides(expression, where):
            self._walk(side, where)
            self._uses[self._number_of[id(side)]] += 1

    def text(self, expression: Any, where: str) -> str:
        numbers = [self._number_of[id(side)] for side in _sides(expression, where)]
        for number in range(len(self._texts), max(numbers) + 1):
            self._texts.append(self._write(number, where))
        return f" {_RELATIONS.get(type(expression))} ".join(str(self._texts[number]) for number in numbers)

    def declare(self, symbol: Any, where: str) -> str:
        name = name_text(symbol, where)
        if name in RESERVED or not NAME.fullmatch(name):
            raise InputError(
                f"{where}: a symbol cannot be called {quote(name)}; use a letter and then letters, digits or "
                "underscores, and not the name of a function or pi"
            )
        if name not in self.symbols:
            self.symbols[name] = symbol
            self._on_symbol(symbol)
        if self.symbols[name] != symbol:
            raise InputError(
                f"{where}: two different symbols are both called {quote(name)}, perhaps with different assumptions; "
                "create the symbol once"
            )
        return name

    def _walk(self, root: Any, where: str) -> None:
        known, pending = self._number_of, [root]
        while pending:
            node = pending.pop()
            if id(node) in known:
                continue
            key: Any
            if type(node) in _OPERATIONS:
                if waiting := [argument for argument in node.args if id(argument) not in known]:
                    pending += [node, *reversed(waiting)]
                    continue
                key = type(node), tuple([known[id(argument)] for argument in node.args])
            else:
                key = self._leaf(node, where)
            known[id(node)] = self._numbers.setdefault(key, len(self._nodes))
            self._kept.append(node)
            if known[id(node)] == len(self._nodes):
                self._nodes.append(key)
                if type(key) is tuple:
                    self._uses.update(key[1] * _REWRITES.get(key[0], "{0}").count("{0}"))

    def _leaf(self, node: Any, where: str) -> _Text:
        if isinstance(node, sympy.Symbol):
            return _Text(self.declare(node, where))
        if isinstance(node, sympy.Rational):
            return _Text(fraction_text(abs(node.p), node.q, where), ATOM if node.q == 1 else PRODUCT, node.p < 0)
        if isinstance(node, sympy.Float):
            text = _shortest_decimal(node, where)
            return _Text(text.lstrip("-"), ATOM, text[0] == "-")
        if node is sympy.pi or node is sympy.E:
            return _Text("pi" if node is sympy.pi else "exp(1)")
        if node is sympy.I:
            cause = "SymPy's I, the imaginary unit; a root or logarithm of a negative number gives it"
        elif any(node is constant for constant in (sympy.nan, sympy.zoo, sympy.oo, -sympy.oo)):
            cause = f"{node}, which is not a finite number; a division by zero gives it"
        elif isinstance(node, sympy.And | sympy.Or):
            cause = "& or |; list the inequalities that must all hold, and for a union, list the sets"
        elif isinstance(node, sympy.Derivative):
            cause = 'an unevaluated Derivative; call .doit() on it, or write the expression as text with "diff(u, x)"'
        else:
            allowed = ", ".join(sorted(_CALLS.values(), key=str.lower))
            cause = f"{quote(type(node).__name__)}, which is not supported; use symbols, arithmetic, powers, {allowed}"
        raise InputError(f"{where}: the expression holds {cause}")

    def _write(self, number: int, where: str) -> _Text:
        if isinstance(node := self._nodes[number], _Text):
            return node
        kind, parts = node[0], [self._texts[argument] for argument in node[1]]
        if sum(len(part.body) for part in parts) > MAX_TEXT:
            raise InputError(f"{where}: the expression is past the limit of {MAX_TEXT:,} characters")
        depth = 1 + max(part.depth for part in parts)
        if kind is sympy.Add:
            text = _Text(_sum(parts), SUM, False, depth)
        elif kind is sympy.Mul:
            text = _Text(_product(parts), PRODUCT, sum(part.negative for part in parts) % 2 == 1, depth)
        elif kind is sympy.Pow:
            text = _power(parts[0], parts[1], depth)
        elif kind in _REWRITES:
            text = _Text(_REWRITES[kind].format(parts[0]), SUM, False, depth)
        elif kind is sympy.log and len(parts) == 2:
            text = _Text(f"log({parts[0]})/log({parts[1]})", PRODUCT, False, depth)
        else:
            text = _Text(f"{_CALLS[kind]}({', '.join(map(str, parts))})", ATOM, False, depth)
        if self._prefix and (depth >= NAMED_DEPTH or (self._uses[number] > 1 and len(text.body) > SHARED_LENGTH)):
            name = f"{self._prefix}{len(self.definitions) + 1}"
            self.definitions[name] = str(text)
            return _Text(name)
        return text


def _sides(expression: Any, where: str) -> tuple[Any, ...]:
    if type(expression) in _RELATIONS:
        return tuple(expression.args)
    if expression.is_Relational:
        raise InputError(f"{where}: this needs an inequality, such as <= or >=, not {expression.rel_op}")
    return (expression,)


def _sum(parts: list[_Text]) -> str:
    text = "".join(f" {'-' if part.negative else '+'} {part.magnitude(PRODUCT)}" for part in parts)
    return f"-{text[3:]}" if parts[0].negative else text[3:]


def _product(parts: list[_Text]) -> str:
    above = [part.magnitude(PRODUCT) for part in parts if not part.divisor and part.body != "1"]
    return "/".join(["*".join(above) or "1", *(part.divisor for part in parts if part.divisor)])


def _power(base: _Text, exponent: _Text, depth: int) -> _Text:
    if exponent.negative and exponent.depth == 0:
        divisor = base.operand() if exponent.body == "1" else _power(base, exponent._replace(negative=False), 0).body
        return _Text(f"1/{divisor}", PRODUCT, False, depth, divisor)
    if str(exponent) == "1/2":
        return _Text(f"sqrt({base})", ATOM, False, depth)
    return _Text(f"{base.operand()}**{exponent.operand()}", POWER, False, depth)


def _shortest_decimal(number: Any, where: str) -> str:
    """The fewest digits that read back as `number` at its own precision."""
    value, precision = number._mpf_, number._prec
    magnitude = value[2] + value[3]
    if precision == 53 and abs(magnitude) < 1000:
        return repr(libmp.to_float(value))
    if abs(magnitude) <= 4 * MAX_EXPONENT:
        for text in _roundings(value):
            if libmp.from_str(text, precision, "n") == value:
                return text
    raise InputError(f"{where}: a number is past the limit of {MAX_DIGITS} digits or of exponent {MAX_EXPONENT}")


def _roundings(value: Any) -> Iterator[str]:
    return (libmp.to_str(value, digits) for digits in range(1, MAX_DIGITS))
