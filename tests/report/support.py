import inspect
import json
import math
import re
import shutil
import subprocess
from functools import cache

import pytest

import certify
from certify.kernel.certificate import Theorem
from certify.kernel.claims.statement import Statement
from certify.kernel.theorems.finding import Finding, Verdict
from certify.model.games.learning import RULES
from certify.model.problem import Problem
from certify.report.latex import latex
from tests.paths import CASES, CORPUS, EXAMPLES, PROOFS

# The larger ones take minutes without arrays.
SMALL_PROOFS = sorted(path for path in PROOFS.rglob("*.cert.json") if path.stat().st_size < 10_000)

# Each operation of the language, with its value computed by other means.
VALUES = {
    "exp(0.3)": math.exp(0.3),
    "log(0.3)": math.log(0.3),
    "log2(0.3)": math.log2(0.3),
    "log10(0.3)": math.log10(0.3),
    "sqrt(0.3)": math.sqrt(0.3),
    "sin(0.3)": math.sin(0.3),
    "cos(0.3)": math.cos(0.3),
    "tan(2)": math.tan(2),
    "tanh(0.3)": math.tanh(0.3),
    "sinh(0.3)": math.sinh(0.3),
    "cosh(0.3)": math.cosh(0.3),
    "atan(-3)": math.atan(-3),
    "sigmoid(0.3)": 1 / (1 + math.exp(-0.3)),
    "softplus(0.3)": math.log1p(math.exp(0.3)),
    "Abs(1 - pi) + 10*Min(3, 1, 2) + 100*Max(1, 2, 3)": math.pi - 1 + 310,
    "0.3**(2/3) + 2**(3/2) + 2**-0.5": 0.3 ** (2 / 3) + 2**1.5 + 2**-0.5,
    "2**pi": 2**math.pi,
    "-2**2 + (-2)**3 + (-2)**-2 + 0**0 + 1.1**19": -4 - 8 + 0.25 + 1 + 1.1**19,
    "1/2/3*4 - (5 - 6)/(7*8) - -0.5**2 + 2**3**2/0.5 + 2.5e-12*1e13": 2 / 3 + 1 / 56 + 0.25 + 1024 + 25,
}


# Near x = 0.5 this map is about 0.5. The total derivative would make it about 0.25.
PARTIAL = {
    "dynamics": {"x": "diff(u, x) + at(u, x = 0)*x**n"},
    "form": "map",
    "parameters": {"n": "2"},
    "definitions": {"y": "independent(1 - x)", "u": "x**n*y"},
}


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"{program} is not installed")


def problem(dynamics, region, name="", rate=None, strict=True, form="dynamics", **tables):
    claim = {"kind": "trapping", "strict": strict} | ({} if rate is None else {"rate": rate})
    return Problem.from_statement(Statement({form: dynamics, "region": region, "claim": claim, **tables}), name)


def decided(*arguments, timeout=60, **keywords):
    return certify.prove(problem(*arguments, **keywords), jobs=1, timeout=timeout)


def pinned_values():
    """A true claim that each expression of VALUES is within 1e-9 of its value."""
    dynamics = {f"x{k}": f"({text}) - x{k}" for k, text in enumerate(VALUES)}
    region = {f"x{k}": [repr(value - 1e-9), repr(value + 1e-9)] for k, value in enumerate(VALUES.values())}
    return decided(dynamics, region)


@cache
def case(name):
    return certify.prove(certify.load(CASES / f"{name}.toml"), jobs=1)


@cache
def every_kind():
    gan = certify.load(CASES / "paper/dirac-gan-0.03.toml")
    results = {
        "proved": case("paper/dirac-gan-range"),
        "refuted": case("families/half-size"),
        "undefined": case("traps/domain-hole"),
        "rate": certify.rate(gan, jobs=1),
        "sweep": certify.sweep(problem({"x": "a - x"}, {"x": ["0", "1"]}, parameters={"a": ["0.5", "2"]}), jobs=1),
        "equilibria": certify.equilibria(problem({"x": "x - x**3"}, {"x": ["-2", "2"]}), jobs=1),
        "qos": certify.qos(certify.load(EXAMPLES / "two_equilibria.toml"), jobs=1),
    }
    assert all(result.certificate for result in results.values())
    return results


@cache
def corpus():
    """The result for each stored certificate that has a theorem."""
    paths = sorted(path for path in CORPUS.glob("*/*.json") if path.parent.name != "rejected")
    return {path: certify.check(path, jobs=1) for path in paths}


def stated(problem):
    """The LaTeX of the hypotheses alone."""
    return latex(Theorem(problem.statement, Finding(Verdict.UNDECIDED, [], {}), ""), "a.json")


def pdflatex(folder, source):
    (folder / "paper.tex").write_text(source, "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    finished = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert finished.returncode == 0 and "Overfull" not in finished.stdout, finished.stdout
    return finished.stdout


def together(sources):
    opening, _, _ = sources[0].partition(r"\begin{document}")
    bodies = [re.search(r"\\begin\{document\}(.*)\\end\{document\}", source, re.DOTALL)[1] for source in sources]
    return opening + r"\begin{document}" + "".join(bodies).replace("\\appendix\n", "") + r"\end{document}"


def forged():
    """The proof of a true claim under a false one."""
    document = json.loads(case("paper/dirac-gan-0.03").certificate)
    document["statement"]["parameters"]["eps"] = "0.05"
    return json.dumps(document).encode()


ROCK_PAPER_SCISSORS = [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]


def under(rule):
    _, *parameters = inspect.signature(RULES[rule]).parameters.values()
    options = {each.name: 0.5 for each in parameters if each.default is each.empty}
    if rule == "adam":
        region = dict.fromkeys(["x", "y", "m_x", "m_y", "v_x", "v_y"], (0, 1))
        return certify.Game({"x": "x*y", "y": "-x*y"}).problem(rule, rate=0.1, region=region, **options)
    if rule == "q_learning":
        options["region"] = {f"q_{x}{k}": (-1, 1) for x in "xy" for k in (1, 2, 3)}
    return certify.Game.from_arrays(ROCK_PAPER_SCISSORS).problem(rule, rate=0.1, **options)
