"""Claims about safety, from what a user writes to the verdict."""

import json

import pytest

import certify
from certify import InputError

SQUARE = {"x": (-2, 2), "y": (-2, 2)}
OSCILLATOR = {"x": "y", "y": "-x - 0.3*y"}
BILINEAR = certify.Game(losses={"x": "x*y", "y": "-x*y"})
CYCLE = certify.Game.from_arrays([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
NEAR_UNIFORM = dict.fromkeys(["x1", "x2", "y1", "y2"], (0.32, 0.35))


def prove(problem):
    return certify.prove(problem, timeout=120, jobs=1)


def rules(result):
    return {step[0] for step in json.loads(result.certificate)["proof"]["safety"]["steps"]}


TRUE = {
    "a fitted wall": (certify.Problem({"x": "y", "y": "-x - y**3"}, SQUARE, start={"x": (0.5, 1), "y": 0}), "walls"),
    "switching": (
        certify.Problem({"x": "y", "y": "-x - y + w"}, SQUARE, parameters={"w": (-0.2, 0.2)}, start={"x": 0, "y": 0}),
        "walls",
    ),
    "a family": (
        certify.Problem({"x": "a - x"}, {"x": (0, "3*a")}, family={"a": (1, 2)}, start={"x": "a/2"}, rate=0.5),
        "stays",
    ),
    "a first integral": (certify.Problem({"x": "y", "y": "-x"}, SQUARE, start={"x": 1, "y": 0}), "darboux"),
    "an invariant axis": (
        certify.Problem(
            {"x": "x*y", "y": "1"}, SQUARE, start={"x": (0.1, 1)}, avoid={"constraints": "x <= 0"}, until_exit=True
        ),
        "darboux",
    ),
    "predators and prey": (
        certify.Problem({"x": "x - x*y", "y": "x*y - y"}, {"x": (0.1, 4), "y": (0.1, 4)}, start={"x": 2, "y": 1}),
        "darboux",
    ),
    "a chaotic map": (
        certify.Problem(map={"x": "1 - 1.4*x**2 + y", "y": "0.3*x"}, region=SQUARE, start={"x": 0, "y": 0}),
        "cover",
    ),
    "a few steps": (certify.Problem(map={"x": "x**2 + 0.3"}, region={"x": (0, 1)}, start={"x": 0}, steps=9), "chain"),
    "many steps": (BILINEAR.problem(region=SQUARE, rate=0.01, start=dict.fromkeys("xy", (-1, 1)), steps=5000), "drift"),
    "a rule with memory": (
        BILINEAR.problem("optimistic", region=SQUARE, rate=0.2, start={"x": 0.5, "y": 0, "x_prev": 0.5, "y_prev": 0}),
        "chain",
    ),
    "simplices": (
        CYCLE.problem(
            "boltzmann_q",
            temperature=2,
            region=certify.Simplex("x1, x2, x3", floor=0.01) * certify.Simplex("y1, y2, y3", floor=0.01),
            start=NEAR_UNIFORM,
            avoid={"x3": (0, 0.05)},
        ),
        "walls",
    ),
}


@pytest.mark.parametrize("name", TRUE)
def test_true_claims_are_proved_with_no_hint(name):
    problem, rule = TRUE[name]
    result = prove(problem)
    assert result.verdict == "proved"
    assert rule in rules(result)
    assert certify.check(result, against=problem).verdict == "proved"


@pytest.mark.parametrize(
    ("keywords", "moment"),
    [
        ({"map": {"x": "2*x"}, "start": {"x": 0.3}}, {"step": 3}),
        ({"map": {"x": "x/2"}, "start": {"x": (0, 2.5)}}, {"step": 0}),
        ({"map": {"x": "x/2"}, "start": {"x": "pi/2"}, "avoid": {"x": (0.3, 0.4)}}, {"step": 2}),
        ({"map": {"x": "w*x"}, "parameters": {"w": (0, 1.5)}, "start": {"x": 1}}, {"step": 2}),
        ({"map": {"x": "a*x"}, "family": {"a": (0, 1.5)}, "start": {"x": "a"}}, {"step": 1}),
        ({"dynamics": {"x": "1 + x**2"}, "start": {"x": 0}}, {}),
    ],
)
def test_false_claims_are_refuted_by_a_run(keywords, moment):
    result = prove(certify.Problem(region={"x": (-2, 2)}, **keywords))
    assert result.verdict == "refuted"
    assert moment.items() <= result.facts["run"].items()


def test_a_run_may_reach_a_point_where_the_system_is_undefined():
    assert prove(certify.Problem(map={"x": "log(x)"}, region={"x": (-2, 2)}, start={"x": 2})).verdict == "undefined"


def test_a_flow_that_fails_only_in_floats_is_undecided_and_its_run_is_shown():
    problem = certify.Problem({"x": "0.01*x + y", "y": "0.01*y - x"}, SQUARE, start={"x": 1.5, "y": 0})
    result = prove(problem)
    assert result.verdict == "undecided"
    assert result.facts["run"]["from"] == {"x": 1.5, "y": 0}


def test_a_hint_is_used_and_is_no_part_of_the_statement(tmp_path):
    plain = {"dynamics": {"x": "y", "y": "-sin(x)"}, "region": SQUARE, "start": {"x": 1, "y": 0}}
    hinted = certify.Problem(**plain, hints={"invariant": "y**2/2 - cos(x) <= -0.5"})
    assert hinted.statement.sha256 == certify.Problem(**plain).statement.sha256
    assert prove(hinted).verdict == "proved"
    hinted.save(tmp_path / "hinted.toml")
    assert certify.load(tmp_path / "hinted.toml").hints == hinted.hints


def test_a_wrong_or_undefined_hint_does_no_harm():
    for hint in "x <= 0.1", "log(x) <= 0":
        problem = certify.Problem(
            {"x": "-x"}, {"x": (-2, 2)}, start={"x": (-1, 1)}, avoid={"x": 1.5}, hints={"invariant": hint}
        )
        assert prove(problem).verdict == "proved"


def test_a_start_keeps_the_bounds_of_the_shares_that_it_leaves_out():
    region = certify.Simplex("a, b, c", floor=0.1)
    field = {"a": "1/3 - a", "b": "1/3 - b", "c": "1/3 - c"}
    assert prove(certify.Problem(field, region, start={"a": (0.5, 1)})).verdict == "proved"
    assert prove(certify.Problem(field, region, start={"c": (0, 0.5)})).verdict == "refuted"
    pair = certify.Problem({"a": "b - a", "b": "a - b"}, certify.Simplex("a, b", floor=[0, 0.1]), start={"b": (0, 0.5)})
    assert prove(pair).verdict == "refuted"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"start": {"constraints": "x**2 < -1"}}, "start: no point .*is empty"),
        ({"start": {"x": (3, 4)}, "until_exit": True}, "start: no point .*is empty"),
        ({"start": {"x": (1, 0)}}, "reversed"),
        ({"start": {"z": 0}}, "not a variable"),
        ({"start": {"x": "y"}}, "cannot depend on y"),
        ({"start": {"x": 0}, "strict": False}, "claim.strict"),
        ({"avoid": {}}, "all of the region"),
        ({"avoid": {"constraints": "log(x) > 0"}}, "undefined"),
        ({"steps": 10}, "a flow takes no steps"),
        ({"steps": 2.5, "rate": 0.1}, "whole number"),
        ({"steps": 0, "rate": 0.1}, "whole number"),
        ({"goal": {"x": 0}, "until_exit": True}, "claim.until_exit"),
        ({"converges": "yes"}, "true or false"),
        ({"hints": {"invariant": "x <= 1"}}, "claim about runs"),
        ({"start": {"x": 0}, "hints": {"invariants": "x <= 1"}}, "did you mean 'invariant'"),
    ],
)
def test_an_ill_posed_claim_is_bad_input(keywords, message):
    with pytest.raises(InputError, match=message):
        prove(certify.Problem(OSCILLATOR, SQUARE, **keywords))


def test_a_file_keeps_its_statement(tmp_path):
    avoid = [{"x": 1}, {"constraints": ["x < y", "x*y == 1"]}]
    for keywords in {"avoid": avoid, "steps": 1e3, "rate": 0.1}, {"converges": False}, {"until_exit": True}:
        problem = certify.Problem(OSCILLATOR, SQUARE, **keywords)
        problem.save(tmp_path / "runs.toml")
        assert certify.load(tmp_path / "runs.toml").statement.sha256 == problem.statement.sha256


def test_a_certificate_is_about_its_own_start():
    result = prove(TRUE["a first integral"][0])
    other = certify.Problem({"x": "y", "y": "-x"}, SQUARE, start={"x": 1.5, "y": 0})
    assert certify.check(result, against=other).verdict == "rejected"


@pytest.mark.parametrize("command", [certify.find, certify.rate])
def test_commands_about_a_region_refuse_a_claim_about_runs(command):
    with pytest.raises(InputError, match="about runs"):
        command(TRUE["a fitted wall"][0])


def test_a_picture_has_the_sets():
    problem = certify.Problem(OSCILLATOR, SQUARE, start={"x": (0.5, 1), "y": 0}, avoid={"x": (1.5, 2)})
    (axes,) = certify.plot(prove(problem), runs=1, steps=20).figure.axes
    assert {"start", "avoided", "holds every run"} <= set(axes.get_legend_handles_labels()[1])


def test_find_grows_a_hole():
    field = {"x": "x - y - x*(x**2 + y**2)", "y": "x + y - y*(x**2 + y**2)"}
    region = certify.find(certify.Problem(field, SQUARE), size="smallest", jobs=1).region
    assert any(text.startswith("x**2 + y**2 >= 0.9") for text in region["constraints"])


def test_find_bounds_the_lag_of_a_memory():
    game = certify.Game(losses={"x": "x**4/4 - x**2/2"})
    problem = game.problem("optimistic", region={"x": (-2, 2)}, rate=0.05)
    assert certify.find(problem, shape="curved", jobs=1).verdict == "proved"


@pytest.mark.parametrize("field", ["x", "0"])
def test_a_refutation_speaks_of_no_start_where_there_is_none(field):
    result = prove(certify.Problem({"x": field}, {"x": (-1, 1)}, rate=0.5, converges=True))
    assert result.verdict == "refuted"
    assert "run from a point of T" in str(result) and "the start" not in str(result)
