import numpy as np
import pytest

import certify

RULES = {"replicator": {"mutation": 0.1}, "multiplicative_weights": {}, "logit": {"temperature": 1}}


def game(*shape):
    return certify.Game.from_arrays(*np.random.default_rng(0).integers(-5, 6, (len(shape), *shape)))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("shape", [(70, 3), (5, 4, 3, 2)], ids=str)
def test_the_simplices_are_kept(rule, shape):
    assert certify.prove(game(*shape).problem(rule, rate=0.05, strict=False, **RULES[rule]), jobs=1)


def test_too_large_a_step_leaves_them():
    assert certify.prove(game(6, 6).problem("replicator", rate=1, strict=False), jobs=1).verdict == "refuted"


def test_a_projection_keeps_them():
    assert certify.prove(game(2, 3).problem("projected_gradient", rate=0.1, strict=False), jobs=1)
