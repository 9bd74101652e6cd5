"""Which claims can be stated for another prover."""

from certify.kernel.claims.dynamics import RATE
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError


def trapping_claim(statement: Statement) -> Trapping:
    """Refuses a statement that says anything more, so that no table or key is ever left out."""
    if statement.kind != "trapping":
        raise InputError(f"it states trapping claims only, and this claim is of the kind {statement.kind}")
    if others := [entry.place for entry in statement.entries if entry is not RATE and statement.get(entry) is not None]:
        raise InputError(f"it states trapping claims only, and this claim also has {', '.join(others)}")
    return Trapping(statement)
