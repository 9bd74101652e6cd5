"""Random trapping problems on both sides of the border, each offered the proofs and witnesses of both."""

import json
import random

from ..campaign import Wrong
from ..certificates import ARITHMETICS, finding_on, proof_of
from ..edits import mutate
from ..judge import Claim
from ..problems import any_margin, draw
from ..questions.prove import judge
from ..writing import ask, problem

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
            noun = "proof" if original["verdict"] == "proved" else "witness"
            for k, proof in enumerate([original, *(mutate(rng, original) for _ in range(MUTANTS))]):
                offer = f"trapping, {'mutated' if k else 'valid'} {noun}"
                offer += " on a false statement" if false else " on another statement"
                if not (finding := finding_on(rng.choice(ARITHMETICS), statement, proof)):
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
