"""Expressions as they are written: the grammar, its parser and its printer. Nothing is simplified here."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, NoReturn

from certify.kernel.errors import InputError, expect, quote

from .functions import TABLE, Composite
from .numbers import canonical_decimal

MAX_NESTING = 100
LONG_TEXT = 5000

# These are written as calls, but depend on how their argument is written and not on its value alone.
CALCULUS = frozenset({"diff", "at", "independent"})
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
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|{_WORD.pattern}|\*\*|[<>=]=|[^ \t\r\n]")


class Term(NamedTuple):
    """A syntax tree.

    `kind` is number, name, sum, product, power or call. `text` is the number, the name, the function, or one
    operator per part: `+` or `-` in a sum, `*` or `/` in a product.
    The parts of `at(u, x = a, y = b)` are u, x, a, y, b.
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
        return all(term._is_rational_step(names) for term in self.walk())

    def _is_rational_step(self, names: Container[str]) -> bool:
        if self.kind == "name":
            return self.text in names
        if self.kind == "power":
            exponent = self.parts[1]
            return exponent.kind == "number" and exponent.text.isdigit()
        return self.kind != "call"

    def __str__(self) -> str:
        kind, text, parts = self
        if not parts:
            return text
        if kind == "call" and text == "at":
            values = (f"{name} = {value}" for name, value in zip(parts[1::2], parts[2::2], strict=True))
            return f"at({parts[0]}, {', '.join(values)})"
        if kind == "call":
            return f"{text}({', '.join(map(str, parts))})"
        if kind == "power":
            base, exponent = parts
            return f"{base._within('power')}**{exponent._within('product')}"
        pairs = [(operator, part._within(kind)) for operator, part in zip(text, parts, strict=True)]
        if kind == "product":
            return "".join(operator + factor for operator, factor in pairs).removeprefix("*")
        (first_sign, first), *others = pairs
        return first_sign.removeprefix("+") + first + "".join(f" {sign} {part}" for sign, part in others)

    def _within(self, kind: str) -> str:
        """In brackets, unless it binds more tightly than `kind`."""
        if self.kind in _RANK and _RANK[self.kind] <= _RANK[kind]:
            return f"({self})"
        return str(self)


_RANK = {"sum": 0, "product": 1, "power": 2}


class Inequality(NamedTuple):
    left: Term
    relation: str
    right: Term

    def slack(self) -> Term:
        """It is >= 0 exactly where `<=` or `>=` holds, > 0 where `<` or `>` does, and 0 where `==` does."""
        signs = "-+" if self.relation in ("<=", "<") else "+-"
        return Term("sum", signs, (self.left, self.right))

    def __str__(self) -> str:
        return f"{self.left} {self.relation} {self.right}"


class Unparsable(InputError):
    """The parser stopped at `tokens[at]`. The last token is "", for the end. `relations` are those that it allowed."""

    tokens: Sequence[str]
    at: int
    relations: Sequence[str]


def parse(text: object, where: str = "expression") -> Term:
    if len(written := expect(text, str, where)) > LONG_TEXT:
        return _parse_long(written, where)
    return _parse(written, where)


@lru_cache(maxsize=64)
def _parse_long(text: str, where: str) -> Term:
    """A table of payoffs is read again for each statement that is derived from its own."""
    return _parse(text, where)


def _parse(text: str, where: str) -> Term:
    parser = _Parser(text, where)
    term = parser.sum(0)
    parser.finish()
    return term


@cache
def formula_of(function: Composite) -> Term:
    return parse(function.formula)


def parse_inequality(text: object, where: str, relations: Sequence[str] = ("<=", ">=")) -> Inequality:
    """`relations` are some of `<=`, `>=`, `<`, `>` and `==`."""
    parser = _Parser(expect(text, str, where), where, relations)
    left = parser.sum(0)
    if parser.token not in relations:
        parser.fail(f"expected {' or '.join(relations)} but found {parser.found()}")
    relation = parser.take()
    right = parser.sum(0)
    parser.finish()
    return Inequality(left, relation, right)


def parse_application(text: object, where: str, expected: str) -> tuple[str, tuple[Term, ...]]:
    """A word that is no function, and its arguments in brackets."""
    parser = _Parser(expect(text, str, where), where)
    if not parser.starts_call() or parser.tokens[1] != "(":
        parser.fail(f"expected {expected}")
    word, arguments = parser.take(), list[Term]()
    while not arguments or parser.token == ",":
        parser.take()
        arguments.append(parser.sum(0))
    parser.close()
    parser.finish()
    return word, tuple(arguments)


@lru_cache(maxsize=1 << 16)
def _leaf(token: str) -> Term | None:
    if _WORD.fullmatch(token):
        return Term("name", token)
    if _NUMBER.fullmatch(token):
        return Term("number", canonical_decimal(token))
    return None


class _Parser:
    def __init__(self, text: str, where: str, relations: Sequence[str] = ()) -> None:
        self.text, self.where, self.relations = text, where, relations
        self.tokens = [*_TOKEN.findall(text), ""]
        self.at = 0
        self.token = self.tokens[0]

    def take(self) -> str:
        taken = self.token
        self.at += 1
        self.token = self.tokens[self.at]
        return taken

    def sum(self, depth: int) -> Term:
        signs = [self.take() if self.token in ("+", "-") else "+"]
        parts = [self.product(depth)]
        while self.token in ("+", "-"):
            signs.append(self.take())
            parts.append(self.product(depth))
        return parts[0] if signs == ["+"] else Term("sum", "".join(signs), tuple(parts))

    def product(self, depth: int) -> Term:
        operators, parts = ["*"], [self.factor(depth)]
        while self.token in ("*", "/"):
            operators.append(self.take())
            parts.append(self.factor(depth))
        return parts[0] if len(parts) == 1 else Term("product", "".join(operators), tuple(parts))

    def factor(self, depth: int) -> Term:
        if depth > MAX_NESTING:
            self.fail(f"nested more than {MAX_NESTING} deep; name inner parts in [definitions]")
        if self.token in ("+", "-"):
            sign = self.take()
            inner = self.factor(depth + 1)
            return Term("sum", "-", (inner,)) if sign == "-" else inner
        if self.token == "(":
            self.take()
            base = self.sum(depth + 1)
            self.close()
        elif self.starts_call():
            base = self.call(depth + 1)
        else:
            base = self.leaf()
        if self.token in ("**", "^"):
            self.take()
            return Term("power", "", (base, self.factor(depth + 1)))
        return base

    def starts_call(self) -> bool:
        if self.token in _RESERVED_FUNCTIONS:
            return True
        return self.token != "" and self.tokens[self.at + 1] == "(" and _WORD.fullmatch(self.token) is not None

    def leaf(self) -> Term:
        try:
            leaf = _leaf(self.token)
        except InputError as error:
            self.fail(str(error))
        if leaf is None:
            self.fail(f"expected a number, a name or '(' but found {self.found()}")
        self.take()
        return leaf

    def call(self, depth: int) -> Term:
        name = ALIASES.get(self.token, self.token)
        if name in CALCULUS:
            return self.calculus(depth)
        if name not in TABLE:
            self.fail(f"unknown function {quote(name)}")
        self.take()
        if self.token != "(":
            self.fail(f"expected the argument of {name} in brackets")
        self.take()
        parts = [self.sum(depth)]
        while self.token == ",":
            if not TABLE[name].folds:
                self.fail(f"{name} takes one argument")
            self.take()
            parts.append(self.sum(depth))
        if TABLE[name].folds and len(parts) < 2 and self.token == ")":
            self.fail(f"{name} takes two or more arguments")
        self.close()
        return Term("call", name, tuple(parts))

    def calculus(self, depth: int) -> Term:
        form = self.take()
        self.take()
        parts = [self.sum(depth)]
        if form == "diff":
            parts.append(self.next_name("diff(u, x)"))
            if self.token == ",":
                self.fail("diff takes one variable; for a second derivative, write diff(diff(u, x), y)")
        while form == "at" and (self.token == "," or len(parts) == 1):
            name = self.next_name("at(u, x = 1)")
            if self.token != "=":
                self.fail(f"expected '=' but found {self.found()}")
            self.take()
            parts += [name, self.sum(depth)]
        self.close()
        return Term("call", form, tuple(parts))

    def next_name(self, example: str) -> Term:
        if self.token != "," or not NAME.fullmatch(self.tokens[self.at + 1]):
            self.fail(f"expected a comma and a variable, as in {example}")
        self.take()
        return self.leaf()

    def close(self) -> None:
        if self.token != ")":
            self.fail(f"expected ')' but found {self.found()}")
        self.take()

    def finish(self) -> None:
        if self.token:
            self.fail(f"unexpected {self.found()}")

    def found(self) -> str:
        return quote(self.token) if self.token else "the end"

    def fail(self, cause: str) -> NoReturn:
        starts = [*(match.start() for match in _TOKEN.finditer(self.text)), len(self.text)]
        column = starts[self.at]
        near = quote(self.text[max(0, column - 20) : column + 20])
        error = Unparsable(f"{self.where}: at character {column + 1}, in {near}: {cause}")
        error.tokens, error.at, error.relations = self.tokens, self.at, self.relations
        raise error
