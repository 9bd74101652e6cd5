"""Exact derivatives of syntax trees, kept close to what a person would write.

Wherever a derivative and its expression are both defined, the derivative is right. At a kink it is undefined.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from flint import fmpq

from certify.kernel.errors import InputError
from certify.kernel.expressions.functions import PLACEHOLDERS, TABLE, Composite
from certify.kernel.expressions.numbers import ONE, ZERO, bounded, read_number, write_number
from certify.kernel.expressions.syntax import Term, parse

# The derivative of a product, Min or Max is quadratic in the number of its parts.
MAX_PAIRS = 100_000

# Any other function is differentiated through its formula in the kernel's table.
_DERIVATIVES = {
    "exp": "exp(u)",
    "log": "1/u",
    "sqrt": "0.5/sqrt(u)",
    "sin": "cos(u)",
    "cos": "-sin(u)",
    "tan": "1 + tan(u)**2",
    "tanh": "1 - tanh(u)**2",
    "sinh": "cosh(u)",
    "cosh": "sinh(u)",
    "atan": "1/(1 + u**2)",
    "erf": "2*exp(-u**2)/sqrt(pi)",
    "sigmoid": "sigmoid(u)*(1 - sigmoid(u))",
    "softplus": "sigmoid(u)",
    "Abs": "u/Abs(u)",
}

# The parts of a term, and its derivative in each.
Parts = tuple[tuple[Term, ...], Callable[[int], Term]]

_formula = lru_cache(maxsize=4096)(parse)


def number(value: fmpq | int) -> Term:
    return _formula(write_number(fmpq(value)))


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    if term.kind == "name":
        return values.get(term.text, term)
    return Term(term.kind, term.text, tuple(substitute(part, values) for part in term.parts))


def _fill(formula: str, **values: Term) -> Term:
    return substitute(_formula(formula), values)


def _written_out(term: Term) -> Term | None:
    """The formula that a call stands for, unless this module knows the function itself."""
    if term.kind != "call" or term.text in _DERIVATIVES or term.text == "Min":
        return None
    if not isinstance(function := TABLE[term.text], Composite):
        return None
    first, *others = term.parts
    if not others:
        return _fill(function.formula, **{PLACEHOLDERS[0]: first})
    for other in others:
        first = _fill(function.formula, **dict(zip(PLACEHOLDERS, (first, other), strict=True)))
    return first


def _split(term: Term) -> tuple[fmpq, list[tuple[str, Term]]]:
    """A term as a rational coefficient times other factors, each with its operator."""
    if term.kind == "number":
        return read_number(term.text), []
    if term.kind == "sum" and len(term.parts) == 1:
        scale, factors = _split(term.parts[0])
        return -scale if term.text == "-" else scale, factors
    if term.kind != "product":
        return ONE, [("*", term)]
    scale, factors = ONE, []
    for operator, part in zip(term.text, term.parts, strict=True):
        inner_scale, inner = _split(part)
        if operator == "*":
            scale = bounded(scale * inner_scale)
            factors += inner
        elif not inner and inner_scale != 0:
            scale = bounded(scale / inner_scale)
        else:
            factors.append(("/", part))
    return scale, factors


def literal(term: Term) -> fmpq | None:
    """The value of a term that is a number or a fraction, with or without a sign."""
    scale, factors = _split(term)
    return None if factors else scale


def multiply(*factors: Term) -> Term:
    return Term("product", "*" * len(factors), factors)


def add(terms: Iterable[Term]) -> Term:
    """The sum, with numbers multiplied out and equal terms collected."""
    weights: dict[tuple[tuple[str, Term], ...], fmpq] = {}

    def collect(term: Term, sign: fmpq) -> None:
        scale, factors = _split(term)
        if abs(scale) == 1 and len(factors) == 1 and factors[0][0] == "*" and factors[0][1].kind == "sum":
            for operator, part in zip(factors[0][1].text, factors[0][1].parts, strict=True):
                collect(part, -sign * scale if operator == "-" else sign * scale)
        else:
            key = tuple(sorted(factors, key=lambda factor: factor[0] == "/"))
            weights[key] = bounded(weights.get(key, ZERO) + sign * scale)

    for term in terms:
        collect(term, ONE)
    signs, parts = "", []
    for factors, weight in weights.items():
        if weight != 0:
            if abs(weight) != 1 or not factors or factors[0][0] == "/":
                factors = (("*", number(abs(weight))), *factors)
            operators, operands = zip(*factors, strict=True)
            signs += "+" if weight > 0 else "-"
            parts.append(operands[0] if len(operands) == 1 else Term("product", "".join(operators), operands))
    return number(0) if not parts else parts[0] if signs == "+" else Term("sum", signs, tuple(parts))


def partials(term: Term, wanted: Callable[[str], bool], avoids_zero: Callable[[Term], bool]) -> dict[str, Term]:
    """The derivative for each wanted name that `term` mentions, with all other names held fixed."""
    if term.kind == "name":
        return {term.text: number(1)} if wanted(term.text) else {}
    if formula := _written_out(term):
        return partials(formula, wanted, avoids_zero)
    parts, slope = _smoothed_kink(term) or _damped_kinks(term, avoids_zero) or (term.parts, lambda k: _slope(term, k))
    inner = [partials(part, wanted, avoids_zero) for part in parts]
    if term.kind != "sum" and len(parts) * sum(map(bool, inner)) > MAX_PAIRS:
        raise InputError(
            f"{len(parts)} factors or arguments are too many to differentiate; group them in [definitions]"
        )
    shares: dict[str, list[Term]] = {}
    for k, derivatives in enumerate(inner):
        if derivatives:
            outer = slope(k)
            for name, derivative in derivatives.items():
                shares.setdefault(name, []).append(multiply(outer, derivative))
    return {name: add(terms) for name, terms in shares.items()}


def _power(base: Term, exponent: fmpq) -> Term:
    return number(1) if exponent == 0 else base if exponent == 1 else Term("power", "", (base, number(exponent)))


def _slope(term: Term, k: int) -> Term:
    """The derivative of `term` in its part `k`."""
    kind, text, parts = term
    part, others = parts[k], parts[:k] + parts[k + 1 :] if kind != "sum" else ()
    if kind == "sum":
        return number(1 if text[k] == "+" else -1)
    if kind == "product":
        rest = Term("product", "*" + text[:k] + text[k + 1 :], (number(1), *others))
        return rest if text[k] == "*" else _fill("-rest/u**2", rest=rest, u=part)
    if kind == "power":
        if (exponent := literal(parts[1])) is not None:
            return number(0) if exponent == 0 else multiply(number(exponent), _power(part, exponent - 1))
        return _fill("u**p*log(u)" if k else "p*u**(p - 1)", u=parts[0], p=parts[1])
    if text in ("Min", "Max"):
        rival = others[0] if len(others) == 1 else Term("call", text, others)
        ahead, behind = (part, rival) if text == "Max" else (rival, part)
        return _fill("0.5*(1 + u/Abs(u))", u=add([ahead, multiply(number(-1), behind)]))
    return _fill(_DERIVATIVES[text], u=part)


def _smoothed_kink(term: Term) -> Parts | None:
    """Abs(u)**p, Max(u, 0)**p and Min(u, 0)**p are differentiable at u = 0 too if p > 1. Gives u and the slope in u."""
    if term.kind != "power" or term.parts[0].kind != "call" or (p := literal(term.parts[1])) is None or p <= 1:
        return None
    base = term.parts[0]
    inner = tuple(part for part in base.parts if literal(part) != 0)
    if base.text not in ("Abs", "Min", "Max") or len(inner) != 1:
        return None
    if base.text != "Abs":
        slope = _power(base, p - 1)
    elif p >= 2:
        slope = multiply(inner[0], _power(base, p - 2))
    else:
        slope = _fill("Max(u, 0)**p - Max(-u, 0)**p", u=inner[0], p=number(p - 1))
    return inner, lambda _: multiply(number(p), slope)


def _damped_kinks(term: Term, avoids_zero: Callable[[Term], bool]) -> Parts | None:
    """u**n*Abs(u), as SymPy writes an odd power of Abs(u), has a derivative at u = 0 too: u*u/Abs(u) is Abs(u).

    Gives the factors of such a product, with u in place of Abs(u), and the slope in each. Where u is never 0, the
    product rule stands, as it does in stored certificates.
    """
    if term.kind != "product":
        return None
    factors = [k for k, operator in enumerate(term.text) if operator == "*"]
    parts, slopes = list(term.parts), {}
    for k in (k for k in factors if term.parts[k][:2] == ("call", "Abs")):
        for j in factors:
            signed = _times_sign(term.parts[j], term.parts[k])
            if signed is not None and not avoids_zero(term.parts[k]):
                parts[k] = term.parts[k].parts[0]
                slopes[k] = _slope(term._replace(parts=(*term.parts[:j], signed, *term.parts[j + 1 :])), k)
    return (tuple(parts), lambda k: slopes.get(k) or _slope(term, k)) if slopes else None


def _times_sign(factor: Term, size: Term) -> Term | None:
    """factor*u/Abs(u) without the division, if `size` is Abs(u) and `factor` a whole power of u or of -u."""
    base, exponent = (factor.parts[0], literal(factor.parts[1])) if factor.kind == "power" else (factor, ONE)
    if exponent is not None and exponent.q == 1 and exponent >= 1:
        for sign in 1, -1:
            if add([base, multiply(number(-sign), size.parts[0])]) == number(0):
                return multiply(number(sign), _power(base, exponent - 1), size)
    return None


def restrictions(term: Term) -> dict[Term, None]:
    """Small expressions, in order, that are all defined exactly where `term` is. Names count as defined."""
    found: list[Term] = []
    for inner in term.walk():
        kind, text, parts = inner
        if kind == "product":
            found += (_reciprocal(part) for operator, part in zip(text, parts, strict=True) if operator == "/")
        elif kind == "call" and text in ("log", "sqrt", "tan"):
            found.append(inner)
        elif formula := _written_out(inner):
            found += restrictions(formula)
        elif kind == "power":
            if (exponent := literal(parts[1])) is None:
                found.append(inner)
                continue
            if exponent.q != 1:
                found.append(Term("call", "sqrt", parts[:1]))
            if exponent < 0:
                found.append(_reciprocal(parts[0]))
    return {restriction: None for restriction in found if not _plainly_defined(restriction)}


def _reciprocal(term: Term) -> Term:
    while term.kind == "power" and (exponent := literal(term.parts[1])) is not None and exponent > 0:
        term = term.parts[0]
    return _fill("1/u", u=term)


def _plainly_defined(restriction: Term) -> bool:
    argument = restriction.parts[1 if restriction.kind == "product" else 0]
    return (value := literal(argument)) is not None and value > 0
