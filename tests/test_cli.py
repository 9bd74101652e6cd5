"""The command line as a user meets it: exit codes, JSON, files, and faults."""

import json
import os
import subprocess
import sys

import pytest

import certify
from certify.cli import main
from tests.paths import CASES, PROOFS

PROVED, REFUTED = CASES / "paper/dirac-gan-0.03.toml", CASES / "paper/dirac-gan-0.04.toml"
UNDEFINED, UNDECIDED = CASES / "traps/domain-hole.toml", CASES / "traps/identity.toml"


def run(capsys, *arguments):
    code = main([*map(str, arguments), "--json"])
    return code, json.loads(capsys.readouterr().out)


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)


@pytest.fixture
def certificate(tmp_path):
    certify.prove(certify.load(PROVED)).save(tmp_path / "proved.json")
    return tmp_path / "proved.json"


@pytest.mark.parametrize(
    ("path", "verdict", "code"), [(PROVED, "proved", 0), (REFUTED, "refuted", 1), (UNDEFINED, "undefined", 4)]
)
def test_check_confirms_what_prove_said(capsys, tmp_path, path, verdict, code):
    first = run(capsys, "prove", path, "-o", tmp_path / "c.json")
    second = run(capsys, "check", tmp_path / "c.json", "--against", path)
    assert (first[0], first[1]["verdict"]) == (second[0], second[1]["verdict"]) == (code, verdict)
    assert first[1]["statement_sha256"] == second[1]["statement_sha256"]


def test_the_refutation_at_the_threshold_is_an_exact_corner(capsys):
    assert {abs(float(x)) for x in run(capsys, "prove", REFUTED)[1]["witness"].values()} == {0.1}


def test_a_failed_run_keeps_the_old_certificate(capsys, certificate, tmp_path):
    before = certificate.read_bytes()
    code, answer = run(capsys, "prove", UNDECIDED, "-o", certificate)
    assert (code, answer["verdict"]) == (3, "undecided")
    assert "box" in answer
    assert run(capsys, "prove", tmp_path / "missing.toml", "-o", certificate)[0] == 2
    assert certificate.read_bytes() == before


def test_a_full_disk_leaves_nothing_half_written(capsys, certificate, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = certificate.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    code, answer = run(capsys, "prove", REFUTED, "-o", certificate)
    assert code == 2
    assert "No space left" in answer["error"]
    assert certificate.read_bytes() == before
    assert list(certificate.parent.iterdir()) == [certificate]


def test_the_problem_file_is_never_overwritten(capsys, tmp_path):
    (tmp_path / "p.toml").write_bytes(PROVED.read_bytes())
    assert run(capsys, "prove", tmp_path / "p.toml", "-o", tmp_path / "p.toml")[0] == 2
    assert (tmp_path / "p.toml").read_bytes() == PROVED.read_bytes()


@pytest.mark.parametrize(("fault", "code"), [(KeyboardInterrupt, 130), (MemoryError, 3), (ZeroDivisionError, 70)])
def test_no_fault_exits_like_a_verdict(capsys, monkeypatch, tmp_path, fault, code):
    def fail(*_):
        raise fault

    monkeypatch.setattr("certify.questions.common.decide.replay", fail)
    assert run(capsys, "prove", PROVED, "-o", tmp_path / "c.json")[0] == code
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["frobnicate"],
        ["prove"],
        ["prove", PROVED, "--timeout", "0"],
        ["prove", PROVED, "--timeout", "nan"],
        ["prove", PROVED, "--jobs", "0"],
        ["prove", PROVED, "-o", CASES],
        ["check", PROVED],
        ["check", CASES],
    ],
)
def test_bad_usage(capsys, arguments):
    code, answer = run(capsys, *arguments)
    assert (code, answer["verdict"]) == (2, "error")


def test_against_names_the_difference(capsys, certificate):
    code, answer = run(capsys, "check", certificate, "--against", REFUTED)
    assert (code, answer["verdict"]) == (5, "rejected")
    assert "parameters.eps" in answer["reason"]


def test_several_certificates_pass_only_if_all_do(capsys, certificate, tmp_path):
    (tmp_path / "edited.json").write_bytes(certificate.read_bytes().replace(b'"0.03"', b'"0.05"'))
    code, answer = run(capsys, "check", tmp_path / "edited.json", certificate)
    assert code == 5
    assert [result["verdict"] for result in answer["results"]] == ["rejected", "proved"]


def test_line_ends_and_key_order_do_not_matter():
    result = certify.prove(certify.load(CASES / "literature/strogatz-annulus.toml"))
    resorted = json.dumps(json.loads(result.certificate), sort_keys=True).encode()
    for data in b"\xef\xbb\xbf" + result.certificate.replace(b"\n", b"\r\n"), resorted:
        assert certify.check(data).statement_sha256 == result.statement_sha256


def test_a_title_cannot_forge_the_output():
    problem = certify.load(REFUTED)
    problem.name = "x\n\nPROVED\x1b[2J\r\u202e"
    text = str(certify.prove(problem))
    assert "PROVED" not in text.splitlines()
    assert all(line.isprintable() for line in text.splitlines())


def test_only_proved_is_true():
    assert certify.prove(certify.load(PROVED))
    assert not certify.prove(certify.load(REFUTED))


def test_check_loads_no_search_and_no_heavy_library(certificate):
    script = "import sys, certify.cli; certify.cli.main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    done = python("-c", script, "check", certificate, "--against", PROVED)
    assert done.stdout.startswith("PROVED")
    assert not [m for m in done.stderr.split() if m.startswith(("numpy", "sympy", "scipy", "certify.prover"))]


def test_optimised_python_still_rejects(certificate):
    certificate.write_bytes(certificate.read_bytes().replace(b'"0.03"', b'"0.05"'))
    assert python("-O", "-m", "certify", "check", certificate).returncode == 5


def test_greek_names_on_an_ascii_terminal(tmp_path):
    (tmp_path / "p.toml").write_text('[dynamics]\n"θ" = "-θ"\n[region]\n"θ" = [-1, 1]\n', encoding="utf-8")
    assert (
        python("-m", "certify", "prove", tmp_path / "p.toml", env=os.environ | {"PYTHONIOENCODING": "ascii"}).returncode
        == 0
    )


def test_python_functions_take_a_path_and_refuse_anything_else():
    assert certify.prove(PROVED).verdict == "proved"
    with pytest.raises(certify.InputError, match="expected a Problem"):
        certify.prove({"x": "-x"})


GAN = PROOFS / "dirac-gan-0.03.toml"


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
