import subprocess
import sys
from zipfile import ZipFile

import pytest

import certify
from tests.paths import ROOT

from .support import SMALL_PROOFS, corpus, every_kind, forged

# Runs the archive where only the standard library and the packages named first can be imported.
ISOLATED = """
import runpy, sys
allowed, sys.argv = {"certify", *sys.stdlib_module_names, *sys.argv[1].split()}, sys.argv[2:]
class Only:
    def find_spec(name, path, target=None):
        if name.partition(".")[0] not in allowed and name != "__main__":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Only)
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
finally:
    if any(not m.__file__.startswith(sys.argv[0]) for n, m in sys.modules.items() if n.startswith("certify")):
        sys.exit(99)
"""


@pytest.fixture
def run(tmp_path):
    certify.export(to="checker", output=tmp_path / "check.pyz")

    def run(*paths, packages="flint"):
        command = [sys.executable, "-I", "-c", ISOLATED, packages, str(tmp_path / "check.pyz"), *map(str, paths)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    return run


def test_it_holds_the_kernel_unchanged_and_records_no_time(tmp_path):
    first = certify.export(to="checker", output=tmp_path / "check.pyz")
    assert first.content == certify.export(every_kind()["proved"], "checker").content
    kernel = {path.relative_to(ROOT).as_posix(): path.read_bytes() for path in (ROOT / "certify/kernel").rglob("*.py")}
    with ZipFile(tmp_path / "check.pyz") as archive:
        assert archive.namelist() == sorted([*kernel, "__main__.py", "certify/__init__.py"])
        assert all(archive.read(name) == source for name, source in kernel.items())
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_it_prints_every_stored_theorem_with_python_flint_alone(run):
    finished = run(*corpus())
    assert finished.stdout == "".join(f"== {str(path)!r}\n{result.theorem}\n\n" for path, result in corpus().items())


def test_exit_codes(run, tmp_path):
    for kind, result in every_kind().items():
        result.save(tmp_path / kind)
    (tmp_path / "forged").write_bytes(forged())
    (tmp_path / "broken").write_text("{")
    assert run("proved", "rate", "sweep", "equilibria", "qos").returncode == 0
    assert run("refuted", "proved").returncode == 1
    alone = run("undefined")
    assert alone.returncode == 4 and alone.stdout.startswith("UNDEFINED\n")
    assert run("proved", "forged").returncode == 5
    assert [run(*paths).returncode for paths in (["broken"], ["proved", "missing"], [], ["--against"])] == [2] * 4


def test_a_missing_python_flint_is_no_verdict(run):
    finished = run(SMALL_PROOFS[0], packages="")
    assert finished.returncode == 70
    assert "python-flint" in finished.stderr
