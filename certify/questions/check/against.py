"""Whether a checked theorem is about a given problem."""

from certify.kernel.certificate import Theorem
from certify.kernel.claims.kinds import KINDS
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import Rejected, quote
from certify.kernel.goals.checker import Checker
from certify.model.claims.simplices import with_shares_held
from certify.model.claims.weak_signs import doubt_about_stability
from certify.model.reading.tables import Tables, uses_calculus

from .meaning import without_equal_mathematics


def require_same_problem(theorem: Theorem, stated: Statement, checker: Checker) -> None:
    _require_same_statement(theorem, stated, checker)
    facts = theorem.finding.facts
    for label, box in zip(facts.get("stability", ()), facts.get("equilibria", ()), strict=False):
        if label and (doubt := doubt_about_stability(stated, box)):
            raise Rejected(f"the certificate may be about another problem: {doubt}")


def _require_same_statement(theorem: Theorem, stated: Statement, checker: Checker) -> None:
    if uses_calculus(theorem.statement.claim):
        stated = with_shares_held(stated)
    ours, theirs = _comparable(theorem, stated)
    if ours != theirs:
        ours, theirs = without_equal_mathematics(theorem.statement, stated, ours, theirs, checker)
    if ours != theirs:
        place, *values = _first_difference(ours, theirs)
        here, there = ("nothing" if value is None else quote(value) for value in values)
        raise Rejected(f"the certificate is about another problem: for {place} it has {here}, not {there}")


def _comparable(theorem: Theorem, stated: Statement) -> tuple[Tables, Tables]:
    """A claim that answers a question has only part of the problem's, and none of its tables of other kinds.

    One about the region alone also has no system, and only the definitions that it uses.
    """
    certified, facts = theorem.statement, theorem.finding.facts
    kind = KINDS[certified.kind]
    ours, theirs = dict(certified.data), {key: table for key, table in stated.data.items() if key in kind.tables}
    if kind.asked is None:
        return ours, theirs
    if not certified.form:
        theirs.pop(stated.form, None)
        definitions = theirs.pop("definitions", {})
        if used := {name: text for name, text in definitions.items() if name in certified.definitions}:
            theirs["definitions"] = used
    asked = list(kind.asked)
    if any(facts.get("stability", ())) or facts.keys() & {"convergence", "contraction"}:
        asked.append("rate")  # an equilibrium may be stable for the flow, or for one rate, and unstable for another
    ours["claim"] = {key: certified.claim.get(key) for key in asked}
    theirs["claim"] = {key: stated.claim.get(key) for key in asked}
    return ours, theirs


def _first_difference(ours: Tables, theirs: Tables) -> tuple[str, object, object]:
    key = next(key for key in ours | theirs if (key in ours, ours.get(key)) != (key in theirs, theirs.get(key)))
    here, there = ours.get(key), theirs.get(key)
    if isinstance(here, dict) and isinstance(there, dict):
        inner, own, other = _first_difference(here, there)
        return f"{key}.{inner}", own, other
    return key, here, there
