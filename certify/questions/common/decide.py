"""The only path from a search to a verdict."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import flint

from certify.kernel.certificate import MAX_BYTES
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import OutOfTime, Rejected
from certify.kernel.theorems.finding import Verdict
from certify.runtime.replay import rare_collections, replay
from certify.runtime.workers import Jobs, WorkerFailed, Workers

from .result import Result

if TYPE_CHECKING:
    from certify.model.problem import Problem
    from certify.prover.obligations import Progress, Search

Proof = dict[str, Any]
Answer = tuple[Statement, Proof]  # the statement that was decided, and its proof section
Finder = Callable[["Search"], Answer]  # raises Undecided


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
