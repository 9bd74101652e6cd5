"""Every run tends to one equilibrium."""

from collections.abc import Iterator, Sequence
from typing import Any

from flint import fmpq

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.principles.attraction import Contracting, Settling, velocity_at
from certify.kernel.claims.principles.decrease import arrive
from certify.kernel.claims.principles.recurrence import Recurrence
from certify.kernel.claims.principles.safety import Held
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.wording import ranges
from certify.kernel.errors import Rejected, expect, expect_table
from certify.kernel.expressions.numbers import ONE, write_number
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import Phrase, formula, number, words
from certify.kernel.theorems.propositions import Fact, Not, Proposition, fact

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
    parts = [fact("{tends}, with", ranges(ends), tends=_tends_to(claim))]
    if isinstance(principle, Contracting):
        sentence, speed = _speed(claim, principle, time)
        parts.append(sentence)
        facts["contraction"] = speed | {"from": write_number(time)}
    return Finding(Verdict.PROVED, [claim.every_run(*parts)], facts)


def assertion(claim: Runs) -> Proposition:
    return claim.every_run(Fact(_tends_to(claim)))


def _tends_to(claim: Runs) -> Phrase:
    courses = " and courses" if claim.statement.ranged else ""
    constants = " with these constants" if claim.statement.family else ""
    return words(f"tends to an equilibrium, the same for all {claim.noun}s{courses}{constants}")


def _speed(claim: Runs, contraction: Contracting, time: fmpq) -> tuple[Fact, dict[str, str]]:
    norm, gap = contraction.frame.size(contraction.euclidean), contraction.gap
    if isinstance(claim.dynamics, Flow):
        span, factor, speed = "unit of time", formula("exp(-gap)", gap=number(gap)), {"decay": write_number(gap)}
    else:
        span, factor, speed = "step", number(1 - gap), {"factor": write_number(1 - gap)}
    text = "approaches that equilibrium from {unit} {time} on: each {span} multiplies the distance by at most {factor}"
    sentence = fact(text + ", in the norm", [norm], unit=claim.unit, time=time, span=span, factor=factor)
    return sentence, speed | {"norm": str(norm)}


def never_settles(claim: Runs, recurrences: Sequence[Recurrence]) -> Iterator[Obligation]:
    """The one point is no equilibrium, or the two are different points for the same constants."""
    system, first, last = claim.system, recurrences[0], recurrences[-1]
    yield from claim.setup()
    if len(recurrences) == 1:
        squares = [(ONE, move**2) for move in velocity_at(claim.dynamics, system.state).values()]
        yield Obligation(Key("moves"), Role.SUPPORT, first.on.about(system.graph.sum(squares), True))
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
    tables = [expect_table(table, "recurrences", ("recurrence", "goals")) for table in tables]
    recurrences = [Recurrence(claim, table["recurrence"]) for table in tables]
    discharge(checker, never_settles(claim, recurrences), hints["goals"])
    conclusion: list[Proposition] = [Not(assertion(claim))]
    points = ["a point of {start}", "another point of {start}"]
    if len(tables) == 1:
        points = ["a point of {start} that is no equilibrium"]
    for point, recurrence, table in zip(points, recurrences, tables, strict=True):
        discharge(checker, recurrence.obligations(), table["goals"])
        conclusion.append(recurrence.proposition(point))
    facts = {"failure": "the runs have no common limit", "recurrences": [each.to_json() for each in recurrences]}
    return Finding(Verdict.REFUTED, conclusion, facts)
