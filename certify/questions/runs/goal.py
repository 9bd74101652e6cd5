"""Finds the proof or refutation of a goal."""

from typing import Any

from certify.prover.outcomes import Undecided

from .safety import Safety


def search_goal(safety: Safety) -> dict[str, Any]:
    raise Undecided("There is no search for a goal.")
