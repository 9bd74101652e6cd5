"""One measurement in a fresh process. The request is a JSON argument, and the answer is JSON on standard output."""

import hashlib
import json
import math
import os
import re
import resource
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import certify

from .peers.budget import Budget
from .terms import Unsupported

SET_UP_ALLOWANCE = 5
_CLOCKS = {"cpu": process_time, "wall": perf_counter}
# certify's own timeout is on the wall clock, which runs ahead of the CPU's on a busy machine.
_PATIENCE = 20


def peak_memory() -> int | None:
    """In bytes, on Linux. `getrusage` would also count the parent's memory from before `exec`."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 if found else None


def _allow_cpu(seconds: float) -> None:
    """After that much more CPU time, SIGXCPU ends this process. Each child inherits a limit of its own."""
    _, ceiling = resource.getrlimit(resource.RLIMIT_CPU)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(process_time() + seconds), ceiling))


def measure_certify(path: str, limit: float, jobs: int, clock: str, warm_up: str) -> dict[str, Any]:
    now = _CLOCKS[clock]
    certify.check(certify.prove(certify.load(warm_up), jobs=1), jobs=1)
    start = now()
    problem = certify.load(path)
    loaded = now()
    _allow_cpu(limit)
    result = certify.prove(problem, timeout=_PATIENCE * limit if clock == "cpu" else limit, jobs=jobs)
    seconds = now() - loaded
    if seconds >= limit:
        return {"verdict": "timeout", "seconds": limit}
    answer = {"verdict": str(result.verdict), "seconds": seconds, "setup": loaded - start}
    if result.certificate is not None:
        # On Arb, a check may take far longer than the replay inside `prove`.
        _allow_cpu(_PATIENCE * limit + 1)
        start = now()
        checked = certify.check(result.certificate, timeout=_PATIENCE * limit, jobs=jobs)
        if checked.verdict == result.verdict:
            answer["check"] = now() - start
        elif checked.verdict != certify.Verdict.UNDECIDED:
            raise RuntimeError(f"prove says {result.verdict}, but check says {checked.verdict}")
        answer |= {"size": len(result.certificate), "digest": hashlib.sha256(result.certificate).hexdigest()}
    return answer | {"memory": peak_memory()}


def measure_peer(path: str, limit: float, peer: str, strategy: str) -> dict[str, Any]:
    solve, problem = import_module(f".peers.{peer}", __package__).solve, certify.load(path)
    _allow_cpu(limit + SET_UP_ALLOWANCE + 1)
    budget = Budget(limit, SET_UP_ALLOWANCE)
    try:
        verdict = solve(problem, strategy, budget)
    except Unsupported as reason:
        return {"verdict": "unsupported", "note": str(reason)}
    except subprocess.CalledProcessError as error:
        if error.returncode != -signal.SIGXCPU:
            raise
        verdict = "timeout"
    if verdict == "timeout" or budget.search > limit:
        return {"verdict": "timeout", "seconds": limit}
    return {"verdict": verdict, "seconds": budget.search, "setup": budget.setup, "note": strategy}


def main() -> None:
    request = json.loads(sys.argv[1])
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-request.get("jobs", 1) :])
    print(json.dumps((measure_peer if "peer" in request else measure_certify)(**request)))


if __name__ == "__main__":
    main()
