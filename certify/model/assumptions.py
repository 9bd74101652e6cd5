"""SymPy simplifies with what a symbol assumes, such as positive=True, so each assumption must hold on the region."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import sympy

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import Obligation, Role, System, discharge
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker

from .sketch import Sketch

MAX_SECONDS = 20.0

# Each assumption with the sign that it gives and whether that is strict. For nonzero, either sign will do.
_SIGNS = {
    "nonnegative": [(1, False)],
    "nonpositive": [(-1, False)],
    "nonzero": [(1, True), (-1, True)],
    "positive": [(1, True)],
    "negative": [(-1, True)],
}


def check_assumptions(statement: Statement, symbols: Mapping[str, Any]) -> None:
    sketch, signed = Sketch(statement), {}
    for name, symbol in symbols.items():
        facts = symbol.assumptions0.items()
        if facts <= _implied("real") or name not in statement.sections:
            continue
        where = f"{statement.sections[name]}.{name}"
        if (value := sketch.node(Term("name", name), where).rational) is not None:
            number = sympy.Rational(int(value.p), int(value.q))
            if false := [(fact, truth) for fact, truth in facts if getattr(number, f"is_{fact}", None) != truth]:
                raise _refusal(where, _chief(false), f"but its value is {value}")
        elif sign := next((sign for sign in _SIGNS if facts <= _implied(sign)), None):
            if not (statement.family.get(name, ()) is None and facts <= _implied("positive")):
                signed[name] = sign
        else:
            raise _refusal(where, _chief(list(facts - _implied("positive"))), "which is not true of a real range")
    if signed:
        system = System(statement)
        for name, sign in signed.items():
            if not any(_holds(system, name, factor, strict) for factor, strict in _SIGNS[sign]):
                where = f"{statement.sections[name]}.{name}"
                raise _refusal(
                    where, f"{sign}=True", "but that could not be shown on the whole region, boundary included"
                )


@cache
def _implied(assumption: str) -> Any:
    return sympy.Symbol("x", **{assumption: True}).assumptions0.items()


def _holds(system: System, name: str, factor: int, strict: bool) -> bool:
    obligations = [Obligation(name, Role.CLAIM, system.on_region.about(factor * system.names[name], strict))]
    if _accepted(obligations, {}):
        return True
    from certify.prover.obligations import FalseObligation, Search
    from certify.prover.outcomes import Undecided

    try:
        return _accepted(obligations, Search(MAX_SECONDS).prove(obligations))
    except (FalseObligation, Undecided):
        return False


def _accepted(obligations: list[Obligation], proofs: object) -> bool:
    try:
        discharge(Checker(seconds=MAX_SECONDS), obligations, proofs)
    except (Rejected, OutOfTime):
        return False
    return True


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
