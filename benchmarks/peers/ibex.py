"""IBEX, one face at a time. `solve` shows that goal <= 0 has no solution; `opt` bounds the goal's minimum."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from certify import Problem

from ..terms import Infix, infix
from .budget import Budget
from .queries import Query, queries

MINIBEX = infix(
    {name: f"{name}({{0}})" for name in ("exp", "sqrt", "sin", "cos", "tan", "tanh", "sinh", "cosh", "atan")}
    | {"log": "ln({0})", "Abs": "abs({0})", "Min": "min({0}, {1})", "Max": "max({0}, {1})", "pi": "pi"}
    | {"pow": "exp({1}*ln({0}))", "sigmoid": "1/(1 + exp(-{0}))", "softplus": "ln(1 + exp({0}))"}
)
# The optimiser discards every box whose values exceed a cut-off just above 0, so it decides the sign and no more.
_CUT_OFF = "1e-20"
COMMANDS = {
    "solve": ["ibexsolve", "--stop-at-first", "--eps-min=1e-13"],
    "opt": ["ibexopt", f"--initial-loup={_CUT_OFF}", "--abs-eps-f=1e-21", "--rel-eps-f=0.99"],
}


def _relations(query: Query, optimise: bool) -> list[tuple[int, str]]:
    """What is asked of each function: the goal, then those that are zero, then those that are not negative."""
    # Given an equation, the solver stops at the first box that solves it, even if the goal's sign is open there.
    goal, zero = ([], ["= 0"]) if optimise else (["<= 0"], ["<= 0", ">= 0"])
    asked = [goal, *(zero for _ in query.zero), *([">= 0"] for _ in query.nonnegative)]
    return [(k, relation) for k, relations in enumerate(asked) for relation in relations]


def model(query: Query, optimise: bool) -> str:
    """Definitions become local symbols of a function, so that IBEX evaluates each of them once."""
    variables = [Infix(f"v{k}") for k in range(len(query.box))]
    arguments = ", ".join(variables)
    values = MINIBEX.extend(dict(zip(query.box, variables, strict=True)), query.constants)
    body = []
    for k, (name, term) in enumerate(query.definitions.items()):
        body.append(f"d{k} = {MINIBEX.evaluate(term, values)};")
        values[name] = Infix(f"d{k}")
    lines = []
    for k, term in enumerate([query.goal, *query.zero, *query.nonnegative]):
        lines += [f"function f{k}({arguments})", *body, f"return {MINIBEX.evaluate(term, values)};", "end"]
    lines.append("variables")
    lines += [f"{v} in [{low}, {high}];" for v, (low, high) in zip(variables, query.bounds(MINIBEX), strict=True)]
    if optimise:
        lines.append(f"minimize f0({arguments});")
    constraints = [f"f{k}({arguments}) {relation};" for k, relation in _relations(query, optimise)]
    if constraints:
        lines += ["constraints", *constraints, "end"]
    return "\n".join([*lines, ""])


def _simplification(query: Query) -> str:
    """Collecting like terms speeds IBEX up on polynomials. On other expressions it gains nothing, or costs much."""
    terms = [part for term in (query.goal, *query.definitions.values()) for part in term.walk()]
    is_polynomial = not any(term.kind == "call" or "/" in term.text for term in terms)
    return "--simpl=2" if is_polynomial else "--simpl=1"


def solve(problem: Problem, strategy: str, budget: Budget) -> str:
    with TemporaryDirectory() as folder:
        path = Path(folder, "face.bch")
        for query in queries(problem):
            path.write_text(model(query, strategy == "opt"))
            options = [_simplification(query), f"--timeout={budget.search_left}", f"--output={path}.cov"]
            command = [*COMMANDS[strategy], *options, str(path)]
            done = subprocess.run(command, capture_output=True, text=True, check=True)
            seconds = re.search(r"cpu time used:\s*([-+.e\d]+)s", done.stdout)
            if seconds is None:
                raise RuntimeError(f"{command[0]} gave no time: {(done.stdout + done.stderr)[-200:]}")
            budget.search += float(seconds[1])
            if (verdict := budget.overrun() or _verdict(done.stdout, query)) != "proved":
                return verdict
    return "proved"


def _verdict(report: str, query: Query) -> str:
    if "time limit" in report:
        return "timeout"
    minimum = re.search(r"f\* in\s*\[(.*),(.*)\]", report)
    if "infeasible problem" in report or (minimum and float(minimum[1]) > 0):
        return "proved"
    # The optimiser relaxes equations, so its points are no witnesses on a constraint's boundary.
    if (minimum and float(minimum[2]) < 0 and not query.zero) or re.search(r"solution boxes:\s*\d", report):
        return "refuted"
    return "undecided"
