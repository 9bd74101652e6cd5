"""The sets of a claim about runs mean what the user wrote, or are refused."""

import pytest
import sympy

import certify
from certify import Box, Ellipsoid, Game, InputError, Polytope, Problem, Simplex
from certify.model.claims.extents import Extents

DECAY = {"x": "-x", "y": "-y"}
SQUARE = {"x": (-1, 1), "y": (-1, 1)}
MIXING = {name: f"1/3 - {name}" for name in "abc"}


def verdict(problem):
    return certify.prove(problem, jobs=1).verdict


def decay(start, region=SQUARE, **keys):
    return Problem(DECAY, region, definitions={"square": "x**2 + y**2"}, rate=0.1, start=start, **keys)


@pytest.mark.parametrize(
    "start",
    [
        Ellipsoid("x y", radius=1.01),
        {"constraints": ["x > 0.5", "x < 5"]},
        {"constraints": ["square <= 4"]},
        {"square": (0, 1.1)},
        {"constraints": ["x**4 + y**4 <= 1.1"]},
        {"constraints": ["Abs(x) + Abs(y) <= 1.1"]},
        {"constraints": ["exp(x) + exp(-x) <= 4"]},
        {"constraints": ["Abs(x*(x - 9)) <= 0.1", "x**2 <= 100"]},  # one part is well inside, and one far outside
        {"x": (0, 0.6), "constraints": ["y == 2*x"]},
        [{"x": 0, "y": 0}, {"constraints": ["(x - 5)**2 + y**2 <= 1"]}],
    ],
)
def test_a_start_that_sticks_out_of_the_region_refutes_the_claim(start):
    assert verdict(decay(start)) == "refuted"
    assert verdict(decay(start, until_exit=True)) == "proved"


@pytest.mark.parametrize("constraint", ["x >= 0.5", "x > 0.5", "x + y >= 1", "x*y <= 0.1", "sin(x) >= 0.5", "x == y"])
def test_a_start_that_nothing_confines_is_cut_only_if_it_says_so(constraint):
    result = certify.prove(decay({"constraints": [constraint]}), jobs=1)
    assert result.verdict == "refuted" and "within_bounds = true" in result.notes[-1]
    cut = decay({"constraints": [constraint], "within_bounds": True})
    assert cut.statement.data["start"] == [{"constraints": [constraint]}]


@pytest.mark.parametrize(
    "constraint",
    ["square >= 0.1", "Min(x**2 - 0.25, 1000 - x*y) <= 0"],
    ids=["named only by a definition", "the part outside is far away"],
)
def test_a_start_that_may_be_meant_to_be_cut_is_refused(constraint):
    with pytest.raises(InputError, match=r"x go past its bounds .* within_bounds = true"):
        decay({"y": (0, 1), "constraints": [constraint]})


@pytest.mark.parametrize(
    "constraints",
    [
        ["(x - 2)**2*(x**2 - 0.25)*(x - 100) > 0", "x > -0.5"],
        ["0*sqrt((1 - x**2)*(100 - x)) >= 0"],
    ],
    ids=["a double root", "undefined"],
)
def test_a_point_that_is_not_in_the_start_does_not_excuse_cutting_it(constraints):
    """Outside the region, each start has only points past x = 100. Its closed or simplified form has nearer ones."""
    with pytest.raises(InputError, match="x go past its bounds"):
        decay({"y": 0, "constraints": constraints})


@pytest.mark.parametrize(
    "constraint", ["x**3 <= 1e18*(exp(1e-18) - 1)", "exp(x) <= exp(1e25*(exp(1e-25) - 1))"], ids=["cube", "exp"]
)
def test_rounding_does_not_cut_the_start(constraint):
    """The true end of x is just above 1, and is computed with a wide error."""
    extents = Extents(decay(None).statement).of({}, ["x >= 0", constraint])
    assert extents["x"][1] is None or extents["x"][1] > 1


@pytest.mark.parametrize(
    "region",
    [
        Ellipsoid("x y"),
        Box(x=(-1, 1)) * Polytope(["y >= -1", "y <= 1"]),
        Polytope(corners=[(1, 0), (0, 1), (-1, 0), (0, -1)], variables="x y"),
    ],
    ids=["ball", "inequalities", "corners"],
)
def test_a_start_does_not_get_derived_bounds_since_they_lie_outside_the_region(region):
    for start in {"x": 0}, {"x": 0, "within_bounds": True}:
        with pytest.raises(InputError, match="nothing confines y"):
            decay(start, region)
        with pytest.raises(InputError, match="nothing confines y"):
            Game(losses={"x": "x**2", "y": "y**2"}).problem(region=region, start=start)
    assert verdict(decay({"x": 0, "constraints": ["y**2 <= 0.25"]}, region)) == "proved"
    assert verdict(decay({"x": 0, "constraints": ["y**2 <= 4"]}, region)) == "refuted"


def test_bounds_in_the_start_say_whether_it_is_cut():
    ball = Ellipsoid("x y", radius=1.01)
    assert verdict(decay(ball * Box(SQUARE))) == "proved"
    assert verdict(decay(ball * Box(x=(-2, 2), y=(-2, 2)))) == "refuted"


def test_a_rules_memory_does_not_cut_the_start():
    start = {"x": (0.5, 2), "constraints": ["x_prev == 2*x"]}
    problem = Game(losses={"x": "x**2"}).problem("optimistic", region={"x": (-3, 3)}, rate=0.1, start=start)
    assert verdict(problem) == "refuted"


def test_a_start_within_the_bounds_of_the_region_gets_none_of_its_own():
    scaled = {"x": ("-r", "r"), "y": ("-r", "r")}
    for problem in (
        decay(Ellipsoid("x y")),
        decay({"constraints": ["x**4 + y**4 <= 1"]}),
        decay({"constraints": ["sqrt(square) <= 0.5"]}),
        decay(Ellipsoid("x y", radius="r/2"), scaled, family={"r": (1, 2)}),
        Problem(MIXING, Simplex("a b c"), start={"constraints": ["(a - 1)**2 + b**2 + c**2 <= 0.01"]}),
        Problem(MIXING, Simplex("a b c"), start={"constraints": ["a >= b", "c <= 0.5"]}),
        Problem(MIXING, Simplex("a b c", floor=0.1), start={"constraints": ["c >= 0.1", "c <= 0.2"]}),
    ):
        assert list(problem.statement.data["start"][0]) == ["constraints"]


@pytest.mark.parametrize("shares", ["a b c", "b c a", "a b", "b a"])
def test_the_floor_of_a_share_does_not_cut_the_start(shares):
    mixing = {name: f"1/{len(shares.split())} - {name}" for name in shares.split()}
    system = {"dynamics": mixing, "region": Simplex(shares, floor=0.1), "rate": 0.1}
    assert verdict(Problem(**system, start={"constraints": ["a <= 0.2"]})) == "refuted"
    with pytest.raises(InputError, match="let a go past"):
        Problem(**system, definitions={"cost": "2*a"}, start={"constraints": ["cost <= 0.4"]})
    assert verdict(Problem(**system, start={"constraints": ["a <= 0.2"], "within_bounds": True})) == "proved"
    assert verdict(Problem(**system, start={"a": (0, 0.2)})) == "refuted"


def test_bounds_on_a_probability_are_not_cut_by_those_on_its_logit():
    def start_between(low, high):
        tables = {"definitions": {"p": "sigmoid(x)"}, "rate": 0.1, "start": {"p": (low, high)}}
        return verdict(Problem({"x": "-x"}, {"x": (-1, 1)}, **tables))

    assert (start_between(0.4, 0.6), start_between(0.4, 0.9)) == ("proved", "refuted")


@pytest.mark.parametrize(
    "problem",
    [
        lambda: decay({"constraints": ["x + y >= 1"], "within_bounds": True}),
        lambda: decay({"within_bounds": True}, constraints="x <= y"),
        lambda: decay([Ellipsoid("x y", radius=2), {"x": 0}]),
        lambda: Problem(MIXING, Simplex("a b c", floor=0.1), start={"c": (0, 0.2)}, hints={"lyapunov": "c**2"}),
        lambda: Problem(MIXING, Simplex("a b c"), converges=False),
        lambda: Game.from_arrays([[1, 0, 0], [0, 1, 0]]).problem("optimistic", rate=0.1, start={"y3": (0, 0.2)}),
    ],
)
def test_a_saved_start_is_the_same_start(problem, tmp_path):
    problem().save(tmp_path / "saved.toml")
    saved = certify.load(tmp_path / "saved.toml")
    assert (saved.statement.sha256, saved.hints) == (problem().statement.sha256, problem().hints)


def test_a_set_may_have_an_equation_from_sympy():
    x, y = sympy.symbols("x y")
    assert decay({x: (0, 1), "constraints": [sympy.Eq(y, x)]}).statement.data["start"][0]["constraints"] == ["y == x"]


@pytest.mark.parametrize("ends", [("1/sqrt(2)", "1/sqrt(5)"), ("r", "r/2"), (0.5, 0.2)])
@pytest.mark.parametrize("name", ["a", "c"])
def test_reversed_bounds_do_not_make_an_avoided_set_empty(name, ends):
    with pytest.raises(InputError, match=f"avoid.{name}: the bounds are reversed"):
        Problem(MIXING, Simplex("a b c"), family={"r": (0.5, 1)}, avoid={name: ends})


def test_what_a_symbol_assumes_must_hold_on_the_start():
    x = sympy.Symbol("x", positive=True)
    system = {"dynamics": {x: 1 - x}, "region": {x: (0.5, 2)}, "rate": 0.1}
    away = [sympy.Abs(x) >= 1]  # SymPy makes this x >= 1, which loses the part of the start below -1
    with pytest.raises(InputError, match="on the whole start"):
        Problem(**system, start={x: (-2, 2), "constraints": away})
    with pytest.raises(InputError, match="on the whole start"):
        Problem(**system, definitions={"size": sympy.Abs(x)}, start={x: (-2, 2), "size": (1, 2)})
    assert verdict(Problem(**system, start={"constraints": away, "within_bounds": True})) == "proved"
    with pytest.raises(InputError, match=r"at\(...\) may look outside"):
        Problem(**system, definitions={"size": sympy.Abs(x)}, avoid={"constraints": ["at(size, x = -x) > 0"]})


def test_a_positive_last_share_keeps_its_floor_in_the_start():
    a, b, c = shares = sympy.symbols("a b c", positive=True)
    dynamics = {share: sympy.Rational(1, 3) - share for share in shares}
    start = {"constraints": [a >= b], "within_bounds": True}
    problem = Problem(dynamics, Simplex(a, b, c, floor=0.1), rate=0.1, start=start)
    assert problem.statement.data["start"] == [{"constraints": ["a >= b", "c >= 0.1"]}]


class Series:
    """Like that of pandas, it has keys but iterates over its values."""

    def __init__(self, **entries):
        self.entries, self.keys = entries, entries.keys

    def __getitem__(self, key):
        return self.entries[key]

    def __iter__(self):
        return iter(self.entries.values())


def test_a_column_is_a_point():
    assert decay(sympy.Matrix([1, 0])).statement.data["start"] == [{"x": ["1", "1"], "y": ["0", "0"]}]


def test_a_series_is_read_by_its_labels():
    assert decay(Series(y=0, x=1)).statement.data["start"] == [{"x": ["1", "1"], "y": ["0", "0"]}]
