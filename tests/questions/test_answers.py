"""An answer says what was established and no more, and exits with 0 only if it answers its question."""

import json
import os
import subprocess
import sys

import flint
import pytest

import certify
from certify.cli import main
from tests.paths import ROOT

GAN = ROOT / "proofs/dirac-gan-0.03.toml"


def line(field, bounds=(-1, 1), **more):
    return certify.Problem({"x": field}, {"x": bounds}, **more)


def headline(result):
    return str(result).splitlines()[0]


def test_only_a_files_own_claim_gets_a_bare_verdict():
    assert headline(certify.prove(line("-x"))) == "PROVED"
    assert headline(certify.equilibria(line("1"))) == "PROVED: T holds no equilibrium"
    assert headline(certify.rate(line("-x"))).startswith("PROVED: the rate 1.99")
    assert headline(certify.find(line("x**3 - x", (-3, 3)))).startswith("PROVED: the claim for a smaller region")
    false = certify.sweep(line("x + a", parameters={"a": (0, 0.5)}))
    assert headline(false) == "PROVED: a split of the ranges, not the claim itself (parts: 1 refuted)"


def test_a_rate_that_fails_only_strictly_is_said_to():
    assert headline(certify.rate(line("x*(1 - x)", (0, 1)))) == "REFUTED: no positive rate is strictly safe"
    assert "strictly" not in str(certify.rate(line("x*(1 - x)", (0, 1), strict=False)))


def test_a_family_is_safe_for_all_values_and_unsafe_for_some():
    conclusion = certify.rate(line("-k*x", family={"k": (1, 2)})).to_json()["conclusion"]
    verdicts = [text for text in conclusion[1:] if text.endswith("safe.")]
    assert len(verdicts) == 4
    assert all(text.startswith("For some values" if " not " in text else "For all values") for text in verdicts)


def test_an_undefined_part_is_so_for_only_some_values_of_other_ranges():
    problem = line("-x + 0*log(a + b)", parameters={"a": (-2, -1), "b": (0, 5)})
    assert "for some values in the other ranges" in str(certify.sweep(problem, over="a"))


@pytest.mark.parametrize(("own", "verdict"), [("1", "proved"), ("3", "refuted"), ("pi", "refuted"), ("pi/2", "proved")])
def test_rate_judges_the_files_own(own, verdict):
    result = certify.rate(line("-x", rate=own))
    assert (result.verdict, result.own_rate, "is NOT strictly safe" in str(result)) == (
        "proved",
        verdict,
        verdict == "refuted",
    )


def test_an_incomplete_list_is_undecided_and_keeps_what_was_certified(tmp_path, capsys):
    line("x**2*(x - 0.5)").save(tmp_path / "p.toml")
    assert main(["equilibria", str(tmp_path / "p.toml"), "-o", str(tmp_path / "c.json")]) == 3
    assert capsys.readouterr().out.startswith("UNDECIDED: 1 equilibrium enclosed, and the list is not shown")
    checked = certify.check(tmp_path / "c.json")
    assert (checked.verdict, checked.complete, len(checked.equilibria)) == ("proved", False, 1)
    assert "not shown to be complete" in headline(checked)


def test_a_sweep_that_stops_short_is_undecided_and_keeps_its_parts():
    result = certify.sweep(line("-x + 0/(x - a)", parameters={"a": (0, 2)}), tolerance=0.1)
    assert result.verdict == "undecided" and result.parts[-1]["verdict"] == "proved"
    assert certify.check(result).parts == result.parts


@pytest.mark.parametrize(
    ("field", "rate", "said"),
    [
        ("-x", None, "tends to an equilibrium"),
        ("-x", 0.5, "converges to the equilibrium"),
        ("-x", 3, "is unstable"),
        ("-x - 9*x**3", 0.5, "convergence to the equilibrium from all of t is not shown"),
    ],
)
def test_equilibria_says_what_is_known_of_convergence(field, rate, said):
    assert said in str(certify.equilibria(line(field, rate=rate))).lower()


def test_the_callers_precision_is_kept():
    with flint.ctx.workprec(200):
        certify.prove(line("-x"))
        assert flint.ctx.prec == 200


def test_running_out_of_time_names_the_stage():
    assert "while setting up the search" in str(certify.prove(line("-x"), timeout=1e-9))


def test_an_older_certificate_is_pointed_out(tmp_path, capsys):
    arguments = ["prove", str(GAN), "-o", str(tmp_path / "c.json"), "--timeout", "1e-9"]
    assert main(arguments) == 3 and "earlier run" not in capsys.readouterr().out
    (tmp_path / "c.json").write_text("old")
    assert main(arguments) == 3 and "earlier run" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (["prove", GAN], b'{\n "format"'),
        (["simulate", GAN, "--steps", "2"], b"(run),"),
        (["plot", GAN, "--runs", "0"], b"\x89PNG"),
        (["export", "--to", "checker"], b"PK"),
    ],
)
def test_a_dash_is_standard_output(arguments, start, tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    assert main([*map(str, arguments), "-o", "-", "--json"]) == 0
    captured = capsysbinary.readouterr()
    assert captured.out.startswith(start) and "verdict" in json.loads(captured.err) and not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="closes a file descriptor before the command starts")
def test_a_closed_standard_output_is_no_verdict():
    command = [sys.executable, "-m", "certify", "check", GAN.with_suffix(".cert.json"), "--json"]
    assert subprocess.run(command, preexec_fn=lambda: os.close(1)).returncode == 141
