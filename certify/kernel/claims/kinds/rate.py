"""Which rates are safe: a bracket, all of them, or none. Each comes down to trapping claims."""

from collections.abc import Iterator
from typing import Any

from certify.kernel.claims.derivatives import curvature
from certify.kernel.claims.dynamics import step_formula
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall, discharge
from certify.kernel.claims.principles.convexity import concave
from certify.kernel.claims.principles.invariance import step_stays
from certify.kernel.claims.sets import Constraint
from certify.kernel.claims.statement import Kind, Statement
from certify.kernel.claims.system import System
from certify.kernel.claims.witness import Counterexample
from certify.kernel.claims.wording import field_is_defined, for_all_values, for_some_values
from certify.kernel.errors import InputError, Rejected, expect, expect_table
from certify.kernel.expressions.numbers import ZERO, read_canonical
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import Phrase, Relation, number, relation, symbol, words
from certify.kernel.theorems.propositions import POINTS, And, Definition, Domain, Fact, ForAll, fact

from .trapping import NOT_EMPTY, Trapping, trapping_claim

NO_BRACKET = {"proved_rate": None, "refuted_rate": None}


def at_rate(statement: Statement, rate: str | None, strict: bool = False) -> Statement:
    """The trapping claim for one rate, or for the flow. It is strict if the statement is, or if `strict` is set."""
    return trapping_claim(statement, strict or statement.claim["strict"], rate)


def at_rest(system: System) -> Iterator[Obligation]:
    """F is 0 on all of T. Nothing else lets every rate work, as T is bounded."""
    for name, node in system.field.items():
        for wall, side in (Wall("low", name), node), (Wall("high", name), -node):
            yield Obligation(Key("rest", wall=wall), Role.SUPPORT, system.region.goal.about(side, False))


def curved_wall(flow: Trapping, key: Key) -> Constraint | None:
    return next((c for c in flow.region.curved if key.wall == Wall("constraint", number=c.number)), None)


def no_return(flow: Trapping, key: Key) -> list[Obligation]:
    """The inequality that `key` is about has a concave slack, so a ray that leaves through it does not come back."""
    constraint = curved_wall(flow, key)
    return [] if constraint is None else list(concave(flow.region, constraint))


def require_curving_away(checker: Checker, flow: Trapping, example: Counterexample) -> None:
    """At the witness the slack is strictly concave along F, so even a step along the tangent leaves T."""
    system, constraint = flow.system, curved_wall(flow, example.obligation.key)
    if constraint is None:
        raise Rejected("a tangent needs a curved constraint")

    def obligations(key: Key) -> Iterator[Obligation]:
        bend = yield from curvature(system, key, constraint.slack, system.on_box, system.field)
        yield Obligation(key, Role.SUPPORT, system.on_box.about(-bend, True))

    signs = [(o.goal.node, o.goal.strict) for o in obligations(Key("bend"))]
    checker.require_signs(signs, example.hull, "the boundary may not curve away at the witness")


class _Rates:
    """Safety is defined for given values of the constants and parameters, so each sentence says for which."""

    def __init__(self, statement: Statement, proof: dict[str, Any], checker: Checker) -> None:
        self.statement, self.proof, self.checker = statement, proof, checker
        strict = expect(statement.claim["strict"], bool, "claim.strict")
        self.safe, self.rate = "strictly safe" if strict else "safe", symbol("r")
        self.scope = " for all values" if statement.family or statement.ranged else ""
        self.positive = Domain(words("rate {range}", range=relation(self.rate, ">", number(ZERO))))
        meaning = [NOT_EMPTY, field_is_defined(statement), step_stays(step_formula(self.rate), strict)]
        self.definition = Definition(words("a rate {r} is {safe}", r=self.rate, safe=self.safe), And(meaning))

    def _is_safe(self, rate: Term) -> Fact:
        return fact("the rate {r} is {safe}", r=rate, safe=self.safe)

    def _is_unsafe(self, rate: Term) -> Fact:
        return fact("the rate {r} is not {safe}", r=rate, safe=self.safe)

    def _headline(self, template: str, **slots: Term) -> Phrase:
        return words(template, safe=self.safe + self.scope, **slots)

    def none(self) -> Finding:
        key = "tangent" if "tangent" in self.proof else "flow"
        proof = expect_table(self.proof, "proof", (key, "goals"))
        flow = Trapping(at_rate(self.statement, None, strict=key == "tangent"))
        example = flow.refute(self.checker, proof[key])
        discharge(self.checker, no_return(flow, example.obligation.key), proof["goals"])
        failure = flow.failure(example)
        if key == "tangent":
            require_curving_away(self.checker, flow, example)
            failure = fact("{failure} and the boundary curves away from {F}", failure=failure.phrase)
        verdict = Verdict.UNDEFINED if example.obligation.role is Role.DEFINED else Verdict.REFUTED
        unsafe = for_some_values(self.statement, ForAll(self.positive, self._is_unsafe(self.rate)))
        conclusion = [self.definition, unsafe, example.proposition(failure)]
        facts = example.facts(failure) | NO_BRACKET | {"safe_rates": "none"}
        return Finding(verdict, conclusion, facts, headline=self._headline("no positive rate is {safe}"))

    def all(self) -> Finding:
        proof, claim = expect_table(self.proof, "proof", ("safe", "goals")), Trapping(at_rate(self.statement, "1"))
        claim.confirm(self.checker, proof["safe"])
        discharge(self.checker, at_rest(claim.system), proof["goals"])
        facts = And([ForAll(POINTS, fact("{F} is 0")), ForAll(self.positive, self._is_safe(self.rate))])
        conclusion = [self.definition, for_all_values(self.statement, facts)]
        headline = self._headline("every positive rate is {safe}")
        return Finding(Verdict.PROVED, conclusion, NO_BRACKET | {"safe_rates": "all"}, headline=headline)

    def bracket(self) -> Finding:
        statement, proof = self.statement, expect_table(self.proof, "proof", ("safe", "unsafe"))
        ends = {end: statement.claim[end] for end in NO_BRACKET}
        low, high = (number(read_canonical(text)) for text in ends.values())
        below, above = (Trapping(at_rate(statement, text)) for text in ends.values())
        convex = below.confirm(self.checker, proof["safe"])
        example = above.refute(self.checker, proof["unsafe"])
        if example.obligation.role is not Role.CLAIM:
            raise Rejected("unsafe needs the verdict refuted")
        failure = fact("{failure} at the rate {high}", failure=above.failure(example).phrase, high=high)
        safe, unsafe = self._is_safe(low), self._is_unsafe(high)
        conclusion = [self.definition, for_all_values(statement, safe), for_some_values(statement, unsafe)]
        conclusion.append(example.proposition(failure))
        if convex:
            smaller = Domain(words("rate {range}", range=Relation((number(ZERO), self.rate, low), ("<", "<="))))
            larger = Domain(words("rate {range}", range=relation(self.rate, ">=", high)))
            conclusion.append(for_all_values(statement, ForAll(smaller, self._is_safe(self.rate))))
            conclusion.append(for_some_values(statement, ForAll(larger, self._is_unsafe(self.rate))))
        else:
            conclusion.append(fact("{T} is not shown to be convex, so nothing follows about any other rate"))
        facts = {"convex": convex is not None} | example.facts(failure) | {"safe_rates": "bracketed"} | ends
        headline = self._headline("the rate {low} is {safe}, and {high} is not", low=low, high=high)
        return Finding(Verdict.PROVED, conclusion, facts, below.corollaries(convex), headline)


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    if statement.form != "dynamics":
        raise InputError("only [dynamics] has a rate")
    extent = statement.claim.get("safe_rates")
    if extent not in ("bracketed", "all", "some"):
        raise Rejected("claim.safe_rates must be bracketed, all or some")
    ends = NO_BRACKET if extent == "bracketed" else {}
    expect_table(statement.claim, "claim", ["kind", "strict", "safe_rates", *ends])
    rates = _Rates(statement, proof, checker)
    return {"bracketed": rates.bracket, "all": rates.all, "some": rates.none}[extent]()


KIND = Kind(verify, asked=["strict"])
