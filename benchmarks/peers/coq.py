"""Coq's Interval tactic on hardware floats, with its own bisection. Only the tactic is timed, not `Qed`."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from certify import Problem

from ..terms import Infix, Unsupported, infix
from .budget import Budget
from .queries import Query, queries

COQ = infix(
    {name: f"{name} {{0}}" for name in ("exp", "sqrt", "sin", "cos", "tan", "atan")}
    | {"log": "ln {0}", "Abs": "Rabs {0}", "pi": "PI", "pow": "exp ({1} * ln {0})"}
    | {"tanh": "1 - 2 / (exp (2 * {0}) + 1)", "sigmoid": "1 / (1 + exp (- {0}))", "softplus": "ln (1 + exp {0})"}
)
HEADER = "From Coq Require Import Reals.\nFrom Interval Require Import Tactic.\nOpen Scope R_scope.\n"
_FINISHED = re.compile(r"Finished (?:failing )?transaction in [\d.]+ secs \(([\d.]+)u")


def lemma(query: Query, strategy: str) -> str:
    if query.zero or query.nonnegative:
        raise Unsupported("the tactic works on boxes")
    variables = [Infix(f"v{k}") for k in range(len(query.box))]
    ranges = "".join(f"{lo} <= {v} <= {hi} -> " for v, (lo, hi) in zip(variables, query.bounds(COQ), strict=True))
    options = [*(f"i_bisect {v}" for v in variables), "i_depth 200"]
    if strategy == "autodiff":
        options.append("i_autodiff v0")
    goal = COQ.evaluate(query.goal, query.values(COQ, variables))
    return (
        f"Goal forall {' '.join(variables)} : R, {ranges}0 < {goal}.\n"
        f"intros. Time solve [interval with ({', '.join(options)})]. Abort.\n"
    )


def solve(problem: Problem, strategy: str, budget: Budget) -> str:
    with TemporaryDirectory() as folder:
        Path(folder, "faces.v").write_text(HEADER + "".join(lemma(q, strategy) for q in queries(problem)))
        done = subprocess.run(["coqc", "-q", "-noglob", "faces.v"], cwd=folder, capture_output=True, text=True)
    budget.search = sum(map(float, _FINISHED.findall(done.stdout)))
    if "Finished failing" in done.stdout:
        return "undecided"
    done.check_returncode()
    return "proved"
