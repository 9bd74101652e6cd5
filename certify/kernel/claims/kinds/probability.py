"""With at least some probability, a noisy run stays in T and out of the avoided set."""

from collections.abc import Iterator
from typing import Any

from certify.kernel.claims.dynamics import RATE, update_formula
from certify.kernel.claims.laws import LAWS, NOISE
from certify.kernel.claims.noise import SCHEDULE, NoisyRuns, without_noise
from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.principles.expectation import risk
from certify.kernel.claims.principles.start import require_inhabited
from certify.kernel.claims.runs import AVOID, START, STEPS, UNTIL_EXIT, is_point, is_safe, start_of
from certify.kernel.claims.statement import Entry, Kind, Statement, fixed_quantity
from certify.kernel.claims.wording import for_all_constants
from certify.kernel.errors import InputError, Rejected, expect, expect_table
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import ONE, ZERO, read_canonical
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import formula, named, number, relation, words
from certify.kernel.theorems.propositions import Domain, ForAll, Proposition, fact

from . import runs as sure

PROBABILITY = fixed_quantity("claim.probability")
ASKED = ("rate", "schedule", "steps", "until_exit")


def at_worst(statement: Statement) -> Statement:
    """The claim about runs in which an adversary chooses each noise within its bounds."""
    ranges: dict[str, tuple[Term, ...]] = {}
    for draw in statement.get(NOISE) or ():
        if not LAWS[draw.law].is_bounded or statement.get(SCHEDULE) is not None:
            raise Rejected("a claim holds surely only with bounded noise and a fixed rate")
        ranges |= dict.fromkeys(draw.names, draw.arguments if draw.law == "uniform" else (number(ZERO), number(ONE)))
    return without_noise(statement, ranges)


def is_probability(runs: NoisyRuns, probability: Term) -> Iterator[Obligation]:
    system = runs.system
    value = system.expression(PROBABILITY.place, probability)
    yield from system.conditions(Key("probability"), Role.SETUP, [value], system.on_box)
    for k, side in enumerate((value.node, 1 - value.node), 1):
        key = Key("probability", (k,), place=PROBABILITY.place)
        yield Obligation(key, Role.SETUP, system.on_box.about(side, False), "must be between 0 and 1")


def obligations(runs: NoisyRuns, probability: Term, checker: Checker, hints: dict[str, Any]) -> Iterator[Obligation]:
    """Without barriers, these need the proof of `at_worst` beside them."""
    yield from is_probability(runs, probability)
    if "surely" in hints:
        yield from runs.setup()
    else:
        bound: Node = yield from risk(runs, checker, hints)
        allowed = 1 - runs.system.lower(PROBABILITY.place, probability)
        yield Obligation(Key("risk"), Role.SUPPORT, runs.system.on_box.about(allowed - bound, False))


def confirm(statement: Statement, probability: Term, proof: dict[str, Any], checker: Checker) -> Proposition:
    if proof.get("verdict") != Verdict.PROVED:
        raise Rejected("this proof needs the verdict proved")
    runs = NoisyRuns(statement, checker.check_time)
    if "surely" in proof:
        expect_table(proof, "proof", ("verdict", "goals", "surely"))
        if sure.verify(at_worst(statement), expect(proof["surely"], dict, "surely"), checker).verdict != Verdict.PROVED:
            raise Rejected("the claim is not proved for the worst noise")
    else:
        expect_table(proof, "proof", ("verdict", "goals", "barriers", "anchor"), ("size", "inside"))
        require_inhabited(runs, checker, proof)
    discharge(checker, obligations(runs, probability, checker, proof), proof["goals"])
    return assertion(statement, probability)


def assertion(statement: Statement, probability: Term) -> Proposition:
    start = statement.get(START) or []
    is_one_run = len(start) == 1 and is_point(statement, start[0])
    step = update_formula(statement.get(SCHEDULE) or statement.get(RATE))
    run = words("the run of {step} from {origin}", step=step, origin="the start" if is_one_run else "that point")
    if statement.get(SCHEDULE):
        run = words("{run}, with {first} at the first step,", run=run, first=relation(named("t"), "=", number(ZERO)))
    chance = words("{p}" if probability == number(ONE) else "at least {p}", p=probability)
    body: Proposition = fact("with probability {chance}, {run} {safe}", chance=chance, run=run, safe=is_safe(statement))
    if statement.ranged:
        choice = "way to choose the parameters of each step from the past, before its noise is drawn"
        body = ForAll(Domain(words(choice)), body)
    if not is_one_run:
        body = ForAll(Domain(words("point of {start}", start=start_of(statement))), body)
    return for_all_constants(statement, body)


def stated_probability(statement: Statement) -> Term:
    if (probability := statement.get(PROBABILITY)) is None:
        raise InputError("claim: give a probability, such as probability = 0.999, or find one with `certify risk`")
    return probability


def _verify_probability(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    expect_table(statement.claim, "claim", ("kind", "probability"), ASKED)
    probability = stated_probability(statement)
    return Finding(Verdict.PROVED, [confirm(statement, probability, proof, checker)], {"probability": str(probability)})


def complement(text: object) -> Term:
    chance = read_canonical(text)
    return number(ONE) if chance == 0 else formula("1 - risk", risk=number(chance))


def _verify_risk(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    text = expect_table(statement.claim, "claim", ("kind", "risk"), ASKED)["risk"]
    steps, probability = statement.get(STEPS), complement(text)
    failure = f"failing by step {steps}" if steps else "ever failing"
    headline = words("the probability of {failure} is at most {risk}", failure=failure, risk=read_canonical(text))
    conclusion = confirm(statement, probability, proof, checker)
    return Finding(Verdict.PROVED, [conclusion], {"risk": text, "probability": str(probability)}, headline=headline)


_ENTRIES: list[Entry[Any]] = [NOISE, RATE, SCHEDULE, START, AVOID, STEPS, UNTIL_EXIT]
KIND = Kind(_verify_probability, [*_ENTRIES, PROBABILITY])
RISK = Kind(_verify_risk, _ENTRIES, asked=ASKED)
