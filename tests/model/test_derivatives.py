import random

import pytest

import certify
from certify.kernel.claims.system import System
from certify.kernel.expressions import slopes
from certify.kernel.expressions.functions import TABLE
from certify.kernel.expressions.syntax import parse
from certify.model.exact.signs import is_plain

from .evaluation import evaluate, field_at, kernel_field_at


def gradient_play(payoff, low=-1, high=1, **tables):
    return certify.Game({"x": payoff}, **tables).problem(region={"x": (low, high)})


def random_expression(rng, depth, names):
    if depth == 0:
        return rng.choice([*names, *names, "2", "0.3", "(1/3)", "(-1.5)", "pi"])
    a, b, c = (random_expression(rng, rng.randrange(depth), names) for _ in range(3))
    function = rng.choice(sorted(TABLE))
    call = f"{function}({a}, {b}, {c})" if function in ("Min", "Max") else f"{function}({a})"
    power = f"{rng.choice([a, f'Abs({a})', f'Max({a}, 0)', f'Min(0, {a})'])}"
    exponent = rng.choice(["0", "1", "2", "3", "-1", "-2", "0.5", "1.5", "(7/3)", "(-1/3)", b])
    forms = [call, call, f"({power})**{exponent}", f"{a} - {b} + {c}", f"{a}*{b}/{c}", f"-{a}/{b}/{c}", f"{a}*{b}*{a}"]
    return f"({rng.choice(forms)})"


@pytest.mark.parametrize("form", ["diff(u, x)", "diff(diff(u, x), y)", "diff(at(diff(u, y), x = x*y, y = w), x)"])
def test_random_derivatives_against_differences(form):
    rng, compared = random.Random(0), 0
    for _ in range(300):
        definitions = {"w": random_expression(rng, 2, ["x", "y"]), "u": random_expression(rng, 4, ["x", "y", "w"])}
        point = {"x": rng.randint(-63, 127) / 64, "y": rng.randint(-63, 127) / 64}
        problem = certify.Problem({"x": form, "y": "0"}, {x: (a, a) for x, a in point.items()}, definitions=definitions)
        try:
            expected = field_at(problem, point)["x"]
        except (ArithmeticError, ValueError):
            continue
        if abs(expected) < 1e4 and all(is_plain(each.goal) for each in System(problem.statement).defined()):
            assert kernel_field_at(problem, point)["x"] == pytest.approx(expected, rel=1e-6, abs=1e-6), definitions
            compared += abs(expected) > 1e-6
    assert compared > 30


def test_each_function_has_a_slope_or_is_analytic_where_defined():
    analytic = {"exp", "log", "log2", "log10", "sin", "cos", "tanh", "atan", "erf"}
    assert TABLE.keys() == {*slopes.CALLS, "Min", "Max", *analytic}


def holds(inequality, region=None, **tables):
    problem = certify.Problem(region=region or {"x": (-1, 1)}, holds=inequality, **tables)
    return certify.check(certify.prove(problem, timeout=5, jobs=1)).verdict


@pytest.mark.parametrize(
    ("expression", "verdict"),
    [
        ("diff(diff(Abs(x)**3, x), x)", "proved"),
        ("diff(diff(diff(Abs(x)**3, x), x), x)", "undefined"),
        ("diff(diff(x*Abs(x), x), x)", "undefined"),
        ("diff(diff(Max(x, 0)**2, x), x)", "undefined"),
        ("diff(diff(Abs(x)**1.5, x), x)", "undefined"),
        ("diff(sqrt(x + 1), x)", "undefined"),
        ("diff((x + 1)**1.5, x)", "proved"),
        ("diff(kink, x)", "undefined"),
        ("at(diff(kink, x), x = x + 2)", "proved"),
        ("at(diff(kink, x), x = x + 1)", "undefined"),
        ("at(hole, x = x + 2)", "proved"),
        ("at(0*hole, x = -x - 2)", "undefined"),
        ("diff(at(kink, x = x - 0.5), x)", "undefined"),
        ("at(x, x = hole)", "undefined"),
        ("diff(0*hole, x)", "undefined"),
    ],
)
def test_a_derivative_must_exist_where_it_is_used(expression, verdict):
    assert holds(f"{expression} >= -100", definitions={"kink": "Abs(x)", "hole": "log(x)"}) == verdict


def test_a_rescaled_variable_is_differentiated_in_its_own_units():
    tables = {"region": {"x": ("c", "5*c")}, "family": {"c": (1, "pi")}}
    assert holds(["diff(c*x, x) <= 3.15", "diff(c*x, c) >= 1", "diff(x, c) <= 0"], **tables) == "proved"
    assert holds("diff(c*x, x) <= 3.14", **tables) == "refuted"


def test_the_last_share_is_a_variable_like_the_others():
    tables = {"region": certify.Simplex("a, b, c"), "definitions": {"u": "a + 2*b + 4*c"}}
    assert holds(["diff(u, a) >= 1", "diff(u, c) >= 4", "at(u, a = 0, b = 0) <= 4*c"], **tables) == "proved"
    assert holds("diff(u, a) <= 0", **tables) == "refuted"


def test_any_other_definition_moves_with_its_variables():
    assert holds("diff(q, x) <= -1", definitions={"q": "1 - x"}) == "proved"


def test_an_independent_definition_must_be_defined():
    assert holds("diff(s**2, s) >= -9", definitions={"s": "independent(0*log(x))"}) == "undefined"


def test_diff_and_at_are_still_names():
    assert holds("diff*at >= diff(diff*x, x)", parameters={"diff": 2, "at": 1}) == "proved"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("diff(x)", "a comma and a variable"),
        ("diff(x, 2)", "a comma and a variable"),
        ("diff(x, x, x)", "second derivative"),
        ("diff(x, z)", "unknown name 'z'"),
        ("diff(x, a)", "cannot be varied"),
        ("at(x)", "a comma and a variable"),
        ("at(x, x)", "expected '='"),
        ("at(x, x = 1, x = 2)", "two values"),
        ("independent(x)", "whole of a definition"),
    ],
)
def test_bad_calculus(text, message):
    with pytest.raises(certify.InputError, match=message):
        holds(f"{text} >= 0", parameters={"a": 1})


def test_at_prints_as_it_is_read():
    assert str(parse("at(diff(u,x),x=y+1,y=-x)")) == "at(diff(u, x), x = y + 1, y = -x)"


@pytest.mark.parametrize(
    "extra",
    [
        "0.01*log(x - 5)",
        "x/x",
        "1/x - 1/x",
        "0*sqrt(x)",
        "(1/x)**0",
        "log(-2)",
        "1/0",
        "0*tan(2*x)",
        "0*x**0.5",
        "0*x**-2",
        "0*x**x",
        "hole",
        "0.1*Abs(x)",
        "0.1*Max(x, 0)",
        "0.1*Min(x, 2, 0.5)",
        "0.1*sqrt(x**2)",
    ],
)
def test_a_hole_or_a_kink_in_the_payoff_is_never_proved(extra):
    problem = gradient_play(f"-x**2 + {extra}", definitions={"hole": "log(-1 - pi)"})
    # The pole of tan is irrational, so it may have no witness.
    assert certify.prove(problem, timeout=2, jobs=1).verdict in ("undefined", *["undecided"] * ("tan" in extra))


@pytest.mark.parametrize("extra", ["Abs(x - 3)", "Max(x, 2, 2)", "-Abs(x)**3", "-Abs(x)**1.5", "-Min(x, 0)**2"])
def test_smoothed_kinks_and_those_outside_the_region_do_no_harm(extra):
    assert certify.prove(gradient_play(f"-x**2 + {extra}"), jobs=1)


@pytest.mark.parametrize(
    "payoff", ["x**2*Abs(x)", "x*Abs(x)", "(0.5 - x)*Abs(x - 0.5)/3", "Abs(-x)*x**4*sin(x)", "x*Abs(x)*Abs(x)"]
)
def test_a_kink_times_its_own_argument_is_smooth(payoff):
    problem = gradient_play(payoff)
    for x in -0.7, 0, 0.5, 0.9:
        slope = (evaluate(payoff, {"x": x + 1e-7}) - evaluate(payoff, {"x": x - 1e-7})) / 2e-7
        assert kernel_field_at(problem, {"x": x})["x"] == pytest.approx(slope, abs=1e-6)


def test_another_players_hole_counts_and_their_kink_does_not():
    def verdict(extra):
        game = certify.Game({"x": f"-x**2 + {extra}", "y": "-y**2"})
        return certify.prove(game.problem(region=[(-1, 1)] * 2), jobs=1).verdict

    assert (verdict("Abs(y)"), verdict("1/y")) == ("proved", "undefined")


def test_definitions_stay_shared():
    chain = {"h0": "x"} | {f"h{k + 1}": f"sin(h{k})*cos(h{k})" for k in range(1500)}
    assert kernel_field_at(gradient_play("h1500", definitions=chain), {"x": 0}) == {"x": 1}


def test_the_theorem_says_which_definitions_are_held_fixed():
    shares = certify.Problem(None, certify.Simplex("a, b, c"), holds="diff(a + 5*c, a) >= 1")
    assert "as variables of their own:\n    c = 1 - a - b" in str(certify.prove(shares, jobs=1))
