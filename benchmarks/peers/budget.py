"""The clocks of one run of a peer, in CPU seconds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from time import process_time


def _cpu_time() -> float:
    times = os.times()
    return process_time() + times.children_user + times.children_system


class Budget:
    """A peer may search for `limit` seconds. Whatever else it does is set-up, which has its own allowance."""

    def __init__(self, limit: float, allowance: float) -> None:
        self.limit, self.allowance, self.search = limit, allowance, 0.0
        self._start = _cpu_time()

    @contextmanager
    def searching(self) -> Iterator[None]:
        start = _cpu_time()
        yield
        self.search += _cpu_time() - start

    @property
    def setup(self) -> float:
        return max(_cpu_time() - self._start - self.search, 0)

    @property
    def search_left(self) -> float:
        return self.limit - self.search

    def overrun(self) -> str | None:
        """The verdict of a run that has used up one of its clocks."""
        if self.search_left <= 0:
            return "timeout"
        return "set-up" if self.setup > self.allowance else None
