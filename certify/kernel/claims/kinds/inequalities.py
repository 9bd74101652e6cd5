"""Inequalities that hold on all of T, alone or beside another claim, and the extreme values of an expression there."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from flint import fmpq

from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.principles.subset import nonempty
from certify.kernel.claims.statement import FORMS, SHARED_TABLES, Entry, Kind, Statement
from certify.kernel.claims.system import System
from certify.kernel.claims.witness import Counterexample, refute
from certify.kernel.claims.wording import for_all_values, values_of
from certify.kernel.errors import InputError, Rejected, expect, expect_list, expect_pair, expect_table
from certify.kernel.expressions.numbers import ZERO, read_canonical
from certify.kernel.expressions.syntax import Inequality, Term, parse, parse_inequality
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import Phrase, between, number, relation, words
from certify.kernel.theorems.propositions import POINTS, And, ForAll, Not, Proposition, fact

from .trapping import NOT_EMPTY

MAX_INEQUALITIES = 20_000


def _read(texts: object, place: str) -> list[Inequality]:
    if not (listed := expect_list(texts, place, MAX_INEQUALITIES, "inequalities")):
        raise InputError(f"{place}: there is no inequality")
    return [parse_inequality(text, f"{place}[{k}]", ("<=", ">=", "<", ">")) for k, text in enumerate(listed, 1)]


def _check(statement: Statement, inequalities: list[Inequality], place: str) -> None:
    for k, inequality in enumerate(inequalities, 1):
        statement.require_undrawn(inequality.slack(), f"{place}[{k}]")


def _check_expression(statement: Statement, term: Term, place: str) -> None:
    statement.names_in(term, place)


HOLDS = Entry("claim.holds", _read, _check)
EXPRESSION = Entry("claim.expression", parse, _check_expression)


class Holds:
    """T is not empty, and each inequality is defined and true on it."""

    def __init__(self, system: System, inequalities: Sequence[Inequality], place: str = HOLDS.place) -> None:
        self.system, self.inequalities = system, inequalities
        self.slacks = [system.expression(f"{place}[{k}]", each.slack()) for k, each in enumerate(inequalities, 1)]

    def core(self) -> Iterator[Obligation]:
        """The obligations that need no hints."""
        system, on = self.system, self.system.region.goal
        yield from system.well_formed()
        domains = [list(system.conditions(Key("defined"), Role.DEFINED, [slack], on)) for slack in self.slacks]
        yield from chain(*domains)
        for k, (inequality, slack, domain) in enumerate(zip(self.inequalities, self.slacks, domains, strict=True), 1):
            goal = on.about(slack.node, inequality.relation in ("<", ">"))
            yield Obligation(Key("holds", (k,)), Role.CLAIM, goal, inequality, domain)

    def confirm(self, checker: Checker, proof: object) -> None:
        region = self.system.region
        hints = expect_table(proof, "holds", ["verdict", "goals", *(["inside"] if region.constraints else [])])
        if hints["verdict"] != Verdict.PROVED:
            raise Rejected("the inequalities need the verdict proved")
        inside = nonempty(checker, region, hints["inside"]) if region.constraints else []
        discharge(checker, chain(self.core(), inside), hints["goals"])

    def refute(self, checker: Checker, proof: object, verdict: Verdict) -> Counterexample:
        hints = expect_table(proof, "holds", ("verdict", "goal", "witness"))
        if hints["verdict"] != verdict:
            raise Rejected(f"this witness needs the verdict {verdict}")
        role = Role.DEFINED if verdict is Verdict.UNDEFINED else Role.CLAIM
        return refute(checker, self.system, self.core(), role, hints, self.system.well_formed())

    def undefined(self, checker: Checker, proof: object) -> Finding:
        example = self.refute(checker, proof, Verdict.UNDEFINED)
        facts = example.facts(example.undefined()) | {"holds": False}
        return Finding(Verdict.UNDEFINED, [example.proposition(example.undefined())], facts)

    def decide(self, checker: Checker, proof: object) -> Finding:
        statement, verdict = self.system.statement, expect(proof, dict, "holds").get("verdict")
        if verdict == Verdict.UNDEFINED:
            return self.undefined(checker, proof)
        if verdict == Verdict.REFUTED:
            example = self.refute(checker, proof, Verdict.REFUTED)
            inequality = example.obligation.subject
            denial = Not(for_all_values(statement, ForAll(POINTS, fact("{it}", it=inequality))))
            failure = fact("{it} fails", it=inequality)
            facts = example.facts(failure) | {"holds": False}
            return Finding(Verdict.REFUTED, [denial, example.proposition(failure)], facts)
        self.confirm(checker, proof)
        return Finding(Verdict.PROVED, [assertion(statement, self.inequalities)], {"holds": True})


def assertion(statement: Statement, inequalities: Sequence[Inequality]) -> Proposition:
    which = "each of these is" if len(inequalities) > 1 else "this is"
    return for_all_values(statement, ForAll(POINTS, fact("{which} defined and true", inequalities, which=which)))


def without_system(statement: Statement, claim: dict[str, Any]) -> Statement:
    """`claim`, on the statement's names and region alone."""
    tables = {key: table for key, table in statement.data.items() if key in SHARED_TABLES and key not in FORMS}
    kept = {name: text for name, text in tables.get("definitions", {}).items() if name not in statement.random}
    return Statement(tables | {"definitions": kept, "claim": claim})


def stated(statement: Statement) -> Holds:
    alone = without_system(statement, {"kind": "holds", "holds": statement.claim["holds"]})
    return Holds(System(alone), alone.get(HOLDS) or [])


def remainder(statement: Statement) -> Statement:
    return statement.replace(claim={key: value for key, value in statement.claim.items() if key != "holds"})


def _verify_holds(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    expect_table(statement.claim, "claim", ("kind", "holds"))
    finding = stated(statement).decide(checker, expect_table(proof, "proof", ("holds",))["holds"])
    if finding.verdict is Verdict.PROVED:
        return finding._replace(conclusion=[for_all_values(statement, NOT_EMPTY), *finding.conclusion])
    return finding


def conjoined(kind: Kind) -> Kind:
    """`kind`, with an optional key `holds`. It is proved if both parts are, and false if either is."""

    def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
        if statement.get(HOLDS) is None:
            return kind.verify(statement, proof, checker)
        if "holds" not in proof:
            if (rest := kind.verify(remainder(statement), proof, checker)).verdict is Verdict.PROVED:
                raise Rejected("claim.holds has no proof")
            return rest
        own, others = stated(statement).decide(checker, proof["holds"]), {k: proof[k] for k in proof if k != "holds"}
        if own.verdict is not Verdict.PROVED:
            expect_table(others, "proof", ())
            return own
        rest = kind.verify(remainder(statement), others, checker)
        return rest._replace(conclusion=[*rest.conclusion, *own.conclusion], facts=rest.facts | own.facts)

    return Kind(verify, [*kind.entries, HOLDS], None if kind.asked is None else [*kind.asked, "holds"])


def compared(system: System, *comparisons: tuple[str, fmpq]) -> Holds:
    """Inequalities between the expression of a `bound` claim and numbers."""
    if (expression := system.statement.get(EXPRESSION)) is None:
        raise InputError("claim: 'expression' is missing")
    return Holds(system, [Inequality(expression, sign, number(value)) for sign, value in comparisons], EXPRESSION.place)


def _verify_bound(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    """Two inequalities hold, and two tighter ones each fail somewhere."""
    system = System(statement)
    if "least" not in statement.claim:
        expect_table(statement.claim, "claim", ("kind", "expression"))
        return compared(system, (">=", ZERO)).undefined(checker, expect_table(proof, "proof", ("holds",))["holds"])
    claim = expect_table(statement.claim, "claim", ("kind", "expression", "least", "greatest"))
    expect_table(proof, "proof", ("holds", "least", "greatest"))
    (floor, low), (high, ceiling) = (map(read_canonical, expect_pair(claim[key], key)) for key in ("least", "greatest"))
    enclosure = compared(system, (">=", floor), ("<=", ceiling))
    enclosure.confirm(checker, proof["holds"])
    below = compared(system, (">", low)).refute(checker, proof["least"], Verdict.REFUTED)
    above = compared(system, ("<", high)).refute(checker, proof["greatest"], Verdict.REFUTED)
    value = enclosure.inequalities[0].left
    within = fact("this is defined and true", [between(number(floor), value, number(ceiling))])
    conclusion = [
        for_all_values(statement, And([NOT_EMPTY, ForAll(POINTS, within)])),
        below.proposition(fact("{it}", it=relation(value, "<=", number(low)))),
        above.proposition(fact("{it}", it=relation(value, ">=", number(high)))),
    ]
    facts = {key: claim[key] for key in ("expression", "least", "greatest")}
    facts |= {"least_at": below.to_json(), "greatest_at": above.to_json()}
    least, greatest = ("least value", "greatest") if all(statement.family.values()) else ("infimum", "supremum")
    where = words("on {T}")
    if (values := values_of(statement)) is not None:
        where = words("over {T} and all {values} together", values=values.noun)
    ends = "{where}, the {least} is {lower} and the {greatest} is {upper}"
    lower, upper = _enclosed(floor, low), _enclosed(high, ceiling)
    headline = words(ends, where=where, least=least, lower=lower, greatest=greatest, upper=upper)
    return Finding(Verdict.PROVED, conclusion, facts, headline=headline)


def _enclosed(low: fmpq, high: fmpq) -> Phrase:
    return words("{low}" if low == high else "in [{low}, {high}]", low=low, high=high)


ALONE = Kind(_verify_holds, [HOLDS])
BOUND = Kind(_verify_bound, [EXPRESSION], asked=[])
