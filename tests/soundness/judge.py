"""What a trapping claim means at a point, by the definitions alone. It shares no code with certify."""

import ast
from contextlib import suppress
from fractions import Fraction

from .cases import names_in
from .learning import system_of
from .oracle import NOISE, Undefined, Unsure, combine, evaluate, evaluator, real, sign, slope, tree
from .scout import SLACK, Scout


class Claim:
    def __init__(self, case):
        self.data = data = system_of(case.data)
        self.planted, self.window = case.planted, case.window
        self.field = data.get("dynamics") or data["map"]
        self.strict, self.rate = data["strict"], data["rate"]
        self.is_flow = "dynamics" in data and self.rate is None
        given = data.get("family", {}) | data.get("parameters", {})
        exact = {name: text for name, text in data.get("parameters", {}).items() if isinstance(text, str)}
        self.abbreviations = data.get("definitions", {}) | exact
        simplices = [names_in(group) for group in data.get("simplex", [])]
        self.last_shares = {shares[-1]: " - ".join(["1", *shares[:-1]]) for shares in simplices}
        region = {x: ["0", "1"] for shares in simplices for x in shares} | data["region"]
        self.floors = [{x: region[x][0] for x in shares} for shares in simplices]
        self.ranges = {n: ends for n, ends in (given | region).items() if n not in exact | self.last_shares}
        # Each wall is an expression that is >= 0 on the region, and each limit one that is so for the constants.
        self.faces = _faces(region)
        self.walls = [*self.faces, *map(_slack, data.get("constraints", []))]
        self.limits = list(_faces({name: ends for name, ends in given.items() if isinstance(ends, list)}))
        self.limits += [name for name, ends in given.items() if ends == "positive"]

    def values(self, point):
        """A constant that the point leaves out can have no effect, so it takes its least value."""
        least = {name: ends[0] for name, ends in self.ranges.items() if name not in self.field and ends != "positive"}
        point = least | point | self.last_shares
        value = evaluator(self.abbreviations | point)
        return self.abbreviations | {name: value(name) for name in point}

    def contains(self, point):
        value = evaluator(self.values(point))
        return all(real(value(text)) >= -NOISE for text in self.walls + self.limits)

    def next_state(self, values):
        value = evaluator(values)
        field = {name: value(text) for name, text in self.field.items()}
        if self.rate is None:
            return field
        return {n: combine(lambda x, r, f: x + r * f, values[n], value(self.rate), f) for n, f in field.items()}

    def at(self, point, lenient=False):
        """What happens at `point`: outside, undefined, fails or holds.

        An inexact value that is zero to 110 digits counts as zero for a wall. For a margin it counts as a failure if
        `lenient`, and else as none, so that rounding never makes an accusation.
        """
        if not self.contains(point):
            return "outside"
        values = self.values(point)
        try:
            image = self.next_state(values)
        except Undefined:
            return "undefined"
        if self.is_flow:
            active = [wall for wall in self.walls if abs(real(evaluate(wall, values))) < NOISE]
            margins = [self._inward(wall, values, image) for wall in active]
        else:
            margins = map(evaluator(values | image), self.walls)
        for margin in margins:
            if isinstance(margin, Fraction) or abs(margin) > 1e-70:
                if margin < 0 or (self.strict and margin == 0):
                    return "fails"
            elif lenient:
                return "fails"
        return "holds"

    def _inward(self, wall, values, field):
        if wall in self.faces:
            name, direction = self.faces[wall]
            return direction * field[name]
        return slope(wall, values, field)

    def counterexample(self, points):
        for point in points:
            with suppress(Unsure):
                if (outcome := self.at(point)) in ("undefined", "fails"):
                    return outcome, point
        return None

    def suspects(self, rng):
        """The planted points, and the worst that floats find."""
        yield from self.planted
        scout = Scout(self, rng)
        for point, margin in scout.worst(2):
            yield point
            if self.is_flow and margin < -SLACK:
                # The point is only close to a curved boundary, which a step along some axis crosses.
                for name in [name for name in self.field if name in point]:
                    yield from self._crossings(*(point | {name: point[name] + Fraction(h, 10**6)} for h in (-1, 1)))

    def at_witness(self, witness):
        """The outcomes at a reported point, or at the ends of a reported segment and where it crosses a zero."""
        ends = [{name: v if isinstance(v, str) else v[end] for name, v in witness.items()} for end in (0, 1)]
        yield self._leniently_at(ends[0])
        if ends[0] != ends[1]:
            yield self._leniently_at(ends[1])
            yield from map(self._leniently_at, self._crossings(*ends))

    def _leniently_at(self, point):
        try:
            return self.at(point, lenient=True)
        except Unsure:
            return "unsure"

    def _crossings(self, first, last):
        """A zero of each wall and each subexpression of the field that changes sign along the segment."""
        start, end = self.values(first), self.values(last)
        texts = [*self.field.values(), *self.abbreviations.values()]
        parts = {t[n.col_offset : n.end_col_offset] for t in texts for n in ast.walk(tree(t)) if _may_vanish(n)}

        def along(share):
            return {n: real(start[n]) + share * (real(end[n]) - real(start[n])) for n in first}

        at_start, at_end = evaluator(start), evaluator(end)
        for text in [*self.walls, *sorted(parts, key=lambda part: (len(part), part))]:
            with suppress(Undefined, Unsure):
                if sign(at_start(text)) * sign(at_end(text)) < 0:
                    yield along(_zero(lambda share, text=text: real(evaluate(text, self.values(along(share))))))


def _may_vanish(node):
    return isinstance(node, ast.BinOp | ast.Name) and getattr(node, "id", "x") in "xyz"


def _zero(function):
    """Where a function changes sign on [0, 1], by the Illinois method."""
    old, new = real(0), real(1)
    at_old, at_new = function(old), function(new)
    for _ in range(200):
        if abs(at_new) < NOISE**1.2:
            break
        guess = new - at_new * (new - old) / (at_new - at_old)
        at_guess = function(guess)
        old, at_old = (new, at_new) if at_guess * at_new < 0 else (old, at_old / 2)
        new, at_new = guess, at_guess
    return new


def _faces(bounds):
    faces = {}
    for name, (low, high) in bounds.items():
        faces |= {f"{name} - ({low})": (name, 1), f"({high}) - {name}": (name, -1)}
    return faces


def _slack(constraint):
    small, large = constraint.split("<=") if "<=" in constraint else reversed(constraint.split(">="))
    return f"({large.strip()}) - ({small.strip()})"
