"""Running the kernel on a certificate, in shares if that is faster."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from time import time

from certify.kernel.certificate import Theorem, verify
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.goals.checker import Checker
from certify.kernel.shares import Receipt, check_share, require_whole

from .workers import Workers

ARITHMETICS = ("arb", "arrays", "mpmath")
# The rough cost of a certificate for its size, to tell whether workers would repay their start.
SECONDS_PER_BYTE = {"arb": 3e-5, "arrays": 3e-7, "mpmath": 1e-3}
BYTES_PER_GRID = 2000


def replay(data: bytes, workers: Workers, arithmetic: str = "arb") -> Theorem:
    """The theorem, once every share has confirmed it. This process checks the first share."""
    proof_bytes = len(data) - data.find(b'"proof"') + BYTES_PER_GRID * data.count(b'["grid"')
    work = SECONDS_PER_BYTE[arithmetic] * proof_bytes
    if work < 0.5 or not workers.worthwhile(work):
        with rare_collections():
            return verify(data, _checker((0, 1), workers.deadline, arithmetic))
    shares = workers.count
    others = [workers.submit(_receipt, data, (k, shares), workers.deadline, arithmetic) for k in range(1, shares)]
    with rare_collections():
        theorem, receipt = check_share(data, _checker((0, shares), workers.deadline, arithmetic))
    receipts = [receipt]
    for outcome in map(workers.result, others):
        if isinstance(outcome, Exception):
            raise outcome
        if not isinstance(outcome, Receipt):
            raise Rejected("a worker gave no receipt, as one on another version would not")
        receipts.append(outcome)
    require_whole(receipts)
    return theorem


def _checker(share: tuple[int, int], deadline: float, arithmetic: str) -> Checker:
    ladder = LADDER
    if arithmetic == "mpmath":
        from certify.kernel.bounds.second_opinion import LADDER as ladder
    return Checker(ladder, deadline - time(), share, arrays=arithmetic == "arrays")


def _receipt(data: bytes, share: tuple[int, int], deadline: float, arithmetic: str) -> Receipt | Exception:
    try:
        with rare_collections():
            return check_share(data, _checker(share, deadline, arithmetic))[1]
    except (Rejected, InputError, OutOfTime) as error:
        return error


@contextmanager
def rare_collections() -> Iterator[None]:
    """Graphs are many small objects that stay alive, and scanning them for cycles can take a third of the time."""
    bytes(30_000_000)  # once it has freed a block this large, glibc stops giving each array fresh pages
    before = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)
