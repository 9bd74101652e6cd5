"""Sweeps a constant across the value at which a random claim turns false, and judges each part."""

from fractions import Fraction

from .. import solver
from ..campaign import Wrong, main
from ..judge import Claim
from ..sources import with_a_knob
from ..writing import ask
from .prove import judge as judge_claim


def judge(case, table, parts, rng):
    spans = sorted(tuple(map(Fraction, part["ranges"]["knob"])) for part in parts)
    first, last = map(Fraction, case.data[table]["knob"])
    if [first, *(high for _, high in spans)] != [*(low for low, _ in spans), last]:
        raise Wrong(f"the parts {parts} do not tile the range: {case}")
    for part in parts:
        ends = part["ranges"]["knob"]
        yield f"sweep, part: {part['verdict']}"
        if part["verdict"] == "proved":
            yield from judge_claim(case.with_constant(table, "knob", ends), "proved", None, rng)
        elif part["verdict"] != "undecided":
            for value in ends:
                yield _confirm_false(case.with_constant(table, "knob", [value, value]), rng)


def _confirm_false(case, rng):
    """A part comes with no witness, so the oracle has to find its own."""
    claim = Claim(case)
    if claim.counterexample(claim.suspects(rng)):
        return "oracle: end of a false part confirmed"
    holds = solver.holds(claim)
    if holds:
        raise Wrong(f"a part is called false, but Z3 proves the claim at its end: {case}")
    return f"oracle: end of a false part {'not confirmed' if holds is None else 'confirmed'}"


def trial(rng):
    case, border = with_a_knob(rng)
    table = "family" if case.data["rate"] == "knob" else rng.choice(["family", "parameters"])
    if case.data.get("learning", {}).get("rule") in ("alternating", "extragradient", "optimistic", "lookahead"):
        table = "family"  # These rules copy a ranged parameter, and the sweep is over one name.
    ends = [f"{border * factor:.3f}" for factor in (rng.choice([0.3, 0.7]), rng.choice([1.3, 2]))]
    case = case.with_constant(table, "knob", ends)
    result = ask("sweep", case, over="knob", tolerance=rng.choice([0.25, 0.1]))
    yield f"sweep: {'with' if result.certificate else 'without'} a certificate"
    if result.certificate:
        yield from judge(case, table, result.parts, rng)


if __name__ == "__main__":
    main(trial, __doc__)
