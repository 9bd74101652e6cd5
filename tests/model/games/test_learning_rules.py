"""Each rule against a step written in NumPy, and with one proved and one refuted claim."""

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import brentq
from scipy.special import softmax

import certify
from certify.model.games.learning import RULES
from certify.model.games.recognition import recognise
from tests.model.evaluation import field_at, next_state

RATE, BETA, TEMPERATURE, MUTATION = 0.3, 0.4, 0.7, 0.05

SMOOTH = certify.Game(
    losses={"a, b": "a**2 + b**4 + a*b*c + sin(link)", "c": "exp(c) - link*c"},
    definitions={"link": "a*c + 2*b"},
)


def descent(z):
    a, b, c = z
    link = a * c + 2 * b
    return -np.array([2 * a + b * c + np.cos(link) * c, 4 * b**3 + a * c + 2 * np.cos(link), np.exp(c) - link - a * c])


def alternate(z, _):
    z = z + RATE * descent(z) * [1, 1, 0]
    return z + RATE * descent(z) * [0, 0, 1]


def loss_gradients(z):
    """Of both players' losses, in all three variables."""
    a, b, c = z
    link, slope = a * c + 2 * b, np.array([c, 2, a])
    first = np.array([2 * a + b * c, 4 * b**3 + a * c, a * b]) + np.cos(link) * slope
    return first, np.array([0, 0, np.exp(c) - link]) - c * slope


def lola(z, _):
    first, second = loss_gradients(z)
    turns = np.array([descent(z + 1e-30j * axis).imag * 1e30 for axis in np.eye(3)])  # of step j in variable i
    shaping = np.array([*(-first[2] * turns[:2, 2]), -second[:2] @ turns[2, :2]])
    return z + RATE * (descent(z) + BETA * shaping)


def look_ahead(z, _):
    first, second = np.array([1, 1, 0]), np.array([0, 0, 1])
    return z + RATE * sum(
        own * descent(z + BETA * other * descent(z)) for own, other in [(first, second), (second, first)]
    )


SMOOTH_STEPS = {
    "lola": ({"foresight": BETA}, lola),
    "lookahead": ({"foresight": BETA}, look_ahead),
    "gradient": ({}, lambda z, _: z + RATE * descent(z)),
    "projected_gradient": ({"bounds": (-0.5, 0.4)}, lambda z, _: np.clip(z + RATE * descent(z), -0.5, 0.4)),
    "alternating": ({}, alternate),
    "extragradient": ({}, lambda z, _: z + RATE * descent(z + RATE * descent(z))),
    "optimistic": ({}, lambda z, before: z + 2 * RATE * descent(z) - RATE * descent(before)),
    "momentum": ({"momentum": BETA}, lambda z, before: z + RATE * descent(z) + BETA * (z - before)),
}


@pytest.mark.parametrize("rule", SMOOTH_STEPS)
def test_steps_in_a_smooth_game(rule):
    options, step = SMOOTH_STEPS[rule]
    problem = SMOOTH.problem(rule, region=[(-1, 1)] * 3, rate=RATE, **options)
    for z, before in np.random.default_rng(0).uniform(-1, 1, (20, 2, 3)):
        got = next_state(problem, zip(["a", "b", "c", "a_prev", "b_prev", "c_prev"], [*z, *before], strict=True))
        expected = [*step(z, before), *(z if rule in ("optimistic", "momentum") else ())]
        assert list(got.values()) == pytest.approx(expected, abs=1e-12)


def test_a_step_of_adam_with_options_per_player():
    memory = {f"{kind}_{x}": (0, 1) for kind in "mv" for x in "abc"}
    options = {"beta1": {"a": 0.9, "c": 0.5}, "beta2": 0.99, "epsilon": 0.01, "rates": {"a, b": 1, "c": 3}}
    problem = SMOOTH.problem("adam", region=dict.fromkeys("abc", (-1, 1)) | memory, rate=RATE, **options)
    for z, m, v in np.random.default_rng(0).uniform(0, 1, (5, 3, 3)):
        got = next_state(problem, zip([*"abc", *memory], [*z, *m, *v], strict=True))
        beta1 = np.array([0.9, 0.9, 0.5])
        m, v = beta1 * m + (1 - beta1) * descent(z), 0.99 * v + 0.01 * descent(z) ** 2
        z = z + RATE * np.array([1, 1, 3]) * m / (np.sqrt(v) + 0.01)
        assert [got[name] for name in [*"abc", *memory]] == pytest.approx([*z, *m, *v], abs=1e-12)


SHAPE = 3, 2, 4
TENSORS = np.random.default_rng(1).uniform(-3, 3, (3, *SHAPE)).round(2)


def action_payoffs(n, profile):
    others = [operand for m, shares in enumerate(profile) if m != n for operand in (shares, [m])]
    return np.einsum(TENSORS[n], [0, 1, 2], *others, [n])


def project(y):
    return np.maximum(y - brentq(lambda t: np.maximum(y - t, 0).sum() - 1, y.min() - 1, y.max(), xtol=1e-15), 0)


def boltzmann(x, u):
    exploration = np.array([x @ np.log(x / share) for share in x])
    return x + RATE * x * (u - x @ u + TEMPERATURE * exploration)


MIXED_STEPS = {
    "gradient": ({}, lambda x, u: x + RATE * (u - u.mean())),
    "projected_gradient": ({}, lambda x, u: project(x + RATE * u)),
    "replicator": ({"mutation": MUTATION}, lambda x, u: x + RATE * (x * (u - x @ u) + MUTATION * (1 / len(x) - x))),
    "multiplicative_weights": ({}, lambda x, u: softmax(np.log(x) + RATE * u)),
    "logit": ({"temperature": TEMPERATURE}, lambda x, u: (1 - RATE) * x + RATE * softmax(u / TEMPERATURE)),
    "boltzmann_q": ({"temperature": TEMPERATURE}, boltzmann),
}


def shares_of(profile, suffix=""):
    return {
        f"{p}{k + 1}{suffix}": v for p, shares in zip("xyz", profile, strict=True) for k, v in enumerate(shares[:-1])
    }


@pytest.mark.parametrize("rule", MIXED_STEPS)
def test_steps_in_a_tensor_game(rule):
    options, step = MIXED_STEPS[rule]
    problem, random = certify.Game.from_arrays(*TENSORS).problem(rule, rate=RATE, **options), np.random.default_rng(2)
    for _ in range(20):
        profile = [random.dirichlet(np.ones(size)) for size in SHAPE]
        expected = [step(x, action_payoffs(n, profile)) for n, x in enumerate(profile)]
        assert next_state(problem, shares_of(profile)) == pytest.approx(shares_of(expected), abs=1e-12)


def test_a_step_of_q_learning_with_options_per_player():
    names = [[f"q_{p}{k + 1}" for k in range(size)] for p, size in zip("xyz", SHAPE, strict=True)]
    temperatures, rates = [0.5, 1, 2], [1, 0.5, 2]
    problem = certify.Game.from_arrays(*TENSORS).problem(
        "q_learning",
        region={q: (-3, 3) for own in names for q in own},
        rate=RATE,
        temperature=dict(zip(["x1", "y1", "z1"], temperatures, strict=True)),
        rates=dict(zip(["x1", "y1", "z1"], rates, strict=True)),
    )
    values = [np.random.default_rng(size).uniform(-3, 3, size) for size in SHAPE]
    profile = [softmax(q / temperature) for q, temperature in zip(values, temperatures, strict=True)]
    expected = [q + RATE * rates[n] * (action_payoffs(n, profile) - q) for n, q in enumerate(values)]
    got = next_state(problem, zip(np.concatenate(names), np.concatenate(values), strict=True))
    assert list(got.values()) == pytest.approx(np.concatenate(expected), abs=1e-12)
    assert certify.prove(problem, jobs=1)


def test_memory_of_mixed_strategies():
    problem, random = certify.Game.from_arrays(*TENSORS).problem("optimistic", rate=RATE), np.random.default_rng(3)
    now, before = ([random.dirichlet(np.ones(size)) for size in SHAPE] for _ in range(2))
    pushes = [2 * action_payoffs(n, now) - action_payoffs(n, before) for n in range(3)]
    expected = [x + RATE * (push - push.mean()) for x, push in zip(now, pushes, strict=True)]
    got = next_state(problem, shares_of(now) | shares_of(before, "_prev"))
    assert got == pytest.approx(shares_of(expected) | shares_of(now, "_prev"), abs=1e-12)
    assert "x3_prev >= -0.001" in problem.statement.data["constraints"]


# Two commuters each take the first of two roads with some probability, and a shared road is slow.
ROADS = certify.Game({"x": "x*(0.5 - x) + 0.2*x*(0.5 - y) + 0.5*x", "y": "y*(1 - y) - 0.2*y*(0.5 - x)"})


@pytest.mark.parametrize("rule", ["replicator", "multiplicative_weights", "logit", "boltzmann_q"])
def test_a_lone_variable_is_the_probability_of_the_first_action(rule):
    options, step = MIXED_STEPS[rule]
    got = next_state(ROADS.problem(rule, region=[(0, 1)] * 2, rate=RATE, **options), {"x": 0.3, "y": 0.9})
    assert got["x"] == pytest.approx(step(np.array([0.3, 0.7]), np.array([1 - 0.6 - 0.08, 0]))[0])


OPTIONS = {
    "projected_gradient": {"bounds": (0, 1)},
    "momentum": {"momentum": 0.05},
    "logit": {"temperature": 0.5},
    "boltzmann_q": {"temperature": 0.1},
    "lola": {"foresight": 0.2},
    "lookahead": {"foresight": 0.2},
    "q_learning": {"temperature": 1},
    "adam": {"beta1": 0.1, "beta2": 0.5, "epsilon": 1},
}


def on_roads(rule, low, high):
    region = dict.fromkeys("xy", (low, high))
    if rule == "q_learning":
        region = dict.fromkeys(["q_x", "q_y"], (low - 0.5, high - 0.5))
    if rule == "adam":
        region |= dict.fromkeys(["m_x", "m_y"], (-1, 1)) | dict.fromkeys(["v_x", "v_y"], (0, 1))
    return ROADS.problem(rule, region=region, rate=0.2, strict=rule != "adam", **OPTIONS.get(rule, {}))


@pytest.mark.parametrize("rule", RULES)
def test_a_proved_and_a_refuted_claim(rule):
    def decide(low, high):
        problem = on_roads(rule, low, high)
        return certify.check(certify.prove(problem, jobs=1), against=problem).verdict

    assert decide(0.2, 0.8) == "proved"
    assert decide(0.6, 0.8) == "refuted"


@pytest.mark.parametrize("rule", RULES)
def test_the_rule_is_recognised_until_the_system_changes(rule):
    statement = on_roads(rule, 0.2, 0.8).statement
    found = recognise(statement)
    assert (found.rule, found.form) == (rule, "payoffs")
    assert found.players == [(("x",), "u1", None), (("y",), "u2", None)]
    field = statement.data[statement.form]
    assert recognise(statement.replace(**{statement.form: {x: f"2*({f})" for x, f in field.items()}})) is None


@pytest.mark.parametrize("rule", [*MIXED_STEPS, "optimistic", "lola"])
def test_arrays_are_recognised(rule):
    options, _ = (SMOOTH_STEPS | MIXED_STEPS)[rule]
    found = recognise(certify.Game.from_arrays(*TENSORS).problem(rule, rate=RATE, **options).statement)
    assert found.rule == rule
    arrays = [np.reshape([float(str(entry)) for entry in p.array.entries], p.array.shape) for p in found.players]
    assert (np.array(arrays) == TENSORS).all()


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule not in ("adam", "q_learning")])
@pytest.mark.parametrize("payoffs", [np.zeros((2, 2)), np.ones((2, 2)), [[1, -1], [-1, 1]]])
def test_every_rule_rests_at_the_even_mix_of_a_balanced_game(rule, payoffs):
    options = {} if rule == "projected_gradient" else OPTIONS.get(rule, {})
    problem = certify.Game.from_arrays(payoffs).problem(rule, rate=0.1, **options)
    even = dict.fromkeys(problem.statement.field, 0.5)
    assert next_state(problem, even) == pytest.approx(even)


def test_the_last_remembered_share_is_kept_when_only_constraints_use_it():
    problem = certify.Game.from_arrays([[1, 0], [0, 1]], [[1, -1], [0, 0]]).problem("optimistic", rate=0.1)
    assert problem.statement.data["definitions"]["x2_prev"] == "1 - x1_prev"


def test_a_player_without_payoffs_stays_put_under_multiplicative_weights():
    problem = certify.Game({"x": "0"}).problem("multiplicative_weights", region=[(0, 1)], rate=0.1)
    assert next_state(problem, {"x": 0.25}) == {"x": 0.25}


def test_a_users_rule_may_use_symbols_wherever_it_uses_names():
    x, y = sp.symbols("x y")

    def rule(play):
        memory = play.remember("m", (-1, sp.S.Half))
        return {x: play.gradient(at={x: 2 * y}, of=[x])["x"], y: play.define("twice", 2 * x), memory: 0}

    problem = certify.Game({"x": "x**2/2", "y": "0"}).problem(rule, region=[(0, 1)] * 2)
    assert field_at(problem, {"x": 5, "y": 7, "m": 0}) == {"x": 14, "y": 10, "m": 0}


def test_formulas_in_a_list_of_options_stay_whole():
    def weighted(play, weights):
        return {x: f"{weight}**2*{x}" for x, weight in zip(play.variables, weights, strict=True)}

    problem = ROADS.problem(weighted, region=[(0, 1)] * 2, weights=[-2, "1 + 2"])
    assert field_at(problem, {"x": 1, "y": 1}) == {"x": 4, "y": 9}


def test_the_ascent_of_one_share_subtracts_the_mean_of_all():
    def one_by_one(play):
        return {x: play.ascent(of=[x])[x] for x in play.variables}

    game = certify.Game.from_arrays(*TENSORS)
    point = shares_of([np.full(size, 1 / size) for size in SHAPE])
    assert field_at(game.problem(one_by_one), point) == pytest.approx(field_at(game.problem("gradient"), point))


def test_every_rule_is_compared_with_numpy():
    assert SMOOTH_STEPS.keys() | MIXED_STEPS.keys() | {"adam", "q_learning"} == RULES.keys()


def test_a_second_evaluation_has_its_own_noise():
    """With one shared value, 2*noise - noise stays within the margin. Real runs can see 2*0.4 + 0.4."""
    tables = {"payoffs": {"x": "noise*x - x**2/2"}}
    claim = {"region": {"x": (-1, 1)}, "rate": 0.1}
    assert certify.prove(certify.Game(**tables, family={"noise": (-0.4, 0.4)}).problem("optimistic", **claim))
    moving = certify.Game(**tables, parameters={"noise": (-0.4, 0.4)}).problem("optimistic", **claim)
    assert certify.prove(moving).verdict == "refuted"


def test_memory_bounds():
    def bounds(**claim):
        claim = {"region": {"x": (0, 1), "y": (0, "sqrt(2)")}} | claim
        return ROADS.problem("optimistic", rate=0.1, **claim).statement.data["region"]

    assert bounds()["x_prev"] == ["-0.001", "1.001"]
    assert bounds(strict=False)["y_prev"] == ["0", "sqrt(2)"]
    assert bounds(region={"x": (0, 1), "y": (0, 1), "x_prev": (-2, 2)})["x_prev"] == ["-2", "2"]


def test_a_users_rule_with_memory():
    def heavy_ball(play, friction):
        step = {}
        for x, g in play.gradient().items():
            v = play.remember(f"v_{x}", ["-2", "2"])
            step |= {v: f"(1 - {friction})*{v} + {g}", x: f"{x} + {play.rate}*{v}"}
        return step

    problem = ROADS.problem(heavy_ball, region=[(0, 1)] * 2, rate=0.1, friction="1/4 + 1/4")
    got = next_state(problem, {"x": 0.25, "y": 0.5, "v_x": 1, "v_y": 0})
    assert got == pytest.approx({"x": 0.35, "y": 0.5, "v_x": 1, "v_y": -0.05})


def test_a_users_rule_may_return_numbers_and_sympy():
    problem = ROADS.problem(lambda play: {"x": -sp.Symbol("x"), "y": 0.5}, region=[(0, 1)] * 2)
    assert problem.statement.data["dynamics"] == {"x": "-x", "y": "0.5"}


def test_a_range_of_rates():
    def verdict(largest):
        game = certify.Game(losses={"x": "x**2"}, family={"h": (0.01, largest)})
        return certify.prove(game.problem("extragradient", region=[(-1, 1)], rate="h"), jobs=1).verdict

    # The step multiplies x by 1 - 2*h + 4*h**2, which reaches 1 at h = 1/2.
    assert (verdict(0.49), verdict(0.51)) == ("proved", "refuted")
