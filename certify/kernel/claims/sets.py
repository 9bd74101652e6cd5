"""Sets of states. A set is a union of cells, and a cell is the part of the box that meets bounds and constraints."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from certify.kernel.errors import InputError, Rejected, expect, expect_list, expect_table, require_at_most
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.syntax import Inequality, parse_inequality
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.theorems.phrases import named

from .derivatives import is_affine
from .obligations import Key, Obligation, Role, Wall
from .scope import Expression, Scope
from .statement import Bounds, Statement, canonical, read_bounds

MAX_CELLS = 1000
MAX_CONSTRAINTS = 5000  # in all the cells of a set
# Each relation, and how its slack compares with 0.
RELATIONS = {"<=": ">=", ">=": ">=", "<": ">", ">": ">", "==": "="}


class Shape(NamedTuple):
    """A cell as written. A variable that has no bounds here has those of T."""

    bounds: Mapping[str, Bounds]
    constraints: Sequence[Inequality]


class Constraint(NamedTuple):
    number: int
    inequality: Inequality
    slack: Expression

    @property
    def given(self) -> Given:
        return Given(self.slack.node, RELATIONS[self.inequality.relation])


class Cell:
    """`goal` is the template for goals on the cell. Hypothesis k of it is constraint k.

    Rational bounds within the box narrow it. Any other bound becomes a constraint.
    """

    def __init__(self, scope: Scope, place: str, shape: Shape) -> None:
        self.scope, self.shape, self.bounds = scope, shape, dict(scope.statement.region)
        self.ends = {name: scope.ends[name] for name in scope.state}
        self.expressions: list[Expression] = []
        self.is_cut = False
        on_box, inequalities = scope.on_box, list(shape.constraints)
        for name, bounds in sorted(shape.bounds.items()):
            low, high = ends = [scope.expression(f"{place}.{name}[{k}]", end) for k, end in enumerate(bounds, 1)]
            (least, most), a, b = on_box.box[scope.coordinate_of[name]], low.node.rational, high.node.rational
            if name in scope.index and a is not None and b is not None and least <= a <= b <= most:
                on_box = on_box.within({scope.index[name]: (a, b)})
                self.bounds[name], self.ends[name] = bounds, (low.node, high.node)
                self.expressions += ends
            elif low.term == high.term:
                inequalities.append(Inequality(named(name), "==", low.term))
            else:
                inequalities += [Inequality(named(name), ">=", low.term), Inequality(named(name), "<=", high.term)]
        self.constraints = [
            Constraint(k, inequality, scope.expression(f"{place}.constraints[{k}]", inequality.slack()))
            for k, inequality in enumerate(inequalities, 1)
        ]
        self.expressions += [constraint.slack for constraint in self.constraints]
        self.slacks = [constraint.slack.node for constraint in self.constraints]
        self.goal = on_box._replace(given=(*(constraint.given for constraint in self.constraints), *on_box.given))

    @cached_property
    def curved(self) -> list[Constraint]:
        """The constraints that are not affine in the variables."""
        return [constraint for constraint in self.constraints if not is_affine(self.scope, constraint.slack)]

    def walls(self) -> list[Wall]:
        bounds = [wall for name in self.ends for wall in (Wall("low", name), Wall("high", name))]
        return [*bounds, *(Wall("constraint", number=constraint.number) for constraint in self.constraints)]

    def inequality(self, wall: Wall) -> Inequality:
        if wall.number:
            return self.constraints[wall.number - 1].inequality
        low, high = self.bounds[wall.name]
        return Inequality(named(wall.name), *((">=", low) if wall.side == "low" else ("<=", high)))

    def active(self, wall: Wall) -> Goal:
        """The template for goals where the inequality holds as an equation."""
        if wall.number:
            given = list(self.goal.given)
            given[wall.number - 1] = Given(self.slacks[wall.number - 1], "=")
            return self.goal._replace(given=tuple(given))
        index = self.scope.coordinate_of[wall.name]
        low, high = self.goal.box[index]
        return self.goal.within({index: (low, low) if wall.side == "low" else (high, high)})

    def defined(self, key: Key, role: Role) -> Iterator[Obligation]:
        """The cell's expressions are defined on the whole box, which is what principles rest on, unless `is_cut`.

        Then they are defined where the constraints hold that have no conditions.
        """
        on = self.scope.on_box
        if self.is_cut:
            total = [each for each in self.constraints if not any(self.scope.conditions(key, role, [each.slack], on))]
            on = on._replace(given=(*(each.given for each in total), *on.given))
        return self.scope.conditions(key, role, self.expressions, on)

    def read_vector(self, checker: Checker, hint: object, where: str) -> dict[str, Node]:
        """One expression per variable, from a hint, defined on the whole box."""
        scope, texts = self.scope, expect(hint, dict, where)
        if texts.keys() != scope.state.keys():
            raise Rejected(f"{where} needs one expression for each variable")
        vector = {name: scope.on_box.read(text) for name, text in texts.items()}
        constraints = [] if self.is_cut else scope.statement.constraints
        slacks = [scope.lower("region", constraint.slack()) for constraint in constraints]
        formed = [*scope.state.values(), *slacks, *(end for ends in scope.ends.values() for end in ends)]
        known = set(scope.graph.conditions(formed))
        needed = [condition for condition in scope.graph.conditions(vector.values()) if condition not in known]
        checker.require_signs(needed, scope.on_box.box, f"{where} may be undefined")
        return vector


Set = Sequence[Cell]


def numbered(key: Key, cells: Set) -> list[tuple[Key, Cell]]:
    """Each cell with a key of its own."""
    if len(cells) == 1:
        return [(key, cells[0])]
    return [(Key(key.purpose, (*key.about, "cell", k)), cell) for k, cell in enumerate(cells, 1)]


def few_cells(data: object, place: str) -> list[Any]:
    return expect_list(data, place, MAX_CELLS, "sets in a union or a chain")


def read_shapes(data: object, place: str) -> list[Shape]:
    """A list of tables such as {"x": ["0", "1"], "constraints": ["x < y"]}."""
    shapes, count = [], 0
    for table in few_cells(data, place):
        bounds = dict(expect(table, dict, place))
        texts = expect(bounds.pop("constraints", []), list, f"{place}.constraints")
        count += len(texts)
        require_at_most(count, MAX_CONSTRAINTS, "constraints in all its sets together", place)
        constraints = [parse_inequality(text, f"{place}.constraints", tuple(RELATIONS)) for text in texts]
        shapes.append(Shape({name: read_bounds(ends, f"{place}.{name}") for name, ends in bounds.items()}, constraints))
    return shapes


def write_shapes(shapes: Sequence[Shape]) -> list[dict[str, Any]]:
    tables = [{**shape.bounds, "constraints": shape.constraints} for shape in shapes]
    return [{key: canonical(value) for key, value in table.items() if value} for table in tables]


def check_shapes(statement: Statement, shapes: Sequence[Shape], place: str) -> None:
    """A set does not change during a run."""
    if not shapes:
        raise InputError(f"{place} needs a cell")
    for shape in shapes:
        for name, bounds in expect_table(dict(shape.bounds), place, (), statement.region).items():
            for end in bounds:
                statement.require_fixed(end, f"{place}.{name}")
        for constraint in shape.constraints:
            statement.require_steady(constraint.slack(), f"{place}.constraints")
