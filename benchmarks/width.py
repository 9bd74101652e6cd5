"""Every command on a small and a large input, from the shell and from Python.

`python -m benchmarks.width COMMAND INPUT LIMIT OUTPUT` is the Python side of one row, in a process of its own.
"""

import subprocess
import sys
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import certify

from .cases import generate
from .runs import last_words, python
from .tables import figure, markdown

_SMALL = "noisy-gan-rate"
# For each command, the generated problems that it is given. `check` and `export` get their certificates.
INPUTS = {
    "prove": (_SMALL, "power-200", "sparse-2000", "ball-5"),
    "check": (_SMALL, "power-200", "sparse-2000", "ball-5"),
    "rate": (_SMALL, "cubic-6", "power-50"),
    "find": (_SMALL, "cubic-6", "power-50"),
    "equilibria": ("cubic-3", "network-5", "power-50"),
    "qos": ("qos-4", "qos-100"),
    "sweep": ("coupling-3", "coupling-50"),
    "simulate": (_SMALL, "power-200"),
    "plot": (_SMALL, "power-50"),
    "export": (_SMALL, "power-200"),
}
SYMPY_AGENTS = (4, 200)
_OUTPUTS = {"plot": "out.png", "export": "out.tex"}


def measure(patterns: Sequence[str], seed: int, cache: Path, limit: float) -> tuple[str, bool]:
    """The table for the commands that match a pattern, and whether all of them ran without a fault."""
    rows = []
    inputs: dict[str, Sequence[str | int]] = {**INPUTS, "Problem": SYMPY_AGENTS}
    with TemporaryDirectory() as folder:
        for command, names in inputs.items():
            for name in names if any(fnmatch(command, pattern) for pattern in patterns) else ():
                if isinstance(name, int):
                    rows.append(
                        [command, f"{name} dense agents in SymPy", *_from_python(command, str(name), limit), "-"]
                    )
                else:
                    rows.append([command, name, *_cells(command, generate(name, seed, cache), Path(folder), limit)])
                print(*rows[-1], sep="  ", file=sys.stderr)
    if not rows:
        raise certify.InputError("--only: no command matches")
    table = markdown(["Command", "Input", "Outcome", "Python (s)", "Shell (s)"], rows, 3)
    legend = (
        "The shell's time is the whole process. Python's is the first call of the function in a fresh interpreter, "
        "with the problem already loaded, so it includes the libraries that the function imports on demand."
    )
    return f"{table}\n\n{legend}", not any(cell.startswith("error") for row in rows for cell in row)


def _cells(command: str, problem: Path, folder: Path, limit: float) -> list[str]:
    source = problem.resolve()
    if command in ("check", "export"):
        source = folder / f"{problem.stem}.cert.json"
        if not source.exists():
            _from_shell(["prove", str(problem.resolve()), "-o", str(source), f"--timeout={limit}"], limit)
        if not source.exists():
            return ["no certificate", "-", "-"]
    output = str(folder / _OUTPUTS.get(command, "unused"))
    arguments = [command, str(source)]
    if command in _OUTPUTS:
        arguments += ["-o", output]
    if command == "export":
        arguments.append("--to=latex")
    if command not in ("simulate", "plot"):
        arguments.append(f"--timeout={limit}")
    return [*_from_python(command, str(source), limit, output), _from_shell(arguments, limit)]


def _error(done: "subprocess.CompletedProcess[str]") -> str:
    return f"error: {last_words(done)[:100]}"


def _from_shell(arguments: list[str], limit: float) -> str:
    start = perf_counter()
    try:
        done = python(["-m", "certify", *arguments], limit + 10)
    except subprocess.TimeoutExpired:
        return f"> {limit:g}"
    verdicts = (certify.Verdict.PROVED, certify.Verdict.REFUTED, certify.Verdict.UNDECIDED)
    answered = done.returncode in [verdict.exit_code for verdict in verdicts] and "Traceback" not in done.stderr
    return figure(perf_counter() - start) if answered else _error(done)


def _from_python(command: str, source: str, limit: float, output: str = "") -> list[str]:
    try:
        done = python(["-m", "benchmarks.width", command, source, str(limit), output], limit + 20)
    except subprocess.TimeoutExpired:
        return ["timeout", f"> {limit:g}"]
    return [_error(done), "-"] if done.returncode else done.stdout.splitlines()[-2:]


def _dense_problem(agents: int) -> Callable[[], Any]:
    """Power control with every pair interfering. SymPy's own work to build the expressions is not timed."""
    import numpy as np
    import sympy

    x = sympy.symbols(f"x:{agents}")
    gains = np.random.default_rng(0).uniform(0.0005, 0.5 / agents, (agents, agents)).round(5).tolist()
    dynamics = {}
    for own, row in zip(x, gains, strict=True):
        interference = sympy.Add(*(gain * other for gain, other in zip(row, x, strict=True) if other != own))
        dynamics[own] = 0.4 - 0.5 * own / (0.1 + interference)
    return partial(certify.Problem, dynamics=dynamics, region=dict.fromkeys(x, (0.05, 0.5)))


def _call(command: str, source: str, limit: float, output: str) -> Callable[[], Any]:
    if command == "Problem":
        return _dense_problem(int(source))
    function = getattr(certify, command)
    if command == "check":
        return partial(function, source, timeout=limit)
    if command == "export":
        return partial(function, source, "latex", output, timeout=limit)
    if command == "plot":
        return partial(function, certify.load(source), output=output)
    return partial(function, certify.load(source), **({} if command == "simulate" else {"timeout": limit}))


def main() -> None:
    command, source, limit, output = sys.argv[1:]
    call = _call(command, source, float(limit), output)
    start = perf_counter()
    result = call()
    print(getattr(result, "verdict", "done"), figure(perf_counter() - start), sep="\n")


if __name__ == "__main__":
    main()
