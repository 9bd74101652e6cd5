"""The provers that certify is compared with. Each module has `solve(problem, strategy, budget) -> verdict`."""

import shutil
import subprocess
from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple


class Peer(NamedTuple):
    """Every strategy is tried on each problem, and the fastest counts."""

    title: str
    installed: Callable[[], bool]
    strategies: tuple[str, ...]
    refutes: bool = True


def _has_interval() -> bool:
    if shutil.which("coqtop") is None:
        return False
    command = ["coqtop", "-q", "-batch", "-require-import", "Interval.Tactic"]
    return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0


PEERS = {
    "ibex": Peer("IBEX", lambda: all(map(shutil.which, ("ibexopt", "ibexsolve"))), ("solve", "opt")),
    "scip": Peer("SCIP", lambda: find_spec("pyscipopt") is not None, ("feasibility", "opt")),
    "z3": Peer("Z3", lambda: find_spec("z3") is not None, ("nlsat",)),
    "coq": Peer("Coq Interval", _has_interval, ("bisect", "autodiff"), refutes=False),
    "algorithm1": Peer("Algorithm 1", lambda: True, ("default",)),
}
