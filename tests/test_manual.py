"""The manual is true: its code runs as written, its links lead somewhere, and its reference is complete."""

import inspect
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pytest

import certify
from certify.cli import COMMANDS, main
from certify.kernel.claims.kinds import KINDS
from certify.kernel.claims.laws import LAWS
from certify.model.games import learning, sampled
from certify.model.reading import tables
from tests.paths import EXAMPLES, PROOFS, ROOT

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", PROOFS / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
# These install, measure or rewrite the project, and are not for a test to run.
NOT_RUN = ("python3 -m venv", ".venv/bin/pip", ".venv/bin/pytest", "python -m ", "python proofs/regenerate.py")


def read(path):
    return path.read_text(encoding="utf-8")


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def prose(page):
    return BLOCK.sub("", read(page))


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in EXAMPLES, PROOFS:
        shutil.copytree(folder, tmp_path / folder.name)
    monkeypatch.chdir(tmp_path)


def run(command):
    """The exit code and the output of one command."""
    program, *arguments = shlex.split(command.removeprefix(".venv/bin/"), comments=True)
    if program == "certify":
        with redirect_stdout(StringIO()) as output:
            return main(arguments), output.getvalue()
    path = sys.executable if program == "python" else shutil.which(program)
    path = path or shutil.which(program, path=Path(sys.executable).parent) or pytest.skip(f"{program} is not installed")
    finished = subprocess.run([path, *arguments], stdout=subprocess.PIPE, encoding="utf-8")
    return finished.returncode, finished.stdout


def run_commands(block):
    for command in filter(None, re.split(r"\n| && ", block)):
        if not command.startswith(NOT_RUN):
            assert run(command)[0] == 0, command


def matches(quoted, output):
    """In quoted output, `...` stands for any text, and white space is not compared."""
    pieces = [re.escape(" ".join(piece.split())) for piece in quoted.split("...")]
    return re.fullmatch(".*".join(pieces), " ".join(output.split())) is not None


def run_session(block):
    """Each command prints what follows it, and exits with the code of the verdict that is shown there."""
    for command, quoted in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M):
        code, output = run(command)
        assert matches(quoted, output), f"{command} prints:\n{output}"
        shown = [verdict.exit_code for verdict in certify.Verdict if quoted.startswith(verdict.upper())]
        assert code == max(shown, default=0), command


def use_toml(block):
    """A first line `# FILE` saves the block or quotes an example, and `# Add to FILE` extends a file."""
    written = tomllib.loads(block)
    header = re.match(r"# (Add to )?(\S+\.toml)\n", block)
    if header is None:
        if "region" in written or "game" in written:
            Path("unnamed.toml").write_text(block, encoding="utf-8")
            decide = certify.qos if "utilities" in written else certify.prove
            assert decide("unnamed.toml").verdict != "undecided"
    elif Path(header[2]).exists() and not header[1]:
        example = tomllib.loads(read(Path(header[2])))
        assert written | {"name": example["name"]} == example
    else:
        with open(header[2], "a", encoding="utf-8") as file:
            file.write(block)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(read(page))], ids=name_of)
def test_a_reader_can_follow_the_page(page, checkout):
    namespace = {"__name__": "__main__"}
    for language, block in BLOCK.findall(read(page)):
        match language:
            case "python":
                exec(compile(block, page.name, "exec"), namespace)
            case "toml":
                use_toml(block)
            case "sh":
                run_commands(block)
            case "console":
                run_session(block)


def test_quoted_output_must_match():
    assert matches("PROVED\n...\n    x = 1\n", "PROVED\nwith:\n  x = 1\n")
    assert not matches("PROVED\n...\n    x = 1\n", "PROVED\nwith:\n  x = 12\n")
    assert not matches("PROVED\n...\n", "REFUTED\nPROVED\n")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=name_of)
def test_example_script(path, checkout, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [path.name])
    runpy.run_path(name_of(path), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=name_of)
def test_example_file(path, checkout):
    command = read(path).splitlines()[0].removeprefix("# ")
    assert command.startswith("certify ") and name_of(path) in command
    assert run(command)[0] == 0


def test_the_lines_in_the_readme_are_those_of_its_examples():
    rows = re.findall(r"^\|.*\| (`.*`) \| \[\w+\]\((examples/.*)\) \|$", read(README), re.M)
    assert len(rows) >= 6
    for lines, example in rows:
        assert set(re.findall(r"`(.*?)`", lines)) <= set(read(ROOT / example).splitlines()), example


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def links(page):
    """The file and the anchor of each link within the project."""
    text = re.sub(r"`[^`]*`|\n    [^\n]*", "", prose(page))
    for target in re.findall(r'(?:\]\(|src=")([^)"]+)', text):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), f"{name_of(path)}#{anchor}"


def test_every_page_is_linked_to():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert {page.resolve() for page in PAGES if page != README} <= linked


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_lines_of_prose_are_short_enough_to_review(page):
    assert [line for line in prose(page).splitlines() if len(line) > 120 and not line.startswith("|")] == []


def test_the_files_that_the_architecture_names_exist():
    present = [f"/{name_of(path)}" for folder in ("certify", "tests") for path in (ROOT / folder).rglob("*")]
    named = re.findall(r"`([a-z_0-9/]+(?:\.py|/))[`:]", prose(ROOT / "docs/architecture.md"))
    assert len(named) > 40
    assert [name for name in named if not any(path.endswith(f"/{name.rstrip('/')}") for path in present)] == []


def options_of(command):
    with redirect_stdout(StringIO()) as usage, pytest.raises(SystemExit):
        main([command, "--help"])
    return re.findall(r"--[a-z-]+", usage.getvalue())


def test_the_reference_names_all_that_a_user_can_write():
    reference = "".join(map(prose, ROOT.glob("docs/reference/*.md")))
    named = {word for code in re.findall(r"`[^`]*`", reference) for word in re.findall(r"--[a-z-]+|\w+", code)}
    options = {option for command in COMMANDS for option in options_of(command)}
    in_files = {*tables.SECTIONS, *learning.RULES, *sampled.SAMPLED_RULES, *LAWS, *KINDS}
    in_python = {*certify.__all__, *inspect.signature(certify.Problem).parameters}
    assert (options | in_files | in_python) - named == set()
    assert {word for word in named if word.startswith("--")} - options == {"--version"}
