import math
import random

import pytest
from evaluation import evaluate, field_at

import certify
from certify.kernel.expressions.functions import TABLE, Composite
from certify.kernel.expressions.syntax import FUNCTIONS, Term, parse
from certify.model.derivatives import partials, restrictions


def gradient_play(payoff, low=-1, high=1, **tables):
    return certify.Game({"x": payoff}, **tables).problem(region={"x": (low, high)})


def random_expression(rng, depth, names):
    if depth == 0:
        return rng.choice([*names, *names, "2", "0.3", "(1/3)", "(-1.5)", "pi"])
    a, b, c = (random_expression(rng, rng.randrange(depth), names) for _ in range(3))
    function = rng.choice(sorted(FUNCTIONS))
    call = f"{function}({a}, {b}, {c})" if function in ("Min", "Max") else f"{function}({a})"
    power = f"{rng.choice([a, f'Abs({a})', f'Max({a}, 0)', f'Min(0, {a})'])}"
    exponent = rng.choice(["0", "1", "2", "3", "-1", "-2", "0.5", "1.5", "(7/3)", "(-1/3)", b])
    forms = [call, call, f"({power})**{exponent}", f"{a} - {b} + {c}", f"{a}*{b}/{c}", f"-{a}/{b}/{c}", f"{a}*{b}*{a}"]
    return f"({rng.choice(forms)})"


def test_random_payoffs_against_differences():
    rng, compared = random.Random(0), 0
    for _ in range(700):
        inner, payoff = random_expression(rng, 2, ["x", "y"]), random_expression(rng, 4, ["x", "y", "w"])
        point = {"x": rng.uniform(-1, 2), "y": rng.uniform(-1, 2)}

        def value(name, shift, point=point, inner=inner, payoff=payoff):
            moved = point | {name: point[name] + shift}
            return float(evaluate(payoff, moved | {"w": float(evaluate(inner, moved))}))

        try:
            coarse, fine = ({x: (value(x, h) - value(x, -h)) / (2 * h) for x in point} for h in (1e-4, 1e-5))
            game = certify.Game({"x, y": payoff}, definitions={"w": inner})
            got = field_at(game.problem(region=[(-1, 2)] * 2), point)
        except (ArithmeticError, ValueError, TypeError) as error:
            assert not isinstance(error, certify.InputError), payoff
            continue
        if coarse == pytest.approx(fine, rel=1e-5, abs=1e-5) and abs(value("x", 0)) < 1e4:
            assert got == pytest.approx(fine, rel=1e-4, abs=1e-4), (payoff, inner)
            compared += any(fine.values())
    assert compared > 300


@pytest.mark.parametrize(
    ("payoff", "printed"),
    [
        ("x*x - 3*x**4 + 7", "2*x - 12*x**3"),
        ("x/3", "1/3"),
        ("5", "0"),
        ("log(x) - x", "1/x - 1 + 0*log(x)"),
        ("sqrt(x)", "0.5/sqrt(x)"),
        ("-Max(x - 1, 0)**2", "-2*Max(x - 1, 0)"),
    ],
)
def test_derivatives_are_readable(payoff, printed):
    assert gradient_play(payoff).statement.data["dynamics"] == {"x": printed}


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
        assert field_at(problem, {"x": x})["x"] == pytest.approx(slope, abs=1e-6)


def test_away_from_the_kink_the_product_rule_stands():
    assert gradient_play("x*Abs(x)", 1, 2).statement.data["dynamics"] == {"x": "Abs(x) + x*x/Abs(x)"}


def test_a_composite_function_needs_no_entry_here(monkeypatch):
    monkeypatch.setitem(TABLE, "log7", Composite("log(u)/log(7)"))
    call = Term("call", "log7", (parse("3*x"),))
    slope = partials(call, lambda name: True, lambda size: False)["x"]
    assert evaluate(slope, {"x": 2}) == pytest.approx(1 / (2 * math.log(7)))
    assert parse("log(3*x)") in restrictions(call)


def test_another_players_hole_counts_and_their_kink_does_not():
    def verdict(extra):
        game = certify.Game({"x": f"-x**2 + {extra}", "y": "-y**2"})
        return certify.prove(game.problem(region=[(-1, 1)] * 2), jobs=1).verdict

    assert (verdict("Abs(y)"), verdict("1/y")) == ("proved", "undefined")


def test_definitions_stay_shared():
    chain = {"h0": "x"} | {f"h{k + 1}": f"sin(h{k})*cos(h{k})" for k in range(1500)}
    assert len(gradient_play("h1500", definitions=chain).to_toml()) < 300_000
