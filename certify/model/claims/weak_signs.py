"""A SymPy symbol that is nonnegative on the region may be negative just outside it, where SymPy's forms are wrong."""

from collections.abc import Mapping, Sequence

from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.operators import ABS
from certify.kernel.goals.goal import Goal, Space
from certify.kernel.theorems.phrases import named
from certify.model.exact.signs import is_plain
from certify.model.exact.sketch import Sketch
from certify.model.reading.expressions import name_text

from .built import BuiltStatement


def doubt_about_stability(statement: Statement, equilibrium: Mapping[str, Sequence[str]]) -> str | None:
    """Why the statement may not be the user's system on all sides of this box, if there is a reason."""
    symbols = statement.symbols if isinstance(statement, BuiltStatement) else ()
    signed = {name_text(symbol, "symbol") for symbol in symbols if symbol.is_nonnegative or symbol.is_nonpositive}
    if not signed:
        return None
    sketch = Sketch(statement)
    box = tuple((read_number(low), read_number(high)) for low, high in (equilibrium[name] for name in sketch.free))
    for name in sorted(signed & statement.sections.keys()):
        value = sketch.node(named(name), name)
        if value.variables and not is_plain(Goal(Space(), sketch.graph.apply(ABS, value), True, box)):
            return (
                f"the SymPy symbol {name} assumes a sign, but may be 0 at an equilibrium, whose stability depends on "
                "both sides. Create the symbol with real=True instead"
            )
    return None
