import re
import subprocess

import numpy as np

import certify
from certify.model.games.learning import RULES
from certify.report.bibtex import ARB, METHOD
from tests.paths import EXAMPLES, PROOFS, ROOT

from .support import case, decided, forged, needs, pdflatex, pinned_values, problem, stated, together, under

AWKWARD = "50% \\input{x} }] $a_b$ #&^~ <b>*x*</b> [l](u) `c` é ψ 中\n\\end{document}"


@needs("pdflatex")
def test_every_operation_and_fifty_agents_compile(tmp_path):
    certificates = pinned_values(), case("literature/tug-of-peace-50"), PROOFS / "power-control-50.cert.json"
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
    assert r"\frac" in certify.load(EXAMPLES / "two_equilibria.toml")._repr_markdown_()


def test_a_problem_shows_its_goal_and_its_convergence():
    text = certify.Problem({"x": "-x"}, {"x": (-1, 1)}, goal={"x": (0, 1)}, converges=True)._repr_markdown_()
    assert text.count("not decided whether") == 3 and "in the goal from some time" in text and "tends to an" in text


def test_a_noisy_problem_with_no_probability_shows_its_rate_and_its_steps():
    noisy = certify.Problem({"x": "w - x"}, {"x": (-1, 1)}, noise={"w": "normal(0, 1)"}, rate=0.125, steps=77)
    assert all(part in noisy._repr_markdown_() for part in ("at least $p$", "0.125", "step 77"))


def test_the_citation_file_agrees_with_the_references():
    text = (ROOT / "CITATION.cff").read_text()
    assert f"\nversion: {certify.__version__}\n" in text
    assert METHOD["title"] in text and ARB["doi"] in text
