"""Expressions as they are written: the grammar, its parser and its printer. Nothing is simplified here."""

import re
from collections.abc import Container, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple, NoReturn

from certify.kernel.errors import InputError, expect, quote, suggest

from .functions import PLACEHOLDERS, TABLE, Composite
from .numbers import canonical_decimal

MAX_NESTING = 100

FUNCTIONS = frozenset(TABLE)
ALIASES = {"abs": "Abs", "min": "Min", "max": "Max", "ln": "log"}
# This list never grows, since a stored statement may declare any other name. A later function is known by its bracket.
_RESERVED_FUNCTIONS = frozenset(
    "exp log ln sqrt sin cos tan tanh sinh cosh atan erf sigmoid softplus Abs abs Min min Max max".split()
)
RESERVED = _RESERVED_FUNCTIONS | {"pi", "π", "constraints"}

# Greek letters that look like Latin ones are left out, so that two names never look the same.
_LETTER = "A-Za-zα-ξπ-ωΓΔΘΛΞΠΣΦΨΩϑϕϵ"
NAME = re.compile(f"[{_LETTER}][{_LETTER}0-9_]{{0,63}}")
_WORD = re.compile(f"[{_LETTER}_][{_LETTER}0-9_]*")
_TOKEN = re.compile(rf"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|{_WORD.pattern}|\*\*|[<>=]=|[^ \t\r\n]")


class Term(NamedTuple):
    """A syntax tree.

    `kind` is number, name, sum, product, power or call. `text` is the number, the name, the function, or one
    operator per part: `+` or `-` in a sum, `*` or `/` in a product.
    """

    kind: str
    text: str
    parts: tuple["Term", ...] = ()

    def walk(self) -> Iterator["Term"]:
        pending = [self]
        while pending:
            term = pending.pop()
            yield term
            pending += term.parts

    def names(self) -> set[str]:
        return {term.text for term in self.walk() if term.kind == "name"} - {"pi"}

    def substitute(self, values: Mapping[str, "Term"]) -> "Term":
        if self.kind == "name":
            return values.get(self.text, self)
        return self._replace(parts=tuple(part.substitute(values) for part in self.parts))

    def is_rational(self, names: Container[str]) -> bool:
        """Whether this is plain arithmetic on numbers and `names`. No simplification has a say in that."""
        return all(
            term.kind in ("number", "sum", "product")
            or (term.kind == "name" and term.text in names)
            or (term.kind == "power" and term.parts[1].kind == "number" and term.parts[1].text.isdigit())
            for term in self.walk()
        )

    def __str__(self) -> str:
        kind, text, parts = self
        if not parts:
            return text
        if kind == "call":
            return f"{text}({', '.join(map(str, parts))})"
        rank = _RANK[kind]
        shown = [f"({part})" if _RANK.get(part.kind, 3) <= rank else str(part) for part in parts]
        if kind == "power":
            return f"{shown[0]}**{shown[1][1:-1] if parts[1].kind == 'power' else shown[1]}"
        if kind == "product":
            return "".join(map(str.__add__, text, shown))[1:]
        rest = "".join(f" {sign} {part}" for sign, part in zip(text[1:], shown[1:], strict=True))
        return text[0].strip("+") + shown[0] + rest


_RANK = {"sum": 0, "product": 1, "power": 2}


class Inequality(NamedTuple):
    left: Term
    relation: str
    right: Term

    def slack(self) -> Term:
        """The expression that is >= 0 exactly where the inequality holds."""
        return Term("sum", "-+" if self.relation == "<=" else "+-", (self.left, self.right))

    def __str__(self) -> str:
        return f"{self.left} {self.relation} {self.right}"


def parse(text: object, where: str = "expression") -> Term:
    parser = _Parser(expect(text, str, where), where)
    term = parser.sum(0)
    parser.finish()
    return term


@cache
def formula_of(function: Composite) -> Term:
    return parse(function.formula)


def unfold(call: Term) -> Term:
    """A call of a composite function, as that function's formula."""
    function = TABLE[call.text]
    assert isinstance(function, Composite)
    *earlier, last = call.parts
    arguments = (call._replace(parts=tuple(earlier)), last) if len(earlier) > 1 else call.parts
    return formula_of(function).substitute(dict(zip(PLACEHOLDERS, arguments, strict=False)))


def parse_inequality(text: object, where: str) -> Inequality:
    parser = _Parser(expect(text, str, where), where)
    left = parser.sum(0)
    relation = parser.tokens[parser.at]
    if relation not in ("<=", ">="):
        parser.fail("a constraint needs <= or >=" if relation in ("", "<", ">", "=", "==") else parser.surprise())
    parser.at += 1
    right = parser.sum(0)
    parser.finish()
    return Inequality(left, relation, right)


@lru_cache(maxsize=1 << 16)
def _leaf(token: str) -> Term | None:
    if _WORD.fullmatch(token):
        return Term("name", token)
    return Term("number", canonical_decimal(token)) if token.lstrip(".")[:1] in tuple("0123456789") else None


class _Parser:
    def __init__(self, text: str, where: str) -> None:
        self.text, self.where = text, where
        self.tokens = [*_TOKEN.findall(text), ""]
        self.at = 0

    def sum(self, depth: int) -> Term:
        signs: list[str] = []
        parts: list[Term] = []
        while (token := self.tokens[self.at]) in ("+", "-") or not parts:
            self.at += token in ("+", "-")
            signs.append("-" if token == "-" else "+")
            parts.append(self.product(depth))
        return parts[0] if signs == ["+"] else Term("sum", "".join(signs), tuple(parts))

    def product(self, depth: int) -> Term:
        operators, parts = ["*"], [self.factor(depth)]
        while (token := self.tokens[self.at]) in ("*", "/"):
            self.at += 1
            operators.append(token)
            parts.append(self.factor(depth))
        return parts[0] if len(parts) == 1 else Term("product", "".join(operators), tuple(parts))

    def factor(self, depth: int) -> Term:
        if depth > MAX_NESTING:
            self.fail(f"nested more than {MAX_NESTING} deep; name inner parts in [definitions]")
        token = self.tokens[self.at]
        if token in ("+", "-"):
            self.at += 1
            inner = self.factor(depth + 1)
            return Term("sum", "-", (inner,)) if token == "-" else inner
        if token == "(":
            self.at += 1
            base = self.sum(depth + 1)
            self.close()
        else:
            base = self.leaf(token)
            if base.kind == "name" and (self.tokens[self.at] == "(" or token in _RESERVED_FUNCTIONS):
                base = self.call(ALIASES.get(token, token), depth + 1)
        if self.tokens[self.at] in ("**", "^"):
            self.at += 1
            return Term("power", "", (base, self.factor(depth + 1)))
        return base

    def leaf(self, token: str) -> Term:
        try:
            leaf = _leaf(token)
        except InputError as error:
            self.fail(str(error))
        if leaf is None:
            self.fail(f"expected a number, a name or '(' but found {quote(token) if token else 'the end'}")
        self.at += 1
        return leaf

    def call(self, name: str, depth: int) -> Term:
        if name not in FUNCTIONS:
            self.at -= 1
            self.fail(f"unknown function {quote(name)}{suggest(name, FUNCTIONS) or '; to multiply, write *'}")
        if self.tokens[self.at] != "(":
            self.fail(f"write the argument in brackets: {name}(...)")
        parts: list[Term] = []
        while not parts or (TABLE[name].folds and self.tokens[self.at] == ","):
            self.at += 1
            parts.append(self.sum(depth))
        if TABLE[name].folds and len(parts) < 2:
            self.fail(f"{name} takes two or more arguments")
        if self.tokens[self.at] == ",":
            self.fail(f"{name} takes one argument, and decimals are written with a point")
        self.close()
        return Term("call", name, tuple(parts))

    def close(self) -> None:
        if self.tokens[self.at] != ")":
            self.fail(self.surprise() if self.tokens[self.at] else "a ')' is missing")
        self.at += 1

    def finish(self) -> None:
        if self.tokens[self.at]:
            self.fail(self.surprise())

    def surprise(self) -> str:
        before, token = self.tokens[self.at - 1 : self.at + 1]
        if token == ",":
            return "unexpected ','; write decimals with a point, as in 0.5"
        if token == "(" or _WORD.fullmatch(token) or token[0] in "0123456789":
            return f"an operator is missing; to multiply, write {quote(before + '*' + token)}"
        if token in ("<=", ">="):
            return f"unexpected {quote(token)}; each constraint holds one inequality, and other expressions none"
        return f"unexpected {quote(token)}" + ("; write powers with **" if token.isdigit() else "")

    def fail(self, cause: str) -> NoReturn:
        column = [*(match.start() for match in _TOKEN.finditer(self.text)), len(self.text)][self.at]
        near = quote(self.text[max(0, column - 20) : column + 20])
        raise InputError(f"{self.where}: at character {column + 1}, in {near}: {cause}")
