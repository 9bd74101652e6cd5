"""Evidence that a goal is false: a point, or a short segment along which something changes sign."""

from collections.abc import Iterable
from typing import Any

from certify.kernel.errors import Rejected, expect, expect_table
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.arithmetic import Arithmetic
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import read_number, write_number
from certify.kernel.expressions.operators import Condition
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box, Given, Goal
from certify.kernel.goals.rules import replay

from .system import DEFAULT_PROOF, System


def vanishing_parts(node: Node) -> list[Node]:
    """Nodes whose zeros are zeros of `node`, wherever it is defined."""
    parts = {node}
    for part in reversed(ordered([node])):
        scaled = part.op is op.SUM and len(part.args) == 1 and part.data[0] == 0
        if part in parts and (scaled or part.op in (op.ABS, op.MUL) or isinstance(part.op, op.NaturalPower | op.Root)):
            parts.update(part.args)
    return [part for part in ordered([node]) if part in parts]


def falsify(checker: Checker, goal: Goal, hint: object, also: Iterable[Condition] = ()) -> Box:
    """Returns a box with a point in it where `goal` is false and the conditions `also` hold."""
    witness = expect_table(hint, "witness", ("point",), ("to", "steps", "zero"))
    if "zero" in witness:  # a further hypothesis only makes a counterexample harder to give
        goal = goal._replace(given=(*goal.given, Given(goal.read(witness["zero"]), "=")))
    start = {goal.coordinate(name): read_number(text) for name, text in expect(witness["point"], dict, "point").items()}
    end = start | {
        goal.coordinate(name): read_number(text) for name, text in expect(witness.get("to", {}), dict, "to").items()
    }
    if len(start) != len(goal.box) or not all(
        low <= p[i] <= high for p in (start, end) for i, (low, high) in enumerate(goal.box)
    ):
        raise Rejected("the witness is not a point of the box")
    ends = [tuple((point[i], point[i]) for i in range(len(start))) for point in (start, end)]
    hull = tuple((min(start[i], end[i]), max(start[i], end[i])) for i in range(len(start)))

    def has_zero(A: Arithmetic, nodes: list[Node]) -> bool:
        first, second = (checker.program(tuple(nodes)).enclose(A, point) for point in ends)
        return any((a[1] <= 0 <= b[0]) or (b[1] <= 0 <= a[0]) for a, b in zip(first, second, strict=True))

    defined = goal.space.graph.conditions([goal.node, *(given.node for given in goal.given)])
    checker.require_signs([*also, *defined], hull, "an expression may be undefined at the witness")
    inequalities = [(node, relation == ">") for node, relation in goal.given if relation != "="]
    checker.require_signs(inequalities, hull, "the witness may be outside the region")
    equalities = [node for node, relation in goal.given if relation == "="]
    if len(equalities) > 1:
        raise Rejected("one segment cannot meet two equations")
    for node in equalities:
        checker.require(lambda A, node=node: has_zero(A, vanishing_parts(node)), "the witness may be off the boundary")  # type: ignore[misc]
    if "steps" in witness or equalities or not goal.strict or ends[0] == ends[1]:
        replay(
            checker,
            Goal(goal.space, -goal.node, not goal.strict, hull, goal.given),
            witness.get("steps", DEFAULT_PROOF),
            "witness",
        )
    else:
        checker.require(lambda A: has_zero(A, vanishing_parts(goal.node)), "nothing changes sign along the witness")
    return hull


def locate(system: System, hull: Box) -> dict[str, Any]:
    """The exact value of each variable and parameter at a witness, or the ends of its segment."""
    located: dict[str, Any] = {}
    for name, index in system.coordinate_of.items():
        bounds = (
            (system.statement.region | system.statement.ranged | system.statement.family)[name]
            if name not in system.index
            else None
        )
        values = []
        for value in dict.fromkeys(hull[index]):
            if name in system.index:
                values.append(write_number(value))
            elif bounds is None:
                values.append(write_number(value / (1 - value)))
            elif value in (0, 1):
                values.append(str(bounds[value == 1]))
            else:
                parts = zip((1 - value, value), bounds, strict=True)
                values.append(" + ".join(f"{write_number(w)}*({end})" for w, end in parts if end.text != "0"))
        located[name] = values[0] if len(values) == 1 else values
    return located
