"""Decides random trapping problems, and judges each verdict."""

from .. import solver
from ..campaign import Wrong, main
from ..judge import Claim
from ..sources import any_case
from ..writing import ask


def judge(case, verdict, witness, rng):
    """Raises Wrong if the verdict is false. Yields a label for each way in which it was tested."""
    claim = Claim(case)
    if verdict in ("refuted", "undefined"):
        yield _confirm(case, claim.at_witness(witness), verdict, witness)
    elif verdict == "proved":
        if found := claim.counterexample(claim.suspects(rng)):
            raise Wrong(f"proved, but {found}: {case}")
        holds = solver.holds(claim)
        if holds is False:
            raise Wrong(f"proved, but Z3 has a counterexample: {case}")
        yield "oracle: proof confirmed by Z3" if holds else "oracle: proof tested at its worst points"


def _confirm(case, outcomes, verdict, witness):
    seen = []
    for outcome in outcomes:
        if outcome == {"refuted": "fails", "undefined": "undefined"}[verdict]:
            return "oracle: witness confirmed"
        seen.append(outcome)
    if "unsure" not in seen:
        raise Wrong(f"{verdict}, but at {witness} the oracle finds {seen}: {case}")
    return "oracle: witness within 1e-110 of the edge of a domain"


def trial(rng):
    case = any_case(rng)
    result = ask("prove", case)
    yield f"prove: {result.verdict}"
    yield f"prove, {case.kind}: {result.verdict}"
    yield from judge(case, result.verdict, result.facts.get("witness"), rng)


if __name__ == "__main__":
    main(trial, __doc__)
