"""Running the kernel on a certificate, in shares if that is faster."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from time import time

from certify.kernel.certificate import Theorem, verify
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.goals.checker import Checker

from .workers import Workers

ARITHMETICS = ("arb", "mpmath")
SECONDS_PER_LEAF, LEAVES_PER_GRID = 2e-4, 40


def replay(data: bytes, workers: Workers, arithmetic: str = "arb") -> Theorem:
    """The theorem, once every share has confirmed it. This process checks the first share."""
    leaves = data.count(b'["linear"') + LEAVES_PER_GRID * data.count(b'["grid"')
    work = SECONDS_PER_LEAF * leaves * (50 if arithmetic == "mpmath" else 1)
    shares = workers.count if work > 0.1 and workers.worthwhile(work) else 1
    others = [workers.submit(_outcome, data, (k, shares), workers.deadline, arithmetic) for k in range(1, shares)]
    theorem = _verify(data, (0, shares), workers.deadline, arithmetic)
    for outcome in map(workers.result, others):
        if isinstance(outcome, Exception):
            raise outcome
        if outcome != theorem.statement.sha256:
            raise Rejected("a worker confirmed another statement")
    return theorem


def _verify(data: bytes, share: tuple[int, int], deadline: float, arithmetic: str) -> Theorem:
    ladder = LADDER
    if arithmetic == "mpmath":
        from certify.kernel.bounds.second_opinion import LADDER as ladder
    with rare_collections():
        return verify(data, Checker(ladder, deadline - time(), share))


def _outcome(data: bytes, share: tuple[int, int], deadline: float, arithmetic: str) -> str | Exception:
    try:
        return _verify(data, share, deadline, arithmetic).statement.sha256
    except (Rejected, InputError, OutOfTime) as error:
        return error


@contextmanager
def rare_collections() -> Iterator[None]:
    """Graphs are many small objects that stay alive, and scanning them for cycles can take a third of the time."""
    before = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)
