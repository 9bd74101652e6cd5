"""Which rates are safe: a bracket, all of them, or none. Each comes down to trapping claims."""

from typing import Any

from certify.kernel.errors import InputError, Rejected, expect, expect_table
from certify.kernel.expressions.numbers import read_canonical, write_number
from certify.kernel.goals.checker import Checker

from .finding import Finding, Verdict
from .statement import Statement
from .system import Obligation, Role, System, discharge
from .trapping import Trapping
from .witness import falsify


def at_rate(statement: Statement, rate: str | None, strict: bool = False) -> Statement:
    """The trapping claim for one rate, or for the flow. It is strict if the statement is, or if `strict` is set."""
    claim = {"kind": "trapping", "strict": strict or statement.claim["strict"]}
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
    if not label.startswith("inward constraint "):
        return []
    return [o for o in flow.convex() if o.label.split()[1] == label.split()[2]]


def require_curving_away(checker: Checker, flow: Trapping, proof: dict[str, Any]) -> None:
    """At the witness the slack is strictly concave along F, so even a step along the tangent leaves T."""
    system, graph, count = flow.system, flow.system.graph, len(flow.system.coordinates)
    numbers = [k for k in system.curved if proof["goal"] == f"inward constraint {k + 1}"]
    if not numbers:
        raise Rejected("a tangent needs a curved constraint")
    ray = {name: x + graph.variable(count) * system.field[name] for name, x in system.state.items()}
    (slack,) = system.at([flow.statement.constraints[numbers[0]].slack()], ray)
    (bend,) = graph.substitute([graph.partial(graph.partial(slack, count), count)], {count: graph.node(0)})
    falsify(checker, next(o.goal for o in flow.core() if o.label == proof["goal"]), proof["witness"], [(-bend, True)])


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    if statement.form != "dynamics":
        raise InputError("only [dynamics] has a rate")
    extent = statement.claim.get("safe_rates")
    if extent not in ("bracketed", "all", "some"):
        raise Rejected("claim.safe_rates must be bracketed, all or some")
    ends = ["proved_rate", "refuted_rate"] * (extent == "bracketed")
    claim = expect_table(statement.claim, "claim", ["kind", "strict", "safe_rates", *ends])
    expect(claim["strict"], bool, "claim.strict")
    facts = {"safe_rates": extent, "proved_rate": None, "refuted_rate": None}

    def decide(rate: str | None, key: str, *verdicts: Verdict) -> tuple[Trapping, Finding]:
        if expect(proof[key], dict, key).get("verdict") not in verdicts:
            raise Rejected(f"{key} needs the verdict {verdicts[0]}")
        trapping = Trapping(at_rate(statement, rate, strict=key == "tangent"))
        return trapping, (trapping.confirm if Verdict.PROVED in verdicts else trapping.refute)(checker, proof[key])

    if extent == "some":
        key = "tangent" if "tangent" in proof else "flow"
        expect_table(proof, "proof", (key, "goals"))
        flow, failure = decide(None, key, Verdict.REFUTED, Verdict.UNDEFINED)
        discharge(checker, no_return(flow, proof[key]["goal"]), proof["goals"])
        conclusion = [
            "No positive rate makes T trapping, because this claim about the flow fails.",
            *failure.conclusion,
        ]
        if key == "tangent":
            require_curving_away(checker, flow, proof[key])
            conclusion.append("The boundary curves away from F there, so every step from that point leaves T.")
        return Finding(failure.verdict, conclusion, [], failure.facts | facts | {"safe_rates": "none"})
    if extent == "all":
        expect_table(proof, "proof", ("safe", "goals"))
        trapping, safe = decide("1", "safe", Verdict.PROVED)
        discharge(checker, at_rest(trapping.system), proof["goals"])
        conclusion = [*safe.conclusion, "F is 0 on all of T, so the same holds for every positive rate."]
        return Finding(Verdict.PROVED, conclusion, [], facts)
    expect_table(proof, "proof", ("safe", "unsafe"))
    low, high = (write_number(read_canonical(claim[end])) for end in ends)
    safe, unsafe = decide(low, "safe", Verdict.PROVED)[1], decide(high, "unsafe", Verdict.REFUTED)[1]
    if safe.facts["convex"]:
        summary = f"T is convex, so every positive rate up to {low} is safe, and no rate from {high} up is."
    else:
        summary = "T is not shown to be convex, so nothing follows about any other rate."
    conclusion = [f"The rate {low} is safe:", *(f"    {line}" for line in safe.conclusion)]
    conclusion += [f"The rate {high} is not:", *(f"    {line}" for line in unsafe.conclusion), summary]
    facts |= {"proved_rate": low, "refuted_rate": high}
    return Finding(Verdict.PROVED, conclusion, safe.corollaries, safe.facts | unsafe.facts | facts)
