"""A witness shows a zero only where there is one."""

import pytest

from certify.kernel.certificate import verify
from certify.kernel.claims.witness import falsify
from certify.kernel.errors import Rejected
from certify.kernel.goals.checker import Checker
from tests.kernel.goals.steps import combine
from tests.kernel.support import goal
from tests.soundness.certificates import certificate

from .support import flow, witness

UNSURE = "x*sin(2e40*pi + 1/10) - 1/2"  # negative, but at low precision the sine is anywhere in [-1, 1]


@pytest.mark.parametrize("ends", [("0", "1"), ("1", "0")])
@pytest.mark.parametrize("text", ["x + exp(x)", "1 + x", "2 + x", "x + x**2 + exp(x)", UNSURE])
def test_a_function_without_a_zero_has_no_witness(text, ends):
    hint = {"point": {"x": ends[0], "y": "0", "z": "0"}, "to": {"x": ends[1]}}
    with pytest.raises(Rejected, match="nothing changes sign"):
        falsify(Checker(), goal(f"Abs({text}) > 0"), hint)


@pytest.mark.parametrize("text", ["x + exp(x)/y", "1 + x", "x + x**2 + exp(x)"])
def test_a_zero_of_one_term_is_not_a_zero_of_the_sum(text):
    hint = {"point": {"x": "-1/4", "y": "1", "z": "0"}, "to": {"x": "1/4"}}
    with pytest.raises(Rejected, match="nothing changes sign"):
        falsify(Checker(), goal(f"Abs({text}) > 0", x=("-1/4", "1/4"), y=(1, 1)), hint)


def test_a_segment_is_reported_with_both_ends():
    data = flow("1/(x - 1)", {"x": ("0.1", "pi")})
    proof = witness("defined dynamics.x #1", {"_x": "0.25"}, "undefined", to={"_x": "0.5"})
    finding = verify(certificate(data, proof)).finding
    assert finding.facts["witness"] == {"x": ["0.75*0.1 + 0.25*pi", "0.5*0.1 + 0.5*pi"]}
    assert "x between 0.75*0.1 + 0.25*pi and 0.5*0.1 + 0.5*pi" in str(finding.lines()[-1])


def test_a_witness_needs_its_own_equation_to_have_a_root():
    target, steps = goal("x**4 - 4*x**2 + 4 > 0", x=(0, 2)), [combine([1, "any 2 - x**2"], ["1", [1, 2]])]
    witness = {"point": {"x": "1.41", "y": "0", "z": "0"}, "to": {"x": "1.42"}, "zero": "x**2 - 2", "steps": steps}
    assert falsify(Checker(), target, witness)
    with pytest.raises(Rejected, match="boundary"):
        falsify(Checker(), target, witness | {"to": {"x": "1.414"}})
    with pytest.raises(Rejected, match="undefined"):
        falsify(Checker(), target, witness | {"zero": "1/(x**2 - 2)"})


def test_a_witness_cannot_meet_two_equations_at_different_points():
    impossible = goal("-1 > 0", ["x - 1/3 = 0", "x - 2/3 = 0"])
    with pytest.raises(Rejected, match="two equations"):
        falsify(Checker(), impossible, {"point": dict.fromkeys("xyz", "0"), "to": {"x": "1"}})
