"""Zeros of a field: at most one in a box, at least one in a box, and none outside some boxes."""

from collections.abc import Generator, Iterator, Sequence

from flint import fmpq

from certify.kernel.claims.derivatives import differentiate
from certify.kernel.claims.frames import Frame, Matrix, inside, read_matrix
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.claims.system import System
from certify.kernel.errors import Rejected, expect, expect_table, quote
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import ONE, ZERO, read_number
from certify.kernel.expressions.operators import ABS
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box, Given, Goal

from .miranda import changes_sign
from .subset import lies_in


class Zeros:
    """The zeros in T of `residuals`, which are F, or G(x) - x. The system must be well formed and defined on T."""

    def __init__(self, system: System) -> None:
        if system.coordinates != sorted(system.state):
            raise Rejected("zeros need variables in order, rational bounds, and no constant or parameter that ranges")
        self.system, self.is_map = system, system.statement.form == "map"
        self.residuals = [f - system.state[name] if self.is_map else f for name, f in system.field.items()]

    def read_weights(self, table: object) -> list[fmpq]:
        texts = expect_table(table, "weights", self.system.state)
        weights = [read_number(texts[name]) for name in self.system.state]
        if not all(weight > 0 for weight in weights):
            raise Rejected("a weight is not positive")
        return weights

    def jacobian(self, on: Goal) -> Generator[Obligation, None, list[dict[str, Node]]]:
        rows, _ = yield from differentiate(self.system, Key("smooth"), self.system.components, on)
        if self.is_map:
            for name, row in zip(self.system.state, rows, strict=True):
                row[name] = row.get(name, self.system.graph.node(0)) - 1
        return rows

    def contracts(self, on: Goal, matrix: Matrix, weights: list[fmpq], factor: fmpq) -> Iterator[Obligation]:
        """The derivative of x + matrix*residuals has a norm below `factor`, for the norm max(|x[i]|/weights[i])."""
        graph, weight_of = self.system.graph, dict(zip(self.system.state, weights, strict=True))
        gradients = yield from self.jacobian(on)
        for name, row in zip(weight_of, matrix, strict=True):
            used = [(entry, gradient) for entry, gradient in zip(row, gradients, strict=True) if entry != 0]
            sizes = []
            for other, weight in weight_of.items():
                slope = graph.sum([(c, g[other]) for c, g in used if other in g], ONE if other == name else ZERO)
                sizes.append((-weight, graph.apply(ABS, slope)))
            room = graph.sum(sizes, factor * weight_of[name])
            yield Obligation(Key("row", (name,)), Role.SUPPORT, on.about(room, True))

    def unique(self, around: Box, hint: object) -> Iterator[Obligation]:
        """Zeros are fixed points of a contraction, so there is at most one in `around`."""
        hints = expect_table(hint, "unique", ("matrix", "weights", "goals"))
        matrix, weights = read_matrix(self.system, hints["matrix"]), self.read_weights(hints["weights"])
        on = self.system.on_box._replace(box=around)
        return self.contracts(on, matrix, weights, ONE)

    def exists(self, checker: Checker, box: Box, hint: object) -> Iterator[Obligation]:
        """`point` maps `box` into itself and T, and matrix*residuals(point) has a zero by Poincare-Miranda."""
        system, graph = self.system, self.system.graph
        hints = expect_table(hint, "exists", ("point", "matrix", "goals"))
        point, frame = system.region.read_vector(checker, hints["point"], "point"), Frame(system, hints["matrix"])
        on = system.on_box._replace(box=box)
        yield from lies_in(Key("inside"), Role.SUPPORT, point, system.region, on)
        values = graph.substitute(self.residuals, {system.index[name]: node for name, node in point.items()})
        for i, (name, mixed) in enumerate(zip(system.state, frame.times(values), strict=True)):
            for wall, end, sign in (Wall("low", name), box[i][0], -1), (Wall("high", name), box[i][1], 1):
                yield Obligation(Key("near", wall=wall), Role.SUPPORT, on.about(-sign * (point[name] - end), False))
            yield from changes_sign(mixed, on, i, name)

    def no_zero(self) -> Goal:
        """No point of the box is a zero in T. The equations are the first hypotheses."""
        goal = self.system.region.goal.about(self.system.graph.node(-1), True)
        return goal._replace(given=(*(Given(node, "=") for node in self.residuals), *goal.given))

    def cover(self, checker: Checker, boxes: Sequence[Box], steps: object) -> None:
        """Splits the bounds into pieces, each of which holds no zero or lies in one of `boxes`."""
        pending = [self.no_zero()]
        for number, step in enumerate(expect(steps, list, "cover"), 1):
            if not pending:
                raise Rejected("the cover goes on after the last piece")
            goal = pending.pop()
            if type(step) is int:
                if not 1 <= step <= len(boxes) or not inside(goal.box, boxes[step - 1]):
                    raise Rejected(f"cover, step {number}: the piece is not inside box {quote(step)}")
            elif expect(step, list, "cover")[:1] in (["split"], ["partition"]):
                pending += reversed(rules.apply(checker, goal, step))
            else:
                rules.replay(checker, goal, [step], f"cover {number}")
        if pending:
            raise Rejected("the cover leaves a piece open")
