import re
import subprocess

import pytest

import certify
from certify.kernel.expressions.syntax import parse
from certify.kernel.theorems.phrases import between, named, relation, symbol, words
from certify.report.bibtex import ARB, METHOD
from certify.report.latex import escape
from certify.report.mathematics import Typesetter

from .support import ROOT, case, decided, every_kind, forged, needs, pinned_values, problem

KINDS = "proved refuted undefined rate sweep equilibria qos".split()
AWKWARD = "50% \\input{x} }] $a_b$ #&^~ <b>*x*</b> [l](u) `c` é ψ 中\n\\end{document}"


def typeset(slot, names=("x", "y", "psi", "a"), displayed=True):
    statement = problem(dict.fromkeys(names, "0"), {name: ["0", "1"] for name in names}).statement
    return Typesetter(statement, escape, "${}$".format).phrase(words("{it}", it=slot), displayed)


@pytest.mark.parametrize(
    ("slot", "expected"),
    [
        (relation(symbol("F", named("psi")), "=", parse("-(x - y)*2")), r"$F_{\psi} = -{\left(x - y\right)} \cdot 2$"),
        (parse("(-y)**2 - (x**2)**3"), r"${\left(-y\right)}^{2} - {\left(x^{2}\right)}^{3}$"),
        (parse("1/y*x"), r"$\displaystyle \frac{1}{y}\,x$"),
        (between(*map(parse, ["0", "x", "2.5e-20"])), r"$0 \le x \le 2.5 \cdot 10^{-20}$"),
        (
            words("{u} for {n}.", u=symbol("u", symbol("n"), symbol("x*"))),
            r"$u_{n}(x^{\ast})$ for $n$.",
        ),
        ("x + y is a word", "x + y is a word"),
        ("a non-degenerate 95% of z_1", r"a non-degenerate 95\% of z\_1"),
    ],
)
def test_formulas_in_sentences(slot, expected):
    assert typeset(slot) == expected


def test_an_inline_quotient_is_unambiguous():
    assert typeset(parse("1/x*y"), displayed=False) == r"$1/x \cdot y$"
    assert typeset(parse("1/(x*y)"), displayed=False) == r"$1/{\left(x\,y\right)}$"


def test_no_two_names_look_the_same():
    names = ["x1", "x_1", "eps", "epsilon", "ε", "psi", "ψ", "π1", "a_b_c", "ab", "αβ"]
    assert len({typeset(parse(f"2*{name}"), names) for name in [*names, "pi"]}) == len(names) + 1


@pytest.mark.parametrize("kind", KINDS)
def test_every_word_and_number_of_the_finding_is_kept_in_order(kind):
    result = every_kind()[kind]
    finding = result.theorem.finding
    words = re.findall(r"[0-9.]*[0-9](?!e)|(?<![^ ])[A-Za-z]{3,}(?=[ ,.:])", " ".join(map(str, finding.lines())))
    for text in certify.export(result, "latex").text, result._repr_markdown_():
        at = 0
        for word in words:
            at = text.index(word, at) + len(word)
        assert result.statement_sha256 in text and result.verdict in text.lower()
        assert ("Corollaries" in text) == bool(finding.corollaries)
    assert f"Verdict: {result.verdict}" in certify.export(result, "bibtex").text


def pdflatex(folder, source):
    (folder / "paper.tex").write_text(source, "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    finished = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert finished.returncode == 0 and "Overfull" not in finished.stdout, finished.stdout
    return finished.stdout


@needs("pdflatex")
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_compiles(kind, tmp_path):
    assert "Output written" in pdflatex(tmp_path, certify.export(every_kind()[kind], "latex").text)


@needs("pdflatex")
def test_every_operation_and_fifty_agents_compile(tmp_path):
    for certificate in pinned_values(), case("literature/tug-of-peace-50"), ROOT / "proofs/power-control-50.cert.json":
        assert "Output written" in pdflatex(tmp_path, certify.export(certificate, "latex").text)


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
    assert "$F_{x_{0}} = -x_{0}$" in text and "not decided whether" in text
    assert text.count("76 of 100 lines are left out") == 2
    assert r"\frac" in certify.load(ROOT / "examples/two_equilibria.toml")._repr_markdown_()


def test_the_citation_file_agrees_with_the_references():
    text = (ROOT / "CITATION.cff").read_text()
    assert f"\nversion: {certify.__version__}\n" in text
    assert METHOD["title"] in text and ARB["doi"] in text
