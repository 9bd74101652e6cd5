"""Decides games that are built around their least feasible profile, and judges all that is said of them."""

from fractions import Fraction

from ..calculus import derivative
from ..campaign import Wrong, main
from ..cases import Case
from ..oracle import evaluate, evaluator
from ..problems import any_margin, number
from ..writing import ask


def draw(rng):
    """Each utility is x/I, where the interference I is convex in the other actions and does not fall with them.

    The targets are the utilities at a planted profile p. There the slope of I along p is less than I, so by convexity
    every feasible profile is at least p. With squares there is often a second equilibrium above it.
    """
    names = "xyz"[: rng.choice([2, 2, 3])]
    least = {name: number(rng, Fraction(1, 4), 1) for name in names}
    utilities = {}
    for name in names:
        terms = [(number(rng, 0, 1, 4), other, rng.choice([1, 1, 2])) for other in names if other != name]
        excess = sum(gain * (power - 1) * least[other] ** power for gain, other, power in terms)
        background = excess + rng.choice([1, Fraction(1, 4), Fraction(1, 20)])
        utilities[name] = f"{name}/({background} + {' + '.join('{}*{}**{}'.format(*term) for term in terms)})"
    limits = {name: action * rng.choice([2, 4]) for name, action in least.items()}
    if rng.random() < 0.6:
        limits["x"] = least["x"] + rng.choice([1, -1]) * abs(any_margin(rng))
    if rng.random() < 0.2:
        # A shift changes the conditions and, with the target shifted too, nothing else.
        utilities["y"] += rng.choice([" - 1/1000", " + 1/1000"])
    data = {
        "utilities": utilities,
        "targets": {name: str(evaluate(text, least)) for name, text in utilities.items()},
        "region": {name: ["0", str(limit)] for name, limit in limits.items()},
        "noise": rng.choice([None, None, "0.01"]),
    }
    return Case("tug of war", data, [least], spelling=rng.choice(["file", "strings", "sympy"]))


def _samples(rng, box):
    return [{x: number(rng, *map(Fraction, ends), rng.choice([1, 1, 7])) for x, ends in box.items()} for _ in range(8)]


def _judge_conditions(case, conditions):
    """In these games one point decides each condition."""
    utilities, (point,) = case.data["utilities"], case.planted
    across = [evaluate(derivative(u, m), point) for n, u in utilities.items() for m in utilities if m != n]
    idle = [evaluate(u, point | {n: Fraction(0)}) for n, u in utilities.items()]
    truth = {"weak": max(across) <= 0, "strict": max(across) < 0, "zero": not any(idle), "nonnegative": min(idle) >= 0}
    for name, holds in truth.items():
        if conditions[name] not in (None, holds):
            raise Wrong(f"the condition {name} is called {conditions[name]}: {case}")


def _judge_box(case, facts, rng):
    step, noise = Fraction(facts["step"]), Fraction(facts["noise"])
    if case.data["noise"] and noise < Fraction(case.data["noise"]):
        raise Wrong(f"the box allows less noise than was asked for: {case}")
    for point in _samples(rng, facts["box"]):
        value = evaluator(point)
        for name, (low, high) in facts["box"].items():
            moved = point[name] + step * (value(case.data["targets"][name]) - value(case.data["utilities"][name]))
            stays_above = facts["clipped"] or moved - step * noise >= Fraction(low)
            if not (stays_above and moved + step * noise <= Fraction(high) <= Fraction(case.data["region"][name][1])):
                raise Wrong(f"{name} leaves the box {facts['box']} from {point}: {case}")


def judge(case, facts, rng):
    (least,) = case.planted
    feasible = all(least[name] <= Fraction(limit) for name, (_, limit) in case.data["region"].items())
    if facts["verdict"] not in ("undecided", "proved" if feasible else "refuted"):
        raise Wrong(f"{facts['verdict']}, but the least feasible profile is {least}: {case}")
    if facts.get("conditions"):
        _judge_conditions(case, facts["conditions"])
    if facts["verdict"] == "proved":
        if not all(Fraction(low) <= least[x] <= Fraction(high) for x, (low, high) in facts["equilibrium"].items()):
            raise Wrong(f"{facts['equilibrium']} misses {least}: {case}")
        if facts.get("box"):
            yield "qos: with a trapping box"
            _judge_box(case, facts, rng)


def trial(rng):
    case = draw(rng)
    facts = ask("qos", case).to_json()
    yield f"qos: {facts['verdict']}"
    yield from judge(case, facts, rng)


if __name__ == "__main__":
    main(trial, __doc__)
