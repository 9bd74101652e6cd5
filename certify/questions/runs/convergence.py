"""Finds the proof or refutation of convergence."""

from typing import Any

from certify.prover.outcomes import Undecided

from .safety import Safety


def search_convergence(safety: Safety) -> dict[str, Any]:
    raise Undecided("There is no search for convergence.")
