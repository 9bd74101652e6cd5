"""SymPy input whose symbols assume a sign. Where that is false, what SymPy hands over is safer than what was typed."""

from dataclasses import replace
from fractions import Fraction

from .cases import Case, tables
from .problems import number

SQUARE = {"x": (-1, 1), "y": (-1, 1)}
SIGNS = {"positive": 1, "nonnegative": 1, "negative": -1, "nonpositive": -1}


def _in_dynamics(size):
    return tables(SQUARE, dynamics={"x": f"x*({size} - 1)", "y": "x/2 - y"}, rate="0.5")


def _in_a_definition(size):
    return tables(SQUARE, dynamics={"x": "x*(gain - 1)", "y": "-y"}, definitions={"gain": size})


def _in_a_bound(size):
    return tables({"x": (-1, f"1 + {size}/4")}, dynamics={"x": "x*(0.64*x**2 - 1)"})


def _in_a_constraint(size):
    return tables({"x": (-1, 3)}, dynamics={"x": "x*(0.64*x**2 - 1)"}, constraints=[f"x <= 1 + {size}/4"])


def _in_the_rate(size):
    return tables({"x": (-1, 1)}, dynamics={"x": "-x"}, rate=f"1.6 + 0.4*{size}")


def _in_a_payoff(size):
    payoffs = {"x": f"x**2*({size} - 1)", "y": "x*y - y**2"}
    return tables(SQUARE, payoffs=payoffs, learning={"rule": "gradient"}, rate="0.1")


def _in_an_array(size):
    arrays = [[[size, size], ["1", "1"]], [["0", "0"], ["0", "0"]]]
    game = {"arrays": arrays, "simplex": ["x1, x2", "y1, y2"], "learning": {"rule": "replicator"}}
    return tables({"x2": ("0.5", 1)}, **game, rate="0.2", strict=False)


def _in_an_option(size):
    learning = {"rule": "momentum", "momentum": f"0.15 + {size}/10"}
    return tables({"x": (-1, 1)}, losses={"x": "x**2/2"}, learning=learning, rate="0.5")


def _in_an_own_rule(size):
    return tables({"x": (-1, 1)}, losses={"x": "x**2/2"}, learning={"rule": "own", "formula": f"{{g}} + {size}*{{x}}"})


PLACES = [
    *(_in_dynamics, _in_a_definition, _in_a_bound, _in_a_constraint, _in_the_rate),
    *(_in_a_payoff, _in_an_array, _in_an_option, _in_an_own_rule),
]


def signed_constant(rng):
    """Each claim turns where `size`, which is the absolute value of a, is about 1."""
    assumption, place = rng.choice(list(SIGNS)), rng.choice(PLACES)
    true = rng.random() < 0.5
    value = SIGNS[assumption] * (1 if true else -1) * Fraction(rng.choice([5, 9, 10, 11, 15]), 10)
    case = Case(
        f"{'true' if true else 'false'} assumption{place.__name__.replace('_', ' ')}",
        place(rng.choice(["Abs(a)", "sqrt(a**2)", "Max(a, -a)"])),
        spelling="sympy",
        assumptions={"a": assumption},
        may_be_refused=not true,
    )
    ends = list(map(str, sorted([value, value / 2])))
    table, written = rng.choice([("parameters", str(value)), ("family", ends)])
    return case.with_constant(table, "a", written)


def signed_variable(rng):
    """The term in brackets is 0 for SymPy, and pushes outward where x < 0."""
    low = rng.choice(["0.25", "0", "-0.25", "-1"])
    field = f"1 - x - {rng.choice([1, 4])}*(Abs(x) - x)"
    own = {"losses": {"x": "(x - 1)**2/2"}, "learning": {"rule": "own", "formula": "{g} - 4*(Abs({x}) - {x})"}}
    kind, system = rng.choice([("dynamics", {"dynamics": {"x": field}}), ("an own rule", own)])
    case = Case(f"assumption on a variable in {kind}", tables({"x": (low, 2)}, **system, rate="0.5"))
    return _positive(case, rng, may_be_refused=low != "0.25")


def vouching_for_itself(rng):
    """SymPy drops the Abs, so that the constraint seems to show that x is positive."""
    low = rng.choice(["0.25", "-0.5", "-3"])
    data = tables({"x": (low, 3)}, dynamics={"x": "2 - x"}, constraints=["Abs(x) >= 1"], rate="0.5")
    return _positive(Case("assumption on a variable in a constraint", data), rng, may_be_refused=low != "0.25")


def look_ahead(rng):
    """x is positive on T, but the rule also takes the gradient at another point, where x may be negative."""
    if rng.random() < 0.5:
        rule, rate = "extragradient", str(number(rng, Fraction(3, 10), Fraction(11, 20), 10))
        region = {"x": (rng.choice(["0.4", "0.5"]), rng.choice(["3", "3.8", "4"]))}
        payoff = "x**2/2 - Abs(x)**3/3"
    else:
        rule, rate = "optimistic", "0.2"
        region = {"x": ("0.25", 4), "x_prev": (rng.choice(["-1", "-0.5", "0.1"]), "4.5")}
        payoff = f"-(x - 2)**2/2 + {rng.choice([1, 4])}*(x**3 - Abs(x)**3)"
    data = tables(region, payoffs={"x": payoff}, learning={"rule": rule}, rate=rate)
    return _positive(Case(f"assumption under {rule}", data), rng, may_be_refused=True)


def _positive(case, rng, may_be_refused):
    assumptions = {"x": rng.choice(["positive", "nonnegative"])}
    return replace(case, spelling="sympy", assumptions=assumptions, may_be_refused=may_be_refused)


KINDS = [signed_constant] * 5 + [signed_variable, vouching_for_itself, look_ahead]
