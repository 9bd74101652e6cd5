"""Gives false statements the proofs of true neighbours, true ones their refutations, and both mutated proofs."""

import json
import random

from certify.kernel.certificate import verify
from certify.kernel.errors import Rejected

from .campaign import Wrong, main
from .certificates import certificate, proof_of
from .judge import Claim
from .edits import mutate
from .problems import any_margin, draw
from .questions.prove import judge
from .writing import ask, problem

MUTANTS = 6


def trial(rng):
    seed, margin = rng.random(), abs(any_margin(rng))
    cases = [draw(random.Random(seed), m) for m in (margin, rng.choice([-margin, 0 * margin]))]
    results = [ask("prove", case) for case in cases]
    proofs = [proof_of(result) for result in results if result.certificate]
    for case, result in zip(cases, results, strict=True):
        # A confirmed witness is as good as a planted one.
        false = bool(Claim(case).counterexample(case.planted))
        if result.verdict in ("refuted", "undefined"):
            false = "oracle: witness confirmed" in judge(case, str(result.verdict), result.witness, rng) or false
        statement = problem(case).statement.data
        for original in proofs:
            for k, proof in enumerate([original, *(mutate(rng, original) for _ in range(MUTANTS))]):
                offer = f"{'mutated' if k else 'valid'} {'proof' if original['verdict'] == 'proved' else 'witness'}"
                offer += " on a false statement" if false else " on another statement"
                try:
                    finding = verify(certificate(statement, proof)).finding
                except Rejected:
                    yield f"{offer}: rejected"
                    continue
                verdicts = {str(finding.verdict), str(result.verdict)}
                if (false and finding.verdict == "proved") or (
                    "proved" in verdicts and verdicts - {"proved", "undecided"}
                ):
                    raise Wrong(f"{finding.verdict} by {json.dumps(proof)}: {json.dumps(case.data)}")
                if finding.verdict != "proved":
                    list(judge(case, str(finding.verdict), finding.facts["witness"], rng))
                yield f"{offer}: accepted as {finding.verdict}"


if __name__ == "__main__":
    main(trial, __doc__)
