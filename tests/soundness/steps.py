"""Applies well-formed steps to goals that are false at a known point. A false subgoal must always remain."""

from contextlib import suppress
from fractions import Fraction

from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import Rejected
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.goals.rules import apply

from .campaign import Wrong, main
from .certificates import statement
from .oracle import Undefined, Unsure, evaluate, real
from .problems import PARTIAL, POLYNOMIAL, TOTAL, expression, number


def just_above(value):
    """The value, or a rational just above it."""
    return value if isinstance(value, Fraction) else Fraction(int(value * 10**60) + 1, 10**60)


def trial(rng):
    """The goal is f - f(p) > 0, where p is the lowest of many points that meet the hypothesis, so it is nearly true."""
    forms = POLYNOMIAL + TOTAL + PARTIAL
    text, wall = (expression(rng, "xy", rng.randint(1, depth), forms) for depth in (3, 2))
    width = Fraction(1, rng.choice([1, 1, 4, 100]))
    region = {n: (low := number(rng, -2, 2), low + width * rng.choice([0, 1, 1, 1, 2, 4])) for n in "xy"}
    constrained, found = rng.random() < 0.4, []
    for _ in range(16):
        point = {name: number(rng, *ends, rng.choice([1, 2, 12])) for name, ends in region.items()}
        with suppress(Undefined, Unsure):
            found.append((evaluate(text, point), evaluate(wall, point) if constrained else Fraction(0), point))
    found = [entry for entry in found if abs(real(entry[0])) + abs(real(entry[1])) < 1e30]
    if not found:
        return
    level = -just_above(-rng.choice(found)[1])
    value, _, point = min((e for e in found if real(e[1]) >= real(level)), key=lambda entry: real(entry[0]))
    system = System(Statement(statement(region, dynamics={"x": "0", "y": "0"})))
    subject, slack = (
        system.lower("goal", parse(f"{t} - ({c})")) for t, c in ((text, just_above(value)), (wall, level))
    )
    goal = Goal(system, subject, True, system.on_box.box, (Given(slack),) * constrained)
    at = [fmpq(*point[name].as_integer_ratio()) for name in "xy"]
    moving = [n for k, n in enumerate("xy") if region[n][0] < region[n][1] and subject.variables >> k & 1]
    for _ in range(4):
        multipliers = [[1, str(number(rng, 0, 2))]] * constrained
        name = rng.choice("xy")
        for step in (
            ["enclose"],
            ["exclude", 1],
            ["linear", rng.choice("011"), multipliers],
            ["grid", [[n, rng.choice([1, 2, 3, 5])] for n in moving]],
            ["monotone", *rng.sample([[name], []], 2)],
        ):
            try:
                remaining = apply(Checker(), goal, step)
                # The face of a monotone step holds a point that is at least as low, so it cannot be closed either.
                for closing in [["enclose"], ["linear", "1", multipliers]] * bool(remaining):
                    with suppress(Rejected):
                        remaining = remaining and apply(Checker(), remaining[0], closing)
            except Rejected:
                yield f"{step[0]}: rejected"
                continue
            if not remaining:
                raise Wrong(
                    f"{step} closes {text} > {value} on {goal.box} given {constrained and wall}, false at {point}"
                )
            yield f"{step[0]}: left a goal open"
        with suppress(Rejected):
            halves = apply(Checker(), goal, ["split", name])
            goal = next(h for h in halves if all(low <= x <= high for x, (low, high) in zip(at, h.box, strict=True)))


if __name__ == "__main__":
    main(trial, __doc__)
