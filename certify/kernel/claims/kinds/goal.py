"""Every run is in the goal from some step or time on."""

from collections.abc import Iterator

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.principles.decrease import Zone, arrive
from certify.kernel.claims.principles.recurrence import Recurrence
from certify.kernel.claims.principles.safety import Held
from certify.kernel.claims.principles.subset import intersection, lies_in_set
from certify.kernel.claims.runs import Runs
from certify.kernel.errors import Rejected, expect_table
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.operators import Regularity
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.propositions import Not, Proposition, fact


def in_goal(claim: Runs, zone: Zone) -> Iterator[Obligation]:
    return lies_in_set(Key("goal"), claim.system.state, claim.goal, zone.goal())


def circles(claim: Runs, zone: Zone) -> Iterator[Obligation]:
    """The conditions of Poincare-Bendixson: a smooth flow in the plane, with no equilibrium in the zone."""
    system, on = claim.system, zone.goal()
    if not isinstance(claim.dynamics, Flow) or len(system.state) != 2 or claim.statement.ranged:
        raise Rejected("a periodic orbit needs a flow in two variables, with no parameter that ranges")
    yield from system.conditions(Key("smooth"), Role.SUPPORT, system.components, on, Regularity.SMOOTH)
    at_rest = on._replace(given=(*(Given(system.field[name], "=") for name in sorted(system.field)), *on.given))
    yield Obligation(Key("moves"), Role.SUPPORT, at_rest.about(-system.graph.one, True))


def assertion(claim: Runs) -> Proposition:
    return claim.every_run(fact("is in the goal from some {unit} on", unit=claim.unit))


def confirm(claim: Runs, held: Held, checker: Checker, proof: object) -> Finding:
    hints = expect_table(proof, "goal", ("chain", "goals"), ("periodic",))
    _, zone, time = arrive(claim, held, checker, hints["chain"])
    discharge(checker, in_goal(claim, zone), hints["goals"])
    conclusion = claim.every_run(fact("is in the goal from {unit} {time} on", unit=claim.unit, time=time))
    corollaries = []
    if "periodic" in hints:
        discharge(checker, circles(claim, zone), hints["periodic"])
        orbit = "tends to a periodic orbit that lies in the goal and is not an equilibrium. Their orbits may differ"
        corollaries.append(claim.every_run(fact(orbit)))
    facts = {"arrival": write_number(time), "periodic": "periodic" in hints}
    return Finding(Verdict.PROVED, [conclusion], facts, corollaries)


def stays_away(claim: Runs, recurrence: Recurrence) -> Iterator[Obligation]:
    yield from claim.setup()
    yield from recurrence.obligations()
    for k, cell in enumerate(claim.goal, 1):
        if (both := intersection(recurrence.on, cell.goal)) is not None:
            yield Obligation(Key("outside", (k,)), Role.SUPPORT, both.about(-claim.system.graph.one, True))


def refute(claim: Runs, checker: Checker, proof: object) -> Finding:
    hints = expect_table(proof, "goal", ("recurrence", "goals"))
    recurrence = Recurrence(claim, hints["recurrence"])
    discharge(checker, stays_away(claim, recurrence), hints["goals"])
    facts = {"failure": "a run is outside the goal again and again", "recurrences": [recurrence.to_json()]}
    example = recurrence.proposition("a point of {start} outside the goal")
    return Finding(Verdict.REFUTED, [Not(assertion(claim)), example], facts)
