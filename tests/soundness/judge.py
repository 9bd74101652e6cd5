"""Whether a verdict on a trapping statement can be right, by the definitions alone. It shares no code with certify."""

import ast
import operator
from contextlib import suppress
from fractions import Fraction

import z3

from .oracle import ARITHMETIC, NOISE, Undefined, Unsure, combine, evaluate, real, sign, slope, tree

Z3_EFFORT = 200_000


class Claim:
    def __init__(self, data):
        self.data, self.field = data, data.get("dynamics") or data["map"]
        self.strict, self.rate = data["claim"]["strict"], data["claim"].get("rate")
        self.is_flow = "dynamics" in data and self.rate is None
        given = data.get("family", {}) | data.get("parameters", {})
        self.abbreviations = data.get("definitions", {}) | {
            name: text for name, text in data.get("parameters", {}).items() if isinstance(text, str)
        }
        self.ranges = {name: ends for name, ends in given.items() if name not in self.abbreviations} | data["region"]
        # Each wall is an expression that is >= 0 on the region.
        self.walls = [w for n, (a, b) in data["region"].items() for w in (f"{n} - ({a})", f"({b}) - {n}")]
        for text in data.get("constraints", []):
            small, large = text.split("<=") if "<=" in text else reversed(text.split(">="))
            self.walls.append(f"({large.strip()}) - ({small.strip()})")

    def values(self, point):
        known = self.abbreviations | point
        return self.abbreviations | {name: evaluate(name, known) for name in point}

    def sample(self, rng):
        point = {}
        for name, ends in self.ranges.items():
            share = rng.choice([0, 1, Fraction(rng.randrange(1000), 1000)])
            if ends == "positive":
                point[name] = Fraction(10) ** rng.randint(-6, 6)
            else:
                point[name] = f"({ends[0]})*({1 - share}) + ({ends[1]})*({share})"
        return point

    def at(self, point, lenient=False):
        """What happens at `point`: outside, undefined, fails or holds.

        An inexact value that is zero to 110 digits counts as zero for a wall. For a margin it counts as a failure if
        `lenient`, and else as none, so that rounding never makes an accusation.
        """
        values = self.values(point)
        heights = [evaluate(wall, values) for wall in self.walls]
        for name, ends in self.ranges.items():
            limits = [name] if ends == "positive" else [f"{name} - ({ends[0]})", f"({ends[1]}) - {name}"]
            if any(real(evaluate(limit, values)) < -NOISE for limit in limits):
                return "outside"
        if any(real(height) < -NOISE for height in heights):
            return "outside"
        try:
            field = {name: evaluate(text, values) for name, text in self.field.items()}
        except Undefined:
            return "undefined"
        if self.is_flow:
            active = [k for k, height in enumerate(heights) if abs(real(height)) < NOISE]
            margins = [self._inward(k, values, field) for k in active]
        else:
            if self.rate is not None:
                rate = evaluate(self.rate, values)
                field = {n: combine(lambda x, r, f: x + r * f, values[n], rate, f) for n, f in field.items()}
            margins = [evaluate(wall, values | field) for wall in self.walls]
        for margin in margins:
            if isinstance(margin, Fraction) or abs(margin) > 1e-70:
                if margin < 0 or (self.strict and margin == 0):
                    return "fails"
            elif lenient:
                return "fails"
        return "holds"

    def _inward(self, wall, values, field):
        if wall < 2 * len(field):
            return (-1) ** wall * field[list(self.data["region"])[wall // 2]]
        return slope(self.walls[wall], values, field)

    def counterexample(self, points):
        for point in points:
            with suppress(Unsure):
                if (outcome := self.at(point)) in ("undefined", "fails"):
                    return outcome, point
        return None

    def at_witness(self, witness):
        """The outcomes at a reported point, or at the ends of a reported segment and where it crosses a zero."""
        ends = [{name: v if isinstance(v, str) else v[end] for name, v in witness.items()} for end in (0, 1)]
        points = ends[:1] if ends[0] == ends[1] else [*ends, *self._crossings(*map(self.values, ends))]
        outcomes = set()
        for point in points:
            try:
                outcomes.add(self.at(point, lenient=True))
            except Unsure:
                outcomes.add("unsure")
        return outcomes

    def _crossings(self, start, end):
        """Bisects on each wall and each subexpression of the field that changes sign along the segment."""
        texts = [*self.field.values(), *self.abbreviations.values()]
        parts = {ast.get_source_segment(t, n) for t in texts for n in ast.walk(tree(t)) if isinstance(n, ast.BinOp)}

        def along(share):
            return {n: real(start[n]) + share * (real(end[n]) - real(start[n])) for n in self.ranges}

        for text in [*self.walls, *sorted(parts)]:
            low, high = real(0), real(1)
            with suppress(Undefined, Unsure):
                first = sign(evaluate(text, start))
                if first * sign(evaluate(text, end)) < 0:
                    for _ in range(450):
                        middle = (low + high) / 2
                        same = first * evaluate(text, self.abbreviations | along(middle)) > 0
                        low, high = (middle, high) if same else (low, middle)
                    yield along(low)

    def by_z3(self):
        """Whether a polynomial claim holds, or None if Z3 gives up. Effort is counted in steps, so runs repeat."""
        names = {name: z3.Real(name) for name in self.ranges}

        def term(text, names=names):
            return _z3_term(tree(text), self.abbreviations | names)

        field = {name: term(text) for name, text in self.field.items()}
        bad = operator.le if self.strict else operator.lt
        failures = []
        for wall in self.walls:
            if self.is_flow:
                # Walls are at most quadratic, so the central difference is the derivative.
                ahead, behind = (term(wall, names | {n: names[n] + s * f for n, f in field.items()}) for s in (1, -1))
                failures.append(z3.And(term(wall) == 0, bad(ahead - behind, 0)))
            else:
                step = field if self.rate is None else {n: names[n] + term(self.rate) * f for n, f in field.items()}
                failures.append(bad(term(wall, names | step), 0))
        solver = z3.SolverFor("QF_NRA")
        solver.set(rlimit=Z3_EFFORT, timeout=100)
        solver.add(*(term(wall) >= 0 for wall in self.walls), z3.Or(failures))
        solver.add(*(z3.And(term(a) <= names[n], names[n] <= term(b)) for n, (a, b) in self.ranges.items()))
        return {"sat": False, "unsat": True}.get(str(solver.check()))


def _z3_term(node, names):
    match node:
        case ast.Constant(value):
            return z3.RealVal(str(value))
        case ast.Name(name):
            return _z3_term(tree(names[name]), names) if isinstance(names[name], str) else names[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_z3_term(operand, names)
        case ast.BinOp(left, ast.Pow(), ast.Constant(value)):
            return z3.Product([_z3_term(left, names)] * int(value))
        case ast.BinOp(left, op, right):
            return (ARITHMETIC | {ast.Div: operator.truediv})[type(op)](_z3_term(left, names), _z3_term(right, names))
    raise ValueError("not a polynomial")
