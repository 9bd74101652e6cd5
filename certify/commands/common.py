"""What the commands that search have in common: their options, and the path from a search to a verdict."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from ..kernel.certificate import verify
from ..kernel.checker import Checker
from ..kernel.errors import InputError, OutOfTime, Rejected
from ..kernel.finding import Verdict
from ..kernel.statement import Statement
from ..result import Result

if TYPE_CHECKING:
    from ..model.problem import Problem
    from ..search.obligations import Progress, Search

DEFAULT_TIMEOUT = 60.0

# Returns the statement that was decided and its proof section, or raises Undecided.
Finder = Callable[["Search"], tuple[Statement, dict[str, Any]]]


def search_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a problem file")
    parser.add_argument("-o", "--output", metavar="CERT", help="write the certificate here")
    work_arguments(parser, DEFAULT_TIMEOUT)


def work_arguments(parser: argparse.ArgumentParser, timeout: float) -> None:
    parser.add_argument("--timeout", type=float, default=timeout, metavar="SECONDS", help="default: %(default)g")
    parser.add_argument("--jobs", type=int, metavar="N", help="processes; default: every core, once that pays")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on a Dask cluster")


def work_options(options: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments that every Python function takes, from the command line."""
    return {"timeout": options.timeout, "jobs": options.jobs}


def check_options(timeout: float, jobs: object) -> None:
    if not isinstance(timeout, int | float) or not 0 < timeout <= inf:
        raise InputError(f"timeout: must be a positive number of seconds, not {timeout!r}")
    if isinstance(jobs, int) and jobs < 1:
        raise InputError(f"jobs: must be at least 1, not {jobs}")


def run_search(options: argparse.Namespace, command: Callable[..., Result], **extra: Any) -> Result:
    """Loads the file, runs `command` on it, and saves the certificate if there is one."""
    from ..model.files import load

    if options.output is not None:
        output = Path(options.output)
        if output.resolve() == Path(options.file).resolve():
            raise InputError(f"{output}: the certificate would overwrite the problem file")
        if output.is_dir() or not output.resolve().parent.is_dir():
            raise InputError(f"{output}: cannot write: {'it is a folder' if output.is_dir() else 'no such folder'}")
    result = command(load(options.file), **work_options(options), **extra)
    if result.certificate is not None:
        if options.output is None:
            result.notes.append("To keep the certificate, add -o CERT.")
        else:
            result.save(options.output)
    return result


def decide(problem: "Problem", find: Finder, timeout: float, jobs: Any) -> Result:
    """Runs an untrusted search, writes its certificate, and lets the kernel give the verdict from those bytes."""
    from ..search.obligations import Search
    from ..search.outcomes import Undecided
    from ..search.writer import serialise

    check_options(timeout, jobs)
    deadline = monotonic() + timeout
    with problem.naming_errors(), _progress_bar() as progress:
        # If rounding misled the floats, the kernel says so, and the search is repeated in its arithmetic.
        for careful in False, True:
            try:
                statement, proof = find(Search(deadline - monotonic(), careful, progress))
                certificate = serialise(statement, proof, problem.name)
                theorem = verify(certificate, Checker(seconds=deadline - monotonic()))
                return Result(theorem.finding.verdict, theorem, certificate)
            except Undecided as undecided:
                return Result(Verdict.UNDECIDED, notes=undecided.lines, facts=undecided.facts)
            except OutOfTime:
                return Result(Verdict.UNDECIDED, notes=["Time ran out. Try a longer --timeout."])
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
