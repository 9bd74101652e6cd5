"""Goals and convergence, from the problem alone to a checked theorem."""

import math
import re
from fractions import Fraction

import pytest

import certify

SQUARE, WIDE = dict.fromkeys("xy", (-1, 1)), dict.fromkeys("xy", (-2, 2))
HOPF = {"x": "x - y - x*(x**2 + y**2)", "y": "x + y - y*(x**2 + y**2)"}
RING = {"constraints": ["x**2 + y**2 >= 0.9", "x**2 + y**2 <= 1.1"]}
LOGISTIC = {"region": {"x": (0, 1)}, "start": {"x": (0.3, 0.6)}}


def answer(*arguments, **keywords):
    return certify.prove(certify.Problem(*arguments, **keywords), jobs=1)


def proved(*arguments, **keywords):
    result = answer(*arguments, **keywords)
    assert result.verdict == "proved", str(result)
    assert certify.check(result.certificate).verdict == "proved"
    return result


def enclosure(result, name):
    return [Fraction(end) for end in result.facts["equilibrium"][name]]


def test_the_stated_step_is_no_earlier_than_the_true_one():
    result = proved({"x": "-x"}, {"x": (-1, 1)}, rate=0.1, goal={"x": (-0.01, 0.01)})
    true = math.log(0.01) / math.log(0.9)
    assert true <= int(result.facts["arrival"]) <= 20 * true
    assert f"in the goal from step {result.facts['arrival']} on" in str(result)


def test_a_function_that_all_but_stalls_does_not_set_the_arrival():
    result = proved({"x": "1 - k*x"}, {"x": (0, 10)}, family={"k": (1, 2)}, rate=0.1, converges=True)
    assert int(re.search(r"from step (\d+)", str(result))[1]) < 5000


def test_populations_converge_in_a_region_that_includes_extinction():
    mean = "(x*y + y*z + z*x)"
    cyclic = {"x": f"x*(2*z - y - {mean})", "y": f"y*(2*x - z - {mean})", "z": f"z*(2*y - x - {mean})"}
    result = proved(cyclic, {"simplex": ["x, y, z"]}, start={"x": (0.1, 0.6), "y": (0.1, 0.3)}, converges=True)
    low, high = enclosure(result, "x")
    assert low <= Fraction(1, 3) <= high


def test_a_ring_around_a_repeller_holds_a_periodic_orbit():
    result = proved(HOPF, WIDE, start={"x": (0.1, 1), "y": (0, 1)}, goal=RING)
    assert result.facts["periodic"]
    assert not proved(HOPF, WIDE, goal={"constraints": ["x**2 + y**2 <= 1.1"]}).facts["periodic"]


def test_a_goal_that_is_a_union_on_both_sides_of_a_saddle():
    start, goal = [{"x": (0.2, 2)}, {"x": (-2, -0.2)}], [{"x": (0.9, 1.1)}, {"x": (-1.1, -0.9)}]
    proved({"x": "x - x**3", "y": "-y"}, WIDE, start=start, goal=goal, rate=0.1)


def test_a_goal_under_disturbance_or_that_moves_with_a_constant():
    proved({"x": "y/2 - x + w", "y": "-x/2 - y"}, SQUARE, parameters={"w": (0, 0.05)}, goal={"x": (-0.1, 0.1)})
    proved({"x": "a - x"}, {"x": (-1, 1)}, family={"a": (0, 0.5)}, goal={"x": ("a - 0.01", "a + 0.01")}, rate=0.1)


def test_an_irrational_equilibrium_is_enclosed_with_a_rate():
    result = proved({"x": "2 - x**2"}, {"x": (0, 2)}, rate=0.1, converges=True)
    low, high = enclosure(result, "x")
    assert low**2 < 2 < high**2
    assert high - low < 1e-9
    assert 1 - 0.2 * math.sqrt(2) <= Fraction(result.facts["contraction"]["factor"]) < 1


def test_an_equilibrium_in_a_corner():
    field = {"p": "p*(1 - p)*(2*q - 1)", "q": "q*(1 - q)*(2*p - 1)"}
    unit, start = dict.fromkeys("pq", (0, 1)), dict.fromkeys("pq", (0.51, 1))
    assert enclosure(proved(field, unit, start=start, converges=True), "p") == [1, 1]


def test_no_rate_is_stated_where_the_equilibrium_is_not_hyperbolic():
    result = proved({"x": "y - x**3", "y": "-x - y**3"}, SQUARE, converges=True)
    assert (enclosure(result, "x"), "contraction" in result.facts) == ([0, 0], False)


def test_an_equilibrium_that_moves_with_a_constant_is_enclosed_for_all():
    result = proved({"x": "a - x"}, {"x": (-9, 9)}, family={"a": (0.1, 0.5)}, converges=True)
    low, high = enclosure(result, "x")
    assert -1 < low <= 0.1 < 0.5 <= high < 1
    assert "all solutions with these constants" in str(result)


def test_many_agents_converge_in_a_weighted_maximum_norm():
    names = [f"x{k}" for k in range(15)]
    field = {x: f"0.1 - 0.5*{x}/(0.1 + 0.05*({' + '.join(y for y in names if y != x)}))" for x in names}
    result = proved(field, dict.fromkeys(names, (0, 1)), rate=0.1, converges=True)
    low, high = enclosure(result, "x0")
    assert low <= Fraction(2, 86) <= high


@pytest.mark.parametrize(
    "keywords",
    [
        {"dynamics": HOPF, "region": WIDE, "goal": RING},
        {"dynamics": {"x": "2 - x**2"}, "region": {"x": (0, 2)}, "goal": {"x": (0, 1.41)}},
        {"dynamics": {"x": "x - x**3"}, "region": {"x": (0, 2)}, "converges": True},
        {"dynamics": {"x": "w - x"}, "region": {"x": (0, 2)}, "parameters": {"w": (1, 1.01)}, "converges": True},
        {"map": {"x": "3.2*x*(1 - x)"}, **LOGISTIC, "converges": True},
        {"map": {"x": "3.2*x*(1 - x)"}, **LOGISTIC, "goal": {"x": (0.6, 0.9)}},
    ],
)
def test_a_run_that_rests_or_cycles_refutes(keywords):
    result = answer(**keywords)
    assert (result.verdict, certify.check(result.certificate).verdict) == ("refuted", "refuted")
    assert result.facts["recurrences"]


@pytest.mark.parametrize("hint", ["x**2", "log(x)", "1/(x - 0.5)"])
def test_a_stalling_run_is_shown_whatever_the_hint(hint):
    sets = {"start": {"x": (0.6, 1)}, "goal": {"x": (-0.1, 0.1)}}
    result = answer({"x": "-x*(x - 0.5)**2"}, {"x": (-1, 1)}, **sets, rate=0.1, hints={"lyapunov": hint})
    assert result.verdict == "undecided"
    assert "A proof of safety was found but is not certified" in str(result)
    assert "at x = 0.5" in str(result)


def test_a_fall_that_is_slow_along_one_axis_only():
    proved({"x": "-x**3", "y": "-y - x**2*y"}, SQUARE, converges=True)


def test_a_start_close_to_a_repeller():
    proved(HOPF, WIDE, start={"x": (0.001, 1)}, goal=RING)


def test_populations_need_logarithms():
    field, start = {"x": "x*(2 - x/2 - y)", "y": "y*(x - 1)"}, {"x": (0.3, 2), "y": (0.5, 2)}
    result = proved(field, dict.fromkeys("xy", (0.001, 6)), start=start, converges=True)
    assert enclosure(result, "y") == [1.5, 1.5]


@pytest.mark.parametrize("cuts", [True, False])
def test_a_plot_shows_the_levels_of_the_proof_unless_cuts_are_left_out(cuts):
    square, goal = {"x": (-1, 1), "y": (-1, 1)}, {"constraints": ["x**2 + y**2 <= 0.01"]}
    result = certify.prove(certify.Problem({"x": "-x", "y": "-y"}, square, rate=0.1, goal=goal))
    axes = certify.plot(result, runs=1, steps=20, cuts=cuts).figure.axes[0]
    assert ("Lyapunov levels" in axes.get_legend_handles_labels()[1]) == cuts


def test_many_agents_that_rotate_stay_in_a_ball_where_no_box_holds_them():
    names = [f"x{k}" for k in range(14)]
    field = {x: f"{names[k - 1]} - {names[(k + 1) % 14]} - 0.3*{x} + 0.03" for k, x in enumerate(names)}
    result = proved(field, dict.fromkeys(names, (-3, 3)), start=dict.fromkeys(names, (-0.5, 0.5)), converges=True)
    assert enclosure(result, "x0") == [Fraction(1, 10)] * 2


def test_a_projected_step_converges_to_a_point_near_its_kink():
    step = {"x": "Max(0, Min(1, x + 0.1*(1.5 - x - 0.3*y)))", "y": "Max(0, Min(1, y + 0.1*(0.2 - y + 0.4*x)))"}
    result = proved(map=step, region=dict.fromkeys("xy", (0, 1)), converges=True)
    assert (enclosure(result, "x"), enclosure(result, "y")) == ([1, 1], [Fraction(3, 5)] * 2)


def test_irrational_bounds_serve_a_proof_and_a_refutation():
    pendulum, region = {"x": "y", "y": "-sin(x) - 0.7*y"}, {"x": ("-pi", "pi"), "y": (-3, 3)}
    result = proved(pendulum, region, start={"x": (-1.5, 1.5), "y": (-0.5, 0.5)}, converges=True)
    assert enclosure(result, "x") == [0, 0]
    assert answer(pendulum, region, start={"y": (0, 0)}, converges=True).verdict == "refuted"
