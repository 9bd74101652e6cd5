import random
import re
from fractions import Fraction

import pytest

from certify.kernel.expressions.syntax import parse
from certify.kernel.theorems.phrases import between, formula, named, relation, symbol, words
from certify.report.tex.formulas import Typesetter
from certify.report.tex.layout import display, folded
from certify.report.tex.names import Names
from certify.report.tex.text import escape

from .support import problem

NAMES = "a b c psi u1 x1 x2 x3 x4 y1 y2 y3 y4 q_x1".split()


def typeset(slot, names=NAMES, displayed=True):
    statement = problem(dict.fromkeys(names, "0"), {name: ["0", "1"] for name in names}).statement
    return Typesetter(Names(statement, {}), escape, {}).phrase(words("{it}", it=slot), displayed)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1*log(x1) + (-0.2)*a - (-1)*b/1", r"\log(x_{1}) - 0.2 a + b"),
        ("(-a)**2 - (b**2)**3", "(-a)^{2} - (b^{2})^{3}"),
        ("a - (b - c) + (b - c)", "a - (b - c) + b - c"),
        ("0*log(a) + 1/b*c", r"0 \log(a) + \frac{c}{b}"),
        ("diff(u1, x1)*diff(diff(u1, a), b)", r"(\partial_{x_{1}} u_{1})\,\partial_{b} \partial_{a} u_{1}"),
        ("at(u1, a = b/2)", "[u_{1}]_{a = b/2}"),
        ("a - x1*y2 - x2*y3 - x3*y4", r"a - \sum_{j=1}^{3} x_{j} y_{j+1}"),
        ("(x1 + x2 + x3)*a", r"\Bigl(\sum_{j=1}^{3} x_{j}\Bigr) a"),
        ("x1 + x2 + x4 - y1 + y2 + y3", "x_{1} + x_{2} + x_{4} - y_{1} + y_{2} + y_{3}"),
        ("Max(x1, x2, x3, x4, q_x1)", r"\max(x_{1}, \dots, x_{4}, q_{x_{1}})"),
        ("0.0000711 + 25000000", r"7.11 \cdot 10^{-5} + 2.5 \cdot 10^{7}"),
    ],
)
def test_formulas(text, expected):
    assert typeset(parse(text)) == f"${expected}$"


@pytest.mark.parametrize(
    ("slot", "expected"),
    [
        (relation(symbol("F", named("psi")), "=", parse("-(a - b)*2")), r"$F_{\psi} = -(a - b) \cdot 2$"),
        (between(*map(parse, ["0", "a", "2.5e-20"])), r"$0 \le a \le 2.5 \cdot 10^{-20}$"),
        (words("{v} for {n}.", v=symbol("v", symbol("n"), symbol("x*"))), r"$v_{n}(\mathbf{z}^{\ast})$ for $n$."),
        ("x + y is a word", "x + y is a word"),
        ("a non-degenerate 95% of z_1", r"a non-degenerate 95\% of z\_1"),
    ],
)
def test_formulas_in_sentences(slot, expected):
    assert typeset(slot) == expected


def random_text(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "c", "1", "1", "2", "(-1)", "(-3)"])
    left, right = (random_text(rng, rng.randrange(depth)) for _ in range(2))
    shapes = ["({} + {})", "({} - {})", "({}*{})", "({}/{})", "{}*{}", "{}/{}", "(-{})", "({})**2"]
    return rng.choice(shapes).format(left, right)


def value(python):
    exact = re.sub(r"[0-9]+", r"Fraction(\g<0>)", python)
    names = {"a": Fraction(5, 7), "b": Fraction(-11, 3), "c": Fraction(13, 17), "Q": lambda p, q: p / q}
    try:
        return eval(exact, names | {"Fraction": Fraction})
    except ZeroDivisionError:
        return None


def as_python(tex):
    """A reader for whom factors side by side bind more tightly than a slash would read the same, or this fails."""
    text = re.sub(r"\\[Bb]igg?[lr]|\\allowbreak|[$ ]", "", tex).replace(r"\cdot", "*")
    text = re.sub(r"\\t?frac\{", "Q(", text).replace("}{", ",").replace("^{2}", "**2").replace("}", ")")
    text = re.sub(r"(?<=[abc0-9)])(?=[abc(Q])", "*", text)
    assert not re.search(r"/[abc0-9](\*\*2)?(/|\*(?!\*))", text), tex
    return text


@pytest.mark.parametrize("displayed", [True, False])
def test_tidying_keeps_the_value_and_the_domain(displayed):
    rng = random.Random(0)
    for _ in range(300):
        text = random_text(rng, 5)
        assert value(as_python(typeset(parse(text), "abc", displayed))) == value(text), text


def test_no_two_names_look_the_same():
    names = ["x1", "x_1", "x01", "eps", "epsilon", "ε", "psi", "ψ", "π1", "pi1", "a_b_c", "a__b", "ab", "αβ"]
    assert len({typeset(parse(f"2*{name}"), names) for name in [*names, "pi"]}) == len(names) + 1


def test_our_letters_give_way_to_the_users():
    ours = words("{T} {F} {G} {u} {x} {speed}", speed=formula("dx/dt"))
    assert typeset(ours, ["a", "b"], False) == r"$T$ $F$ $G$ $u$ $\mathbf{x}$ $\mathrm{d}\mathbf{x}/\mathrm{d}t$"
    assert typeset(ours, ["T", "F", "G1", "u", "x", "t"], False) == (
        r"$\mathcal{T}$ $\mathcal{F}$ $\mathcal{G}$ $\tilde{u}$ $\mathbf{z}$ $\mathrm{d}\mathbf{z}/\mathrm{d}\tilde{t}$"
    )


def test_rows_fold_only_where_they_follow_one_pattern():
    ring = [f"$x_{{{k}}} = 2 x_{{{(k + 1) % 5}}} + u_{{1}}$" for k in range(5)]
    assert list(folded(ring, "i")) == [r"$x_{i} = 2 x_{i+1} + u_{1} \quad (i = 0, \dots, 3)$", ring[-1]]
    uneven = [f"$x_{{{k}}} = {k}$" for k in range(5)]
    assert list(folded(uneven, "i")) == uneven


def test_only_equations_are_aligned():
    assert display([["a = 1", "b = 2"], ["c = 3"]], ".") == (True, "a &= 1, & b &= 2, \\\\\nc &= 3.")
    assert not display([[r"[u]_{a = b} \le 1"], ["c = 3"]], ".")[0]
