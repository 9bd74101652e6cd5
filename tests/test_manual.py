"""The examples and the code in the manual run as written."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import certify
from certify.cli import main
from tests.paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in "examples", "proofs":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "docs/images").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_in_the_manual(page, checkout):
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


def test_commands_in_the_tutorial(checkout):
    page = ROOT / "docs/tutorial.md"
    for block in blocks(page, "toml"):
        Path(block.splitlines()[0].removeprefix("# ")).write_text(block, encoding="utf-8")
    commands = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("certify ")]
    assert commands
    for command in commands:
        expected = 1 if command.endswith("# refuted") else 0
        assert main(shlex.split(command, comments=True)[1:]) == expected, command


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_script(path, checkout, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [path.name])
    before = set(Path().rglob("*"))
    runpy.run_path(f"examples/{path.name}", run_name="__main__")
    assert capsys.readouterr().out or set(Path().rglob("*")) != before


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.toml")), ids=lambda path: path.name)
def test_example_file(path, checkout):
    command = shlex.split(path.read_text(encoding="utf-8").splitlines()[0])
    assert command[:2] == ["#", "certify"]
    assert main(command[2:]) == 0


def test_the_certificate_in_the_specification():
    assert certify.check(blocks(ROOT / "docs/certificate.md", "json")[-1].encode()).verdict == "proved"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "proofs/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`|\n    [^\n]*", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = [target for target in re.findall(r"\]\(([^)#]+)", prose) if "://" not in target]
    assert [target for target in targets if not (page.parent / target).exists()] == []
