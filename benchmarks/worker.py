"""One measurement in a fresh process. The request is a JSON argument, and the answer is JSON on standard output."""

import hashlib
import json
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import Any

import certify

from .peers.budget import Budget
from .terms import Unsupported


def peak_memory() -> int | None:
    """In bytes, on Linux. `getrusage` would also count the parent's memory from before `exec`."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 if found else None


def measure_certify(path: str, limit: float, jobs: int, warm_up: str) -> dict[str, Any]:
    certify.check(certify.prove(certify.load(warm_up), jobs=1), jobs=1)
    start = perf_counter()
    problem = certify.load(path)
    loaded = perf_counter()
    result = certify.prove(problem, timeout=limit, jobs=jobs)
    seconds = perf_counter() - loaded
    answer = {"verdict": str(result.verdict), "seconds": seconds, "setup": loaded - start}
    if result.certificate is not None:
        start = perf_counter()
        checked = certify.check(result.certificate, jobs=jobs)
        answer["check"] = perf_counter() - start
        if checked.verdict != result.verdict:
            raise RuntimeError(f"prove says {result.verdict}, but check says {checked.verdict}")
        answer |= {"size": len(result.certificate), "digest": hashlib.sha256(result.certificate).hexdigest()}
    elif seconds >= 0.95 * limit:
        answer["verdict"] = "timeout"
    return answer | {"memory": peak_memory()}


def measure_peer(path: str, peer: str, strategy: str, limit: float, allowance: float) -> dict[str, Any]:
    solve, problem = import_module(f".peers.{peer}", __package__).solve, certify.load(path)
    budget = Budget(limit, allowance)
    try:
        verdict = solve(problem, strategy, budget)
    except Unsupported as reason:
        return {"verdict": "unsupported", "note": str(reason)}
    except subprocess.TimeoutExpired:
        verdict = "timeout"
    if budget.search > limit:
        verdict = "timeout"
    return {"verdict": verdict, "seconds": budget.search, "setup": budget.setup, "note": strategy}


def main() -> None:
    request = json.loads(sys.argv[1])
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-request.get("jobs", 1) :])
    print(json.dumps((measure_peer if "peer" in request else measure_certify)(**request)))


if __name__ == "__main__":
    main()
