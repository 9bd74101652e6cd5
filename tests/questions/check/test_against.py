"""A certificate with its derivatives written out is about a game exactly if the mathematics is the same."""

import json

import pytest

import certify
from certify.kernel.goals.checker import Checker
from certify.questions.check import command, meaning

REGION = {"x": (1, 2), "y": (1, 2)}
FIELD = {"x": "a/x - 1 + 0*log(x)", "y": "3 - 2*y"}
PAYOFFS = {"x": "a*log(x) - x", "y": "3*y - y**2"}


def verdict(field=FIELD, payoffs=PAYOFFS, a=1.5, **claim):
    result = certify.prove(certify.Problem(field, REGION, parameters={"a": 1.5}, rate=0.1), jobs=1)
    game = certify.Game(payoffs, parameters={"a": a}).problem(**{"region": REGION, "rate": 0.1} | claim)
    return certify.check(result, against=game).verdict


def test_the_same_game_matches():
    assert verdict() == verdict(field=FIELD | {"x": "(a - x)/x"}) == "proved"


@pytest.mark.parametrize(
    "change",
    [
        {"a": 1.6},
        {"rate": 0.2},
        {"strict": False},
        {"region": REGION | {"x": (1, 3)}},
        {"constraints": "x + y <= 3"},
        {"rule": "extragradient"},
        {"payoffs": PAYOFFS | {"y": "3.000001*y - y**2"}},
        {"payoffs": PAYOFFS | {"y": "3*y - y**2 + log(x - 1.5)"}},
        {"field": FIELD | {"y": "3 - 2*y + 0/(x - 1.5)"}},
    ],
    ids=str,
)
def test_any_difference_is_rejected(change):
    assert verdict(**change) == "rejected"


@pytest.mark.parametrize(("ahead", "expected"), [("x - 0.1*x**3", "proved"), ("x - 0.2*x**3", "rejected")])
def test_the_look_ahead_point_is_compared(ahead, expected):
    written = certify.Problem(map={"x": "x - 0.1*x_ahead**3"}, region=[(-1, 1)], definitions={"x_ahead": ahead})
    game = certify.Game(losses={"x": "x**4/4"}).problem("extragradient", region=[(-1, 1)], rate=0.1)
    assert certify.check(certify.prove(written, jobs=1), against=game).verdict == expected


def test_only_conditions_that_agree_at_a_point_are_compared_by_algebra(monkeypatch):
    poles = [f"(x + y + {k})*(x - y + {k}) - 9*x" for k in range(8, 14)]
    written = " + ".join(f"0/({pole})" for pole in poles)
    expanded = " + ".join(f"0/((x + {k})**2 - y**2 - 9*x)" for k in range(8, 14))
    outcomes, are_equal = [], meaning._are_equal

    def recorded(a, b):
        outcomes.append(are_equal(a, b))
        return outcomes[-1]

    monkeypatch.setattr(meaning, "_are_equal", recorded)
    monkeypatch.setattr(meaning, "is_plain", lambda goal: False)
    monkeypatch.setattr(meaning, "is_proved", lambda goal, seconds: True)
    field, payoffs = FIELD | {"y": f"3 - 2*y + {written}"}, PAYOFFS | {"y": f"3*y - y**2 + {expanded}"}
    assert verdict(field, payoffs) == "proved"
    assert len(outcomes) >= 2 * len(poles) and all(outcomes)


def test_the_comparison_obeys_the_time_limit(monkeypatch):
    monkeypatch.setattr(command, "Checker", lambda seconds: Checker(seconds=-1))
    assert verdict() == "undecided"


@pytest.mark.parametrize(("written", "expected"), [("-6*x", "proved"), ("-ahead", "rejected")])
def test_a_point_that_is_differentiated_moves_with_the_state(written, expected):
    """With `ahead` held fixed, the field would be -ahead."""
    tables = {"region": [(-1, 1)], "definitions": {"ahead": "3*x"}, "rate": 0.1}
    stated = certify.Problem({"x": "-diff(x*at(x, x = ahead), x)"}, **tables)
    result = certify.prove(certify.Problem({"x": written}, **tables), jobs=1)
    assert certify.check(result, against=stated).verdict == expected


@pytest.mark.parametrize(("price", "expected"), [("4 - x - y", "proved"), ("100 - x", "rejected")])
def test_the_names_in_a_bounded_expression_are_compared(price, expected):
    game = certify.Game({"x": "price*x", "y": "price*y"}, definitions={"price": "4 - x - y"})
    result = certify.bound(certify.Problem(None, REGION, definitions={"price": price}), "price", jobs=1)
    assert certify.check(result, against=game.problem(region=REGION), kind="bound").verdict == expected


def test_another_problem_with_noise_is_rejected():
    tables = {"region": [(-1, 1)], "noise": {"w": "normal(0, 1)"}, "start": {"x": 0}, "rate": 0.01, "steps": 10}
    result = certify.risk(certify.Problem({"x": "w - x"}, **tables), jobs=1)
    stated = certify.Problem({"x": "w - diff(x**2, x)"}, **tables)
    assert certify.check(result, against=stated, kind="risk").verdict == "rejected"


def test_a_contraction_is_about_one_rate_even_with_no_label_of_stability():
    def problem(rate):
        return certify.Problem({"x": "-x"}, [(-1, 1)], rate=rate)

    data = json.loads(certify.equilibria(problem(0.5), jobs=1).certificate)
    del data["proof"]["equilibria"][0]["stability"]
    certificate = json.dumps(data).encode()
    assert "contraction" in certify.check(certificate, against=problem(0.5), kind="equilibria").facts
    assert certify.check(certificate, against=problem(3), kind="equilibria").verdict == "rejected"


def test_another_kind_is_suggested_only_where_it_can_match():
    runs = certify.Problem({"x": "-x"}, [(-1, 1)], start={"x": 0})
    trapping = certify.prove(certify.Problem({"x": "-x"}, [(-1, 1)]), jobs=1)
    assert "--kind" not in certify.check(trapping, against=runs).reason
    assert "--kind bound" in certify.check(certify.bound(runs, "x", jobs=1), against=runs).reason
