"""Derivatives as claims take them."""

import pytest

from certify.kernel.claims.derivatives import differentiate
from certify.kernel.claims.obligations import Key
from certify.kernel.errors import OutOfTime
from tests.kernel.support import space


def test_differentiating_keeps_to_the_time_limit():
    def out_of_time():
        raise OutOfTime

    system = space()
    derivatives = differentiate(system, Key("smooth"), system.components, system.on_box)
    system.check_time = out_of_time
    with pytest.raises(OutOfTime):
        list(derivatives)
