"""A check makes all its tests and keeps its time limit, and its shares derive the same goals."""

import pytest

from certify.kernel.errors import OutOfTime
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.rules import apply, replay
from tests.kernel.support import goal, rejection

from .steps import ACCEPTED, E


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), ACCEPTED)
def test_a_share_builds_the_same_nodes_whether_or_not_it_makes_a_test(claim, given, ranges, steps):
    def nodes_built(share):
        target, checker = goal(claim, given, **ranges), Checker(share=share)
        replay(checker, target, steps, "goal")
        nodes = target.space.graph.nodes.values()
        return checker.tests_taken, [(node.op, node.data, [argument.id for argument in node.args]) for node in nodes]

    assert nodes_built((999, 1000)) == (0, nodes_built((0, 1))[1])


def test_steps_and_numerical_tests_each_keep_the_time_limit():
    with pytest.raises(OutOfTime):
        apply(Checker(seconds=-1), goal("x >= 0"), ["split", "x"])
    with pytest.raises(OutOfTime):
        Checker(seconds=-1).require(lambda A: True, "unused")


def test_a_whole_check_makes_its_last_test():
    steps = [step for k in range(1, 100) for step in (["split", "x", f"{k}/100"], E)]
    assert rejection(goal("1 - x > 0"), [*steps, E]).startswith("goal, step 199:")
