import pytest

import certify
from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.system import System
from certify.kernel.goals.checker import Checker
from certify.prover.descent import lowest_point
from certify.prover.obligations import FalseObligation, Search
from certify.prover.openings import forgetting_unrelated, prove_after


def goal_of(text, region, constraints=()):
    problem = certify.Problem(dict.fromkeys(region, "0"), region, constraints=list(constraints))
    on = System(problem.statement).region.goal
    return on.about(on.read(text), True)


def entropy(bound):
    """The least sum of logarithms' squares is 3*log(2)**2, which is 1.44."""
    text = f"log(x)**2 + log(y)**2 + log(z)**2 - {bound}"
    goal = goal_of(text, dict.fromkeys("xyzw", (0.01, 1)), ["log(x) + log(y) + log(z) <= -2.08", "w**2 <= 0.5"])
    return [Obligation(Key("falls"), Role.SUPPORT, goal)]


def test_a_sum_of_logarithms_is_proved_one_variable_at_a_time():
    obligations = entropy(1)
    proofs = prove_after(forgetting_unrelated, Search(30), obligations)
    assert proofs["falls"][0] == ["forget", [2]] and proofs["falls"][1][0] == "combine"
    discharge(Checker(), obligations, proofs)


def test_a_false_sum_is_refuted():
    with pytest.raises(FalseObligation):
        prove_after(forgetting_unrelated, Search(30), entropy(2))


def test_the_farthest_of_many_corners_is_found():
    names = [f"x{k}" for k in range(20)]
    goal = goal_of(" ".join(f"- ({x} - 0.45)**2" for x in names), dict.fromkeys(names, (0, 1)))
    assert lowest_point(goal, goal.node)[0] == pytest.approx(-20 * 0.55**2)
