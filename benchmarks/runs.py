"""Starts the measurements, each in a process of its own, and decides which ones a peer is spared."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from certify.runtime.storage import write_bytes

from .cases import Case, generate
from .peers import PEERS

ROOT = Path(__file__).resolve().parent.parent
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
DECIDED = ("proved", "refuted", "undefined")


class Run(NamedTuple):
    """`seconds` is all of `prove` for certify, and the search alone for a peer. `size` and `memory` are in bytes.

    Besides certify's verdicts there are timeout, set-up (which ran out of time), skipped, unsupported and error.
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
        """Anything but the right verdict counts as the limit."""
        return self.seconds if self.seconds is not None and self.verdict in (case.expected or DECIDED) else limit

    def contradicts(self, case: Case) -> bool:
        return self.verdict in DECIDED and self.verdict not in (case.expected or DECIDED)


def python(arguments: list[str], timeout: float) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=os.environ | ONE_THREAD,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def _measure(case: Case, timeout: float, **request: Any) -> Run:
    try:
        done = python(["-m", "benchmarks.worker", json.dumps({"path": str(case.path.resolve()), **request})], timeout)
    except subprocess.TimeoutExpired:
        return Run("timeout")
    if done.returncode:
        return Run("error", note=(done.stderr.strip().splitlines() or [f"exit code {done.returncode}"])[-1])
    return Run(**json.loads(done.stdout))


def run_certify(case: Case, limit: float, cache: Path, jobs: int = 1) -> Run:
    warm_up = str(generate("noisy-gan-rate", 0, cache).resolve())
    return _measure(case, 2 * limit + 30, limit=limit, jobs=jobs, warm_up=warm_up)


class Rival:
    """One peer over a sequence of problems, smaller ones first. Its runs are recorded in the cache."""

    def __init__(self, peer: str, limit: float, cache: Path, skip: bool = True, reuse: bool = False) -> None:
        self.peer, self.limit, self.skip, self.reuse = peer, limit, skip, reuse
        self.records = cache / "peers"
        self.too_hard: list[Case] = []

    def run(self, case: Case) -> Run:
        if not PEERS[self.peer].refutes and case.expected and "proved" not in case.expected:
            return Run("unsupported", note="cannot refute")
        if self.skip and any(map(case.outgrows, self.too_hard)):
            return Run("skipped")
        record = self.records / f"{self.peer}-{self.limit:g}-{hashlib.sha256(case.path.read_bytes()).hexdigest()}.json"
        if self.reuse and record.exists():
            run = Run(*json.loads(record.read_text()))
        elif (run := self._best_strategy(case)).verdict != "error":
            self.records.mkdir(parents=True, exist_ok=True)
            write_bytes(record, json.dumps(run).encode())
        if run.verdict == "timeout":
            self.too_hard.append(case)
        return run

    def _best_strategy(self, case: Case) -> Run:
        runs: list[Run] = []
        allowance = max(self.limit / 4, 4)
        for strategy in PEERS[self.peer].strategies:
            # A strategy matters only while it can still beat the ones before it.
            limit = max(min((run.time_to_answer(case, self.limit) for run in runs), default=self.limit), 0.01)
            request = {"peer": self.peer, "strategy": strategy, "limit": limit, "allowance": allowance}
            runs.append(_measure(case, limit + allowance + 3, **request))
        # A wrong verdict or a crash must be seen, even if another strategy did well.
        faults = [run for run in runs if run.contradicts(case) or run.verdict == "error"]
        return min(faults or runs, key=lambda run: (run.time_to_answer(case, self.limit), run.verdict != "timeout"))
