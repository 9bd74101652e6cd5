from typing import Any

from .checker import Checker
from .errors import Rejected
from .finding import Finding
from .statement import Statement


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    raise Rejected("this kind of claim is not supported")
