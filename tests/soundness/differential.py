"""Decides random problems and has an independent oracle judge each verdict."""

import json

from .campaign import Wrong, main
from .certificates import search
from .judge import Claim
from .problems import any_margin, draw

TIMEOUT = 0.25
SAMPLES = 6


def judge(case, verdict, witness, rng):
    """Raises Wrong if the verdict is false. Yields a label for each way in which it was tested."""
    claim = Claim(case.data)
    if verdict in ("refuted", "undefined"):
        outcomes = claim.at_witness(witness)
        confirmed = {"refuted": "fails", "undefined": "undefined"}[verdict] in outcomes
        if not confirmed and "unsure" not in outcomes:
            raise Wrong(f"{verdict}, but not at {witness}: {json.dumps(case.data)}")
        yield f"oracle: witness {'confirmed' if confirmed else 'within 1e-110 of the edge of a domain'}"
    elif verdict == "proved":
        if found := claim.counterexample([*case.planted, *(claim.sample(rng) for _ in range(SAMPLES))]):
            raise Wrong(f"proved, but {found}: {json.dumps(case.data)}")
        if case.polynomial:
            holds = claim.by_z3()
            if holds is False:
                raise Wrong(f"proved, but Z3 has a counterexample: {json.dumps(case.data)}")
            yield f"oracle: Z3 {'agreed' if holds else 'gave up'}"
    if verdict != "proved" and claim.counterexample(case.planted):
        yield f"planted violation: {verdict}"


def trial(rng):
    case = draw(rng, any_margin(rng))
    result = search(case.data, TIMEOUT)
    yield f"verdict: {result.verdict}"
    yield f"kind {case.kind}: {result.verdict}"
    yield from judge(case, str(result.verdict), result.facts.get("witness"), rng)


if __name__ == "__main__":
    main(trial, __doc__)
