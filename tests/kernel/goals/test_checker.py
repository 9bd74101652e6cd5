"""The shares of a check derive the same goals."""

import pytest

from certify.kernel.goals.checker import Checker
from certify.kernel.goals.rules import replay
from tests.kernel.support import goal

from .test_rules import ACCEPTED


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), ACCEPTED)
def test_a_share_builds_the_same_nodes_whether_or_not_it_makes_a_test(claim, given, ranges, steps):
    def nodes_built(share):
        target, checker = goal(claim, given, **ranges), Checker(share=share)
        replay(checker, target, steps, "goal")
        nodes = target.space.graph.nodes.values()
        return checker.tests_taken, [(node.op, node.data, [argument.id for argument in node.args]) for node in nodes]

    assert nodes_built((999, 1000)) == (0, nodes_built((0, 1))[1])
