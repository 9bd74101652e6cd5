"""The options that commands share, and running a search from them."""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

from certify.kernel.errors import InputError, quote
from certify.runtime.storage import PathLike, StandardOutput
from certify.runtime.workers import dask_executor

from .problems import as_problem
from .result import Result

DEFAULT_TIMEOUT = 60.0
LEAST_TOLERANCE = 1e-9


def search_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a problem file")
    parser.add_argument("-o", "--output", metavar="CERT", help="write the certificate here; - is stdout")
    work_arguments(parser, DEFAULT_TIMEOUT)


def work_arguments(parser: argparse.ArgumentParser, timeout: float) -> None:
    parser.add_argument("--timeout", type=float, default=timeout, metavar="SECONDS", help="default: %(default)g")
    parser.add_argument("--jobs", type=int, metavar="N", help="processes; default: every core, once that pays")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on a Dask cluster")


def tolerance_argument(parser: argparse.ArgumentParser, default: float | None, meaning: str) -> None:
    parser.add_argument("--tolerance", type=float, default=default, metavar="REL", help=meaning)


def check_tolerance(tolerance: object) -> None:
    if not isinstance(tolerance, int | float) or not LEAST_TOLERANCE <= tolerance <= 1:
        raise InputError(f"tolerance: must be a number from {LEAST_TOLERANCE:g} to 1, not {tolerance!r}")


def check_count(name: str, count: object, least: int = 0) -> None:
    if not isinstance(count, Integral) or int(count) < least:
        raise InputError(f"{name}: must be a whole number, at least {least}, not {quote(count)}")


def refuse_overwriting(source: object, output: PathLike | None, complaint: str) -> None:
    """`source` need not be a file."""
    if output is None or not isinstance(source, str | os.PathLike):
        return
    if Path(source).resolve() == Path(output).resolve():
        raise InputError(f"{os.fspath(output)}: {complaint}")


@contextmanager
def work_options(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The keyword arguments that every Python function takes, from the command line."""
    if options.scheduler is not None and options.jobs is not None:
        raise InputError("give either --jobs or --scheduler")
    with ExitStack() as cleanup:
        jobs = options.jobs if options.scheduler is None else dask_executor(options.scheduler, cleanup)
        yield {"timeout": options.timeout, "jobs": jobs}


def run_search(options: argparse.Namespace, command: Callable[..., Result], **extra: Any) -> Result:
    """Loads the file, runs `command` on it, and saves the certificate if there is one."""
    output = None if options.output is None or isinstance(options.output, StandardOutput) else Path(options.output)
    refuse_overwriting(options.file, output, "the certificate would overwrite the problem file")
    if output is not None and (output.is_dir() or not output.resolve().parent.is_dir()):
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
