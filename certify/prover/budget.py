"""Giving one part of a search a share of the time that is left."""

from copy import copy
from math import inf
from time import monotonic

from .obligations import Search


def limited(search: Search, share: float, most: float = inf) -> Search:
    """The same search, to end after `share` of its remaining time or `most` seconds."""
    shorter = copy(search)
    shorter.checker = copy(search.checker)
    shorter.checker.deadline = monotonic() + min(share * search.checker.remaining(), most)
    return shorter
