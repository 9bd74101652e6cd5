"""Lists the equilibria of systems that are built from them, so that all are known, and judges the list."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

from .. import regions
from ..campaign import Wrong, main
from ..cases import Case, tables
from ..judge import Claim
from ..oracle import NOISE, combine, evaluate, real
from ..problems import any_margin, number
from ..scout import Scout
from ..writing import ask
from .prove import judge as judge_claim

POSITIVE = ["1", "1", "-1", "(2 + sin(x))", "exp(x/2)", "1/(1 + x**2)"]


def _roots(rng):
    """Some are irrational, some double or nearly so, and some on the faces at -1 and 1 or next to them."""
    first = number(rng, -1, 1)
    others = [first + any_margin(rng), 1 + any_margin(rng), number(rng, -3, 3), number(rng, -1, 1), "sqrt(1/2)"]
    return [str(root) for root in [first, *rng.sample(others, rng.choice([0, 1, 1, 2]))]]


def factored(rng):
    """Each equation is a product of linear factors, and the second may have a multiple of the first added."""
    shape = rng.choice([None, None, None, regions.polytope, regions.ellipsoid, regions.look_alike])
    case = shape(rng) if shape else None
    if case is None or "family" in case.data or "parameters" in case.data:
        case = Case("box", tables(dict.fromkeys(rng.choice(["x", "xy"]), (-1, 1))), spelling="file")
    names, shear = list(case.window or case.data["region"]), rng.choice(["0", "0", "1/2"])
    roots = {name: _roots(rng) for name in names}
    forms = {"x": "x", "y": f"y - {shear}*x"}
    field = {n: "*".join([rng.choice(POSITIVE), *(f"({forms[n]} - ({r}))" for r in roots[n])]) for n in names}
    points = [{"x": root} for root in roots["x"]]
    if "y" in names:
        field["y"] += rng.choice(["", f" + {field['x']}"])
        points = [{"x": x, "y": f"{y} + {shear}*({x})"} for x, y in product(roots["x"], roots["y"])]
    return replace(case.given(dynamics=field, rate=None), planted=points)


def two_by_two(rng):
    """Replicator dynamics rest at the pure profiles and where both players are indifferent."""
    x, y = (rng.choice([number(rng, Fraction(1, 10), Fraction(9, 10)), Fraction(3, 2)]) for _ in "xy")
    sign = rng.choice([1, -1])
    arrays = [[[str(1 - y), str(-y)], ["0", "0"]], [[str(sign * (1 - x)), "0"], [str(-sign * x), "0"]]]
    floors = rng.choice([{}, {}, {"x2": ("0.1", 1)}])
    data = tables(floors, arrays=arrays, simplex=["x1, x2", "y1, y2"], learning={"rule": "replicator"})
    points = [{"x1": str(a), "y1": str(b)} for a, b in [*product([0, 1], repeat=2), (x, y)]]
    return Case("two by two", data, points)


def contracting(rng):
    """The step turns and shrinks around its one fixed point, by a factor that is close to 1 for the largest rate."""
    centre = {name: str(number(rng, Fraction(-1, 10), Fraction(1, 10))) for name in "xy"}
    x, y = (rng.choice(["{}", "tanh({})", "sin({})"]).format(f"({n} - ({c}))") for n, c in centre.items())
    field = {
        "x": f"({centre['x']}) - x + {number(rng, -1, 1) * 3 / 4}*{y}",
        "y": f"({centre['y']}) - y + {number(rng, -1, 1) * 3 / 4}*{x}",
    }
    data = tables(dict.fromkeys("xy", (-1, 1)), dynamics=field, rate=rng.choice(["0.1", "0.5", "1", "1.2"]))
    return Case("contracting", data, [centre], spelling=rng.choice(["file", "sympy"]))


def _holds(box, point):
    return all(
        real(Fraction(low)) - NOISE <= real(point[name]) <= real(Fraction(high)) + NOISE
        for name, (low, high) in box.items()
    )


def judge(case, facts, rng):
    claim = Claim(case)
    inside = [claim.values(point) for point in case.planted if claim.contains(point)]
    known = list({tuple(str(real(point[x]))[:100] for x in claim.field): point for point in inside}.values())
    for box in facts["equilibria"]:
        if (count := sum(_holds(box, point) for point in known)) != 1:
            raise Wrong(f"{box} holds {count} equilibria: {case}")
    covered = facts["equilibria"] + ([] if facts["complete"] else facts["undecided"])
    for point in known:
        if not any(_holds(box, point) for box in covered):
            raise Wrong(f"the equilibrium {point} is in no box: {case}")
        if sum(_holds(box, point) for box in facts["equilibria"]) > 1:
            raise Wrong(f"the equilibrium {point} is listed twice: {case}")
    if facts.get("contraction"):
        yield "equilibria: with a contraction"
        yield from judge_claim(case.given(strict=False), "proved", None, rng)
        _judge_contraction(case, facts["contraction"], *known, rng)


def _judge_contraction(case, contraction, rest, rng):
    claim = Claim(case)

    def distance(point):
        offset = {x: combine(lambda a, b: a - b, point[x], rest[x]) for x in claim.field}
        return real(evaluate(contraction["norm"], offset))

    nearby = [{x: rest[x] + Fraction(rng.randint(-9, 9), 1000) for x in claim.field} for _ in range(4)]
    for point in [*nearby, *(point for point, _ in Scout(claim, rng).worst(4))]:
        after = distance(claim.next_state(claim.values(point)))
        if after > real(Fraction(contraction["factor"])) * distance(point) + NOISE:
            raise Wrong(f"the step from {point} does not shrink by {contraction}: {case}")


def trial(rng):
    case = rng.choice([factored, factored, factored, two_by_two, contracting])(rng)
    result = ask("equilibria", case)
    if result.verdict == "undefined":
        raise Wrong(f"undefined, though the system is defined everywhere: {case}")
    if result.certificate:
        yield f"equilibria: {'complete' if result.complete else 'incomplete'}"
        yield from judge(case, result.facts, rng)
    else:
        yield "equilibria: without a certificate"


if __name__ == "__main__":
    main(trial, __doc__)
