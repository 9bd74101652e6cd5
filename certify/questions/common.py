"""What the commands that search have in common: their options, and the path from a search to a verdict."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import flint

from certify.kernel.certificate import MAX_BYTES
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, OutOfTime, Rejected, quote
from certify.kernel.theorems.finding import Verdict
from certify.runtime.replay import rare_collections, replay
from certify.runtime.storage import PathLike, StandardOutput
from certify.runtime.workers import Jobs, WorkerFailed, Workers, dask_executor

from .result import Result

if TYPE_CHECKING:
    from certify.model.problem import Problem
    from certify.prover.obligations import Progress, Search

DEFAULT_TIMEOUT = 60.0
NO_SYSTEM = (
    "give exactly one of [dynamics], [map], [losses], [payoffs] and [utilities]. Without a system, `certify prove` "
    "decides holds = [...] in [claim], and `certify bound` encloses an expression"
)

# Returns the statement that was decided and its proof section, or raises Undecided.
Finder = Callable[["Search"], tuple[Statement, dict[str, Any]]]


def search_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a problem file")
    parser.add_argument("-o", "--output", metavar="CERT", help="write the certificate here; - is stdout")
    work_arguments(parser, DEFAULT_TIMEOUT)


def work_arguments(parser: argparse.ArgumentParser, timeout: float) -> None:
    parser.add_argument("--timeout", type=float, default=timeout, metavar="SECONDS", help="default: %(default)g")
    parser.add_argument("--jobs", type=int, metavar="N", help="processes; default: every core, once that pays")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on a Dask cluster")


@contextmanager
def work_options(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The keyword arguments that every Python function takes, from the command line."""
    if options.scheduler is not None and options.jobs is not None:
        raise InputError("give either --jobs or --scheduler")
    with ExitStack() as cleanup:
        jobs = options.jobs if options.scheduler is None else dask_executor(options.scheduler, cleanup)
        yield {"timeout": options.timeout, "jobs": jobs}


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


def run_search(options: argparse.Namespace, command: Callable[..., Result], **extra: Any) -> Result:
    """Loads the file, runs `command` on it, and saves the certificate if there is one."""
    output = None if options.output is None or isinstance(options.output, StandardOutput) else Path(options.output)
    if output is not None:
        if output.resolve() == Path(options.file).resolve():
            raise InputError(f"{output}: the certificate would overwrite the problem file")
        if output.is_dir() or not output.resolve().parent.is_dir():
            raise InputError(f"{output}: cannot write: {'it is a folder' if output.is_dir() else 'no such folder'}")
    problem = as_problem(options.file)
    with work_options(options) as work:
        result = command(problem, **work, **extra)
    if result.certificate is None:
        if output is not None and output.exists():
            result.notes.append(f"Nothing was written: {quote(output, 200)} is from an earlier run, and is unchanged.")
    elif options.output is None:
        result.notes.append("To keep the certificate, add -o CERT.")
    else:
        result.save(options.output)
    return result


def decide(problem: "Problem", find: Finder, timeout: float, jobs: Jobs) -> Result:
    """Runs an untrusted search, writes its certificate, and lets the kernel give the verdict from those bytes."""
    from certify.prover.obligations import Search
    from certify.prover.outcomes import Undecided
    from certify.prover.writer import serialise

    with (
        flint.ctx.workprec(flint.ctx.prec),
        Workers(jobs, timeout) as workers,
        problem.naming_errors(),
        _progress_bar() as progress,
        rare_collections(),
    ):
        # If rounding misled the floats, the kernel says so, and the search is repeated in its arithmetic.
        for careful in False, True:
            search = Search(workers.remaining, careful, progress, workers)
            try:
                statement, proof = find(search)
                search.activity.append("checking the proof that was found")
                certificate = serialise(statement, proof, problem.name)
                if len(certificate) > MAX_BYTES:
                    raise Undecided("The proof is past the size limit of a certificate. Try a wider margin.")
                theorem = replay(certificate, workers, "arrays")
                return Result(theorem.finding.verdict, theorem, certificate)
            except WorkerFailed as error:
                return Result(Verdict.UNDECIDED, notes=[str(error)])
            except Undecided as undecided:
                return Result(Verdict.UNDECIDED, notes=undecided.lines, facts=undecided.facts)
            except OutOfTime:
                stuck = f"Time ran out while {search.activity[-1]}."
                return Result(Verdict.UNDECIDED, notes=[stuck, "Try a longer --timeout."])
            except MemoryError:
                return Result(Verdict.UNDECIDED, notes=[f"Memory ran out while {search.activity[-1]}."])
            except Rejected as error:
                failure = str(error)
    return Result(Verdict.UNDECIDED, notes=[f"The search found no proof that the kernel accepts: {failure}."])


@contextmanager
def _progress_bar() -> Iterator["Progress | None"]:
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(unit=" goals", delay=0.5, leave=False) as bar:

        def update(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield update
