"""Draw a problem or a certificate."""

import argparse
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from certify.kernel.certificate import MAX_BYTES, read
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, OutOfTime, quote, suggest
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.model.files import load
from certify.model.problem import Problem, errors_in
from certify.numerics.shares import Shares
from certify.questions.check.command import DEFAULT_TIMEOUT, check
from certify.questions.common.options import check_count, refuse_overwriting, work_arguments, work_options
from certify.questions.common.result import Result
from certify.questions.simulate.runs import Options
from certify.runtime.storage import PathLike, read_bytes
from certify.runtime.workers import Jobs, Workers

from .picture import Picture, image_format
from .scene import Scene, Style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RUNS, STEPS = 3, 1000
MAX_DRAWN = 2_000_000


class NotDrawn(InputError):
    """The certificate was rejected, or its check ran out of time."""

    def __init__(self, result: Result) -> None:
        super().__init__(" ".join([f"nothing is drawn, as the verdict is {result.verdict}:", *result.notes]))
        self.result = result


def plot(
    source: Problem | Result | PathLike | bytes,
    output: PathLike | None = None,
    *,
    axes: Sequence[Any] | str | None = None,
    at: Mapping[Any, Any] | str | None = None,
    title: str | None = None,
    runs: int = RUNS,
    steps: int | None = None,
    seed: int = 0,
    log: Sequence[Any] | str = (),
    cuts: bool = True,
    margins: bool = True,
    verdict: bool = True,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: Jobs = None,
) -> Picture:
    """Draws a problem, or a certificate once it has been verified. `output` ends in .pdf, .svg or .png.

    `axes` names the two variables or swept parameters to draw, and `at` gives values to the others and to parameters.
    `log` names those with a logarithmic axis. Without `steps`, runs go on until they have settled.
    """
    checker = Checker(seconds=Workers(jobs, timeout).remaining)
    options = Options(STEPS if steps is None else steps, runs, seed)
    _check_counts(runs, options.steps, seed)
    style = Style(cuts, margins, verdict, _listed(log))
    if output is not None:
        image_format(output)
    refuse_overwriting(source, output, "the picture would overwrite its source")
    problem, checked = _open(source, timeout, jobs)
    try:
        figure = _draw(problem, checked, axes, at, options, steps is None, style, checker)
    except OutOfTime:
        raise InputError("timeout: time ran out while drawing; try a longer one, or fewer runs or steps") from None
    from certify.report.figures import finish

    from .status import status

    verified = status(None if checked is None else checked.theorem) if verdict else ""
    finish(figure, problem.name if title is None else str(title), verified)
    picture = Picture(figure, None if output is None else os.fspath(output), checked)
    if output is not None:
        picture.save(output)
    return picture


def _check_counts(runs: int, steps: int, seed: int) -> None:
    for name, count in ("runs", runs), ("steps", steps), ("seed", seed):
        check_count(name, count)
    if runs * steps > MAX_DRAWN or runs > 1000:
        raise InputError(f"runs: a picture holds at most 1,000 runs, and {MAX_DRAWN:,} steps in all")


def _draw(
    problem: Problem,
    checked: Result | None,
    axes: Any,
    at: Any,
    options: Options,
    is_length_free: bool,
    style: Style,
    checker: Checker,
) -> "Figure":
    """Raises OutOfTime."""
    statement, theorem = problem.statement, None if checked is None else checked.theorem
    proof = read(checked.certificate)["proof"] if checked is not None and checked.certificate else {}
    if not statement.form:
        raise InputError("there is no system to draw")
    shown = _read_axes(statement, axes)
    values = _read_at(statement, at, shown)
    if others := [name for name in style.log if name not in shown]:
        raise InputError(f"log: {quote(others[0])} is not on an axis; this picture has {', '.join(shown) or 'none'}")
    if statement.form == "utilities" and not options.runs:
        raise InputError("runs: the picture of a game with [utilities] needs at least one")
    from .panels import compose

    with errors_in(problem.source), np.errstate(all="ignore"):
        checker.check_time()
        figure = compose(Scene(statement, theorem, proof, values, style, checker), shown, options, is_length_free)
    checker.check_time()
    return figure


def _open(source: Any, timeout: float, jobs: Jobs) -> tuple[Problem, Result | None]:
    if isinstance(source, Problem):
        return source, None
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    if not path and not isinstance(source, Result | bytes):
        raise InputError(f"source: expected a problem, a result or a file, not {quote(source)}")
    # A certificate is a JSON object, and no TOML file starts with a brace. The bytes skipped are byte order marks.
    if path and not read_bytes(path, MAX_BYTES).lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith(b"{"):
        return load(path), None
    checked = check(source, timeout=timeout, jobs=jobs)
    if checked.theorem is None:
        raise NotDrawn(checked)
    return Problem.from_statement(checked.theorem.statement, checked.theorem.title, path), checked


def _listed(names: Any) -> list[str]:
    return [str(name).strip() for name in (names.split(",") if isinstance(names, str) else names or ())]


def _read_axes(statement: Statement, axes: Any) -> list[str]:
    default = list(statement.claim["over"] if statement.kind == "sweep" else statement.field)[:2]
    choices = list(statement.claim["over"]) if statement.kind == "sweep" else Shares(statement).as_written
    if axes is None:
        return [] if statement.form == "utilities" else default
    if statement.form == "utilities":
        raise InputError("axes: a game with [utilities] is drawn against time")
    shown = _listed(axes)
    for name in shown:
        if name not in choices:
            raise InputError(f"axes: {quote(name)} is not one of {quote(', '.join(choices))}")
    if not len(set(shown)) == len(shown) == len(default):
        raise InputError(f"axes: name {'two different ones' if default[1:] else 'one'} of {quote(', '.join(choices))}")
    return shown


def _read_at(statement: Statement, at: Any, shown: list[str]) -> dict[str, str]:
    pairs = [part.partition("=")[::2] for part in at.split(",")] if isinstance(at, str) else dict(at or {}).items()
    known = [*Shares(statement).names, *statement.ranged, *statement.family]
    if statement.kind == "sweep" or statement.form == "utilities":
        known = statement.claim.get("over", [*statement.ranged, *statement.family])
    values: dict[str, str] = {}
    for key, value in pairs:
        if (name := str(key).strip()) not in known:
            raise InputError(f"at: {quote(name)} is not free to be fixed in this picture{suggest(name, known)}")
        if name in shown or name in values:
            raise InputError(f"at: {name} is {'an axis of the picture' if name in shown else 'given twice'}")
        if (term := parse(str(value), f"at.{name}")).names():
            raise InputError(f"at.{name}: must be a number, not {quote(value)}")
        values[name] = str(term)
    return values


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="FILE_OR_CERT", help="a problem file or a certificate")
    add("-o", "--output", metavar="OUT", required=True, help="a .pdf, .svg or .png file, or - for a PNG on stdout")
    add("--axes", metavar="x,y", help="the variables or swept parameters to draw; default: the first two")
    add("--at", metavar="z=1,eps=0.1", help="values of the other variables, and of parameters that have a range")
    add("--title", help="default: the problem's name")
    add("--runs", type=int, default=RUNS, help="simulated runs; default: %(default)s")
    add("--steps", type=int, help=f"of each run; default: {STEPS}, or more until the runs have settled")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--log", metavar="x,y", default=(), help="the variables or swept parameters whose axes are logarithmic")
    add(
        "--no-cuts",
        dest="cuts",
        action="store_false",
        help="leave out the cuts of the proof, and the set that it found",
    )
    add("--no-margins", dest="margins", action="store_false", help="leave out the panel of margins")
    add("--no-verdict", dest="verdict", action="store_false", help="leave out the line that says what was verified")
    work_arguments(parser, DEFAULT_TIMEOUT)


def run(options: argparse.Namespace) -> Picture | Result:
    names = "axes", "at", "title", "runs", "steps", "seed", "log", "cuts", "margins", "verdict"
    plain = {name: getattr(options, name) for name in names}
    try:
        with work_options(options) as work:
            return plot(options.source, options.output, **plain, **work)
    except NotDrawn as error:
        return error.result
