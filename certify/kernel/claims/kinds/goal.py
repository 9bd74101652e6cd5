"""Every run is in the goal from some step or time on."""

from certify.kernel.claims.principles.safety import Held
from certify.kernel.claims.runs import Runs
from certify.kernel.errors import Rejected
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding


def confirm(claim: Runs, held: Held, checker: Checker, proof: object) -> Finding:
    raise Rejected("this checker knows no proof of a goal")


def refute(claim: Runs, checker: Checker, proof: object) -> Finding:
    raise Rejected("this checker knows no refutation of a goal")
