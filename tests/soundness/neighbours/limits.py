"""Goals and convergence, for systems that can be solved in closed form."""

from fractions import Fraction
from math import exp, inf, sqrt

from ..oracle import evaluate
from .family import SLACK, Family, grid, is_within, rates

SQUARE = {"x": (-1, 1), "y": (-1, 1)}


def _left(k, slope, time):
    """What dx/dt = -slope*x, or its steps, leave of x = 1."""
    if time == inf:
        return 0
    return exp(-slope * time) if k.rate is None else float(1 - k.rate * slope) ** int(time)


def _judge_goal(verdict, facts, is_in_goal_from):
    if verdict == "proved":
        return is_in_goal_from(Fraction(facts["arrival"]))
    return verdict == "refuted" and not is_in_goal_from(inf)


def judge_line(k, verdict, facts):
    """The states fill an interval, whose ends move one way over the even steps and over the odd."""
    rest = k.b / k.a
    spread = k.e / k.a if k.rate is None else k.rate * k.e / (1 - abs(1 - k.rate * k.a))

    def stays(low, high, time):
        for left in (_left(k, k.a, time), _left(k, k.a, time + 1), 0):
            middle, radius = rest + left * (k.s - rest), spread + abs(left) * (k.d - spread)
            if not (is_within(low, middle - radius, high) and is_within(low, middle + radius, high)):
                return False
        return True

    return _judge_goal(verdict, facts, lambda time: stays(-1, 1, 0) and stays(-k.p, k.q, time))


def judge_coupled(k, verdict, facts):
    """The corner (1, 1) is the slowest."""
    return _judge_goal(verdict, facts, lambda time: k.c < 1 and _left(k, 1 - k.c, time) <= k.p + SLACK)


def judge_ring(k, verdict, facts):
    """The square of the radius is logistic. It is a periodic orbit only if it turns."""

    def is_in_goal_from(time):
        squares = [k.r / (1 + (k.r / x**2 - 1) * exp(-2 * k.r * time)) if x else 0 for x in (k.s, 1)]
        return all(is_within(k.p, square, k.q) for square in [*squares, k.r])

    return _judge_goal(verdict, facts, is_in_goal_from) and not (facts.get("periodic") and k.m == 0)


def _judge_convergence(k, verdict, facts, limit, slope):
    """`limit` is None unless all runs have one. `slope` is that of the field or of the map there."""
    if verdict != "proved" or limit is None:
        return verdict == "refuted" and limit is None
    low, high = (float(evaluate(end, vars(k))) for end in facts["equilibrium"]["x"])
    speed = facts.get("contraction", {})
    is_too_fast = Fraction(speed.get("factor", 10)) < abs(slope) or Fraction(speed.get("decay", -10)) > -slope
    return is_within(low, limit, high) and not is_too_fast


def judge_logistic(k, verdict, facts):
    if k.a <= 1:
        return _judge_convergence(k, verdict, facts, 0, k.a)
    return _judge_convergence(k, verdict, facts, 1 - 1 / k.a if k.a <= 3 and k.s > 0 else None, 2 - k.a)


def judge_pitchfork(k, verdict, facts):
    if k.m <= 0:
        return _judge_convergence(k, verdict, facts, 0, k.m)
    return _judge_convergence(k, verdict, facts, sqrt(k.m) if k.m <= 1 and k.s > 0 else None, -2 * k.m)


def judge_disturbed(k, verdict, facts):
    """The equilibrium moves with w, unless b = c."""
    return _judge_convergence(k, verdict, facts, k.b if k.b == k.c else None, k.e - 1)


def judge_spiral(k, verdict, facts):
    """The square of the radius has the derivative 2*(m*r**2 - x**4 - y**4)."""
    return _judge_convergence(k, verdict, facts, 0 if k.m <= 0 else None, k.m)


def squeezed(k):
    """The walls move a little more slowly than the last corner does."""
    time = 1 + int((1 - k.p) / (k.p * (k.rate or 1) * (1 - k.c or 1)))
    stage = {"box": {name: [str(-k.p), str(k.p)] for name in SQUARE}, "time": str(time)}
    goal = {"chain": {"held": False, "stages": [stage]}, "goals": {}}
    return {"verdict": "proved", "safety": {"steps": [["stays"]], "goals": {}}, "goal": goal}


PAIR = Family(
    {"dynamics": {"x": "c*y - x", "y": "c*x - y"}, "region": SQUARE, "goal": dict.fromkeys(SQUARE, ("-p", "p"))},
    {"c": grid("0.5 1 0.05"), "p": grid("0.05 0.8 0.05"), "rate": rates("0.05 0.1 0.5")},
    judge_coupled,
)
FAMILIES = {
    "goal on a line": Family(
        {
            "dynamics": {"x": "b - a*x + w"},
            "parameters": {"w": ("-e", "e")},
            "region": {"x": (-1, 1)},
            "start": {"x": ("s - d", "s + d")},
            "goal": {"x": ("-p", "q")},
        },
        {"a": grid("1 2 0.25"), "b": grid("-0.2 0.2 0.05"), "e": grid("0 0.1 0.05"), "rate": rates("0.1 0.5 0.9")}
        | {"s": grid("-0.8 0.8 0.2"), "d": grid("0 0.2 0.1"), "p": grid("0.05 0.5 0.05"), "q": grid("0.05 0.5 0.05")},
        judge_line,
    ),
    "goal of a pair": PAIR,
    "shrinking box": PAIR._replace(hints=squeezed),
    "goal on a ring": Family(
        {
            "dynamics": {"x": "x*(r - x**2 - y**2) - m*y", "y": "y*(r - x**2 - y**2) + m*x"},
            "region": {"x": (-2, 2), "y": (-2, 2)},
            "start": {"x": ("s", 1), "y": 0},
            "goal": {"constraints": ["x**2 + y**2 >= p", "x**2 + y**2 <= q"]},
        },
        {"r": grid("0.75 1.25 0.25"), "m": grid("0 1 0.5"), "s": grid("0 0.75 0.25")}
        | {"p": grid("0.2 0.8 0.2"), "q": grid("1.2 2 0.2")},
        judge_ring,
    ),
    "logistic map": Family(
        {"map": {"x": "a*x*(1 - x)"}, "region": {"x": (0, 1)}, "start": {"x": ("s", 0.6)}, "converges": True},
        {"a": grid("0.5 3.5 0.1"), "s": grid("0 0.3 0.1")},
        judge_logistic,
    ),
    "pitchfork": Family(
        {"dynamics": {"x": "m*x - x**3"}, "region": {"x": (-1, 1)}, "start": {"x": ("s", 1)}, "converges": True},
        {"m": grid("-0.4 1.2 0.2"), "s": grid("-0.25 0.5 0.25")},
        judge_pitchfork,
    ),
    "disturbed rest": Family(
        {"dynamics": {"x": "b - x + w*(x - c)"}, "parameters": {"w": (0, "e")}, "region": {"x": (-1, 1)}}
        | {"converges": True},
        {"b": grid("0 0.1 0.1"), "c": grid("0 0.1 0.1"), "e": grid("0.1 0.7 0.2")},
        judge_disturbed,
    ),
    "spiral": Family(
        {"dynamics": {"x": "m*x + c*y - x**3", "y": "m*y - c*x - y**3"}, "region": SQUARE, "converges": True},
        {"m": grid("-0.1 0.05 0.05"), "c": grid("0 0.5 0.25")},
        judge_spiral,
    ),
}
