"""Proving a game's goals, many of which vanish on a face of the box or nearly vanish at the end of a segment."""

from collections.abc import Iterable

from certify.kernel.claims.obligations import DEFAULT_PROOF, Obligation, distinct
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Disproved
from certify.prover.precise import closes_at_once, quick_proof
from certify.prover.tactics.bernstein import prove_by_walls
from certify.prover.witnesses import attack_exactly


def prove_goals(obligations: Iterable[Obligation], search: Search, most: int | None = None) -> Proofs:
    """Like `Search.prove`, but tries exact steps early. With `most`, raises Stuck once a goal needs more work."""
    checker, proofs = search.checker, Proofs()
    hard = [o for o in distinct(obligations) if not closes_at_once(checker, o.goal)]
    try:
        for obligation in hard:
            goal = obligation.goal
            if goal.given:
                attack_exactly(checker, goal, {k: (low + high) / 2 for k, (low, high) in enumerate(goal.box)}, {})
        for obligation in hard:
            search.activity.append(f"working on the goal '{obligation.label}'")
            checker.check_time()
            goal = obligation.goal
            proof = (None if goal.given else quick_proof(checker, goal)) or prove_by_walls(checker, goal)
            if proof:
                proofs[obligation.label] = proof
            elif most is not None:
                proofs[obligation.label] = search.prove_goal(goal, most)
    except Disproved as false:
        raise FalseObligation(obligation, false.witness) from None
    proofs |= search.prove(o for o in hard if o.label not in proofs)
    return {label: proof for label, proof in proofs.items() if proof != DEFAULT_PROOF}
