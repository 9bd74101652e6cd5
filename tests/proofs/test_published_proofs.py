import re
import shutil
import subprocess
import sys

import pytest

import certify
from tests.paths import PROOFS

INDEX = dict(re.findall(r"^\| \[.*?\]\((.*?)\.toml\) \| (\w+) \|", (PROOFS / "README.md").read_text("utf-8"), re.M))


def test_the_index_lists_every_problem_and_certificate():
    for suffix in ".toml", ".cert.json":
        assert {path.name.removesuffix(suffix) for path in PROOFS.glob(f"*{suffix}")} == INDEX.keys()
    assert INDEX


@pytest.mark.parametrize("name", INDEX)
def test_each_certificate_is_about_its_file_and_has_the_listed_verdict(name):
    problem, certificate = PROOFS / f"{name}.toml", PROOFS / f"{name}.cert.json"
    arithmetic = "arb" if certificate.stat().st_size < 10_000 else "arrays"  # Arb takes minutes on the large ones
    assert certify.check(certificate, against=problem, arithmetic=arithmetic).verdict == INDEX[name]
    assert re.match(rf"# certify (prove|qos) proofs/{re.escape(problem.name)}\s", problem.read_text("utf-8"))


def test_regenerating_writes_certificates_and_reports_a_failure(tmp_path):
    folder = tmp_path / "proofs"
    folder.mkdir()
    for name in "regenerate.py", "dirac-gan-0.04.toml":
        shutil.copy(PROOFS / name, folder)
    command = [sys.executable, folder / "regenerate.py"]
    assert subprocess.run(command).returncode == 0
    assert certify.check(folder / "dirac-gan-0.04.cert.json").verdict == "refuted"
    (folder / "broken.toml").write_text("# certify prove proofs/broken.toml\n")
    assert subprocess.run(command).returncode == 1
