"""Time certify and its peers. Markdown tables go to standard output, and progress to standard error.

PROBLEMS are suites (aside, tuned, wide, speed, agents, regions, margins), folders, problem files, or generated problems
by name, such as sparse-2000, cubic-8-false or noisy-50. The exit code is 1 if a run crashes, if a verdict is not the
expected one, or if certificates differ between numbers of jobs.
"""

import argparse
import os
import platform
import sys
from collections.abc import ItemsView, Sequence
from fnmatch import fnmatch
from itertools import pairwise
from math import inf
from pathlib import Path

import certify

from . import tables
from .cases import FOLDERS, SUITES, Case, select
from .peers import PEERS
from .rivals import Rivals
from .runs import ROOT, Run, run_certify

MAIN_PEERS = ("ibex", "scip")
LADDER = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32, 48, 64)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    modes = parser.add_subparsers(required=True)
    for action in compare, jobs, generate, sizes, width, risks:
        mode = modes.add_parser(action.__name__, help=action.__doc__, description=action.__doc__)
        mode.set_defaults(action=action)
        if action not in (sizes, width, risks):
            mode.add_argument("problems", nargs="*", default=["speed"], metavar="PROBLEMS", help="default: speed")
        mode.add_argument("--only", nargs="+", default=["*"], metavar="GLOB", help="keep the names that match")
        mode.add_argument("--limit", type=float, default=20, metavar="SECONDS", help="for each run; default: 20")
        mode.add_argument("--seed", type=int, default=1, help="default: 1")
        mode.add_argument("--cache", type=Path, default=ROOT / "build" / "benchmarks", metavar="FOLDER")
        if action in (compare, sizes):
            mode.add_argument("--peers", nargs="*", choices=PEERS, help="default: ibex and scip, where installed")
            mode.add_argument("--times", type=Path, metavar="FILE", help="keep the peers' runs here, and reuse them")
            mode.add_argument("--rerun", nargs="+", choices=PEERS, default=[], help="replace these peers' kept runs")
            mode.add_argument("--apart", action="store_true", help="do not stop a peer at the time of a faster one")
        if action is jobs:
            mode.add_argument("--jobs", type=int, default=2, metavar="N", help="default: 2")
    return parser


def _groups(options: argparse.Namespace) -> ItemsView[str, list[Case]]:
    """A table for each suite or folder, and one for all single problems."""
    groups: dict[str, list[Case]] = {}
    for source in options.problems:
        title = Path(source).name if source in SUITES or source in FOLDERS or Path(source).is_dir() else "problems"
        if cases := select(source, options.only, options.seed, options.cache):
            groups.setdefault(title, []).extend(cases)
    if not groups:
        raise certify.InputError("--only: no problem matches")
    return groups.items()


def _heading(title: str, options: argparse.Namespace) -> None:
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"## {title}\n\ncertify {certify.__version__}; {machine}; seed {options.seed}; limit {options.limit:g} s.\n")


def _sound(case: Case, tool: str, run: Run) -> bool:
    """Reports the run, and tells whether it is free of faults."""
    print(f"{case.name:24} {tool:11} {run.verdict:12} {tables.figure(run.seconds):>7} {run.note}", file=sys.stderr)
    return not run.is_faulty(case)


def _rivals(options: argparse.Namespace) -> Rivals:
    peers = [peer for peer in (MAIN_PEERS if options.peers is None else options.peers) if PEERS[peer].installed()]
    if missing := [peer for peer in options.peers or () if peer not in peers]:
        raise certify.InputError(f"--peers: not installed: {', '.join(missing)}")
    if absent := [peer for peer in options.rerun if peer not in peers]:
        raise certify.InputError(f"--rerun: not among the peers of this run: {', '.join(absent)}")
    return Rivals(peers, options.times, options.rerun, options.apart)


def compare(options: argparse.Namespace) -> bool:
    """Time certify and the peers, each on one core. With no peers, show certify's costs in detail."""
    rivals = _rivals(options)
    sound = True
    for title, cases in _groups(options):
        rows = []
        for case in cases:
            row = tables.Row(case, run_certify(case, options.limit, options.cache), rivals.run(case, options.limit))
            for tool, run in {"certify": row.ours, **row.peers}.items():
                sound &= _sound(case, tool, run)
            rows.append(row)
        _heading(title, options)
        print(tables.comparison(rows, options.limit) if rivals.peers else tables.costs(rows), end="\n\n", flush=True)
    return sound


def sizes(options: argparse.Namespace) -> bool:
    """For each set-aside family, print the first size that is hard for the peers, and the next. certify is not run."""
    from .aside import FAMILIES

    rivals = _rivals(options)
    if not rivals.peers:
        raise certify.InputError("--peers: the sizes are chosen by the peers' times, and there is no peer")
    sound = True
    for family in FAMILIES:
        if not any(fnmatch(family, pattern) for pattern in options.only):
            continue
        for size, larger in pairwise(LADDER):
            [case] = select(f"{family}-{size}", ["*"], options.seed, options.cache)
            runs = rivals.run(case, tables.HARD_SECONDS)
            for peer, run in runs.items():
                sound &= _sound(case, peer, run)
            if all(run.verdict != "proved" for run in runs.values()):
                print(case.name, f"{family}-{larger}", flush=True)
                break
    return sound


def jobs(options: argparse.Namespace) -> bool:
    """Time one job against several, and compare the certificates."""
    if options.jobs < 2:
        raise certify.InputError("--jobs: must be at least 2")
    sound = True
    for title, cases in _groups(options):
        rows = []
        for case in cases:
            one, many = (run_certify(case, options.limit, options.cache, count, "wall") for count in (1, options.jobs))
            sound &= _sound(case, "1 job", one) & _sound(case, f"{options.jobs} jobs", many)
            sound &= one.digest == many.digest or not (one.digest and many.digest)
            rows.append((case, one, many))
        _heading(title, options)
        print(tables.scaling(rows, options.jobs), end="\n\n", flush=True)
    return sound


def generate(options: argparse.Namespace) -> bool:
    """Write the problem files and print their paths."""
    print(*(case.path for _, cases in _groups(options) for case in cases), sep="\n")
    return True


def width(options: argparse.Namespace) -> bool:
    """Time every command, from the shell and from Python, at a usual size and at ten times that."""
    from .width import measure

    table, sound = measure(options.only, options.seed, options.cache, options.limit)
    _heading("width", options)
    print(table)
    return sound


def risks(options: argparse.Namespace) -> bool:
    """Compare certified risks with estimates of the true ones."""
    from .risks import PROBLEMS, measure

    problems = [noisy for noisy in PROBLEMS if any(fnmatch(noisy.title, pattern) for pattern in options.only)]
    if not problems:
        raise certify.InputError("--only: no problem matches")
    table, sound = measure(problems, options.limit)
    _heading("risks", options)
    print(table)
    return sound


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if not 0 < options.limit < inf or options.seed < 0:
        parser.error("--limit must be positive and finite, and --seed must not be negative")
    try:
        return int(not options.action(options))
    except (certify.InputError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
