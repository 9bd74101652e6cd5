"""T is not empty, and the flow or the step keeps it, strictly or not."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from certify.kernel.claims.dynamics import F_OF_X, RATE, dynamics_of
from certify.kernel.claims.obligations import Obligation, Role, discharge
from certify.kernel.claims.principles.convexity import Convex, convex
from certify.kernel.claims.principles.invariance import invariance
from certify.kernel.claims.principles.subset import nonempty
from certify.kernel.claims.statement import Kind, Statement
from certify.kernel.claims.system import System
from certify.kernel.claims.witness import Counterexample, refute
from certify.kernel.claims.wording import field_is_defined, for_all_constants, for_all_values
from certify.kernel.errors import Rejected, expect, expect_table, quote
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import number, relation, words
from certify.kernel.theorems.propositions import And, Domain, Fact, ForAll, Not, Proposition, fact

NOT_EMPTY = fact("{T} is not empty")


class Trapping:
    def __init__(self, statement: Statement, check_time: Callable[[], None] = lambda: None) -> None:
        self.statement, self.system = statement, System(statement, check_time)
        self.region, self.dynamics = self.system.region, dynamics_of(self.system)
        self.strict = expect(statement.claim.get("strict"), bool, "claim.strict")
        self.invariance = invariance(self.dynamics, self.strict)

    def setup(self) -> Iterator[Obligation]:
        return chain(self.system.well_formed(), self.dynamics.setup())

    def core(self) -> Iterator[Obligation]:
        """The obligations that need no hints."""
        return chain(self.system.well_formed(), self.invariance.core())

    def confirm(self, checker: Checker, proof: object) -> Convex | None:
        needed = ["verdict", "goals", *self.invariance.hints, *(["inside"] if self.region.constraints else [])]
        if expect(proof, dict, "proof").get("verdict") != Verdict.PROVED:
            raise Rejected("this proof needs the verdict proved")
        hints = expect_table(proof, "proof", needed, ["convex"])
        is_convex = expect(hints.get("convex", False), bool, "convex") or not self.region.curved
        parts = [self.system.well_formed(), self.invariance.obligations(checker, hints)]
        if self.region.constraints:
            parts.append(nonempty(checker, self.region, hints["inside"]))
        if is_convex:
            parts.append(convex(self.region))
        discharge(checker, chain(*parts), hints["goals"])
        return Convex(self.region) if is_convex else None

    def refute(self, checker: Checker, proof: object) -> Counterexample:
        """A witness means what it says only where the statement is well formed and, to refute, F is defined."""
        hints = expect_table(proof, "proof", ("verdict", "goal", "witness"))
        if hints["verdict"] == Verdict.UNDEFINED:
            return refute(checker, self.system, self.core(), Role.DEFINED, hints, self.setup())
        if hints["verdict"] == Verdict.REFUTED:
            premises = chain(self.setup(), self.system.defined())
            return refute(checker, self.system, self.core(), Role.CLAIM, hints, premises)
        raise Rejected(f"unknown verdict {quote(hints['verdict'])}")

    def assertion(self) -> Proposition:
        parts = [NOT_EMPTY, field_is_defined(self.statement), self.invariance.assertion()]
        return for_all_values(self.statement, And(parts))

    def failure(self, example: Counterexample) -> Fact:
        if example.obligation.role is Role.DEFINED:
            return example.undefined()
        return self.invariance.failure(example.obligation.subject)

    def refutation(self, example: Counterexample) -> Finding:
        failure = self.failure(example)
        if example.obligation.role is Role.DEFINED:
            return Finding(Verdict.UNDEFINED, [example.proposition(failure)], example.facts(failure))
        denial = Not(for_all_values(self.statement, self.invariance.assertion()))
        return Finding(Verdict.REFUTED, [denial, example.proposition(failure)], example.facts(failure))

    def corollaries(self, convex: Convex | None) -> list[Proposition]:
        found = self.invariance.consequences()
        if convex and (rate := self.statement.get(RATE)) is not None:
            smaller = "{T} is convex, so each smaller positive rate works too, as does any schedule of them"
            # A smaller value of a name in the rate would be another system, if F or T has that name too.
            found.append(fact(smaller + ", with {F} and {T} unchanged" if rate.names() else smaller))
            if not self.region.constraints:
                found.append(fact("{T} is a box, so each variable may use its own smaller positive rate"))
        if convex:
            found.append(self._equilibrium())
        return [for_all_constants(self.statement, And(found))] if found else []

    def _equilibrium(self) -> Proposition:
        point = words("an equilibrium, a point where {zero}", zero=relation(F_OF_X, "=", number(ZERO)))
        if self.statement.form == "map":
            point = words("a fixed point of {G}")
        is_said_convex = self.statement.get(RATE) is not None
        holds = fact("{T} also holds {point}" if is_said_convex else "{T} is convex, so it holds {point}", point=point)
        return ForAll(Domain(words("fixed value of the parameters")), holds) if self.statement.ranged else holds


def trapping_claim(statement: Statement, strict: object, rate: object) -> Statement:
    return statement.claiming("trapping", strict=strict, rate=rate)


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    expect_table(statement.claim, "claim", ("kind", "strict"), ("rate",))
    claim, proof = Trapping(statement, checker.check_time), dict(proof)
    claim.region.is_cut = expect(proof.pop("cut", False), bool, "cut")
    if proof.get("verdict") in (Verdict.REFUTED, Verdict.UNDEFINED):
        return claim.refutation(claim.refute(checker, proof))
    if proof.get("verdict") != Verdict.PROVED:
        raise Rejected(f"unknown verdict {quote(proof.get('verdict'))}")
    convex = claim.confirm(checker, proof)
    return Finding(Verdict.PROVED, [claim.assertion()], {"convex": convex is not None}, claim.corollaries(convex))


KIND = Kind(verify, [RATE])
