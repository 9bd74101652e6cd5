"""Each kind of structure is found and used, on true claims and on their false neighbours."""

import json
from fractions import Fraction

import numpy as np
import pytest

import certify

UNIT = (-1, 1)


def rules_used(result):
    assert result.verdict == "proved", result.notes
    return [step for steps in json.loads(result.certificate)["proof"]["goals"].values() for step in steps]


def decide(field, box, **options):
    """Only the face x = 1 is hard: it needs `field` < 0 on `box`."""
    dynamics = {"x": f"x*({field})", **{name: f"{(a + b) / 2} - {name}" for name, (a, b) in box.items()}}
    return certify.prove(certify.Problem(dynamics=dynamics, region={"x": UNIT, **box}, **options), jobs=1)


def test_a_chain_of_thirty_variables_takes_one_grid():
    names = [f"y{k}" for k in range(30)]
    phases = np.random.default_rng(1).uniform(-1, 1, 29).round(2)
    chain = " + ".join(f"cos({a} + {b} + {p}) + sin({b})" for a, b, p in zip(names, names[1:], phases, strict=False))
    points = np.linspace(-1.5, 1.5, 601)
    best = np.zeros(601)
    for phase in phases:
        best = (best[:, None] + np.cos(points[:, None] + points + phase) + np.sin(points)).max(axis=0)
    box = dict.fromkeys(names, (-1.5, 1.5))
    assert {step[0] for step in rules_used(decide(f"{chain} - {best.max() + 0.2:.3f}", box))} == {"grid"}
    assert decide(f"{chain} - {best.max() - 0.01:.3f}", box).verdict == "refuted"


def test_a_shared_sum_is_one_coordinate():
    names = [f"y{k}" for k in range(40)]
    definitions, box = {"s": " + ".join(names)}, dict.fromkeys(names, (0, 1))
    steps = rules_used(decide("s*exp(-s/10) - 3.68", box, definitions=definitions))  # the peak is 10/e = 3.6788
    assert steps[0][0] == "rewrite"
    assert len(steps) < 200
    assert decide("s*exp(-s/10) - 3.678", box, definitions=definitions).verdict == "refuted"


def test_a_sum_whose_terms_also_act_alone_is_tied():
    box, definitions = dict.fromkeys("abcd", (0, 1)), {"s": "a + b + c + d"}
    field = "4*s*exp(-s) + (a*b + c*d)/1000 - {}"
    assert any(step[-1] is True for step in rules_used(decide(field.format(1.473), box, definitions=definitions)))
    assert decide(field.format(1.4716), box, definitions=definitions).verdict == "refuted"


@pytest.mark.parametrize("margin", ["1e-12", "1e-30", "1e-80"])
def test_margins_below_what_floats_can_see(margin):
    hill = "y*exp(-3*y) - exp(-1)/3"  # at most 0, with equality at y = 1/3
    assert decide(f"{hill} - {margin}", {"y": (0, 1)}).verdict == "proved"
    assert decide(f"{hill} + {margin}", {"y": (0, 1)}).verdict == "refuted"


@pytest.mark.parametrize("factor", ["1e-400", "1e400"])
def test_factors_past_the_range_of_floats(factor):
    assert decide(f"{factor}*(y*z - y**2 - z**2 - 0.01)", {"y": UNIT, "z": UNIT}).verdict == "proved"
    assert decide(f"{factor}*(y*z - y**2 - z**2 + 0.01)", {"y": UNIT, "z": UNIT}).verdict == "refuted"


def test_floats_misled_by_cancellation_do_not_decide():
    assert decide("(exp(y) + 1e18)*(exp(-y) + 0) - 1e18*exp(-y) - 0.5", {"y": (0, 1)}).verdict != "proved"


def test_a_zero_margin_at_an_irrational_point_is_a_square():
    assert decide("-(y**2 - 2)**2", {"y": (0, 2)}, strict=False).verdict == "proved"
    assert decide("-(y**2 - 2)**2", {"y": (0, 2)}).verdict == "refuted"


@pytest.mark.parametrize("pole", ["1/(y**2 - 2)", "1/(y**2 - 2)**2", "tan(y)", "log(Abs(y**3 - 2))"])
def test_a_pole_at_an_irrational_point(pole):
    assert decide(f"0*{pole} - 1", {"y": (0, 2)}).verdict == "undefined"


def test_a_flow_along_a_circle_is_closed_but_not_strict():
    rotation = {"dynamics": {"x": "-y", "y": "x"}, "region": {"x": (-2, 2), "y": (-2, 2)}}
    for strict, verdict in (False, "proved"), (True, "refuted"):
        problem = certify.Problem(**rotation, constraints=["x**2 + y**2 <= 3"], strict=strict)
        assert certify.prove(problem).verdict == verdict


def test_a_logarithm_that_is_unbounded_just_outside_the_region():
    problem = certify.Problem(
        dynamics={"x": "x*(mean - log(x))", "y": "y*(mean - log(y))"},
        definitions={"z": "1 - x - y", "mean": "x*log(x) + y*log(y) + z*log(z)"},
        region={"x": (0.02, 1), "y": (0.02, 1)},
        constraints=["z >= 0.02"],
    )
    assert certify.prove(problem).verdict == "proved"


def test_a_family_is_rescaled_inside_functions_too():
    def family(size):
        dynamics = {"x": "-x + eps*tanh(y/eps)", "y": "-y + x**2/eps/4"}
        region = dict.fromkeys("xy", (f"-{size}*eps", f"{size}*eps"))
        return certify.prove(certify.Problem(dynamics=dynamics, region=region, family={"eps": "positive"})).verdict

    assert (family(2), family(5)) == ("proved", "refuted")


@pytest.mark.parametrize("mutation", ["0", "1e-13"])
def test_a_simplex_needs_no_search_for_its_upper_bounds(mutation):
    problem = certify.Problem(
        dynamics={"x": "x*(y - x*y) + mu*(1 - 3*x)", "y": "-x*y*y + mu*(1 - 3*y)"},
        parameters={"mu": mutation},
        region={"x": (0, 1), "y": (0, 1)},
        constraints=["x + y <= 1"],
        rate=0.5,
        strict=False,
    )
    assert any(
        step[0] == "combine" and ["proved", "step y low"] in step[1] for step in rules_used(certify.prove(problem))
    )


@pytest.mark.parametrize(("mutation", "verdict"), [(0.5, "proved"), (0.02, "refuted")])
def test_the_last_share_of_a_simplex_is_as_easy_as_the_others(mutation, verdict):
    payoffs = {"a": "0", "b": "0.2*c", "c": "0.3*a", "d": "0.1*b", "e": "-2*sin(a + d)"}
    definitions = {f"w{name}": f"{name}*exp({payoff})" for name, payoff in payoffs.items()}
    definitions["total"] = " + ".join(definitions)
    field = {name: f"w{name}/total - {name} + {mutation}*(1/5 - {name})" for name in payoffs}
    result = certify.prove(
        certify.Problem(field, certify.Simplex("a, b, c, d, e", floor=0.02), definitions=definitions)
    )
    assert result.verdict == verdict
    assert verdict == "refuted" or {"eliminate", "restate"} & {step[0] for step in rules_used(result)}


def test_running_out_of_time_is_undecided():
    result = certify.prove(certify.Problem(dynamics={"x": "-x"}, region={"x": UNIT}), timeout=1e-9)
    assert (result.verdict, result.certificate) == ("undecided", None)


@pytest.mark.parametrize(
    ("step", "parameters", "verdict"),
    [
        ("x*exp(1 - x)", {}, "proved"),
        ("x*exp(1.001 - x)", {}, "refuted"),
        ("(1 - r)*x + r*m*x*(1 - x)", {"r": (0, 1), "m": (1, 4)}, "proved"),
        ("(1 - r)*x + r*m*x*(1 - x)", {"r": (0, 1), "m": (1, 4.001)}, "refuted"),
    ],
)
def test_maps_that_touch_the_boundary(step, parameters, verdict):
    problem = certify.Problem(map={"x": step}, parameters=parameters, region={"x": (0, 1)}, strict=False)
    assert certify.prove(problem).verdict == verdict


@pytest.mark.parametrize(("rate", "verdict"), [("1/(L + m)", "proved"), ("2/(L + m)", "refuted")])
def test_a_family_with_two_constants(rate, verdict):
    family = dict.fromkeys("Lm", "positive")
    problem = certify.Problem(dynamics={"x": "-L*x"}, family=family, region={"x": UNIT}, rate=f"{rate} + 1/(2*L)")
    assert certify.prove(problem).verdict == verdict


@pytest.mark.parametrize(("level", "verdict"), [("2*eps", "proved"), ("eps/2", "refuted")])
def test_a_constraint_that_scales_with_its_family(level, verdict):
    problem = certify.Problem(
        dynamics={"x": "eps*x - y - x*(x**2 + y**2)", "y": "x + eps*y - y*(x**2 + y**2)"},
        family={"eps": "positive"},
        region=dict.fromkeys("xy", ("-2*sqrt(eps)", "2*sqrt(eps)")),
        constraints=[f"x**2 + y**2 <= {level}"],
    )
    assert certify.prove(problem).verdict == verdict


@pytest.mark.parametrize(("limit", "verdict"), [("2", "proved"), ("2.001", "refuted")])
def test_every_rate_below_a_limit(limit, verdict):
    problem = certify.Problem({"x": "-x**3"}, {"x": UNIT}, family={"s": "positive"}, rate=f"{limit}/(1 + s)")
    assert certify.prove(problem).verdict == verdict


def test_a_counterexample_in_lifted_coordinates_is_carried_back():
    """The violation needs a total near 35, which no start of the local search comes close to."""
    box, definitions = {f"y{k}": (0, 1) for k in range(40)}, {"s": " + ".join(f"y{k}" for k in range(40))}
    result = decide("2*exp(-400*(s - 35)**2) - 1", box, definitions=definitions)
    assert result.verdict == "refuted"
    assert abs(sum(Fraction(result.witness[name]) for name in box) - 35) < 0.05


@pytest.mark.parametrize(
    ("identity", "term"),
    [
        ("fractions", "({b} + {c})/({a} + {b} + {c})**2"),
        ("reciprocals", "{a}/(2.2 - {b} - {c})**2/20"),
        ("logarithms", "{c}*log({a}/{b})"),
        ("squares", "4*{a}*(1 - {a})*({b} - {c})"),
    ],
)
def test_an_identity_that_tightens_the_bounds_is_used(identity, term):
    names = ["u", "v", "w"]
    text = " - ".join(term.format(a=names[k], b=names[k - 1], c=names[k - 2]) for k in range(3))
    points = dict(zip(names, np.meshgrid(*[np.linspace(0.1, 1, 46)] * 3), strict=True))
    most, box = eval(text, {"log": np.log}, points).max(), dict.fromkeys(names, (0.1, 1))
    assert ["simplify", identity] in rules_used(decide(f"{text} - {most + 0.02:.3f}", box))
    assert decide(f"{text} - {most - 0.01:.3f}", box).verdict == "refuted"


@pytest.mark.parametrize("cost", ["{x}*({x} + 0.2*{y})", "0.1*{x}**2 + 1.1*(s/24)**2"])
def test_a_concave_sum_is_bounded_by_its_tangents(cost):
    """In both, each of 24 agents does best at the root of 1/(1 + x) = 2.4*x."""
    names, best = [f"y{k}" for k in range(24)], (np.sqrt(1 + 4 / 2.4) - 1) / 2
    payoffs = [f"log(1 + {x}) - ({cost.format(x=x, y=names[k - 1])})" for k, x in enumerate(names)]
    most, box = 24 * (np.log(1 + best) - 1.2 * best**2), dict.fromkeys(names, (0, 1))
    for margin, verdict in (0.001, "proved"), (-0.001, "refuted"):
        claim = f"{' + '.join(payoffs)} <= {most + margin:.5f}"
        problem = certify.Problem(region=box, definitions={"s": " + ".join(names)}, holds=[claim])
        assert certify.prove(problem, jobs=1).verdict == verdict
