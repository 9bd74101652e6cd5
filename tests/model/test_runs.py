"""The sets of a claim about runs mean what the user wrote, or are refused."""

import pytest
import sympy

import certify
from certify import Box, Ellipsoid, Game, InputError, Problem, Simplex

DECAY = {"x": "-x", "y": "-y"}
SQUARE = {"x": (-1, 1), "y": (-1, 1)}
MIXING = {name: f"1/3 - {name}" for name in "abc"}


def verdict(problem):
    return certify.prove(problem, jobs=1).verdict


@pytest.mark.parametrize(
    "start",
    [
        Ellipsoid("x y", radius=1.01),
        {"constraints": ["x > 0.5", "x < 5"]},
        {"constraints": ["square <= 4"]},
        {"x": (0, 2), "constraints": ["y == x"]},
        [{"x": 0, "y": 0}, {"constraints": ["(x - 5)**2 + y**2 <= 1"]}],
    ],
)
def test_a_start_is_not_silently_cut_to_the_bounds_of_the_region(start):
    problem = {"definitions": {"square": "x**2 + y**2"}, "rate": 0.1, "start": start}
    with pytest.raises(InputError, match="go past its bounds in the region"):
        Problem(DECAY, SQUARE, **problem)
    Problem(DECAY, SQUARE, until_exit=True, **problem)


def test_bounds_in_the_start_say_whether_it_is_cut():
    ball = Ellipsoid("x y", radius=1.01)
    assert verdict(Problem(DECAY, SQUARE, rate=0.1, start=ball * Box(SQUARE))) == "proved"
    assert verdict(Problem(DECAY, SQUARE, rate=0.1, start=ball * Box(x=(-2, 2), y=(-2, 2)))) == "refuted"


def test_a_rules_memory_does_not_cut_the_start():
    game = Game(losses={"x": "x**2"})
    start = {"x": (0.5, 4), "constraints": ["x_prev == x"]}
    with pytest.raises(InputError, match="x_prev go past"):
        game.problem("optimistic", region={"x": (-3, 3)}, rate=0.1, start=start)


def test_starts_that_the_bounds_of_the_region_are_meant_to_close_or_do_not_cut():
    for start in Ellipsoid("x y"), {"constraints": ["x + y >= 1"]}:
        Problem(DECAY, SQUARE, start=start)
    scaled = {"x": ("-r", "r"), "y": ("-r", "r")}
    Problem(DECAY, scaled, family={"r": (1, 2)}, start=Ellipsoid("x y", radius="r/2"))
    Problem(MIXING, Simplex("a b c"), start={"constraints": ["(a - 1)**2 + b**2 + c**2 <= 0.01"]})
    Problem(MIXING, Simplex("a b c", floor=0.1), start={"a": (0.5, 0.8), "constraints": ["c >= 0.1", "c <= 0.2"]})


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
    assert verdict(Problem(**system, start={"constraints": away})) == "proved"
    with pytest.raises(InputError, match=r"at\(...\) may look outside"):
        Problem(**system, definitions={"size": sympy.Abs(x)}, avoid={"constraints": ["at(size, x = -x) > 0"]})


def test_a_positive_last_share_keeps_its_floor_in_the_start():
    a, b, c = shares = sympy.symbols("a b c", positive=True)
    dynamics = {share: sympy.Rational(1, 3) - share for share in shares}
    problem = Problem(dynamics, Simplex(a, b, c, floor=0.1), rate=0.1, start={"constraints": [a >= b]})
    assert problem.statement.data["start"] == [{"constraints": ["a >= b", "c >= 0.1"]}]
