"""Which obligations are told apart."""

import pytest

from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.errors import Rejected
from certify.kernel.goals.checker import Checker
from tests.kernel.support import box_of, goal


def test_a_condition_on_one_box_does_not_stand_for_another_box():
    true = goal("x > 0", x=(1, 2))
    obligations = [
        Obligation(Key("defined", place="a", condition=1), Role.DEFINED, true),
        Obligation(Key("defined", place="b", condition=1), Role.DEFINED, true._replace(box=box_of({}))),
    ]
    with pytest.raises(Rejected, match="b #1"):
        discharge(Checker(), obligations, {})
