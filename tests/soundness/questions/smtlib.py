"""Exports random theorems and refutations to SMT-LIB. Z3 must not contradict one that the oracle has judged."""

from fractions import Fraction

import z3

import certify

from ..campaign import Wrong, main
from ..cases import Case, tables
from ..oracle import evaluate, real
from ..solver import satisfiable
from ..sources import any_case
from ..writing import ask
from .prove import judge

# Each rises on [1/2, 2], and has a spelling that a translation could misread.
RISING = [
    *("x**Max(n, 1)", "x**Min(n, 3)", "x**Abs(n)", "x**(n + 1)", "x**1.0001", "x**1.5", "x**(1/3)", "2 - x**-1"),
    *("Max(x, 1, x**2)", "Min(3*x, 5, x + 1)", "sqrt(x)", "Abs(-x)", "3 - 1/x/2", "4 - -x**2", "x**2**2", "x - 1 - -2"),
]


def tight_operator(rng):
    """The map only just keeps, or only just leaves, the upper bound."""
    term, n = rng.choice(RISING), rng.choice(["2", "3", "1/2"])
    top = Fraction(str(real(evaluate(term, {"x": Fraction(2), "n": n})))[:14])
    room = rng.choice([1, 1, -1]) * Fraction(1, rng.choice([10, 10**6]))
    data = tables({"x": ("0.5", 2)}, map={"x": f"2 + ({term} - {top})/100 - ({room})"}, parameters={"n": n})
    return Case("tight operator", data, [{"x": Fraction(2)}])


def edge_of_a_domain(rng):
    """The map stays well inside, so the verdict turns on whether the operator is defined at 0 or below it."""
    low, term = rng.choice(["-0.5", "0"]), rng.choice(RISING)
    data = tables({"x": (low, 1)}, map={"x": f"1/2 + ({term})/100"}, parameters={"n": rng.choice(["2", "3"])})
    return Case("edge of a domain", data, [{"x": low}, {"x": "0"}])


def idle_branches(rng):
    """Only one argument of the Max is active on the boundary. The others tie with each other somewhere on it."""
    arguments = ", ".join(rng.sample(["x**2 + y**2", "x", "y"], 3))
    field = {"x": f"-x + {rng.choice([0, 1, 3])}*y", "y": "-y"}
    data = tables(dict.fromkeys("xy", (-3, 3)), dynamics=field, constraints=[f"Max({arguments}) <= 4"])
    return Case("idle branches", data)


def trial(rng):
    case = rng.choice([any_case, any_case, any_case, tight_operator, edge_of_a_domain, idle_branches])(rng)
    result = ask("prove", case)
    yield from judge(case, result.verdict, result.facts.get("witness"), rng)
    try:
        query = certify.export(result, "smtlib").text if result.certificate else ""
    except certify.InputError:
        query = ""
    if "(set-logic QF_NRA)" not in query:
        yield "smtlib: no query that Z3 reads"
        return
    fails = satisfiable(z3.parse_smt2_string(query), milliseconds=150)
    closed_flow = not case.data["strict"] and case.data["rate"] is None and "map" not in case.data
    if fails is None or (fails and result.verdict == "proved" and closed_flow):
        # The query of a closed flow is stronger than its claim, so `sat` says nothing.
        yield "smtlib: Z3 did not decide"
    elif fails == (result.verdict == "proved"):
        raise Wrong(f"{result.verdict}, but the exported query is {'sat' if fails else 'unsat'}: {case}")
    else:
        yield f"smtlib: Z3 agreed with {result.verdict}"


if __name__ == "__main__":
    main(trial, __doc__)
