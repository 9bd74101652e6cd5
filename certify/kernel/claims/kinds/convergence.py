"""Every run tends to one equilibrium."""

from collections.abc import Iterator, Sequence
from typing import Any

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.principles.attraction import Contracting, Settling, velocity_at
from certify.kernel.claims.principles.decrease import arrive, onwards
from certify.kernel.claims.principles.recurrence import Recurrence
from certify.kernel.claims.principles.safety import Held
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.statement import Bounds
from certify.kernel.claims.wording import for_all_constants
from certify.kernel.errors import Rejected, expect, expect_table
from certify.kernel.expressions.numbers import write_number
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import Phrase, between, formula, named, number, relation, words
from certify.kernel.theorems.propositions import And, Fact, ForAll, Proposition, fact

PRINCIPLES: dict[str, type[Contracting | Settling]] = {"contraction": Contracting, "lyapunov": Settling}


def confirm(claim: Runs, held: Held, checker: Checker, proof: object) -> Finding:
    name = "contraction" if "contraction" in expect(proof, dict, "converges") else "lyapunov"
    hints = expect_table(proof, "converges", ("chain", name, "goals"))
    _, zone, time = arrive(claim, held, checker, hints["chain"])
    principle = PRINCIPLES[name](claim.dynamics, hints[name])
    discharge(checker, principle.obligations(zone.goal()), hints["goals"])
    limit = principle.limit()
    ends = {name: limit[name] for name in claim.statement.field}
    facts: dict[str, Any] = {"equilibrium": {name: list(map(str, pair)) for name, pair in ends.items()}}
    parts = [_tends_to(claim, ends)]
    if isinstance(principle, Contracting):
        sentence, speed = _speed(principle, onwards(claim.dynamics, time))
        parts.append(sentence)
        facts["contraction"] = speed | {"from": write_number(time)}
    conclusion = for_all_constants(claim.statement, And([ForAll(claim.runs(), part) for part in parts]))
    return Finding(Verdict.PROVED, [conclusion], facts)


def _tends_to(claim: Runs, ends: dict[str, Bounds]) -> Fact:
    rows = [relation(named(n), "=", a) if a == b else between(a, named(n), b) for n, (a, b) in ends.items()]
    scope = "all runs with these constants" if claim.statement.family else "all runs"
    return fact("it tends to an equilibrium, the same for {scope}, with", rows, scope=scope)


def _speed(contraction: Contracting, since: Phrase) -> tuple[Fact, dict[str, str]]:
    norm, gap = contraction.frame.size(contraction.euclidean), contraction.gap
    if isinstance(contraction.dynamics, Flow):
        span, factor = words("each unit of time"), formula("exp(-gap)", gap=number(gap))
        speed = {"decay": write_number(gap)}
    else:
        span, factor, speed = words("each step"), number(1 - gap), {"factor": write_number(1 - gap)}
    text = "{since}, {span} multiplies its distance from that equilibrium by at most {factor}"
    sentence = fact(text + ", where the size of {x} is", [norm], since=since, span=span, factor=factor)
    return sentence, speed | {"norm": str(norm)}


def never_settles(claim: Runs, recurrences: Sequence[Recurrence]) -> Iterator[Obligation]:
    """The one point is no equilibrium, or the two are different points for the same constants."""
    system, first, last = claim.system, recurrences[0], recurrences[-1]
    yield from claim.setup()
    if len(recurrences) == 1:
        squares = [move**2 for move in velocity_at(claim.dynamics, system.state).values()]
        yield Obligation(Key("moves"), Role.SUPPORT, first.on.about(sum(squares[1:], squares[0]), True))
        return
    boxes = {name: (first.box[index], last.box[index]) for name, index in system.coordinate_of.items()}
    apart = [name for name in sorted(system.state) if max(boxes[name])[0] > min(boxes[name])[1]]
    if not apart or any(boxes[name][0] != boxes[name][1] for name in claim.statement.family):
        raise Rejected("the two boxes meet, or have different constants")
    low, high = system.ends[apart[0]]
    yield Obligation(Key("apart"), Role.SUPPORT, first.on.about(high - low, True))


def refute(claim: Runs, checker: Checker, proof: object) -> Finding:
    hints = expect_table(proof, "converges", ("recurrences", "goals"))
    if len(tables := expect(hints["recurrences"], list, "recurrences")) not in (1, 2):
        raise Rejected("one or two recurrences are needed")
    recurrences = [Recurrence(claim, table) for table in tables]
    discharge(checker, never_settles(claim, recurrences), hints["goals"])
    conclusion: list[Proposition] = []
    points = ["a point that is no equilibrium"] if len(tables) == 1 else ["a point", "another point"]
    for point, recurrence, table in zip(points, recurrences, tables, strict=True):
        discharge(checker, recurrence.obligations(), table.get("goals", {}))
        conclusion.append(recurrence.proposition(point))
    facts = {"failure": "the runs have no common limit", "recurrences": [each.to_json() for each in recurrences]}
    which = " with these constants" if claim.statement.family else ""
    apart = fact("the runs{which} have no common limit", which=which)
    return Finding(Verdict.REFUTED, [*conclusion, apart], facts)
