"""Evaluates a syntax tree in any arithmetic that has Python's operators."""

import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from certify.kernel.expressions.syntax import Term

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Unsupported(Exception):
    """The problem is outside what a tool handles."""


class Arithmetic(NamedTuple):
    """`number` reads a decimal. `functions` may also hold `pi`, and `pow` for exponents that are not whole numbers."""

    number: Callable[[str], Any]
    functions: Mapping[str, Callable[..., Any]]

    def call(self, name: str, *arguments: Any) -> Any:
        if name not in self.functions:
            raise Unsupported(name)
        return self.functions[name](*arguments)

    def evaluate(self, term: Term, values: Mapping[str, Any]) -> Any:
        kind, text, parts = term
        if kind == "number":
            return self.number(text)
        if kind == "name":
            return self.call("pi") if text == "pi" else values[text]
        first = self.evaluate(parts[0], values)
        if kind == "power" and parts[1].kind == "number" and (exponent := Fraction(parts[1].text)).denominator == 1:
            return first ** int(exponent)
        rest = [self.evaluate(part, values) for part in parts[1:]]
        if kind in ("power", "call"):
            return self.call(text or "pow", first, *rest)
        result = -first if text[0] == "-" else first
        for symbol, value in zip(text[1:], rest, strict=True):
            result = _OPERATORS[symbol](result, value)
        return result

    def extend(self, values: Mapping[str, Any], definitions: Mapping[str, Term]) -> dict[str, Any]:
        """Adds the values of `definitions`, which come innermost first."""
        known = dict(values)
        for name, term in definitions.items():
            known[name] = self.evaluate(term, known)
        return known


def innermost_first(definitions: Mapping[str, Term], terms: Iterable[Term]) -> dict[str, Term]:
    """The definitions that `terms` use, directly or not."""
    uses: dict[str, list[str]] = {}
    pending = [name for term in terms for name in sorted(term.names())]
    while pending:
        if (name := pending.pop()) in definitions and name not in uses:
            uses[name] = sorted(definitions[name].names())
            pending += uses[name]
    return {name: definitions[name] for name in TopologicalSorter(uses).static_order() if name in uses}


class Infix(str):
    """Fully bracketed text that computes by printing. IBEX and Coq share this notation."""

    def __add__(self, other: str) -> "Infix":
        return Infix(f"({self} + {other})")

    def __sub__(self, other: str) -> "Infix":
        return Infix(f"({self} - {other})")

    def __mul__(self, other: object) -> "Infix":
        return Infix(f"({self} * {other})")

    def __truediv__(self, other: str) -> "Infix":
        return Infix(f"({self} / {other})")

    def __neg__(self) -> "Infix":
        return Infix(f"(- {self})")

    def __pow__(self, exponent: int) -> "Infix":
        return Infix(f"({self} ^ {exponent})")


def infix(templates: Mapping[str, str]) -> Arithmetic:
    """The arithmetic of a language in which each function is written as its template."""

    def printer(template: str) -> Callable[..., Infix]:
        def show(*arguments: str) -> Infix:
            if len(arguments) > 2:
                return show(arguments[0], show(*arguments[1:]))
            return Infix(f"({template.format(*arguments)})")

        return show

    return Arithmetic(
        lambda text: Infix(f"({text})" if "/" in text else text),
        {name: printer(template) for name, template in templates.items()},
    )


def symbolic() -> Arithmetic:
    import sympy

    names = "exp log sqrt sin cos tan tanh sinh cosh atan erf Abs Min Max".split()
    functions = {name: getattr(sympy, name) for name in names}
    return Arithmetic(sympy.Rational, functions | {"pow": sympy.Pow, "pi": lambda: sympy.pi})
