"""The four trapping claims: their obligations, their refutation, and what follows from them."""

from collections.abc import Iterator, Mapping
from typing import Any

from certify.kernel.errors import InputError, Rejected, expect, expect_table, quote
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import ONE
from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal

from .finding import Finding, Verdict
from .statement import Statement
from .system import Obligation, Role, System, discharge
from .witness import falsify, locate


class Trapping:
    def __init__(self, statement: Statement) -> None:
        claim = expect_table(statement.claim, "claim", ("kind", "strict"), ("rate",))
        if statement.form == "utilities":
            raise InputError("a file with [utilities] has no dynamics to trap; use `certify qos`")
        if statement.form == "map" and statement.rate is not None:
            raise InputError("claim.rate: a [map] is the next state itself and takes no rate")
        self.strict = expect(claim["strict"], bool, "claim.strict")
        self.is_flow = statement.form == "dynamics" and statement.rate is None
        self.statement, self.system = statement, System(statement)

    def setup(self) -> Iterator[Obligation]:
        yield from self.system.well_formed()
        if self.statement.rate is not None:
            yield from self.system.positive("claim.rate", self.statement.rate)

    def core(self) -> Iterator[Obligation]:
        """The obligations that need no hints."""
        system = self.system
        yield from self.setup()
        yield from system.defined()
        if self.is_flow:
            for k in range(len(system.slacks)):
                yield from self.smooth_where_active(k)
            yield from self.points_inward("inward", Role.CLAIM, system.field, self.strict)
            if not self.strict:
                yield from system.conditions(
                    "lipschitz", Role.SUPPORT, system.field_terms, system.on_region, Regularity.LIPSCHITZ
                )
        else:
            yield from system.contains(
                "step", Role.CLAIM, self.next_state(), system.on_region._replace(strict=self.strict)
            )

    def next_state(self) -> dict[str, Node]:
        if self.statement.rate is None:
            return self.system.field
        rate = self.system.lower("claim.rate", self.statement.rate)
        return {name: x + rate * self.system.field[name] for name, x in self.system.state.items()}

    def active(self, k: int) -> Goal:
        goal = self.system.on_region
        return goal._replace(given=(*goal.given[:k], Given(goal.given[k].node, "="), *goal.given[k + 1 :]))

    def smooth_where_active(self, k: int) -> Iterator[Obligation]:
        where = f"region.constraints[{k + 1}]"
        terms = {where: self.system.slack_terms[where]}
        return self.system.conditions(f"smooth {k + 1}", Role.SUPPORT, terms, self.active(k), Regularity.SMOOTH)

    def points_inward(self, prefix: str, role: Role, field: Mapping[str, Node], strict: bool) -> Iterator[Obligation]:
        system = self.system
        for name in system.state:
            index, bounds = system.coordinate_of[name], self.statement.region[name]
            for end, (side, relation, inward) in enumerate([("low", ">=", field[name]), ("high", "<=", -field[name])]):
                face = system.on_region.about(inward, strict).within({index: (system.on_box.box[index][end],) * 2})
                yield Obligation(f"{prefix} {name} {side}", role, face, f"{name} {relation} {bounds[end]}")
        for k, normal in enumerate(system.normals):
            inward = system.graph.sum([system.graph.scaled_product([d, field[name]]) for name, d in normal.items()])
            yield Obligation(
                f"{prefix} constraint {k + 1}",
                role,
                self.active(k).about(inward, strict),
                self.statement.constraints[k],
            )

    @property
    def needs_qualification(self) -> bool:
        return self.is_flow and not self.strict and bool(self.system.curved)

    def nonempty(self, checker: Checker, hint: object) -> Iterator[Obligation]:
        point = self.system.read_vector(checker, hint, "inside")
        return self.system.contains("inside", Role.SUPPORT, point, self.system.on_box._replace(strict=False))

    def qualified(self, checker: Checker, hint: object) -> Iterator[Obligation]:
        """Some direction points strictly inward at each boundary point, so the constraints are not degenerate."""
        return self.points_inward("direction", Role.SUPPORT, self.system.read_vector(checker, hint, "direction"), True)

    def convex(self) -> Iterator[Obligation]:
        """Each slack is concave on the box: its second derivative along any direction (_1, _2, ...) is <= 0."""
        system, graph = self.system, self.system.graph
        count = len(system.coordinates)
        free = {name: count + len(system.state) + k for k, name in enumerate(sorted(system.state))}
        direction = {index: graph.variable(index - len(free)) for index in free.values()}
        back = {index: system.state[name] for name, index in free.items()}
        goal = system.on_box._replace(box=system.on_box.box + ((-ONE, ONE),) * len(free))
        for k in system.curved:
            where = f"region.constraints[{k + 1}]"
            terms = {where: system.slack_terms[where]}
            yield from system.conditions(f"convex {k + 1}", Role.SUPPORT, terms, system.on_box, Regularity.SMOOTH)
            (slack,) = system.at(terms.values(), {name: graph.variable(index) for name, index in free.items()})
            (bend,) = graph.substitute([graph.along(graph.along(slack, direction), direction)], back)
            yield Obligation(f"convex {k + 1}", Role.SUPPORT, goal.about(-bend, False))

    def confirm(self, checker: Checker, proof: object) -> Finding:
        needed = ["verdict", "goals", *["inside"] * bool(self.system.slacks), *["direction"] * self.needs_qualification]
        hints = expect_table(proof, "proof", needed, ["convex"])
        shown_convex = expect(hints.get("convex", False), bool, "convex")

        def obligations() -> Iterator[Obligation]:
            yield from self.core()
            if self.system.slacks:
                yield from self.nonempty(checker, hints["inside"])
            if self.needs_qualification:
                yield from self.qualified(checker, hints["direction"])
            if shown_convex:
                yield from self.convex()

        discharge(checker, obligations(), hints["goals"])
        convex = shown_convex or not self.system.curved
        return Finding(Verdict.PROVED, self.assertion(), self.corollaries(convex), {"convex": convex})

    def refute(self, checker: Checker, proof: object) -> Finding:
        hints = expect_table(proof, "proof", ("verdict", "goal", "witness"))
        role = Role.DEFINED if hints["verdict"] == Verdict.UNDEFINED else Role.CLAIM
        chosen = next((o for o in self.core() if o.label == hints["goal"] and o.role is role), None)
        if chosen is None:
            raise Rejected(f"the verdict cannot rest on the goal {quote(hints['goal'])}")
        label, _, goal, subject = chosen
        # The witness means what it says only where the statement is well formed and, for a refutation, F is defined.
        premises = [*self.setup(), *(self.system.defined() if role is Role.CLAIM else ())]
        if self.is_flow and label.startswith("inward constraint ") and label.split()[2].isdigit():
            premises += self.smooth_where_active(int(label.split()[2]) - 1)
        point = locate(
            self.system, falsify(checker, goal, hints["witness"], [(o.goal.node, o.goal.strict) for o in premises])
        )
        values = [f"{n} = {v}" if type(v) is str else f"{n} between {v[0]} and {v[1]}" for n, v in point.items()]
        if role is Role.DEFINED:
            failure = f"{subject}, in {label.split()[1]}, is undefined at a point of T"
            if isinstance(subject, Term) and subject.kind == "power":
                failure += " (a negative base needs a fixed integer exponent, and a base of 0 a positive one)"
        elif self.is_flow:
            direction = "does not point strictly inward" if self.strict else "points outward"
            failure = f"F {direction} at a point of T where {subject} is active"
        else:
            failure = f"the step from a point of T does not satisfy {subject}{' strictly' * self.strict}"
        conclusion = [
            "The claim was:",
            *(f"    {line}" for line in self.assertion()),
            f"It is false: {failure}. There:",
        ]
        facts: dict[str, Any] = {"witness": point, "failure": failure, "subject": str(subject)}
        return Finding(Verdict(hints["verdict"]), [*conclusion, *(f"    {value}" for value in values)], [], facts)

    def assertion(self) -> list[str]:
        statement = self.statement
        letter = "G" if statement.form == "map" else "F"
        scope = " For all values of the constants and parameters:" if statement.family or statement.ranged else ""
        step = step_text(statement)
        if not self.is_flow:
            claim = f"for every x in T, {step} satisfies every inequality of T{' strictly' * self.strict}"
        elif self.strict:
            claim = "F points strictly inward wherever an inequality of T is active"
        else:
            claim = "from each point of T, the solution of dx/dt = F(x) exists and stays in T for all t >= 0"
        return [
            *([scope.strip()] if scope else []),
            f"T is not empty, {letter} is defined and continuous on T, and",
            f"{claim}.",
        ]

    def corollaries(self, convex: bool) -> list[str]:
        found = []
        if not self.is_flow:
            found.append("A run that starts in T stays in T for ever.")
        elif self.strict:
            found.append("T traps the flow dx/dt = F(x), and the step x + rate*F(x) for every small enough rate.")
        if convex and self.statement.rate is not None:
            found.append(
                "T is convex, so every smaller positive rate works too, and so does every schedule of such rates."
            )
            if not self.system.slacks:
                found.append("T is a box, so each variable may use its own smaller positive rate.")
        if convex:
            kind = "a fixed point of G" if self.statement.form == "map" else "an equilibrium, a point where F = 0"
            scope = ", for each fixed value of the parameters" * bool(self.statement.ranged)
            found.append(f"T is convex, so it holds {kind}{scope}.")
        return ["For each fixed value of the constants:", *found] if found and self.statement.family else found


def step_text(statement: Statement) -> str:
    if (rate := statement.rate) is None:
        return "G(x)"
    return f"x + ({rate})*F(x)" if rate.parts else f"x + {rate}*F(x)"


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    claim = Trapping(statement)
    if proof.get("verdict") in (Verdict.REFUTED, Verdict.UNDEFINED):
        return claim.refute(checker, proof)
    if proof.get("verdict") == Verdict.PROVED:
        return claim.confirm(checker, proof)
    raise Rejected(f"unknown verdict {quote(proof.get('verdict'))}")
