"""Wherever diff or at is written, the last share of a simplex counts as a variable of its own."""

from fractions import Fraction

import pytest

import certify

FIELD = {name: f"1/3 - {name}" for name in ("x1", "x2", "x3")}
U = {"u": "2*x1 + 5*x3"}


def problem(field=FIELD, **keys):
    return certify.Problem(field, certify.Simplex("x1, x2, x3"), **{"definitions": U} | keys)


@pytest.mark.parametrize("field", [FIELD, None], ids=["system", "region alone"])
@pytest.mark.parametrize(("text", "value"), [("diff(u, x1)", 2), ("diff(u, x3)", 5), ("at(u, x1 = 1) - 5*x3", 2)])
def test_bound(field, text, value):
    given = problem(field, holds="u >= 0")
    result = certify.bound(given, text, jobs=1)
    assert Fraction(result.facts["least"][0]) == Fraction(result.facts["greatest"][1]) == value
    assert certify.check(result, against=given, kind="bound", jobs=1).verdict == "proved"


def test_a_bound_in_which_the_last_share_moves_is_about_another_problem():
    region = {"x1": (0, 1), "x2": (0, 1)}
    reduced = certify.Problem(
        None, region, definitions=U | {"x3": "1 - x1 - x2"}, constraints="x3 >= 0", holds="u >= 0"
    )
    for text, verdict in ("u", "proved"), ("diff(u, x1)", "rejected"):
        result = certify.bound(reduced, text, jobs=1)
        assert certify.check(result, against=problem(), kind="bound", jobs=1).verdict == verdict


@pytest.mark.parametrize(
    "keys",
    [
        {"holds": "diff(u, x1) >= 1"},
        {"constraints": "x1 <= diff(u, x1)"},
        {"start": {"constraints": "x1 <= diff(u, x1)/4"}},
        {"avoid": {"constraints": "x1 >= diff(u, x1)"}},
        {"goal": {"constraints": "x1 <= diff(u, x1)/4"}},
        {"noise": {"w": "normal(0, diff(u, x1))"}, "field": {"x1": "w", "x2": "-w", "x3": 0}, "rate": 0.1},
        {"definitions": U | {"v": "diff(u, x1)"}, "converges": True, "hints": {"lyapunov": "diff(u**2, x1)"}},
    ],
    ids=lambda keys: next(iter(keys)),
)
def test_every_table_holds_it_fixed(keys):
    assert problem(**keys).statement.data["definitions"]["x3"] == "independent(1 - x1 - x2)"


@pytest.mark.parametrize("hints", [{"lyapunov": "diff(u**2, x1)"}, {"invariant": "at(u, x1 = 0) <= 5"}])
def test_a_hint_that_would_move_it_is_refused(hints):
    with pytest.raises(certify.InputError, match="last share 'x3'"):
        problem(converges=True, hints=hints)


def test_a_hint_may_differentiate_other_things():
    assert problem(converges=True, hints={"lyapunov": "diff(x1**3, x1) + x3"}).hints.lyapunov is not None


@pytest.mark.parametrize("field", [FIELD, None], ids=["system", "region alone"])
def test_a_saved_problem_keeps_its_simplices(field, tmp_path):
    given = problem(field, holds="u >= 0")
    given.save(tmp_path / "saved.toml")
    saved = certify.load(tmp_path / "saved.toml")
    assert saved.statement.sha256 == given.statement.sha256
    assert certify.bound(saved, "diff(u, x1)", jobs=1).least == ["2", "2"]
