"""Find a trapping region inside a problem's region."""

import argparse
from collections.abc import Iterable, Mapping
from typing import Any

from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, quote, suggest
from certify.kernel.expressions.syntax import parse
from certify.kernel.theorems.phrases import words
from certify.model.problem import Problem
from certify.model.toml_writer import table_to_toml
from certify.numerics.shares import Shares
from certify.numerics.system import FloatSystem
from certify.questions.common.decide import decide
from certify.questions.common.options import DEFAULT_TIMEOUT, run_search, search_arguments
from certify.questions.common.problems import with_dynamics
from certify.questions.common.result import Result
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs

from .search import RegionFinder, Start
from .table import region_table

SHAPES = ("box", "ellipsoid", "polytope", "curved")
SIZES = ("largest", "smallest")
MAX_POINTS = 1000


def find(
    problem: Problem | PathLike,
    *,
    size: str = "largest",
    shape: str | None = None,
    contains: Any = (),
    timeout: float = DEFAULT_TIMEOUT,
    jobs: Jobs = None,
) -> Result:
    """Proves the problem's claim for a part of its region, which the result holds as `region`.

    `contains` is a point or a list of points that the region must hold. A point is a mapping from variables to
    numbers, a sequence of numbers in the order of the variables, or text such as "x=1, y=-2".
    """
    problem = with_dynamics(problem, only_trapping=True, about_region=True)
    statement = problem.statement
    if size not in SIZES:
        raise InputError(f"size: must be one of {', '.join(SIZES)}, not {quote(size)}")
    if shape is not None and shape not in SHAPES:
        raise InputError(f"shape: must be one of {', '.join(SHAPES)}, not {quote(shape)}")
    shapes, starts = SHAPES if shape is None else (shape,), _read_points(statement, contains)
    result = decide(
        problem,
        lambda search: RegionFinder(statement, search, shapes, size == "largest", starts).run(shape in (None, "box")),
        timeout,
        jobs,
    )
    if result.theorem is not None:
        region = result.facts["region"] = region_table(statement, result.theorem.statement)
        whole = result.theorem.statement.sha256 == statement.sha256
        if not whole:
            finding = result.theorem.finding._replace(headline=words("the claim for a smaller region, given below"))
            result.theorem = result.theorem._replace(finding=finding)
        heading = "The problem's whole region traps:" if whole else "The region, to paste into a problem file:"
        result.notes += [heading, "", table_to_toml("region", region).rstrip(), ""]
    return result


def _read_points(statement: Statement, contains: Any) -> list[Start]:
    if contains is None:
        return []
    points = [contains] if isinstance(contains, str | Mapping) or not isinstance(contains, Iterable) else list(contains)
    if points and not any(isinstance(point, Iterable) for point in points):
        points = [points]
    if len(points) > MAX_POINTS:
        raise InputError(f"contains: there are more than {MAX_POINTS} points")
    shares = Shares(statement)
    starts = [_read_point(shares, point) for point in points]
    if starts and shares.others:
        system = FloatSystem(statement)
        for start in starts:
            shares.require_sums(dict(zip(start, system.fixed(start.values(), system.least), strict=True)), "contains")
    return [{name: start[name] for name in statement.field} for start in starts]


def _read_point(shares: Shares, point: Any) -> Start:
    names = shares.names
    if isinstance(point, str):
        parts = point.split(",")
        named = all("=" in part for part in parts)
        pairs = [part.split("=", 1) for part in parts] if named else _in_order(shares, parts)
    else:
        pairs = list(point.items()) if isinstance(point, Mapping) else _in_order(shares, point)
    start: Start = {}
    for key, value in pairs:
        name = str(key).strip()
        if name not in names:
            raise InputError(f"contains: {quote(name)} is not a variable{suggest(name, names)}")
        if name in start:
            raise InputError(f"contains: {name} is given twice")
        # The text of a float is the shortest decimal that reads back as it.
        start[name] = parse(str(value), f"contains.{name}")
        if start[name].names():
            raise InputError(f"contains.{name}: must be a number, not {quote(value)}")
    if missing := [name for name in names[: shares.size] if name not in start]:
        raise InputError(f"contains: a point has no value for {quote(', '.join(missing))}")
    return start


def _in_order(shares: Shares, point: Any) -> list[Any]:
    values = list(point) if isinstance(point, Iterable) else [point]
    names = shares.names[: shares.size] if len(values) == shares.size else shares.as_written
    if len(values) != len(names):
        raise InputError(f"contains: a point needs {len(names)} values, for {quote(', '.join(names))}")
    return list(zip(names, values, strict=True))


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)
    sizes = parser.add_mutually_exclusive_group()
    for size, summary in zip(SIZES, ("as large as is found (the default)", "as small as is found"), strict=True):
        sizes.add_argument(f"--{size}", dest="size", action="store_const", const=size, help=f"a region {summary}")
    parser.set_defaults(size="largest")
    parser.add_argument("--shape", choices=SHAPES, help="try only this shape; default: each in turn")
    parser.add_argument(
        "--contains", action="append", metavar="POINT", help='a point to hold, as "x=1,y=-2"; may be repeated'
    )


def run(options: argparse.Namespace) -> Result:
    return run_search(options, find, size=options.size, shape=options.shape, contains=options.contains)
