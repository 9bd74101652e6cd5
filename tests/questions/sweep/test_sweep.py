import json
from fractions import Fraction
from math import prod

import pytest

import certify
from certify.cli import main
from tests.paths import EXAMPLES
from tests.questions.support import assert_rejected, document, ends, line, problem, recheck

GAN = {"psi": "-(4*psi**3 + eps*theta)", "theta": "-(4*theta**3 - eps*psi)"}


def spans(result):
    return [(part["verdict"], *ends(*part["ranges"].values())) for part in result.parts]


def test_the_threshold_of_the_dirac_gan():
    stated = certify.load(EXAMPLES / "sweep_coupling.toml")
    result = certify.sweep(stated)
    (first, start, proved), (middle, *gap), (last, refuted, end) = spans(result)
    assert (first, middle, last, start, end) == ("proved", "undecided", "refuted", 0, Fraction("0.1"))
    assert gap == [proved, refuted]
    assert Fraction("0.039999") <= proved < Fraction("0.04") <= refuted <= Fraction("0.040001")
    assert certify.check(result, against=stated, kind="sweep").parts == result.parts


def test_two_ranges_are_tiled_and_agree_with_the_known_curve():
    stated = problem(GAN, ("-r", "r"), parameters={"eps": (0, 0.1)}, family={"r": (0.05, 0.2)})
    areas = {"proved": 0, "refuted": 0, "undecided": 0}
    for part in certify.sweep(stated, tolerance=1 / 8).parts:
        eps, r = ends(part["ranges"]["eps"]), ends(part["ranges"]["r"])
        areas[part["verdict"]] += prod(high - low for low, high in (eps, r))
        assert part["verdict"] != "proved" or eps[1] < 4 * r[0] ** 2
        assert part["verdict"] != "refuted" or eps[0] >= 4 * r[1] ** 2
    assert sum(areas.values()) == Fraction("0.015")
    assert min(areas["proved"], areas["refuted"]) > areas["undecided"]


def test_a_range_that_is_not_swept_stays_adversarial():
    stated = problem({"x": "-a*x + noise"}, (-1, 1), parameters={"a": (0, 2), "noise": (-0.5, 0.5)})
    parts = spans(certify.sweep(stated, over="a"))
    assert parts[0] == ("refuted", 0, Fraction(1, 2))
    assert parts[-1][0] == "proved"


def test_a_closed_claim_about_a_map():
    parts = spans(certify.sweep(problem({"x": "a*x*(1 - x)"}, (0, 1), "map", parameters={"a": (0, 5)}, strict=False)))
    assert parts[0] == ("proved", 0, 4)
    assert parts[-1][0] == "refuted"


def test_a_rate_as_the_swept_constant():
    stated = problem(GAN, (-0.1, 0.1), parameters={"eps": 0.03}, family={"h": (1, 40)}, rate="h")
    parts = spans(certify.sweep(stated, tolerance=1e-4))
    assert [verdict for verdict, _, _ in parts] == ["proved", "undecided", "refuted"]
    assert parts[1][1] < Fraction("18.36337383") < parts[1][2]


def test_undefined_parts():
    parts = spans(certify.sweep(problem({"x": "log(a + x) - 5*x"}, (-1, 1), parameters={"a": (0, 3)}), tolerance=1e-3))
    assert parts[0] == ("undefined", 0, 1)
    assert parts[-1][0] == "proved"


def test_a_boundary_that_moves_with_the_part():
    stated = problem({"x": "x - x**3"}, (-3, 3), constraints=["x**2 <= r**2"], family={"r": (0.5, 2)})
    parts = spans(certify.sweep(stated, tolerance=0.05))
    assert [verdict for verdict, _, _ in parts] == ["refuted", "undecided", "proved"]
    assert parts[1][1] <= 1 <= parts[1][2]


def sweep_of(stated, parts, *proofs):
    forged = document(certify.prove(problem({"x": "-x"}, (-1, 1))))
    claim = stated.statement.claim | {"kind": "sweep", "over": ["a"], "parts": parts}
    forged["statement"] = stated.statement.data | {"claim": claim}
    forged["proof"] = {str(number): proof for number, proof in enumerate(proofs, 1)}
    return forged


def refutation(goal, point, to, **more):
    return {"verdict": "refuted", "goal": goal, "witness": {"point": point, "to": to, **more}}


ENCLOSE = {"steps": [["enclose"]]}
PROOF = {"verdict": "proved", "goals": {}}
PUSHED = problem({"x": "a - x"}, (-1, 1), parameters={"a": (0, 2)})
HIGH = refutation("inward x high", {"x": "1", "a": "1"}, {"a": "2"}, **ENCLOSE)


def test_a_sweep_written_by_hand():
    result = recheck(sweep_of(PUSHED, [["a", "1"], ["a", "0.9"], "proved", "undecided", "refuted"], PROOF, HIGH))
    assert spans(result) == [("proved", 0, Fraction("0.9")), ("undecided", Fraction("0.9"), 1), ("refuted", 1, 2)]


@pytest.mark.parametrize(
    ("parts", "proofs", "reason"),
    [
        (["proved"], [PROOF], "inward x high"),
        ([["a", "1"], "proved", "refuted"], [PROOF, HIGH], "inward x high"),
        (["refuted"], [HIGH], "does not span"),
        (["refuted"], [refutation("inward x high", {"x": "1", "a": "0"}, {"a": "2"}, **ENCLOSE)], "witness"),
        (["refuted"], [refutation("inward x high", {"x": "1", "a": "0"}, {"a": "2"})], "'steps' is missing"),
        ([["a", "1"], "undecided", "proved"], [HIGH], "needs the verdict"),
        ([["a", "1"], "undecided", "undefined"], [HIGH | {"verdict": "undefined"}], "cannot rest"),
        ([["a", "0.9"], "proved"], [PROOF], "without a verdict"),
        ([["a", "0.9"], "proved", "undecided", "undecided"], [PROOF], "goes on"),
        ([["a", "3"], "undecided", "refuted"], [HIGH], "not inside"),
        ([["x", "0"], "proved", "proved"], [PROOF, PROOF], "not inside"),
        ([["a", "0.9"], "proved", "refuted"], [PROOF], "missing"),
        (["undecided"], [], "decides nothing"),
    ],
)
def test_false_sweeps_are_rejected(parts, proofs, reason):
    assert_rejected(sweep_of(PUSHED, parts, *proofs), reason)


def test_a_witness_that_meets_a_moving_boundary_for_one_value_only_is_rejected():
    # The flow leaves through x = a only while a < 1, and the segment meets x = a only there.
    stated = problem({"x": "1 - x"}, (-3, 3), constraints=["x <= a"], family={"a": (0.5, 2)})
    witness = refutation("inward constraint 1", {"x": "0.6", "a": "0.5"}, {"a": "2"}, **ENCLOSE)
    assert_rejected(sweep_of(stated, ["refuted"], witness), "may miss")


def test_nothing_decided_is_undecided():
    result = certify.sweep(problem({"x": "-a*sqrt(x)"}, (0, 1), parameters={"a": (1, 2)}, strict=False), tolerance=0.2)
    assert (result.verdict, result.certificate) == ("undecided", None)
    assert "Lipschitz" in str(result)


@pytest.mark.parametrize(
    ("parameters", "over", "message"),
    [
        ({"a": 1}, None, "nothing to sweep"),
        ({"a": (0, 1)}, "x", "no range"),
        ({"a": (0, 1)}, ["b"], "no range"),
        ({"a": (0, "pi")}, None, "rational"),
    ],
)
def test_bad_input(parameters, over, message):
    with pytest.raises(certify.InputError, match=message):
        certify.sweep(problem({"x": "-a*x"}, (-1, 1), parameters=parameters), over=over)


def test_command_line(capsys):
    assert main(["sweep", str(EXAMPLES / "sweep_coupling.toml"), "--over", "eps", "--tolerance", "0.01", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["parts"][-1] == {
        "verdict": "refuted",
        "ranges": {"eps": ["0.04", "0.1"]},
    }


def test_an_undefined_part_is_so_for_only_some_values_of_other_ranges():
    problem = line("-x + 0*log(a + b)", parameters={"a": (-2, -1), "b": (0, 5)})
    assert "for some values in the other ranges" in str(certify.sweep(problem, over="a"))


def test_a_sweep_that_stops_short_is_undecided_and_keeps_its_parts():
    result = certify.sweep(line("-x + 0/(x - a)", parameters={"a": (0, 2)}), tolerance=0.1)
    assert result.verdict == "undecided" and result.parts[-1]["verdict"] == "proved"
    assert certify.check(result).parts == result.parts
