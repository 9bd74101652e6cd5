"""Brackets the largest safe rate of random problems, and judges both ends and what is said of other rates."""

from fractions import Fraction

from ..campaign import Wrong, main
from ..learning import system_of
from ..sources import any_case
from ..writing import ask
from .prove import judge as judge_claim

FAR_APART = ["1e-9", "0.1", "1000"]


def judge(case, facts, tolerance, rng):
    def at(rate, verdict):
        return judge_claim(case.given(rate=str(rate)), verdict, facts.get("witness"), rng)

    if facts["verdict"] == "undefined":
        yield from at(1, "undefined")
    elif facts.get("safe_rates") in ("all", "none"):
        for rate in FAR_APART:
            yield from at(rate, "proved" if facts["safe_rates"] == "all" else "refuted")
    elif facts.get("safe_rates") == "bracketed":
        safe, unsafe = Fraction(facts["proved_rate"]), Fraction(facts["refuted_rate"])
        if not 0 < safe < unsafe <= safe * (1 + Fraction(tolerance)):
            raise Wrong(f"the bracket [{safe}, {unsafe}] misses the tolerance {tolerance}: {case}")
        yield from at(safe, "proved")
        yield from at(unsafe, "refuted")
        if facts["convex"]:
            yield from at(safe * Fraction(rng.randint(1, 9), 10), "proved")
            yield from at(unsafe * rng.choice([2, 100]), "refuted")


def trial(rng):
    case = any_case(rng)
    while "dynamics" not in system_of(case.data) or case.kind.endswith("in the rate"):
        case = any_case(rng)
    tolerance = rng.choice(["0.1", "0.01", "0.001"])
    facts = ask("rate", case, tolerance=float(tolerance)).to_json()
    yield f"rate: {facts['verdict']}"
    yield from judge(case, facts, tolerance, rng)


if __name__ == "__main__":
    main(trial, __doc__)
