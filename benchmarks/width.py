"""Every command at a usual size and at ten times that, from Python and from the shell.

`python -m benchmarks.width COMMAND FAMILY SOURCE LIMIT OUTPUT` is the Python side of one measurement.
"""

import subprocess
import sys
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import certify

from .building import BUILDERS
from .cases import generate
from .runs import last_words, python
from .tables import figure, markdown

GROWTH = 10
GRACE_SECONDS = 20
_OUTPUTS = {"plot": "out.png", "export": "out.tex"}


class Row(NamedTuple):
    """`size` is the usual one of the generated `family`, and counts its `unit`."""

    command: str
    family: str
    unit: str
    size: int


ROWS = [
    Row("prove", "trapping", "agents", 100),
    Row("prove", "matrix", "actions", 10),
    Row("prove", "holds", "agents", 100),
    Row("prove", "safety", "agents", 10),
    Row("prove", "horizon", "steps", 100),
    Row("prove", "starts", "sets", 5),
    Row("prove", "obstacles", "sets", 5),
    Row("prove", "goal", "agents", 10),
    Row("prove", "convergence", "agents", 10),
    Row("prove", "noisy", "agents", 10),
    Row("prove", "lasting", "steps", 1000),
    Row("prove", "sources", "noises", 10),
    Row("prove", "minibatch", "categories", 10),
    Row("prove", "hazards", "sets", 5),
    Row("check", "trapping", "agents", 100),
    Row("check", "safety", "agents", 10),
    Row("check", "goal", "agents", 10),
    Row("check", "convergence", "agents", 10),
    Row("check", "noisy", "agents", 10),
    Row("bound", "welfare", "agents", 3),
    Row("risk", "noisy", "agents", 10),
    Row("rate", "trapping", "agents", 10),
    Row("find", "trapping", "agents", 10),
    Row("equilibria", "trapping", "agents", 10),
    Row("sweep", "coupling", "agents", 5),
    Row("qos", "qos", "players", 10),
    Row("simulate", "noisy", "agents", 10),
    Row("plot", "safety", "agents", 10),
    Row("export", "goal", "agents", 10),
    Row("Problem", "dense", "agents in SymPy", 20),
    Row("Game", "matrix", "actions", 10),
    Row("Game", "markov", "states", 4),
]


def measure(patterns: Sequence[str], seed: int, cache: Path, limit: float) -> tuple[str, bool]:
    """The table of the rows whose command or family matches a pattern, and whether all of them ran without a fault."""
    rows = [row for row in ROWS if any(fnmatch(name, pattern) for name in row[:2] for pattern in patterns)]
    if not rows:
        raise certify.InputError("--only: no command or family matches")
    lines = []
    with TemporaryDirectory() as folder:
        timer = _Timer(seed, cache, limit, Path(folder))
        for row in rows:
            times = [*timer.both_ways(row, row.size), *timer.both_ways(row, GROWTH * row.size)]
            lines.append([row.command, row.family, f"{row.size:,} {row.unit}", *times])
            print(*lines[-1], sep="  ", file=sys.stderr)
    header = ["Command", "Family", "Usual size", "Python", "Shell", f"Python, {GROWTH}×", f"Shell, {GROWTH}×"]
    return markdown(header, lines, 3), not any(cell.startswith("error") for line in lines for cell in line)


class _Timer(NamedTuple):
    """Each time is a cell of the table. Certificates are kept in `folder`, for `check` and `export`."""

    seed: int
    cache: Path
    limit: float
    folder: Path

    def both_ways(self, row: Row, size: int) -> list[str]:
        if row.command in ("Problem", "Game"):
            return [self._from_python(row, str(size)), "-"]
        source = generate(f"{row.family}-{size}", self.seed, self.cache).resolve()
        if row.command in ("check", "export"):
            if not self._certificate(source).exists():
                self._from_shell("prove", source)
            if not (source := self._certificate(source)).exists():
                return ["no proof", "no proof"]
        return [self._from_python(row, str(source)), self._from_shell(row.command, source)]

    def _certificate(self, problem: Path) -> Path:
        return self.folder / f"{problem.stem}.cert.json"

    def _output(self, command: str) -> str:
        return str(self.folder / _OUTPUTS.get(command, "unused"))

    def _from_shell(self, command: str, source: Path) -> str:
        timeout, output = f"--timeout={self.limit}", f"--output={self._output(command)}"
        options = {
            "prove": [timeout, f"--output={self._certificate(source)}"],
            "bound": ["total", timeout],
            "simulate": [],
            "plot": [timeout, output],
            "export": [timeout, output, "--to=latex"],
        }
        start = perf_counter()
        return self._run(
            ["-m", "certify", command, str(source), *options.get(command, [timeout])],
            lambda _: figure(perf_counter() - start),
        )

    def _from_python(self, row: Row, source: str) -> str:
        arguments = [row.command, row.family, source, str(self.limit), self._output(row.command)]
        return self._run(["-m", "benchmarks.width", *arguments], str.strip)

    def _run(self, arguments: list[str], seconds: Callable[[str], str]) -> str:
        """Every claim here is true, so anything but success or `undecided` is a fault."""
        try:
            done = python(arguments, self.limit + GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            return f"> {self.limit + GRACE_SECONDS:g}"
        if done.returncode == certify.Verdict.UNDECIDED.exit_code:
            return "undecided"
        return f"error: {last_words(done)[:100]}" if done.returncode else seconds(done.stdout)


def _call(command: str, family: str, source: str, limit: float, output: str) -> Callable[[], Any]:
    if command in ("Problem", "Game"):
        return BUILDERS[family](int(source))
    function = getattr(certify, command)
    if command == "check":
        return partial(function, source, timeout=limit)
    if command == "export":
        return partial(function, source, "latex", output, timeout=limit)
    problem = certify.load(source)
    if command == "simulate":
        return partial(function, problem)
    further = {"plot": [output], "bound": ["total"]}
    return partial(function, problem, *further.get(command, []), timeout=limit)


def main() -> int:
    command, family, source, limit, output = sys.argv[1:]
    call = _call(command, family, source, float(limit), output)
    start = perf_counter()
    verdict = getattr(call(), "verdict", None)
    print(figure(perf_counter() - start))
    return verdict.exit_code if isinstance(verdict, certify.Verdict) else 0


if __name__ == "__main__":
    sys.exit(main())
