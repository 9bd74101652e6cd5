"""Offers the proof of one member of a family for others, and judges whatever the kernel accepts.

A proof that is only copied seldom gets far, as the bounds of its goals no longer hold. So it is also *mended*: its
hints stay, and each obligation that the kernel derives from them is handed to the prover. Then only a false obligation
stands between the hints and a false theorem.
"""

import json
from itertools import islice
from types import SimpleNamespace
from unittest.mock import patch

import certify
from certify.kernel.claims.obligations import DEFAULT_PROOF
from certify.kernel.errors import Rejected
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.rules import replay
from certify.prover.obligations import Search
from certify.prover.outcomes import Disproved, Stuck

from ..campaign import Refused, Wrong
from ..certificates import ARITHMETICS, finding_on
from ..edits import mutate
from .family import restated

NEIGHBOURS, MUTANTS = 3, 3
WORK_FOR_A_GOAL = 60_000
LONGEST_FOR_MPMATH = 4000  # bytes; a longer proof can take it a minute
ANSWERS = "risk least greatest equilibria undecided contraction parts proved_rate refuted_rate safe_rates".split()
ANSWERS += "feasible equilibrium trap alarm conditions".split()


def replay_a_new_proof(checker, goal, _, label):
    try:
        replay(Checker(), goal, DEFAULT_PROOF, label)
        steps = DEFAULT_PROOF
    except Rejected:
        try:
            steps = Search(None).prove_goal(goal, WORK_FOR_A_GOAL)
        except (Disproved, Stuck):
            raise Rejected(f"{label}: no proof") from None
    replay(checker, goal, json.loads(json.dumps(steps)), label)


def mended(arithmetic, statement, hints):
    with patch("certify.kernel.claims.obligations.replay", replay_a_new_proof):
        return finding_on(arithmetic, statement, hints)


def hints_of(proof):
    """The proof without the proofs of its goals."""
    if isinstance(proof, dict):
        return {key: {} if key == "goals" else hints_of(value) for key, value in proof.items()}
    return list(map(hints_of, proof)) if isinstance(proof, list) else proof


def _mutated(rng, statement, proof):
    """Edits the proof and the answer, but not the question."""
    question = {key: value for key, value in statement["claim"].items() if key not in ANSWERS}
    answer = {key: value for key, value in statement["claim"].items() if key in ANSWERS}
    edited = mutate(rng, answer | {"proof": proof}, wild=0.03)
    proof = edited.pop("proof", {})
    return statement | {"claim": question | edited}, proof


def _offers(rng, statement, proof):
    """Each offer: how it was made, its statement and proof, and the finding or None."""
    is_long = len(json.dumps(proof)) > LONGEST_FOR_MPMATH
    arithmetics = [name for name in ARITHMETICS if not (is_long and name == "mpmath")]
    for arithmetic in arithmetics:
        yield f"copied, on {arithmetic}", statement, proof, finding_on(arithmetic, statement, proof)
    hints = hints_of(proof)
    yield "mended", statement, hints, mended(rng.choice(arithmetics), statement, hints)
    for _ in range(MUTANTS):
        edited = _mutated(rng, statement, proof)
        yield "mutated", *edited, finding_on(rng.choice(arithmetics), *edited)
        edited = _mutated(rng, statement, hints)
        yield "mutated and mended", *edited, mended(rng.choice(arithmetics), *edited)


def _answered(family, settings):
    """A statement, its proof, and their finding or None."""
    if family.hints:
        statement, proof = family.member(settings).statement.data, family.hints(SimpleNamespace(**settings))
        return statement, proof, mended("arb", statement, proof)
    if (result := family.ask(settings)).certificate is None:
        return None, None, None
    document = json.loads(result.certificate)
    return document["statement"], document["proof"], result.theorem.finding


def offer(name, family, rng, settings=None):
    settings = settings or {knob: rng.choice(values) for knob, values in family.knobs.items()}
    try:
        own_statement, own_proof, original = _answered(family, settings)
    except certify.InputError:
        raise Refused(f"family {name}: refused") from None
    if original is None:
        yield f"family {name}: undecided"
        return
    yield f"family {name}: {original.verdict}"
    for turned in [settings, *islice(family.falsifying(settings, original, rng), NEIGHBOURS)]:
        whose = "its own statement" if turned is settings else "a false neighbour"
        for how, statement, proof, finding in _offers(rng, restated(own_statement, turned), own_proof):
            if finding and not family.is_true(turned, finding):
                raise Wrong(f"{name}, {how}: {finding.verdict}, {finding.facts}: {json.dumps([statement, proof])}")
            if turned is settings and how.startswith("copied") and not (finding or family.hints):
                raise Wrong(f"{name}, {how}: a valid proof is rejected: {json.dumps([statement, proof])}")
            yield f"{whose}, {how}: {'accepted, and true' if finding else 'rejected'}"
