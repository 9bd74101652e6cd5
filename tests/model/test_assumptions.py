"""A SymPy assumption is refused wherever the expression that it simplified would be wrong."""

import pytest
import sympy as sp

import certify

p = sp.Symbol("p", positive=True)
CUBIC = certify.Game({p: p**2 / 2 - sp.Abs(p) ** 3 / 3})
HILL = certify.Game({"p": "-p**2"})


def refused(cause):
    return pytest.raises(certify.InputError, match=f"the SymPy symbol assumes .*{cause}.*real=True")


def test_in_an_array():
    def build(value):
        return certify.Game.from_arrays([[sp.Abs(p), 0], [0, 1]], parameters={"p": value}).problem("replicator")

    assert build(1).statement.data["parameters"] == {"p": "1"}
    with refused("its value is -1"):
        build(-1)


@pytest.mark.parametrize(
    "rule",
    [
        lambda play: {"p": -sp.Abs(p)},
        lambda play: {p: sp.sign(p)},
        lambda play: {"p": play.define("size", sp.Abs(p))},
        lambda play: play.gradient(at={"p": sp.Abs(p)}),
        lambda play: {"p": sp.Abs(sp.Symbol(play.gradient()["p"], negative=True))},
        lambda play: {"p": sp.Abs(sp.Symbol(play.define("twice", "2*p"), positive=True))},
    ],
)
def test_in_a_users_rule(rule):
    assert HILL.problem(rule, region={"p": (1, 2)})
    with refused("whole region"):
        HILL.problem(rule, region={"p": (-1, 1)})


def test_at_the_look_ahead_point():
    assert certify.prove(CUBIC.problem("extragradient", region={p: (0.5, 4)}, rate=0.1), jobs=1)
    with refused("look-ahead"):
        CUBIC.problem("extragradient", region={p: (0.5, 4)}, rate=0.5)


def test_at_the_remembered_point():
    assert CUBIC.problem("optimistic", region={p: (0.5, 4)}, rate=0.1)
    with refused("remembered"):
        CUBIC.problem("optimistic", region={p: (0.5, 4), "p_prev": (-1, 4)}, rate=0.1)


def test_of_a_definition_after_another_player_has_moved():
    game = certify.Game({"x": "-x", "y": sp.Symbol("y") * sp.Abs(p)}, definitions={p: "x - 1"})
    assert game.problem("alternating", region=[(2, 3), (0, 1)], rate=0.5)
    with refused("look-ahead"):
        game.problem("alternating", region=[(2, 3), (0, 1)], rate=1.5)


def test_on_both_sides_of_a_derivative():
    n = sp.Symbol("n", nonnegative=True)
    assert certify.Game({n: sp.Abs(n)}).problem(region={n: (0.1, 1)})
    with refused("both sides"):
        certify.Game({n: sp.Abs(n)}).problem(region={n: (0, 1)})


def test_off_the_simplex():
    k = sp.Symbol("k", integer=True)
    game = certify.Game({"a, b": sp.sin(sp.pi * k)}, definitions={k: "a + b"}, simplex="a, b")
    with refused("integer=True"):
        game.problem()


def noisy(field, **tables):
    return certify.Problem({"p": field}, {"p": (1, 2)}, noise={"w": "normal(0, 1)"}, steps=10, **tables)


def test_about_noise():
    with refused("random noise"):
        noisy(sp.Abs(sp.Symbol("w", nonnegative=True)), rate=0.1)
    assert noisy(sp.Symbol("d") - p, definitions={"d": "w + 1.5"}, rate=0.1)


def test_about_the_number_of_the_step():
    with refused("t = 0, 1, 2"):
        noisy("w", schedule=1 / (1 + sp.Abs(sp.Symbol("t", negative=True))))
    assert noisy("w", schedule=1 / (1 + sp.Symbol("t", integer=True, nonnegative=True)))


def test_wherever_bound_looks():
    n = sp.Symbol("n", nonnegative=True)
    problem = certify.Problem({n: 1 - n}, {n: (0, 2)}, definitions={"size": sp.Abs(n)})
    assert certify.bound(problem, "size", jobs=1).least == ["0", "0"]
    with refused("may look outside"):
        certify.bound(problem, "at(size, n = -1)")
    with refused("both sides"):
        certify.bound(problem, "diff(size, n)")


def test_about_a_definition_of_a_markov_game():
    game = certify.Game.markov([[[1], [1]]], [[["p", 0]]], 0.5, [1], definitions={p: -1})
    with refused("its value is -1"):
        game.problem(region=[(0, 1)])


@pytest.mark.parametrize("name", ["x", "s"])
def test_no_label_of_stability_rests_on_a_sign_that_ends_at_the_equilibrium(name):
    """Left of 0, -Abs(x) leads away. SymPy makes it -x, which leads back."""

    def build(**assumption):
        symbol = sp.Symbol(name, **assumption)
        field = {"x": -sp.Abs(symbol) * (1 - symbol) if assumption else -symbol * (1 - symbol)}
        return certify.Problem(field, {"x": (0, 1)}, definitions={"s": "x"})

    result = certify.equilibria(build(nonnegative=True), jobs=1)
    assert result.verdict == "proved" and result.facts["stability"] == [None, "unstable"]
    assert "real=True" in result.notes[-1]
    assert certify.check(result, against=build(nonnegative=True), kind="equilibria").verdict == "proved"
    plain = certify.equilibria(build(), jobs=1)
    assert plain.facts["stability"] == ["stable", "unstable"]
    checked = certify.check(plain, against=build(nonnegative=True), kind="equilibria")
    assert checked.verdict == "rejected" and "real=True" in checked.notes[0]
