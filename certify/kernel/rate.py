"""Which rates are safe: a bracket, all of them, or none. Each comes down to trapping claims."""

from typing import Any

from .checker import Checker
from .errors import InputError, Rejected, expect, expect_table
from .finding import Finding, Verdict
from .numbers import read_number, write_number
from .statement import Statement
from .system import Obligation, Role, System, discharge
from .trapping import Trapping


def at_rate(statement: Statement, rate: str | None) -> Statement:
    """The trapping claim for one rate, or for the flow."""
    claim = {"kind": "trapping", "strict": statement.claim["strict"]}
    return statement.replace(claim=claim if rate is None else claim | {"rate": rate})


def at_rest(system: System) -> list[Obligation]:
    """F is 0 on all of T. Nothing else lets every rate work, as T is bounded."""
    return [
        Obligation(f"rest {name} {side}", Role.SUPPORT, system.on_region.about(sign * node, False))
        for name, node in system.field.items()
        for side, sign in (("low", 1), ("high", -1))
    ]


def no_return(flow: Trapping, label: str) -> list[Obligation]:
    """The inequality of the goal `label` has a concave slack, so a ray that leaves through it does not come back."""
    return [o for o in flow.convex() if label == f"inward constraint {o.label.split()[1]}"]


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    if statement.form != "dynamics":
        raise InputError("only [dynamics] has a rate")
    extent = statement.claim.get("safe_rates")
    if extent not in ("bracketed", "all", "some"):
        raise Rejected("claim.safe_rates must be bracketed, all or some")
    ends = ["proved_rate", "refuted_rate"] * (extent == "bracketed")
    claim = expect_table(statement.claim, "claim", ["kind", "strict", "safe_rates", *ends])
    facts = {"safe_rates": extent, "proved_rate": None, "refuted_rate": None}

    def decide(rate: str | None, key: str, *verdicts: Verdict) -> tuple[Trapping, Finding]:
        if expect(proof[key], dict, key).get("verdict") not in verdicts:
            raise Rejected(f"{key} needs the verdict {verdicts[0]}")
        trapping = Trapping(at_rate(statement, rate))
        return trapping, (trapping.confirm if Verdict.PROVED in verdicts else trapping.refute)(checker, proof[key])

    if extent == "some":
        expect_table(proof, "proof", ("flow", "goals"))
        flow, failure = decide(None, "flow", Verdict.REFUTED, Verdict.UNDEFINED)
        discharge(checker, no_return(flow, proof["flow"]["goal"]), proof["goals"])
        conclusion = ["No positive rate makes T trapping, because the claim for the flow fails.", *failure.conclusion]
        return Finding(failure.verdict, conclusion, [], failure.facts | facts | {"safe_rates": "none"})
    if extent == "all":
        expect_table(proof, "proof", ("safe", "goals"))
        trapping, safe = decide("1", "safe", Verdict.PROVED)
        discharge(checker, at_rest(trapping.system), proof["goals"])
        conclusion = [*safe.conclusion, "F is 0 on all of T, so the same holds for every positive rate."]
        return Finding(Verdict.PROVED, conclusion, [], facts)
    expect_table(proof, "proof", ("safe", "unsafe"))
    low, high = (write_number(read_number(claim[end])) for end in ends)
    safe, unsafe = decide(low, "safe", Verdict.PROVED)[1], decide(high, "unsafe", Verdict.REFUTED)[1]
    if safe.facts["convex"]:
        summary = f"T is convex, so every positive rate up to {low} is safe, and no rate from {high} up is."
    else:
        summary = "T is not shown to be convex, so nothing follows about any other rate."
    conclusion = [f"The rate {low} is safe:", *(f"    {line}" for line in safe.conclusion)]
    conclusion += [f"The rate {high} is not:", *(f"    {line}" for line in unsafe.conclusion), summary]
    facts |= {"proved_rate": low, "refuted_rate": high}
    return Finding(Verdict.PROVED, conclusion, safe.corollaries, safe.facts | unsafe.facts | facts)
