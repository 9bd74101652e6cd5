"""Runs from the start are safe, and perhaps reach a goal or converge."""

from typing import Any

from certify.kernel.claims.dynamics import RATE
from certify.kernel.claims.principles.orbit import Orbit
from certify.kernel.claims.principles.safety import confine
from certify.kernel.claims.runs import AVOID, CONVERGES, GOAL, START, STEPS, UNTIL_EXIT, Runs, is_safe
from certify.kernel.claims.statement import Kind, Statement
from certify.kernel.errors import Rejected, expect_table, quote
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import words
from certify.kernel.theorems.propositions import Fact, Not, Proposition, fact

from . import convergence, goal

CONFIRM = {"goal": goal.confirm, "converges": convergence.confirm}
REFUTE = {"goal": goal.refute, "converges": convergence.refute}


def assertion(claim: Runs) -> Proposition:
    """The part of the claim that is about safety."""
    return claim.every_run(Fact(is_safe(claim.statement)))


def _refutation(claim: Runs, checker: Checker, proof: dict[str, Any]) -> Finding:
    hints = expect_table(proof["run"], "run", ("from", "fails"), ("constants", "parameters", "steps", "pace"))
    orbit = Orbit(claim, checker, hints)
    verdict, failure = Verdict.REFUTED, "is outside {T}"
    if hints["fails"] == "undefined" and orbit.steps != claim.steps:
        verdict, failure = Verdict.UNDEFINED, "is at a point of {T} where the system is undefined"
        orbit.require_undefined()
    elif hints["fails"] == "leaves" and not claim.until_exit:
        orbit.require_outside()
    elif type(hints["fails"]) is int and 1 <= hints["fails"] <= len(claim.avoid):
        failure = "is in the avoided set"
        orbit.require_inside(claim.avoid[hints["fails"] - 1].shape)
    else:
        raise Rejected(f"a run cannot refute this claim by {quote(hints['fails'])}")
    if proof["verdict"] != verdict:
        raise Rejected(f"this run needs the verdict {verdict}")
    run = words("a {noun} from {origin}", noun=claim.noun, origin=claim.origin())
    event = words("at {moment}, {run} " + failure, moment=orbit.moment(orbit.steps), run=run)
    conclusion: list[Proposition] = [Not(assertion(claim))] if verdict is Verdict.REFUTED else []
    conclusion.append(fact("{event}. That {noun} has", orbit.description(), event=event, noun=claim.noun))
    return Finding(verdict, conclusion, {"run": orbit.to_json(), "failure": str(event)})


def claimed_parts(claim: Runs) -> list[str]:
    return [name for name, is_claimed in (("goal", claim.goal), ("converges", claim.converges)) if is_claimed]


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    expect_table(statement.claim, "claim", ("kind",), ("rate", "steps", "converges", "until_exit"))
    claim = Runs(statement, checker.check_time)
    parts = claimed_parts(claim)
    if "run" in proof:
        return _refutation(claim, checker, expect_table(proof, "proof", ("verdict", "run")))
    if proof.get("verdict") == Verdict.REFUTED:
        for name in parts:
            if name in proof:
                return REFUTE[name](claim, checker, expect_table(proof, "proof", ("verdict", name))[name])
    if proof.get("verdict") != Verdict.PROVED:
        raise Rejected(f"unknown verdict {quote(proof.get('verdict'))}")
    expect_table(proof, "proof", ("verdict", "safety", *parts))
    held = confine(claim, checker, proof["safety"])
    findings = [CONFIRM[name](claim, held, checker, proof[name]) for name in parts]
    conclusion = [assertion(claim), *(proposition for found in findings for proposition in found.conclusion)]
    facts = {key: value for found in findings for key, value in found.facts.items()}
    return Finding(Verdict.PROVED, conclusion, facts, [each for found in findings for each in found.corollaries])


KIND = Kind(verify, [RATE, START, AVOID, GOAL, STEPS, CONVERGES, UNTIL_EXIT])
