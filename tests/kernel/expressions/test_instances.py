"""An expression's value at another point is defined wherever its conditions say so."""

import pytest

from certify.kernel.bounds.program import Program
from certify.kernel.claims.obligations import Key, Role
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import parse


def system(constraint, **tables):
    region = {"x": ["pi", "pi + 1"], "y": ["-1", "1"]}
    data = {"dynamics": {"x": "0", "y": "0"}, "region": region, "constraints": [constraint], **tables}
    return System(Statement(data | {"claim": {"kind": "trapping"}}))


def conditions(built, level):
    return list(built.conditions(Key("smooth"), Role.SUPPORT, built.region.expressions, built.on_box, level))


def test_a_root_that_vanishes_only_after_rescaling_still_has_to_be_smooth():
    built = system("y + sqrt((x - pi)*y*y - y*y*(x - pi)) <= 1/2")
    assert all(obligation.goal.strict for obligation in conditions(built, Regularity.SMOOTH))
    assert conditions(built, Regularity.SMOOTH)


def test_a_natural_power_stays_one_at_any_point():
    built = system("y**n <= 1/4", parameters={"n": "4/2"})
    (slack,) = built.at([built.statement.constraints[0].slack()], {"y": built.graph.node(-1)})
    LADDER[1].activate()
    assert Program([slack]).enclose(LADDER[1], built.on_box.box)[0][1] < 0


@pytest.mark.parametrize(
    ("exponent", "rational"),
    [("2", True), ("-(1 + n)/3", True), ("n**2", True), ("sqrt(4)", False), ("2 + y - y", False), ("2**-1", False)],
)
def test_whether_an_exponent_is_rational_is_a_matter_of_syntax(exponent, rational):
    statement = system("y <= 1", parameters={"n": "2"}).statement
    assert parse(exponent).is_rational(statement.rational_names) == rational
    built = system(f"(y + 5)**({exponent}) <= 1", parameters={"n": "2"})
    assert (len(conditions(built, Regularity.DEFINED)) == 2) != rational
