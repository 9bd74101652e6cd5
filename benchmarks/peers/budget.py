"""The clocks of one run of a peer."""

from time import perf_counter


class Budget:
    """A peer may search for `limit` seconds. Whatever else it does is set-up, which has its own allowance."""

    def __init__(self, limit: float, allowance: float) -> None:
        self.limit, self.allowance, self.search = limit, allowance, 0.0
        self._start = perf_counter()

    @property
    def setup(self) -> float:
        return max(perf_counter() - self._start - self.search, 0)

    @property
    def search_left(self) -> float:
        return self.limit - self.search

    @property
    def total_left(self) -> float:
        return self.search_left + self.allowance - self.setup
