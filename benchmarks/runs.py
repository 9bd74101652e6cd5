"""Starts the measurements, each in a process of its own."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from .cases import Case, generate

ROOT = Path(__file__).resolve().parent.parent
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
DECIDED = ("proved", "refuted", "undefined")


class Run(NamedTuple):
    """`seconds` is all of `prove` for certify, and the search alone for a peer. `size` and `memory` are in bytes.

    Besides certify's verdicts there are timeout (after `seconds`), set-up (which took too long), unsupported and error.
    """

    verdict: str
    seconds: float | None = None
    setup: float | None = None
    check: float | None = None
    size: int | None = None
    memory: int | None = None
    digest: str = ""
    note: str = ""

    def time_to_answer(self, case: Case, limit: float) -> float:
        """Anything but the right verdict in time counts as the limit."""
        if self.seconds is None or self.verdict not in (case.expected or DECIDED):
            return limit
        return min(self.seconds, limit)

    def contradicts(self, case: Case) -> bool:
        return self.verdict in DECIDED and self.verdict not in (case.expected or DECIDED)

    def is_faulty(self, case: Case) -> bool:
        return self.verdict == "error" or self.contradicts(case)


def python(arguments: list[str], timeout: float | None = None) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=os.environ | ONE_THREAD,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def last_words(done: "subprocess.CompletedProcess[str]") -> str:
    return (done.stderr.strip().splitlines() or [f"exit code {done.returncode}"])[-1]


def _measure(case: Case, limit: float, **request: Any) -> Run:
    done = python(["-m", "benchmarks.worker", json.dumps({"path": str(case.path.resolve()), "limit": limit} | request)])
    if done.returncode == -signal.SIGXCPU:
        return Run("timeout", limit)
    if done.returncode:
        return Run("error", note=last_words(done))
    return Run(**json.loads(done.stdout.splitlines()[-1]))


def run_certify(case: Case, limit: float, cache: Path, jobs: int = 1, clock: str = "cpu") -> Run:
    warm_up = str(generate("noisy-gan-rate", 0, cache).resolve())
    return _measure(case, limit, jobs=jobs, clock=clock, warm_up=warm_up)


def run_peer(case: Case, limit: float, peer: str, strategy: str) -> Run:
    return _measure(case, limit, peer=peer, strategy=strategy)
