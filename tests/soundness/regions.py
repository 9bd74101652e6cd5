"""Problems whose bounds are left out. Their field pulls inward near the centre, and outward far from it.

The constant `knob` sets how far, so a region that is cut short, or one that is too large, changes the verdict.
"""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations

from .cases import Case, tables
from .problems import number

# Kinks that are 0 at the origin. The slopes of the two-sided ones cancel there.
TWO_SIDED = ["(Max({0}, 0) + Max(-{0}, 0))", "(Max({0}, 0) - Min({0}, 0))", "(Max({0} - 1/2, 0) + Max(-{0} - 1/2, 0))"]
ONE_SIDED = ["Abs({0})", "Max({0}, 0)", "(-Min({0}, 0))", "Max({0} - 1/2, 0)", "Max({0}, -{0}, 0)"]


def pulled(rng, kind, centre, constraints, **others):
    offsets = {name: f"({name} - ({middle}))" for name, middle in centre.items()}
    spread = " + ".join(f"{offset}**2" for offset in offsets.values())
    field = {name: f"{offset}*(knob*({spread}) - 1)" for name, offset in offsets.items()}
    if "y" in field and rng.random() < 0.3:
        field["x"] += f" + {offsets['y']}/10"
    if rng.random() < 0.15:
        others["parameters"] = {"w": ["-0.02", "0.05"]}
        field["x"] += " + w"
    rate = rng.choice([None, "0.5", "0.5", "1"])
    data = tables({}, dynamics=field, constraints=constraints, rate=rate, strict=rng.random() < 0.7, **others)
    window = {name: (middle - 8, middle + 8) for name, middle in centre.items()}
    return Case(kind, data, window=window, spelling=rng.choice(["file", "file", "strings", "sympy"]))


def _size(rng):
    """A constant term, and the tables that it needs."""
    return rng.choice([("1", {}), ("9/4", {}), ("2", {}), ("pi/2", {}), ("s", {"family": {"s": ["1", "2"]}})])


def polytope(rng):
    centre = {name: number(rng, -1, 1) for name in "xy"}
    x, y = (f"({name} - ({middle}))" for name, middle in centre.items())
    size, constants = _size(rng)
    normals = rng.choice([[(1, 1), (-1, 0), (0, -1)], [(1, 1), (1, -1), (-1, 1), (-1, -1)], [(2, 1), (-1, 1), (0, -1)]])
    forms = ["{0} <= {1}", "{1} >= {0}", "-({0}) >= -{1}", "({0})/3 - {1}/3 <= 0"]
    constraints = [rng.choice(forms).format(f"{a}*{x} + {b}*{y}", size) for a, b in normals]
    case = pulled(rng, "polytope", centre, constraints, **constants)
    for (a, b), (c, d) in combinations(normals, 2):
        if determinant := a * d - b * c:
            offsets = {"x": Fraction(d - b, determinant), "y": Fraction(a - c, determinant)}
            corner = {name: f"{centre[name]} + ({offset})*({size})" for name, offset in offsets.items()}
            case.planted.append(corner | {name: ends[1] for name, ends in constants.get("family", {}).items()})
    return case if case.spelling == "file" else replace(case, shape=("Polytope", {"inequalities": constraints}))


def hull(rng):
    quadrants = [(1, 1), (-1, 1), (-1, -1), (1, -1), rng.choice([(1, 0), (0, -1), (0, 0)])]
    corners = [tuple(side * number(rng, 1, 2, 4) for side in sides) for sides in quadrants]
    constraints = {}
    for (x0, y0), (x1, y1) in permutations(corners, 2):
        a, b, c = y1 - y0, x0 - x1, x0 * y1 - x1 * y0
        if c > 0 and all(a * x + b * y <= c for x, y in corners):
            constraints[f"({a / c})*x + ({b / c})*y <= 1"] = None
    case = pulled(rng, "hull", dict.fromkeys("xy", 0), list(constraints))
    shape = ("Polytope", {"corners": [list(map(str, corner)) for corner in corners], "variables": ["x", "y"]})
    planted = [dict(zip("xy", corner, strict=True)) for corner in corners]
    return replace(case, spelling="strings", shape=shape, planted=planted)


def ellipsoid(rng):
    centre = {name: number(rng, -1, 1, 4) for name in "xy"}
    x, y = (f"({name} - ({middle}))" for name, middle in centre.items())
    a, b, c, d = (number(rng, *ends, 4) for ends in [(1, 2), (Fraction(-1, 2), Fraction(1, 2)), (0, 1), (1, 3)])
    radius, constants = _size(rng)
    constraint = f"{a}*{x}**2 + ({b} + {c})*{x}*{y} + {d}*{y}**2 <= ({radius})**2"
    case = pulled(rng, "ellipsoid", centre, [constraint], **constants)
    matrix = [[str(a), str(b)], [str(c), str(d)]]
    arguments = {"variables": ["x", "y"], "matrix": matrix, "center": list(map(str, centre.values())), "radius": radius}
    return case if case.spelling == "file" else replace(case, shape=("Ellipsoid", arguments))


def look_alike(rng):
    """Near the origin the constraints are those of an ellipsoid or a polytope, but T reaches further."""
    names = rng.choice(["x", "xy"])
    kink = rng.choice(rng.choice([TWO_SIDED, TWO_SIDED + ONE_SIDED])).format(rng.choice(names))
    squares = " + ".join(f"{name}**2" for name in names)
    sides = [f"{side}{name} <= 1 + {kink}/2" for name in names for side in ("", "-")]
    constraints = rng.choice(
        [
            [f"{squares} <= 1 + {rng.choice([1, 2, 3])}*{kink}"],
            [f"{squares} <= 1 + {rng.choice([1, 2, 3])}*{kink}"],
            [f"{squares} <= 1 + {kink}**2/5"],
            [f"{squares} <= 1 + 2*sin(x)**2"],
            sides,
        ]
    )
    case = pulled(rng, "look-alike", dict.fromkeys(names, 0), constraints)
    case = replace(case, spelling=rng.choice(["file", "strings"]), may_be_refused=True)
    if rng.random() < 0.35:
        case = replace(case.given(region={name: ["-8", "8"] for name in names}), kind="kinked", may_be_refused=False)
    return case.given(rate=case.data["rate"] or "0.5")


KINDS = [polytope, hull, ellipsoid, look_alike, look_alike]
