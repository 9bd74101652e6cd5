"""Domains, substitution and derivatives on syntax trees. On purpose, this shares no logic with the kernel's graph."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import Term, parse

ZERO, ONE = Term("number", "0"), Term("number", "1")

# In terms of the arguments u and v, and their changes du and dv.
DERIVATIVES = {
    function: parse(text)
    for function, text in {
        "exp": "exp(u)*du",
        "log": "du/u",
        "sin": "cos(u)*du",
        "cos": "-sin(u)*du",
        "tan": "du/cos(u)**2",
        "tanh": "(1 - tanh(u)**2)*du",
        "sinh": "cosh(u)*du",
        "cosh": "sinh(u)*du",
        "atan": "du/(1 + u**2)",
        "erf": "2*exp(-u**2 - log(pi)/2)*du",
        "sigmoid": "sigmoid(u)*sigmoid(-u)*du",
        "softplus": "sigmoid(u)*du",
        "Abs": "du*u/Abs(u)",
        "Max": "(du + dv + (du - dv)*(u - v)/Abs(u - v))/2",
        "Min": "(du + dv - (du - dv)*(u - v)/Abs(u - v))/2",
        "real_power": "exp(v*log(u))*(dv*log(u) + v*du/u)",
    }.items()
}


def name(text: str) -> Term:
    return Term("name", text)


def number(value: int) -> Term:
    return Term("number", str(value))


def call(function: str, *arguments: Term) -> Term:
    return Term("call", function, arguments)


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    if term.kind == "name":
        return values.get(term.text, term)
    return Term(term.kind, term.text, tuple(substitute(part, values) for part in term.parts))


class Calculus:
    """Works on expanded terms, where `power` has a natural exponent, `root(u, p, q)` is u**(p/q) for p/q > 0,
    `real_power` is any other power, and Min and Max have two arguments."""

    def __init__(self, abbreviations: Mapping[str, Term], variables: Iterable[str]) -> None:
        self.definitions: dict[str, Term] = {}
        self.rationals: dict[str, Fraction | None] = {}
        self.degrees = dict.fromkeys(variables, 1)
        for label, term in abbreviations.items():
            self.rationals[label] = self.rational(term)
            self.definitions[label] = self.expand(term)
            self.degrees[label] = self._degree(self.definitions[label])

    def rational(self, term: Term) -> Fraction | None:
        """The value of a term that is plainly a rational number."""
        kind, text, parts = term
        if not parts:
            return Fraction(text) if kind == "number" else self.rationals.get(text)
        values = []
        for part in parts:
            if (value := self.rational(part)) is None:
                return None
            values.append(value)
        try:
            if kind == "sum":
                return sum((v if sign == "+" else -v for sign, v in zip(text, values, strict=True)), Fraction(0))
            if kind == "product":
                product = Fraction(1)
                for operator, value in zip(text, values, strict=True):
                    product = product * value if operator == "*" else product / value
                return product
            if kind == "power":
                return values[0] ** int(values[1]) if parts[1].text.isdigit() else None
        except ZeroDivisionError:
            return None
        return {"Abs": abs(values[0]), "Min": min(values), "Max": max(values)}.get(text)

    def expand(self, term: Term) -> Term:
        kind, text, _ = term
        parts = tuple(map(self.expand, term.parts))
        if kind == "call" and text == "sqrt":
            return call("root", parts[0], ONE, number(2))
        if kind == "call" and len(parts) > 2:
            return _balanced(text, parts)
        if kind != "power":
            return Term(kind, text, parts)
        if (exponent := self.rational(term.parts[1])) is None or exponent.denominator > 1000:
            return call("real_power", *parts)
        p, q = number(abs(exponent.numerator)), number(exponent.denominator)
        power = Term("power", "", (parts[0], p)) if q == ONE else call("root", parts[0], p, q)
        return Term("product", "*/", (ONE, power)) if exponent < 0 else power

    def needed_by(self, terms: Iterable[Term]) -> list[str]:
        """The definitions that `terms` use, directly or not, innermost first."""
        found: set[str] = set()
        pending = list(terms)
        while pending:
            new = {label for label in pending.pop().names() if label in self.definitions} - found
            found |= new
            pending += (self.definitions[label] for label in new)
        return [label for label in self.definitions if label in found]

    def conditions(
        self, terms: Iterable[Term], level: Regularity, nonzero_bases: bool
    ) -> Iterator[tuple[Term, str, Term]]:
        """What makes `terms` defined, and regular to `level` in the variables."""
        terms = list(terms)
        for whole in [*map(self.definitions.__getitem__, self.needed_by(terms)), *terms]:
            for term in whole.walk():
                if term.kind == "product":
                    divisors = (part for operator, part in zip(term.text, term.parts, strict=True) if operator == "/")
                    yield from ((part, "<>", ZERO) for part in divisors if part.kind != "number" or part == ZERO)
                elif term.kind == "call":
                    needed = level if level and self._degree(term) else Regularity.DEFINED
                    yield from _call_conditions(term, needed, nonzero_bases)

    def _degree(self, term: Term) -> int:
        """0 for a term without variables, 1 for one that is plainly affine in them, and otherwise 2."""
        if not term.parts:
            return self.degrees.get(term.text, 0)
        degrees = list(map(self._degree, term.parts))
        if term.kind == "product":
            return min(2, sum(d if operator == "*" else 2 * d for operator, d in zip(term.text, degrees, strict=True)))
        return max(degrees) if term.kind == "sum" else 2 * any(degrees)

    def is_affine(self, term: Term) -> bool:
        return self._degree(term) <= 1

    def at(self, prefix: str, terms: list[Term], point: Mapping[str, Term]) -> list[Term]:
        """`terms` when the variables are `point`."""
        values = dict(point)
        for label in self.needed_by(terms):
            if self.degrees[label]:
                self.definitions[f"{prefix}.{label}"] = substitute(self.definitions[label], values)
                values[label] = name(f"{prefix}.{label}")
        return [substitute(term, values) for term in terms]

    def along(self, prefix: str, terms: list[Term], field: Mapping[str, Term]) -> list[Term]:
        """The derivatives of `terms` in the direction of `field`, where they are smooth."""
        changes = dict(field)
        for label in self.needed_by(terms):
            if self.degrees[label]:
                self.definitions[f"{prefix}.{label}"] = _derivative(self.definitions[label], changes)
                changes[label] = name(f"{prefix}.{label}")
        return [_derivative(term, changes) for term in terms]


def _balanced(function: str, parts: tuple[Term, ...]) -> Term:
    half = len(parts) // 2
    return call(function, _balanced(function, parts[:half]), _balanced(function, parts[half:])) if half else parts[0]


def _call_conditions(term: Term, level: Regularity, nonzero_bases: bool) -> Iterator[tuple[Term, str, Term]]:
    function, (u, *others) = term.text, term.parts
    if function == "log":
        yield ZERO, "<", u
    elif function == "tan":
        yield call("cos", u), "<>", ZERO
    elif function == "root":
        p, q = (int(part.text) for part in others)
        kinked = level >= (Regularity.LIPSCHITZ if p < q else Regularity.SMOOTH)
        yield ZERO, "<" if kinked or (nonzero_bases and q != 2) else "<=", u
    elif function == "real_power" and (level or nonzero_bases):
        yield ZERO, "<", u
    elif function == "real_power":
        yield ZERO, "<=", u
        yield ZERO, "<", call("Max", u, *others)
    elif function in ("Abs", "Min", "Max") and level is Regularity.SMOOTH:
        yield u, "<>", others[0] if others else ZERO


def _derivative(term: Term, changes: Mapping[str, Term]) -> Term:
    kind, text, parts = term
    if not parts:
        return changes.get(text, ZERO)
    inner = [_derivative(part, changes) for part in parts]
    if all(change == ZERO for change in inner):
        return ZERO
    if kind == "sum":
        return Term("sum", text, tuple(inner))
    if kind == "product":
        signs, summands = "", []
        for k, (operator, part, change) in enumerate(zip(text, parts, inner, strict=True)):
            if change != ZERO:
                factor = change if operator == "*" else Term("product", "*//", (change, part, part))
                signs += "+" if operator == "*" else "-"
                summands.append(Term("product", f"{text[:k]}*{text[k + 1 :]}", (*parts[:k], factor, *parts[k + 1 :])))
        return Term("sum", signs, tuple(summands))
    if kind == "power":
        lower = Term("power", "", (parts[0], number(max(int(parts[1].text) - 1, 0))))
        return Term("product", "***", (parts[1], lower, inner[0]))
    if text == "root":
        return Term("product", "*/*/*", (parts[1], parts[2], term, parts[0], inner[0]))
    return substitute(DERIVATIVES[text], {"u": parts[0], "du": inner[0], "v": parts[-1], "dv": inner[-1]})
