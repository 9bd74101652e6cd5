import json
import re
import subprocess
from functools import cache

import numpy as np
import pytest

import certify
from certify.kernel.claims.kinds import KINDS as CLAIMS
from certify.model.learning import RULES
from certify.report.bibtex import ARB, METHOD, bibtex
from certify.report.latex import latex
from tests.paths import ROOT

from .support import case, decided, every_kind, forged, needs, pinned_values, problem
from .test_prose import stated, under

KINDS = "proved refuted undefined rate sweep equilibria qos".split()
AWKWARD = "50% \\input{x} }] $a_b$ #&^~ <b>*x*</b> [l](u) `c` é ψ 中\n\\end{document}"


@pytest.mark.parametrize("kind", KINDS)
def test_every_word_and_number_of_the_finding_is_kept_in_order(kind):
    result = every_kind()[kind]
    finding = result.theorem.finding
    for text in certify.export(result, "latex").text, result._repr_markdown_():
        for line in finding.lines():
            at, said = 0, str(line).lower().removeprefix("corollaries:")
            for word in re.findall(r"[0-9.]*[0-9](?!e)|(?<![^ ])[a-z]{3,}(?=[ ,.:])", said):
                at = text.lower().index(word, at) + len(word)
        assert result.statement_sha256 in text and result.verdict in text.lower()
        assert ("Moreover" in text) == bool(finding.corollaries)
    assert f"Verdict: {result.verdict}" in certify.export(result, "bibtex").text


def pdflatex(folder, source):
    (folder / "paper.tex").write_text(source, "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    finished = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert finished.returncode == 0 and "Overfull" not in finished.stdout, finished.stdout
    return finished.stdout


@cache
def one_of_each_kind():
    """The smallest stored certificate of each kind of claim and each verdict."""
    stored = [path for path in (ROOT / "tests/corpus").glob("*/*.json") if path.parent.name != "rejected"]
    stored.sort(key=lambda path: (-path.stat().st_size, path))
    paths = {(json.loads(path.read_bytes())["statement"]["claim"]["kind"], path.parent.name): path for path in stored}
    return [certify.check(path, jobs=1) for path in paths.values()]


def test_every_kind_of_claim_has_its_references_and_its_notebook():
    assert {result.theorem.statement.kind for result in one_of_each_kind()} == set(CLAIMS)
    for result in one_of_each_kind():
        assert f"Verdict: {result.theorem.finding.verdict}" in bibtex(result.theorem)
        text = result._repr_markdown_()
        assert result.statement_sha256 in text and text.count("$") % 2 == 0 and "allowbreak" not in text


def together(sources):
    opening, _, _ = sources[0].partition(r"\begin{document}")
    bodies = [re.search(r"\\begin\{document\}(.*)\\end\{document\}", source, re.DOTALL)[1] for source in sources]
    return opening + r"\begin{document}" + "".join(bodies).replace("\\appendix\n", "") + r"\end{document}"


@needs("pdflatex")
def test_every_kind_of_claim_compiles_within_the_margins(tmp_path):
    sources = [latex(result.theorem, "a.json") for result in one_of_each_kind()]
    assert "Output written" in pdflatex(tmp_path, together(sources))


@needs("pdflatex")
def test_every_operation_and_fifty_agents_compile(tmp_path):
    certificates = pinned_values(), case("literature/tug-of-peace-50"), ROOT / "proofs/power-control-50.cert.json"
    sources = [certify.export(certificate, "latex").text for certificate in certificates]
    assert "Output written" in pdflatex(tmp_path, together(sources))
    assert "too long to print here" in " ".join(sources[-1].split()) and r"Appendix~\ref" in sources[-1]


@needs("pdflatex")
def test_every_rule_and_long_formulas_stay_within_the_margins(tmp_path):
    long = " + ".join(f"{k}.25*x**{k}" for k in range(2, 30))
    factors = "*".join(f"sin({k}*x)" for k in range(2, 30))
    texts = f"({long})/(1 + {long})", f"2**({long})", f"sqrt({long})", factors, f"Max({long.replace('+', ',')})"
    problems = [problem({"x": text}, {"x": ["0", "1"]}) for text in texts]
    problems += [under(rule) for rule in RULES]
    problems += [certify.Game.from_arrays(np.arange(n * n).reshape(n, n)).problem("replicator") for n in (9, 20)]
    assert "Output written" in pdflatex(tmp_path, together(list(map(stated, problems))))


@needs("pdflatex")
@needs("bibtex")
@needs("pdftotext")
def test_an_awkward_title_stays_text_in_the_theorem_and_the_references(tmp_path):
    result = decided({"x": "-x"}, {"x": ["-1", "1"]}, name=AWKWARD)
    result.save(tmp_path / "a_b %.json")
    source = certify.export(tmp_path / "a_b %.json", "latex").text
    certify.export(result, "bibtex", tmp_path / "references.bib")
    citation = re.search(r"\\cite\{.*\}", source)[0]
    references = citation + r"\bibliographystyle{plain}\bibliography{references}\end{document}"
    source = source.replace(r"\end{document}", references)
    pdflatex(tmp_path, source)
    assert "Warning" not in subprocess.check_output(["bibtex", "paper"], cwd=tmp_path, text=True)
    pdflatex(tmp_path, source)
    page = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    assert page.count("50% \\input{x} }]") == 2
    assert all(word in page for word in ("Czechowski", "Johansson", "U+4E2D", "%.json"))


def test_notebooks_show_titles_as_text():
    result = decided({"x": "-x"}, {"x": ["-1", "1"]}, name=AWKWARD)
    (title,) = (line for line in result._repr_markdown_().splitlines() if line.startswith("Title"))
    assert "document" in title
    assert not set(re.sub(r"</?span>", "", title)) & set("\\$<>*_[]`")


def test_notebooks_show_results_without_a_theorem():
    rejected = certify.check(forged())
    assert rejected._repr_markdown_().startswith("**REJECTED**") and "inward psi" in rejected._repr_markdown_()
    undecided = certify.Result(certify.Verdict.UNDECIDED, notes=["Stuck near:", "    x*y*z = 1"])
    assert undecided._repr_markdown_() == "**UNDECIDED**\n\nStuck near:\n\n- x&#42;y&#42;z = 1"


def test_a_problem_asserts_nothing_and_a_large_one_says_what_is_left_out():
    names = [f"x{k}" for k in range(100)]
    text = problem({name: f"-{name}" for name in names}, {name: ["-1", "1"] for name in names})._repr_markdown_()
    assert r"F_{x_{i}} = -x_{i} \quad (i = 0, \dots, 99)" in text and "not decided whether" in text
    uneven = problem({name: f"{k}.5 - {name}**3" for k, name in enumerate(names)}, {x: ["-1", "1"] for x in names})
    assert "too long to show here" in uneven._repr_markdown_()
    assert r"\frac" in certify.load(ROOT / "examples/two_equilibria.toml")._repr_markdown_()


def test_the_citation_file_agrees_with_the_references():
    text = (ROOT / "CITATION.cff").read_text()
    assert f"\nversion: {certify.__version__}\n" in text
    assert METHOD["title"] in text and ARB["doi"] in text
