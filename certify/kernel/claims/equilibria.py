"""The equilibria in a region: each exists, is alone in its box, and no other lies outside the listed boxes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from flint import fmpq, fmpq_mat

from certify.kernel.errors import InputError, Rejected, expect, expect_pair, expect_table, quote
from certify.kernel.expressions.numbers import ONE, ZERO, read_canonical, read_number, write_number
from certify.kernel.expressions.operators import ABS, Regularity
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box, Given, Goal

from .finding import Finding, Verdict
from .statement import Statement
from .system import Obligation, Role, System, discharge
from .trapping import Trapping, step_text

MAX_VARIABLES = 500
Matrix = list[list[fmpq]]


class Zeros:
    """The statement's region inside a box with rational ends, so that the variables are the coordinates.

    `hull` gives those ends for each variable whose bounds are not rational; its bounds become constraints.
    Variables are in the order of their names, so that the order of keys means nothing.
    """

    def __init__(self, checker: Checker, statement: Statement, hull: object) -> None:
        require_fixed_system(statement)
        given = System(statement)
        ends = expect_table(hull, "hull", [name for name in given.state if name not in given.index])
        region, constraints = dict(statement.data["region"]), list(map(str, statement.constraints))
        for name, pair in sorted(ends.items()):
            (low, high), (a, b) = given.ends[name], map(read_number, expect_pair(pair, "hull"))
            signs = [(low - a, False), (high - low, False), (b - high, False)]
            checker.require_signs(signs, given.on_box.box, "the bounds are reversed, or the hull is too small")
            constraints += [f"{name} >= {region[name][0]}", f"{name} <= {region[name][1]}"]
            region[name] = pair
        self.shown, field = (
            list(statement.field),
            {statement.form: dict(sorted(statement.data[statement.form].items()))},
        )
        self.system = system = System(statement.replace(region=region, constraints=constraints, **field))
        self.residuals = [f - system.state[n] if statement.form == "map" else f for n, f in system.field.items()]

    def read_box(self, table: object) -> Box:
        ends = expect_table(table, "box", self.system.state)
        pairs = (expect_pair(ends[name], "box") for name in self.system.state)
        box = tuple((read_number(low), read_number(high)) for low, high in pairs)
        if not all(low <= high for low, high in box) or not inside(box, self.system.on_box.box):
            raise Rejected("a box is reversed, or reaches outside the bounds")
        return box

    def write_box(self, box: Box) -> dict[str, list[str]]:
        return {name: list(map(write_number, box[self.system.index[name]])) for name in self.shown}

    def read_matrix(self, rows: object) -> Matrix:
        """One table per variable, from names to the entries that are not 0."""
        tables = [expect_table(row, "row", (), self.system.state) for row in expect(rows, list, "matrix")]
        if len(tables) != len(self.residuals):
            raise Rejected("a matrix needs one row for each variable")
        return [[read_number(row[name]) if name in row else ZERO for name in self.system.state] for row in tables]

    def read_weights(self, table: object) -> list[fmpq]:
        weights = [read_number(expect_table(table, "weights", self.system.state)[name]) for name in self.system.state]
        if not all(weight > 0 for weight in weights):
            raise Rejected("a weight is not positive")
        return weights

    def contracts(self, goal: Goal, matrix: Matrix, weights: list[fmpq], factor: fmpq) -> Iterator[Obligation]:
        """The derivative of x + matrix*F(x) has a norm below `factor`, for the norm max(|x[i]|/weights[i])."""
        system, graph = self.system, self.system.graph
        yield from system.conditions("smooth", Role.SUPPORT, system.field_terms, goal, Regularity.SMOOTH)
        gradients = [graph.gradient(residual) for residual in self.residuals]
        for i, (name, row) in enumerate(zip(system.state, matrix, strict=True)):
            used = [(entry, gradient) for entry, gradient in zip(row, gradients, strict=True) if entry != 0]
            sizes = [
                (-weight, graph.apply(ABS, graph.sum([(c, g[j]) for c, g in used if j in g], fmpq(int(i == j)))))
                for j, weight in enumerate(weights)
            ]
            yield Obligation(f"row {name}", Role.SUPPORT, goal.about(graph.sum(sizes, factor * weights[i]), True))

    def unique(self, around: Box, hint: object) -> Iterator[Obligation]:
        """Zeros of F are fixed points of a contraction, so there is at most one in `around`."""
        hints = expect_table(hint, "unique", ("matrix", "weights", "goals"))
        goal = self.system.on_box._replace(box=around)
        return self.contracts(goal, self.read_matrix(hints["matrix"]), self.read_weights(hints["weights"]), ONE)

    def exists(self, checker: Checker, box: Box, hint: object) -> Iterator[Obligation]:
        """`point` maps `box` into itself and T, and matrix*F(point) has a zero by the Poincare-Miranda theorem."""
        system, graph = self.system, self.system.graph
        hints = expect_table(hint, "exists", ("point", "matrix", "goals"))
        point, matrix = system.read_vector(checker, hints["point"], "point"), self.read_matrix(hints["matrix"])
        if fmpq_mat(matrix).rank() != len(matrix):
            raise Rejected("the matrix is singular")
        goal = system.on_box._replace(box=box, strict=False)
        yield from system.contains("inside", Role.SUPPORT, point, goal)
        values = graph.substitute(self.residuals, {system.index[name]: node for name, node in point.items()})
        for i, (name, row) in enumerate(zip(system.state, matrix, strict=True)):
            mixed = graph.sum([(entry, value) for entry, value in zip(row, values, strict=True) if entry != 0])
            for side, end, sign in ("low", box[i][0], -1), ("high", box[i][1], 1):
                yield Obligation(f"near {name} {side}", Role.SUPPORT, goal.about(-sign * (point[name] - end), False))
                yield Obligation(
                    f"face {name} {side}", Role.SUPPORT, goal.about(sign * mixed, False).within({i: (end, end)})
                )

    def converges(self, contraction: object) -> Iterator[Obligation]:
        """The step's derivative has a norm below the factor on T: a weighted maximum norm, or |matrix*x|."""
        norm = "matrix" if "matrix" in expect(contraction, dict, "claim.contraction") else "weights"
        table = expect_table(contraction, "claim.contraction", ("factor", norm))
        system, graph, rate, factor = self.system, self.system.graph, self.step_size(), read_number(table["factor"])
        if rate is None or not 0 < factor < 1:
            raise Rejected("a contraction needs a map or a rational rate, and a factor between 0 and 1")
        if norm == "weights":
            matrix = [[rate if i == j else ZERO for j in system.state] for i in system.state]
            yield from self.contracts(system.on_region, matrix, self.read_weights(table[norm]), factor)
            return
        goal, count, rows = system.on_region, len(system.state), self.read_matrix(table[norm])
        yield from system.conditions("smooth", Role.SUPPORT, system.field_terms, goal, Regularity.SMOOTH)
        direction = {i: graph.variable(count + i) for i in range(count)}
        image = [direction[i] + graph.along(residual, direction) * rate for i, residual in enumerate(self.residuals)]
        before, after = (
            graph.sum([(ONE, graph.sum(zip(row, vector, strict=True)) ** 2) for row in rows])
            for vector in (list(direction.values()), image)
        )
        goal = goal.about(before * factor**2 - after, True)._replace(box=goal.box + ((-ONE, ONE),) * count)
        for i, name in enumerate(system.state):
            yield Obligation(f"direction {name}", Role.SUPPORT, goal.within({count + i: (ONE, ONE)}))

    def describe(self, contraction: dict[str, Any]) -> dict[str, str]:
        """The factor and the norm of a contraction that `converges` has read."""
        names = self.system.state
        if "weights" in contraction:
            pairs = zip(names, self.read_weights(contraction["weights"]), strict=True)
            sizes = ", ".join(f"Abs({name})/({write_number(weight)})" for name, weight in pairs)
            norm = f"Max({sizes})" if len(names) > 1 else sizes
        else:
            rows = (zip(names, row, strict=True) for row in self.read_matrix(contraction["matrix"]))
            sums = (" + ".join(f"{write_number(c)}*{name}" for name, c in row if c != 0) for row in rows)
            norm = f"sqrt({' + '.join(f'({text})**2' for text in sums)})"
        return {
            "factor": write_number(read_number(contraction["factor"])),
            "norm": str(parse(norm.replace("+ -", "- "))),
        }

    def step_size(self) -> fmpq | None:
        statement = self.system.statement
        if statement.rate is None:
            return ONE if statement.form == "map" else None
        return self.system.lower("claim.rate", statement.rate).rational

    def no_zero(self) -> Goal:
        """No point of the box is in T and has F = 0. The equations are the first hypotheses."""
        goal = self.system.on_region.about(self.system.graph.node(-1), True)
        return goal._replace(given=(*(Given(node, "=") for node in self.residuals), *goal.given))

    def cover(self, checker: Checker, boxes: Sequence[Box], steps: object) -> None:
        """Splits the bounds into pieces, each of which holds no equilibrium or lies in one of `boxes`."""
        pending = [self.no_zero()]
        for number, step in enumerate(expect(steps, list, "cover"), 1):
            if not pending:
                raise Rejected("the cover goes on after the last piece")
            goal = pending.pop()
            if type(step) is int:
                if not 1 <= step <= len(boxes) or not inside(goal.box, boxes[step - 1]):
                    raise Rejected(f"cover, step {number}: the piece is not inside box {quote(step)}")
            elif expect(step, list, "cover")[:1] == ["split"]:
                pending += reversed(rules.apply(checker, goal, step))
            else:
                rules.replay(checker, goal, [step], f"cover {number}")
        if pending:
            raise Rejected("the cover leaves a piece open")


def inside(inner: Box, outer: Box) -> bool:
    return all(c <= a and b <= d for (a, b), (c, d) in zip(inner, outer, strict=True))


def meet(first: Box, second: Box) -> bool:
    return all(c <= b and a <= d for (a, b), (c, d) in zip(first, second, strict=True))


def require_fixed_system(statement: Statement) -> None:
    if statement.form == "utilities":
        raise InputError("a file with [utilities] has no dynamics; use `certify qos`")
    for name in (*statement.family, *statement.ranged):
        raise InputError(
            f"{statement.sections[name]}.{name}: equilibria move with it, so give it one value in [parameters]"
        )
    if len(statement.field) > MAX_VARIABLES:
        raise InputError(f"equilibria are found for at most {MAX_VARIABLES} variables")


def step_claim(statement: Statement, strict: object) -> Statement:
    rate = {} if statement.rate is None else {"rate": str(statement.rate)}
    return statement.replace(claim={"kind": "trapping", "strict": strict, **rate})


def _require_canonical(value: object) -> None:
    if isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            _require_canonical(entry)
    else:
        read_canonical(value)


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    converging = "contraction" in statement.claim
    claim = expect_table(
        statement.claim, "claim", ("kind", "equilibria", "undecided"), ["rate", "contraction"] * converging
    )
    expect_table(proof, "proof", ("hull", "goals", "equilibria", "contraction" if converging else "cover"))
    _require_canonical([claim["equilibria"], claim["undecided"], claim.get("contraction", [])])
    zeros = Zeros(checker, statement, proof["hull"])
    discharge(checker, [*zeros.system.well_formed(), *zeros.system.defined()], proof["goals"])
    boxes, undecided = (list(map(zeros.read_box, expect(claim[key], list, key))) for key in ("equilibria", "undecided"))
    if len(expect(proof["equilibria"], list, "equilibria")) != len(boxes):
        raise Rejected("each equilibrium needs one proof")
    surroundings = []
    for box, entry in zip(boxes, proof["equilibria"], strict=True):
        hints = expect_table(entry, "equilibrium", ("around", "unique", "exists"))
        surroundings.append(around := zeros.read_box(hints["around"]))
        if not inside(box, around):
            raise Rejected("an equilibrium's box is not inside the box where it is unique")
        discharge(checker, zeros.unique(around, hints["unique"]), hints["unique"]["goals"])
        discharge(checker, list(zeros.exists(checker, box, hints["exists"])), hints["exists"]["goals"])
    for first, second in combinations(boxes, 2):
        checker.check_time()
        if meet(first, second):
            raise Rejected("the boxes of two equilibria meet")
    facts: dict[str, Any] = {"equilibria": list(map(zeros.write_box, boxes)), "complete": not undecided}
    facts["undecided"] = list(map(zeros.write_box, undecided))
    if converging:
        hints = expect_table(proof["contraction"], "contraction", ("strict", "trapping", "goals"))
        discharge(checker, zeros.converges(claim["contraction"]), hints["goals"])
        trapping = Trapping(step_claim(statement, hints["strict"]))
        if expect(hints["trapping"], dict, "trapping").get("verdict") != Verdict.PROVED or len(boxes) != 1:
            raise Rejected("a contraction needs a trapping region and one equilibrium")
        if not trapping.confirm(checker, hints["trapping"]).facts["convex"]:
            raise Rejected("a contraction needs a convex region")
        facts["contraction"] = zeros.describe(claim["contraction"])
    else:
        zeros.cover(checker, [*surroundings, *undecided], proof["cover"])
    return Finding(Verdict.PROVED, list(_conclusion(statement, facts)), [], facts)


def _conclusion(statement: Statement, facts: Mapping[str, Any]) -> Iterator[str]:
    letter, equation = ("G", "G(x) = x") if statement.form == "map" else ("F", "F(x) = 0")
    yield f"{letter} is defined and continuous on T. An equilibrium is a point x of T where {equation}."
    count, other = len(facts["equilibria"]), " other" * bool(facts["equilibria"])
    headings = {
        "equilibria": f"Each of these {count} disjoint boxes holds exactly one:"
        if count > 1
        else "This box holds exactly one:",
        "undecided": f"The list is NOT shown to be complete. Any{other} equilibrium lies in an undecided box:",
    }
    for key, heading in headings.items():
        yield from [heading] * bool(facts[key])
        for box in facts[key]:
            yield "    " + ", ".join(f"{n} = {a}" if a == b else f"{a} <= {n} <= {b}" for n, (a, b) in box.items())
    if facts["complete"]:
        yield f"There is no{other} equilibrium in T."
    if contraction := facts.get("contraction"):
        step = step_text(statement)
        yield f"The step {step} maps T into T, and every run that starts in T converges to the equilibrium."
        yield f"Each step multiplies the distance to it by at most {contraction['factor']}, where the size of x is"
        yield f"    {contraction['norm']}."
