import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

import certify
from tests.paths import PROOFS
from tests.report.support import PARTIAL, case, decided, pinned_values

UNIT = {"x": ["-1", "1"]}


@cache
def has_interval():
    if shutil.which("coqc") is None:
        return False
    library = Path(subprocess.run(["coqc", "-where"], capture_output=True, text=True).stdout.strip())
    return (library / "user-contrib" / "Interval").is_dir()


@pytest.fixture
def coqc(tmp_path):
    if not has_interval():
        pytest.skip("coqc with Coq Interval is not installed")

    def coqc(text):
        (tmp_path / "claim.v").write_text(text)
        finished = subprocess.run(["coqc", "claim.v"], capture_output=True, text=True, cwd=tmp_path)
        return finished.stderr if finished.returncode else "accepted"

    return coqc


def exported(certificate):
    text = certify.export(certificate, "coq").text
    assert not re.search(r"\b(Admitted|admit|Axiom|Parameter|Hypothesis|Variable|Abort)\b", text)
    return text


def edited(text, old, new):
    assert text.count(old) == 1
    return text.replace(old, new)


@pytest.mark.parametrize("eps", ["0.01", "0.02", "0.03", "0.05", "0.1", "0.15"])
def test_the_six_boxes_of_the_paper(coqc, eps):
    assert coqc(exported(PROOFS / f"dirac-gan-{eps}.cert.json")) == "accepted"


def test_a_false_constant_fails(coqc):
    text = exported(case("paper/dirac-gan-0.03"))
    assert "No applicable tactic" in coqc(edited(text, "eps_ : R := 3 / 100", "eps_ : R := 5 / 100"))


def test_a_rate_with_ranged_parameters(coqc):
    text = exported(case("paper/dirac-gan-range"))
    assert coqc(text) == "accepted"
    assert "No applicable tactic" in coqc(edited(text, "rate_ : R := 8", "rate_ : R := 80"))


def test_exp_a_family_and_awkward_names(coqc):
    result = decided(
        {"fun": "R*θ/(1 + exp(fun*θ)) - 4*fun**3", "θ": "edge - R*fun/(1 + exp(fun*θ)) - 4*θ**3"},
        {"fun": ["-0.6", "0.6"], "θ": ["-sqrt(2)/2", "0.6"]},
        name="*) Axiom false : False. (*",
        family={"R": ["0.5", "1"]},
        parameters={"theta": ["-1", "0"]},
        definitions={"edge": "sqrt(theta + 1)/10 + sqrt(0.36 - fun**2)/10"},
    )
    text = exported(result)
    assert coqc(text) == "accepted"
    # The root is then undefined, though Coq's own would be 0 and leave the inequalities true.
    assert "No applicable tactic" in coqc(edited(text, "- 1 <= theta", "- 2 <= theta"))


def test_the_partition_is_followed(coqc):
    text = exported(case("literature/boltzmann-q-pennies"))
    assert "\n  cut_at " in text
    assert coqc(text) == "accepted"


def test_each_operation_has_its_value(coqc):
    assert coqc(exported(pinned_values())) == "accepted"


def test_powers_have_the_domains_that_the_kernel_gives_them(coqc):
    dynamics = {"x": "x**Max(n, 1)/10 + (x + 1)**1.0001/10 + Max(x, 0.1, 0.2)/10 - x"}
    text = exported(decided(dynamics, {"x": ["0", "1"]}, parameters={"n": "2"}))
    assert coqc(text) == "accepted"
    # Max(n, 1) is no rational exponent, so a negative base is then outside the domain.
    assert "No applicable tactic" in coqc(edited(text, "0 <= x_ <= 1", "- 1/100 <= x_ <= 1"))


def test_a_derivative_holds_the_last_share_fixed(coqc):
    assert coqc(exported(decided(region={"x": ["0.49", "0.51"]}, **PARTIAL))) == "accepted"


def test_refusals_give_the_reason():
    for result, reason in [
        (case("paper/dirac-gan-0.04"), "refuted"),
        (case("paper/dirac-gan-0.04-closed"), "not strict"),
        (case("literature/henon-quadrilateral"), "constraints"),
        (case("families/proposition-1"), "unbounded"),
        (case("traps/real-power-at-zero"), "may reach 0"),
        (decided({"x": "-x"}, {"x": ["-a", "a"]}, family={"a": ["1", "2"]}), "depend on"),
        (decided({"x": "-erf(x)"}, UNIT), "no erf"),
    ]:
        with pytest.raises(certify.InputError, match=reason):
            certify.export(result, "coq")
