"""Re-verify certificates offline."""

import argparse
import os
from typing import TYPE_CHECKING, Any

from certify.kernel.certificate import MAX_BYTES
from certify.kernel.claims.kinds import KINDS
from certify.kernel.errors import InputError, OutOfTime, Rejected, quote
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Verdict
from certify.questions.common.options import work_arguments, work_options
from certify.questions.common.problems import as_problem
from certify.questions.common.result import Result
from certify.runtime.replay import ARITHMETICS, replay
from certify.runtime.storage import PathLike, read_bytes
from certify.runtime.workers import Jobs, WorkerFailed, Workers

if TYPE_CHECKING:
    from certify.model.problem import Problem

DEFAULT_TIMEOUT = 600.0


def check(
    certificate: "PathLike | bytes | Result",
    *,
    against: "Problem | PathLike | None" = None,
    kind: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: Jobs = None,
    arithmetic: str = "arb",
) -> Result:
    """Replays a certificate. With `against`, its statement must also be that problem's.

    A certificate that answers another question, as one from `rate` does, passes against a
    problem only if `kind` asks for it.
    """
    if kind is not None and kind not in KINDS:
        raise InputError(f"kind: must be one of {', '.join(KINDS)}, not {quote(kind)}")
    if arithmetic not in ARITHMETICS:
        raise InputError(f"arithmetic: must be one of {', '.join(ARITHMETICS)}, not {quote(arithmetic)}")
    workers = Workers(jobs, timeout)
    data, name = certificate_bytes(certificate)
    against = None if against is None else as_problem(against)
    try:
        with workers:
            theorem = replay(data, workers, arithmetic)
        _require_kind(theorem.statement.kind, kind, against)
        if against is not None:
            from .against import require_same_problem

            require_same_problem(theorem, against.statement, Checker(seconds=workers.remaining))
    except Rejected as error:
        return Result(Verdict.REJECTED, notes=[f"{error}."], facts={"reason": str(error)})
    except OutOfTime:
        return Result(Verdict.UNDECIDED, notes=["Time ran out before the check ended. Try a longer --timeout."])
    except WorkerFailed as error:
        return Result(Verdict.UNDECIDED, notes=[str(error)])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return Result(theorem.finding.verdict, theorem, data)


def _require_kind(found: str, kind: str | None, against: "Problem | None") -> None:
    if kind not in (None, found):
        raise Rejected(f"the certificate holds a claim of the kind {found}, not {kind}")
    if kind is None and against is not None and against.statement.kind != found:
        mismatch = f"the certificate holds a claim of the kind {found}, not {against.statement.kind}"
        if KINDS[found].asked is None:
            raise Rejected(mismatch)
        raise Rejected(f"{mismatch}; to compare only what that claim takes from the problem, add --kind {found}")


def certificate_bytes(certificate: "PathLike | bytes | Result") -> tuple[bytes, str]:
    """The content of a certificate, and what to call it in messages."""
    if isinstance(certificate, Result):
        if certificate.certificate is None:
            raise InputError(f"the verdict is {certificate.verdict}, so there is no certificate")
        return certificate.certificate, "certificate"
    if isinstance(certificate, bytes):
        return certificate, "certificate"
    return read_bytes(certificate, MAX_BYTES), os.fspath(certificate)


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificates", nargs="+", metavar="CERT")
    parser.add_argument("--against", metavar="FILE", help="require the statement to be this problem's")
    parser.add_argument("--kind", choices=KINDS, help="require this kind of claim; by default, that of --against")
    parser.add_argument(
        "--arithmetic", choices=ARITHMETICS, default="arb", help="arrays are faster; mpmath gives a second opinion"
    )
    work_arguments(parser, DEFAULT_TIMEOUT)


def run(options: argparse.Namespace) -> "Result | Results":
    with work_options(options) as work:
        work |= {"against": options.against, "kind": options.kind, "arithmetic": options.arithmetic}
        results = {path: check(path, **work) for path in options.certificates}
    return Results(results) if len(options.certificates) > 1 else results[options.certificates[0]]


class Results:
    """Several checks. The verdict is the one with the highest exit code, so it is `proved` only if all are."""

    def __init__(self, results: dict[str, Result]) -> None:
        self.results = results
        self.verdict = max((result.verdict for result in results.values()), key=lambda verdict: verdict.exit_code)

    def to_json(self) -> dict[str, Any]:
        each = [{"file": path, **result.to_json()} for path, result in self.results.items()]
        return {"verdict": str(self.verdict), "results": each}

    def __str__(self) -> str:
        return "\n\n".join(f"== {quote(path, 200)}\n{result}" for path, result in self.results.items())
