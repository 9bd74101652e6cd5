import random
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from flint import fmpq
from scipy.optimize import linprog
from scipy.spatial import ConvexHull

import certify
from certify import Box, Ellipsoid, InputError, Polytope, Problem, Simplex
from certify.model.exact.hull import _facets
from certify.model.exact.linear_programs import extents

x, y, z = sp.symbols("x y z")
MIXING = {x: y - x, y: z - y, z: x - z}


def bounds(region, **arguments):
    return Problem({x: -x, y: -y}, region, **arguments).statement.data["region"]


def test_the_last_share_becomes_a_definition():
    data = Problem(MIXING, Simplex(x, y, z, floor=[0.1, 0, 0.2])).statement.data
    assert data["definitions"] == {"z": "1 - x - y"}
    assert data["region"] == {"x": ["0.1", "1"], "y": ["0", "1"]}
    assert data["constraints"] == ["z >= 0.2"]


def test_a_ceiling_on_the_last_share_is_kept():
    assert Problem(MIXING, {"simplex": "x, y, z", z: (0, 0.5)}).statement.data["constraints"] == ["z >= 0", "z <= 0.5"]


def test_two_shares_make_an_interval():
    data = Problem(map={x: y, y: x}, region=Simplex([x, y], floor=[0.1, 0.3])).statement.data
    assert data["region"] == {"x": ["0.1", "0.7"]} and "constraints" not in data


def test_the_last_share_must_be_defined_too():
    def verdict(last):
        return certify.prove(Problem({"a": "b - a", "b": last}, Simplex("a, b"), definitions={"d": "b/b"})).verdict

    assert verdict("a - b") == "proved"
    assert verdict("a - b*b/b") == "undefined"
    assert verdict("a - b*d") == "undefined"


def test_a_sum_that_is_kept_only_on_the_simplex_is_accepted():
    problem = Problem(map={x: x**2 / (x**2 + y), y: y * (x + y) / (x**2 + y)}, region=Simplex(x, y))
    assert list(problem.statement.field) == ["x"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dynamics": MIXING | {z: x - z + 1e-30}}, "add up to exactly 0"),
        ({"dynamics": None, "map": MIXING}, "add up to exactly 1"),
        ({"dynamics": {x: y - x, y: x - y}}, "'z' is not a variable"),
        ({"dynamics": MIXING | {z: "x - w"}}, "dynamics.z: unknown name 'w'"),
        ({"definitions": {z: "x"}}, "already declared"),
        ({"region": Simplex(x, y, z, floor=0.34)}, "empty"),
        ({"region": Simplex(x, y, z, floor=-0.1)}, r"within \[0, 1\]"),
        ({"region": Simplex(x, y, z, floor="3 - pi")}, r"within \[0, 1\]"),
        ({"region": Simplex(x, y, z, floor="c"), "family": {"c": (-0.1, 0.1)}}, r"within \[0, 1\]"),
        ({"region": {"simplex": ["x, y", "y, z"]}}, "twice"),
        ({"region": {"simplex": ["x, y", "z"]}}, "two or more"),
    ],
)
def test_bad_simplices_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Problem(**{"dynamics": MIXING, "region": Simplex(x, y, z)} | arguments)


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        (Polytope([x >= 0, y >= 0, x + 2 * y <= 1]), [["-0.1", "1.1"], ["-0.01", "0.51"]]),
        (
            Polytope(corners=[(0, 0), (1, 0), (0, 0.5), (0.1, "1/7")], variables="x y"),
            [["-0.1", "1.1"], ["-0.01", "0.51"]],
        ),
        (Box(x=(0, "sqrt(2)")) * Polytope(["y >= 0", "y <= x"]), [["0", "sqrt(2)"], ["-0.1", "1.5"]]),
        (Ellipsoid([x, y]), [["-1.1", "1.1"], ["-1.1", "1.1"]]),
        (Ellipsoid("x, y", center=(5, -1), radius=(2, 0.001)), [["2.9", "7.1"], ["-1.0011", "-0.9989"]]),
        (Ellipsoid([x, y], np.array([[2, -1], [-1, 1]])), [["-1.1", "1.1"], ["-1.5", "1.5"]]),
        (Ellipsoid([x, y], [[2, -2], [0, 1]]), [["-1.1", "1.1"], ["-1.5", "1.5"]]),
        (Ellipsoid([x], radius=sp.sqrt(sp.pi)) * Polytope([y >= x, y <= 3]), [["-1.8", "1.8"], ["-1.8", "3.1"]]),
        (Ellipsoid([x, y], radius="1e-400"), [["-1.1e-400", "1.1e-400"]] * 2),
    ],
)
def test_derived_bounds_are_short_and_strictly_outside(region, expected):
    assert list(bounds(region).values()) == expected


def test_a_quadratic_is_recognised_however_it_is_written():
    written = ["(x + 1)**3 - x**3 - 3*x - 1 + 3*y*y <= 3"]
    assert bounds(None, constraints=written) == bounds(Ellipsoid([x, y]))


def test_a_floor_may_depend_on_the_family():
    problem = Problem(MIXING, Simplex(x, y, z, floor="c"), family={"c": (0, 0.1)})
    assert problem.statement.data["region"]["x"] == ["c", "1"]


def test_many_variables_get_bounds_too():
    names = [f"a{k}" for k in range(500)]
    budget = [*(f"{name} >= -1" for name in names), f"2*{' + '.join(names)} <= -500"]
    for region, first in (Polytope(budget), ["-1.01", "-0.49"]), (Ellipsoid(names, center=1), ["-0.1", "2.1"]):
        assert Problem(dict.fromkeys(names, 0), region).statement.data["region"]["a0"] == first
    with pytest.raises(InputError, match="empty"):
        Problem(dict.fromkeys(names, 0), Polytope([*budget, "a7 >= 0.1"]))


def test_derived_bounds_cover_a_bounded_family():
    assert bounds(Ellipsoid([x, y], radius="r"), family={"r": (1, 2.95)})["x"] == ["-3", "3"]
    with pytest.raises(InputError, match="add x = "):
        bounds(Ellipsoid([x, y], radius="r"), family={"r": "positive"})


def test_derived_faces_do_not_change_the_verdict():
    turning = {x: -y - x / 10, y: x - y / 10}
    assert certify.prove(Problem(turning, Ellipsoid([x, y]))).verdict == "proved"
    assert certify.prove(Problem(turning, Box({x: (-1, 1), y: (-1, 1)}))).verdict == "refuted"


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ([x >= 0, y >= 0, x <= 1], "'y' has no upper bound"),
        ([x + y >= 0, x + y <= 1], "'x' has no bounds"),
        ([x**2 - y**2 <= 1], "no bounds"),
        ([(x - y) ** 2 <= 1], "no bounds"),
        ([x**2 + y**2 >= 1], "no bounds"),
        ([x**2 + y**2 - x**4 <= 1], "no bounds"),
        (["x**2 + y**2 <= 1 + 3*(Max(x, 0) + Max(-x, 0))"], "no bounds"),
        (["x**2 + y**2 <= 1 + Abs(x) + Abs(-x)"], "no bounds"),
        (["y**2 <= 1", "x >= -1", "x <= 1 + Max(x, 0) + Max(-x, 0)"], "no upper bound"),
        (["x**2 + y**2 <= 1 + x*Abs(y)/Abs(y)"], "no bounds"),
        ([x**2 + y**2 <= -1e-40], "empty"),
        ([x >= 0, y >= 0, x + y <= -1e-40], "empty"),
    ],
)
def test_unbounded_and_empty_regions_are_refused(constraints, message):
    with pytest.raises(InputError, match=message):
        bounds(None, constraints=constraints)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Box(x=(0, 1)) * Simplex(x, y), "both factors"),
        (lambda: Polytope(corners=[(0, 0), (1, 1), (2, 2)], variables=[x, y]), "hyperplane"),
        (lambda: Polytope(corners=[(0,), (sp.pi,)], variables=[x]), "rational"),
        (lambda: Polytope(corners=[(0, 0), (1,)], variables=[x, y]), "rows of 2"),
        (lambda: Polytope(corners=[(0, 0)]), "variables="),
        (lambda: Ellipsoid([x, y], [[1, 0]]), "1 rows"),
        (lambda: Ellipsoid([x, y], radius=-1), "positive"),
        (lambda: Simplex(x, y, floor=[0]), "not a list of 1"),
    ],
)
def test_bad_regions_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_exact_ranges_agree_with_scipy():
    rng, seen = random.Random(2), set()
    for _ in range(120):
        size = rng.randint(1, 3)
        rows = [[rng.randint(-1, 3), *(rng.randint(-2, 2) for _ in range(size))] for _ in range(rng.randint(1, 8))]
        half_spaces = [(fmpq(row[0]), dict(enumerate(map(fmpq, row[1:])))) for row in rows]
        found = extents(half_spaces, list(range(size)), list(range(size)))
        table = np.array(rows)
        for sign, end in (1, 0), (-1, 1):
            answer = linprog(sign * np.eye(size)[-1], -table[:, 1:], table[:, 0], bounds=(-1e6, 1e6))
            if answer.status == 2:
                seen.add("empty")
                assert found is None
            elif abs(answer.fun) > 1e4:
                seen.add("unbounded")
                assert found[-1][end] is None
            else:
                seen.add("bounded")
                assert float(found[-1][end]) == pytest.approx(sign * answer.fun, abs=1e-7)
    assert len(seen) == 3


@pytest.mark.parametrize("size", [2, 3, 4])
def test_hulls_of_degenerate_points_agree_with_qhull(size):
    rng = np.random.default_rng(size)
    for _ in range(15):
        points = rng.integers(-2, 3, (25, size))
        facets = np.array(_facets([[1, *map(int, point)] for point in points]), float)
        ours = np.round(-facets / np.linalg.norm(facets[:, 1:], axis=1, keepdims=True), 7)
        theirs = np.round(np.roll(ConvexHull(points).equations, 1, axis=1), 7)
        assert sorted(map(tuple, ours)) == sorted(set(map(tuple, theirs)))


def replicator(actions, factor):
    """Euler steps for a random bimatrix game, at `factor` times the largest rate that keeps the simplices.

    A share stays >= 0 while 1 + rate*(its payoff - the average) does. That is bilinear, so least at pure strategies.
    """
    rng = np.random.default_rng(actions)
    payoffs = [sp.Matrix(rng.integers(-99, 100, (actions, actions))) / 100 for _ in range(2)]
    shares = [sp.Matrix(sp.symbols(f"{letter}1:{actions + 1}")) for letter in "xy"]
    dynamics = {}
    for own, other, matrix in zip(shares, reversed(shares), payoffs, strict=True):
        fitness = matrix * other
        dynamics |= {share: share * (fitness[k] - own.dot(fitness)) for k, share in enumerate(own)}
    spread = max(max(matrix[:, k]) - min(matrix[:, k]) for matrix in payoffs for k in range(actions))
    return Problem(dynamics, Simplex(shares[0]) * Simplex(shares[1]), rate=factor / spread, strict=False)


@pytest.mark.parametrize(("factor", "verdict"), [(Fraction(999, 1000), "proved"), (Fraction(1001, 1000), "refuted")])
def test_euler_replicator_steps_keep_the_simplices_up_to_the_exact_rate(factor, verdict):
    assert certify.prove(replicator(5, factor), jobs=1).verdict == verdict
