"""The problem that a command is given, and whether it suits the command."""

import os
from typing import TYPE_CHECKING

from certify.kernel.errors import InputError
from certify.runtime.storage import PathLike

if TYPE_CHECKING:
    from certify.model.problem import Problem

NO_SYSTEM = (
    "give exactly one of [dynamics], [map], [losses], [payoffs] and [utilities]. Without a system, `certify prove` "
    "decides holds = [...] in [claim], and `certify bound` encloses an expression"
)


def as_problem(problem: "Problem | PathLike") -> "Problem":
    from certify.model.files import load
    from certify.model.problem import Problem

    if not isinstance(problem, Problem | str | os.PathLike):
        raise InputError(f"expected a Problem or the path of a problem file, not {type(problem).__name__}")
    return problem if isinstance(problem, Problem) else load(problem)


def with_dynamics(problem: "Problem | PathLike", only_trapping: bool = False, about_region: bool = False) -> "Problem":
    """The problem, for a command that needs a flow or a step, and perhaps a claim that is about nothing else."""
    problem = as_problem(problem)
    with problem.naming_errors():
        if problem.statement.form == "utilities":
            raise InputError("a file with [utilities] has no dynamics; use `certify qos`")
        if not problem.statement.form:
            raise InputError(NO_SYSTEM)
        if problem.statement.drawn:
            raise InputError(
                "noise: this command takes no random noise; use `certify risk`, or a range in [parameters]"
            )
        if about_region and problem.statement.kind == "runs":
            raise InputError(
                "this command is about a trapping region, and the problem's claim is about runs. Use `certify prove`, "
                "or leave out [start], [avoid], [goal], converges, steps and until_exit"
            )
        if only_trapping and "holds" in problem.statement.claim:
            raise InputError("claim.holds: this command decides trapping alone; leave the inequalities out")
    return problem
