"""Goals from text, and exact comparisons with the oracle's numbers."""

from fractions import Fraction

from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import Rejected
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.goals.rules import replay
from tests.soundness.oracle import mp, real

SPACE = {"dynamics": dict.fromkeys("xyz", "0"), "region": {n: ["0", "1"] for n in "xyz"}, "claim": {"kind": "trapping"}}


def space():
    """A fresh system whose coordinates are x, y and z."""
    return System(Statement(SPACE))


def node(system, text):
    return system.lower("test", parse(text))


def rational(value):
    return fmpq(*Fraction(value).as_integer_ratio())


def box_of(ranges):
    return tuple(tuple(map(rational, ranges.get(name, (0, 1)))) for name in "xyz")


def goal(claim, given=(), **ranges):
    """`claim` and each of `given` read `f > 0`, `f >= 0` or `f = 0`. A range that is left out is [0, 1]."""
    system = space()

    def read(text):
        expression, relation, _ = text.rsplit(" ", 2)
        return node(system, expression), relation

    subject, relation = read(claim)
    return Goal(system, subject, relation == ">", box_of(ranges), tuple(Given(*read(text)) for text in given))


def rejection(target, steps):
    """Why the proof is rejected, or the empty string."""
    try:
        replay(Checker(), target, steps, "goal")
    except Rejected as error:
        return str(error)
    return ""


def ends(number):
    """The ends of a kernel number in the oracle's arithmetic. NaN says nothing, so it is the whole line."""
    if type(number) is fmpq:
        return (real(Fraction(int(number.p), int(number.q))),) * 2
    if not number.is_finite():
        return -mp.inf, mp.inf
    middle, radius = (mp.ldexp(*map(int, part.man_exp())) for part in (number.mid(), number.rad()))
    return middle - radius, middle + radius


def at_most(a, b, digits=140):
    """a <= b, up to the oracle's own rounding."""
    return a <= b or a - b <= mp.mpf(10) ** -digits * (1 + min(abs(a), abs(b)))
