"""SymPy simplifies with what a symbol assumes, such as positive=True, before we see the expression.

So each assumption must hold wherever an expression is used: on the region, on the start, at the other points where a
learning rule takes a gradient, and around all those points if the expression is differentiated.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import sympy

from certify.kernel.claims.kinds.inequalities import without_system
from certify.kernel.claims.sets import RELATIONS
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import Term, parse_inequality
from certify.model.claims.cells import closed_inequalities, written_ranges
from certify.model.exact.derived_bounds import derive_bounds
from certify.model.exact.signs import is_proved
from certify.model.exact.sketch import Sketch, names_used
from certify.model.games.play import Play
from certify.model.reading.expressions import name_text
from certify.model.reading.tables import FromSympy, Tables, form_of, uses_calculus

# Each assumption with the sign that it gives and whether that is strict. For nonzero, either sign will do.
_SIGNS = {
    "nonnegative": [(1, False)],
    "nonpositive": [(-1, False)],
    "nonzero": [(1, True), (-1, True)],
    "positive": [(1, True)],
    "negative": [(-1, True)],
}
_OF_A_COUNT = sympy.Symbol("t", integer=True, nonnegative=True).assumptions0.items()


def check_assumptions(
    data: Tables, written: Tables, from_sympy: FromSympy, play: Play | None, starts: Sequence[Tables] = ()
) -> None:
    """`data` holds the kernel's tables before any bounds are derived, and `written` those that the user gave."""
    assuming = [
        (name_text(symbol, "symbol"), symbol.assumptions0.items())
        for symbol in dict.fromkeys(from_sympy.symbols)
        if not symbol.assumptions0.items() <= _implied("real")
    ]
    if not assuming:
        return
    elsewhere: dict[str, list[Term]] = {}
    if play is not None:
        varied = [name for name, _ in assuming if play.payoffs.is_differentiated(name)]
        elsewhere = {name: play.payoffs.values_elsewhere(name) for name in varied}
        # The statement leaves out what it does not need, but an assumption may be about just that.
        added = {name: str(term) for name, term in play.names.definitions.items()}
        data = data | {"parameters": play.names.parameters, "definitions": added | data["definitions"]}
    if uses_calculus(written, "at"):
        name, facts = assuming[0]
        raise _refusal(name, _chief(list(facts - _implied("real"))), "but at(...) may look outside the region")
    if uses_calculus(written):
        elsewhere = {name: [] for name, _ in assuming if not _is_exact(name, data)} | elsewhere
    simplified = {name for name, text in written.get("definitions", {}).items() if text in from_sympy.texts}
    domain = _Domain(data, from_sympy.texts, simplified)
    around_starts = [start for start in map(domain.around_start, starts) if start is not None]
    for name, facts in assuming:
        if name in domain.statement.random:
            raise _refusal(name, _chief(list(facts - _implied("real"))), "but it depends on random noise")
        if name == "t" and "schedule" in domain.statement.claim and not facts <= _OF_A_COUNT:
            raise _refusal(name, _chief(list(facts - _OF_A_COUNT)), "but the steps are t = 0, 1, 2, ...")
        if name in domain.statement.sections:
            _check(domain, name, facts, elsewhere.get(name))
            for start in around_starts:
                _check(start, name, facts, None)


def _is_exact(name: str, data: Tables) -> bool:
    return isinstance(data.get("parameters", {}).get(name), str)


class _Domain:
    """A set that holds the user's region, whatever SymPy did to the constraints.

    For a positive p, SymPy turns Abs(p) >= 1 into p >= 1. So no constraint that went through SymPy, nor a bound
    derived from one, may vouch for an assumption. The variables that only such constraints confine are `loose`.
    """

    def __init__(self, data: Tables, sympy_texts: set[str], simplified: set[str], noun: str = "region") -> None:
        self.noun, self._written, self._sympy_texts, self._simplified = noun, data, sympy_texts, simplified
        form = form_of(data)
        data = data | {form: dict.fromkeys(data[form], "0")}  # the field may be large, and plays no part
        anywhere = {name: ["0", "1"] for name in data[form] if name not in data["region"]}
        self.statement = Statement(data | {"region": data["region"] | anywhere})
        slacks = dict(zip(data["constraints"], (c.slack() for c in self.statement.constraints), strict=True))
        kept = [text for text in slacks if not self._is_simplified(text)]
        self.is_wider = len(kept) < len(slacks)
        self.loose: set[str] = set()
        try:
            bounds = derive_bounds(data | {"constraints": kept})
        except InputError:
            bounds, self.loose = anywhere, set(anywhere)
            kept = [text for text in kept if not self.uses(slacks[text], self.loose)]
        self._data = data | {"region": data["region"] | bounds, "constraints": kept}
        self.sketch = Sketch(self.statement)

    def _is_simplified(self, constraint: str) -> bool:
        slack = parse_inequality(constraint, "constraints", tuple(RELATIONS)).slack()
        return constraint in self._sympy_texts or self.uses(slack, self._simplified)

    def around_start(self, cell: Tables) -> "_Domain | None":
        """A set that holds a cell of the start, which need not lie in the region. None if SymPy had no part in it."""
        kept = [text for text in cell["constraints"] if not self._is_simplified(text)]
        if kept == cell["constraints"]:
            return None
        region = {name: ends for name, ends in self._written["region"].items() if name not in cell}
        inequalities = closed_inequalities(written_ranges("start", cell), kept)
        tables = self._written | {"region": region, "constraints": inequalities}
        start = _Domain(tables, set(), self._simplified, "start")
        start.is_wider = True
        return start

    def uses(self, term: Term, names: set[str]) -> bool:
        return not names.isdisjoint(names_used(self.statement, [term]))

    @cached_property
    def system(self) -> System:
        return System(without_system(Statement(self._data), {"kind": "holds"}))

    def has_sign(self, term: Term, signs: list[tuple[int, bool]]) -> bool:
        if self.uses(term, self.loose):
            return False
        node = self.system.lower("assumption", term)
        return any(is_proved(self.system.region.goal.about(factor * node, strict)) for factor, strict in signs)


def _check(domain: _Domain, name: str, facts: Any, elsewhere: list[Term] | None) -> None:
    """`elsewhere` is None unless payoffs are differentiated in `name`, and then its values at the other points."""
    term, where = Term("name", name), f"{domain.statement.sections[name]}.{name}"
    if elsewhere is None and (value := domain.sketch.node(term, where).rational) is not None:
        number = sympy.Rational(int(value.p), int(value.q))
        if false := [(fact, truth) for fact, truth in facts if getattr(number, f"is_{fact}", None) != truth]:
            raise _refusal(where, _chief(false), f"but its value is {value}")
        return
    sign = next((sign for sign in _SIGNS if facts <= _implied(sign)), None)
    if sign is None:
        raise _refusal(where, _chief(list(facts - _implied("positive"))), "which is not true of a real range")
    is_positive_constant = name in domain.statement.family and domain.statement.family[name] is None
    if is_positive_constant and facts <= _implied("positive"):
        return
    signs, assumption = _SIGNS[sign], f"{sign}=True"
    if not domain.has_sign(term, signs):
        cause = f"but that could not be shown on the whole {domain.noun}, boundary included"
        if domain.is_wider:
            cause += ", from its bounds and the constraints that are strings"
        raise _refusal(where, assumption, cause)
    if elsewhere is not None:
        strictly = [(factor, True) for factor, _ in signs]
        if strictly != signs and not domain.has_sign(term, strictly):
            raise _refusal(where, assumption, "but it may be 0 in the region, and a derivative looks at both sides")
        if not all(domain.has_sign(moved, strictly) for moved in elsewhere):
            cause = "but that could not be shown at the look-ahead or remembered points, where the rule takes gradients"
            raise _refusal(where, assumption, cause)


@cache
def _implied(assumption: str) -> Any:
    return sympy.Symbol("x", **{assumption: True}).assumptions0.items()


def _chief(facts: list[tuple[str, bool]]) -> str:
    """Of an assumption and all that SymPy deduces from it, the one that the user most likely wrote."""
    usual = ["integer", "positive", "negative", "nonnegative", "nonpositive", "nonzero", "imaginary"]
    fact, truth = min(facts, key=lambda f: (not f[1], usual.index(f[0]) if f[0] in usual else len(usual), f[0]))
    return f"{fact}={truth}"


def _refusal(where: str, assumption: str, cause: str) -> InputError:
    return InputError(
        f"{where}: the SymPy symbol assumes {assumption}, {cause}. SymPy may already have simplified with it, "
        "so create the symbol with real=True instead"
    )
