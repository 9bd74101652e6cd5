import json
import random
import tomllib
from fractions import Fraction

import numpy as np
import pytest

import certify
from certify.cli import main
from certify.invariants.candidate import Candidate
from certify.invariants.proposals import Proposals
from tests.paths import CASES

DIRAC_GAN = {"psi": "-(4*psi**3 + 0.03*theta)", "theta": "-(4*theta**3 - 0.03*psi)"}
OSCILLATOR = {"x": "y", "y": "-x - 0.2*y"}
LORENZ = {"x": "10*(y - x)", "y": "28*x - y - x*z", "z": "x*y - 8/3*z"}
OPTIMISTIC = {"x": "-0.5*y + 0.25*yp", "y": "0.5*x - 0.25*xp", "xp": "x - xp", "yp": "y - yp"}


def in_box(dynamics, low, high, **more):
    return certify.Problem(dynamics, dict.fromkeys(dynamics, (low, high)), **more)


def power_control(players):
    draw = random.Random(1).uniform
    names = [f"x{n}" for n in range(players)]

    def update(own):
        others = " + ".join(f"{draw(0, 0.01):.5f}*{name}" for name in names if name != own)
        return f"{draw(0.3, 0.6):.3f} - {draw(0.3, 0.8):.3f}*{own}/(0.1 + {others})"

    return in_box({name: update(name) for name in names}, 0, 1)


def bounds(result, name):
    return tuple(map(Fraction, result.region[name]))


def holds(result, **point):
    inside = all(bounds(result, name)[0] <= value <= bounds(result, name)[1] for name, value in point.items())
    return inside and all(eval(text, {}, point) for text in result.region.get("constraints", []))


SYSTEMS = {
    "dirac-gan": (lambda: in_box(DIRAC_GAN, -2, 2, rate=0.5), "box"),
    "fitzhugh-nagumo": (lambda: in_box({"v": "v - v**3/3 - w + 0.5", "w": "0.08*(v + 0.7 - 0.8*w)"}, -5, 5), "box"),
    "oscillator": (lambda: in_box(OSCILLATOR, -5, 5), "ellipsoid"),
    "optimistic": (lambda: in_box(OPTIMISTIC, -5, 5, rate=1), "ellipsoid"),
    "lorenz": (lambda: in_box(LORENZ, -100, 100), "ellipsoid"),
    "power-control": (lambda: power_control(50), "box"),
    "brusselator": (lambda: in_box({"x": "1 + x**2*y - 4*x", "y": "3*x - x**2*y"}, 0, 20), "polytope"),
    "henon": (lambda: certify.Problem(map={"x": "1 - 1.4*x**2 + y", "y": "0.3*x"}, region=[(-2, 2)] * 2), "polytope"),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_region_is_found_in_a_generous_box(name):
    make, shape = SYSTEMS[name]
    problem = make()
    result = certify.find(problem, jobs=1)
    assert result.verdict == "proved"
    assert certify.check(result.certificate, jobs=1).verdict == "proved"
    constraints = result.region.get("constraints", [])
    assert shape == ("box" if not constraints else "ellipsoid" if "**2" in constraints[0] else "polytope")
    for variable, (low, high) in problem.statement.data["region"].items():
        assert Fraction(low) <= bounds(result, variable)[0] < bounds(result, variable)[1] <= Fraction(high)
    unchanged = problem.statement.data.keys() - {"region", "constraints"}
    assert all(result.theorem.statement.data[key] == problem.statement.data[key] for key in unchanged)


def test_the_sizes_are_near_the_known_limits():
    # A square of radius r traps for sqrt(0.03)/2 < r, and at this rate for r up to about 1.
    problem = in_box(DIRAC_GAN, -2, 2, rate=0.5)
    assert 0.0866 < bounds(certify.find(problem, size="smallest", shape="box"), "psi")[1] < 0.09
    assert bounds(certify.find(problem, size="smallest"), "psi")[1] < 0.04  # a disc does better
    assert 0.95 < bounds(certify.find(problem), "psi")[1] < 1


def test_a_region_that_traps_is_its_own_largest():
    problem = in_box(DIRAC_GAN, -0.1, 0.1)
    assert certify.check(certify.find(problem), against=problem).verdict == "proved"


def test_noise_sets_the_smallest_size():
    result = certify.find(in_box({"x": "noise - x"}, -9, 9, parameters={"noise": (-0.5, 1)}), size="smallest")
    low, high = bounds(result, "x")
    assert -0.55 < low < -0.5 and 1 < high < 1.1


@pytest.mark.parametrize(
    "contains", [(2, -1), [[2, -1]], {"y": -1, "x": 2}, "y=-1, x=2", ["2,-1"], np.array([2, -1.0])]
)
def test_a_required_point_is_held(contains):
    result = certify.find(in_box({"x": "-x", "y": "x - 2*y"}, -5, 5), size="smallest", contains=contains)
    assert holds(result, x=2, y=-1) and not holds(result, x=3, y=0)


def test_an_ellipsoid_holds_required_points():
    result = certify.find(in_box(OSCILLATOR, -5, 5), size="smallest", contains=[(1, 1), (-2, 0)])
    assert holds(result, x=1, y=1) and holds(result, x=-2, y=0) and not holds(result, x=3, y=0)


def test_a_required_point_chooses_the_basin():
    problem = in_box({"x": "x - x**3"}, -3, 3)
    assert bounds(certify.find(problem, size="smallest", contains=-0.5), "x")[1] < 0
    assert bounds(certify.find(problem, size="smallest", contains=0.5), "x")[0] > 0


def test_constraints_are_kept():
    result = certify.find(in_box(OSCILLATOR, -5, 5, constraints=["x + y <= 1"]))
    assert result.region["constraints"][0] == "x + y <= 1" and len(result.region["constraints"]) > 1


def test_bounds_may_be_irrational_or_depend_on_a_family():
    pendulum = certify.Problem({"x": "y", "y": "-sin(x) - 0.5*y"}, {"x": ("-pi", "pi"), "y": (-4, 4)})
    assert certify.find(pendulum).verdict == "proved"
    result = certify.find(certify.load(CASES / "families/proposition-1-rate.toml"), size="smallest", contains=(0, 0))
    assert 0.5 < eval(result.region["psi"][1], {"sqrt": np.sqrt, "eps": 1}) < 0.6


def test_the_system_may_be_undefined_in_part_of_the_box():
    assert bounds(certify.find(in_box({"x": "-log(x)"}, -5, 5)), "x")[0] > 0


@pytest.mark.parametrize("dynamics", [{"x": "x", "y": "-y"}, {"x": "0.1*x + y", "y": "0.1*y - x"}, {"x": "1"}])
def test_an_unstable_system_is_undecided_with_an_escaping_run(dynamics):
    result = certify.find(in_box(dynamics, -5, 5))
    assert result.verdict == "undecided" and result.certificate is None
    assert max(map(abs, result.escape["from"].values())) <= 5 < max(map(abs, result.escape["to"].values()))


def test_a_required_point_that_escapes_is_named():
    result = certify.find(in_box({"x": "x**3 - x"}, -3, 3), contains=2)
    assert result.verdict == "undecided" and result.escape["from"] == {"x": 2}


@pytest.mark.parametrize("low, high, contains", [(0.5, 1, ()), (-1, 1, 2)])
def test_a_wrong_candidate_is_not_reported(monkeypatch, low, high, contains):
    """The first does not trap, and the second lacks the required point."""
    wrong = Candidate(np.array([low]), np.array([high]))
    monkeypatch.setattr(Proposals, "by_shape", lambda self, shapes: [iter([wrong])])
    result = certify.find(in_box({"x": "-x"}, -3, 3), size="smallest", shape="ellipsoid", contains=contains)
    assert result.verdict == "undecided"


@pytest.mark.parametrize(
    "options, message",
    [
        ({"contains": (9, 0)}, "outside the region"),
        ({"contains": (1, 2, 3)}, "needs 2 values"),
        ({"contains": "x=1"}, "no value for 'y'"),
        ({"contains": "x=1,x=2"}, "twice"),
        ({"contains": "x=1,z=2"}, "not a variable"),
        ({"contains": (float("nan"), 0)}, "must be a number"),
        ({"contains": "1/0,0"}, "contains"),
        ({"size": "big"}, "size"),
        ({"shape": "ball"}, "shape"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(certify.InputError, match=message):
        certify.find(in_box(OSCILLATOR, -5, 5), **options)


def test_an_empty_region_is_bad_input():
    with pytest.raises(certify.InputError, match="empty"):
        certify.find(in_box(OSCILLATOR, -5, 5, constraints=["x >= 6"]))


def test_the_printed_region_can_be_pasted(tmp_path, capsys):
    system = '[dynamics]\n"θ" = "y"\ny = "-θ - y"\n'
    problem, certificate = tmp_path / "problem.toml", tmp_path / "certificate.json"
    problem.write_text(system + '[region]\n"θ" = ["-10/3", 4]\ny = [-5, 5]\n', encoding="utf-8")
    assert main(["find", str(problem), "--json"]) == 0
    region = json.loads(capsys.readouterr().out)["region"]
    assert main(["find", str(problem), "-o", str(certificate)]) == 0
    printed = capsys.readouterr().out
    problem.write_text(system + printed[printed.index("[region]") :], encoding="utf-8")
    assert certify.check(certificate, against=problem).verdict == "proved"
    assert certify.check(certificate, against=certify.Problem({"θ": "y", "y": "-θ - y"}, region)).verdict == "proved"


MIXING = {"a": "0.3 - a + b*c - a*b", "b": "0.3 - b + a*b - b*c", "c": "0.4 - c"}


@pytest.mark.parametrize("shape", ["box", "ellipsoid", "polytope"])
def test_a_region_on_a_simplex_can_be_pasted(shape):
    problem = certify.Problem(MIXING, certify.Simplex("a, b, c", floor=0.01), constraints=["a <= 2*c + 0.5"])
    result = certify.find(problem, size="smallest", shape=shape)
    assert result.region["simplex"] == ["a, b, c"] and result.region["c"] == ["0.01", "1"]
    printed = tomllib.loads("\n".join(result.notes[1:]))["region"]
    for region in result.region, printed:
        assert certify.check(result, against=certify.Problem(MIXING, region)).verdict == "proved"


def test_a_required_point_may_name_the_last_share():
    field = {"a": "0.3 - a", "b": "0.7 - b", "c": "0.5 - c", "d": "0.5 - d"}
    problem = certify.Problem(field, certify.Simplex("a, b") * certify.Simplex("c, d"))
    for point in "a=0.1,b=0.9,c=0.8,d=0.2", (0.1, 0.9, 0.8, 0.2), (0.1, 0.8):
        result = certify.find(problem, size="smallest", contains=point)
        assert holds(result, a=0.1, c=0.8) and not holds(result, a=0.5, c=0.8)
    assert certify.check(result, against=certify.Problem(field, result.region)).verdict == "proved"
    with pytest.raises(certify.InputError, match="must sum to 1"):
        certify.find(problem, contains="a=0.1,b=0.8,c=0.8")


@pytest.mark.parametrize(
    "field, region, more",
    [
        ({"a": "b - 0.7"}, {"a": (0, 1)}, {"definitions": {"b": "1 - a"}}),
        ({"a": "b - 0.7", "b": "0.7 - b"}, {"simplex": ["a, b"]}, {}),
    ],
)
def test_the_table_has_a_simplex_only_if_the_problem_has(field, region, more):
    problem = certify.Problem(field, region | {"constraints": ["b >= 0.1"]}, **more)
    result = certify.find(problem, size="smallest")
    assert ("simplex" in result.region) == ("simplex" in region) and result.region["constraints"] == ["b >= 0.1"]
    assert certify.check(result, against=certify.Problem(field, result.region, **more)).verdict == "proved"


def test_a_curved_region_holds_the_cycle_of_van_der_pol():
    oscillator = certify.Problem({"x": "y", "y": "(1 - x**2)*y - x"}, dict.fromkeys("xy", (-5, 5)))
    assert certify.find(oscillator, shape="curved", size="smallest", jobs=1).verdict == "proved"
