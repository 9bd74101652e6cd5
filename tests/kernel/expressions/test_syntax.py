"""Numbers and expressions mean what they say, and survive being printed."""

import random
from contextlib import suppress
from fractions import Fraction as Q

import pytest

import certify
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError
from certify.kernel.expressions.numbers import read_number, write_number
from certify.kernel.expressions.syntax import parse, parse_inequality
from tests.kernel.support import node, rational, space
from tests.soundness.certificates import statement
from tests.soundness.oracle import Unsure, evaluate, real
from tests.soundness.problems import POLYNOMIAL, TOTAL, expression


@pytest.mark.parametrize(
    "text", ["0", "-0", "0.1", ".5", "5.", "-1.5e-3", "1E+2", "007", "8/3", "-2/04", "1e-400", "0." + "3" * 500]
)
def test_numbers_are_exact(text):
    assert read_number(text) == rational(text)


@pytest.mark.parametrize(
    "text",
    [
        *("", ".", "-", "e5", "1e", "--1", "+1", " 1", "1 ", "1\n", "1 2", "1_0", "1,5", "0x10", "1\x002", "1 +/- 5"),
        *("nan", "inf", "1/0", "1/00", "1/-2", "1.5/2", "1/2/3", "١", "１", "1e4001", "1e-999999999", "1e" + "9" * 99),
        *(1, 0.5, True, None, ["1"], pytest.param("1" * 4001, id="long")),
    ],
)
def test_anything_else_is_not_a_number(text):
    with pytest.raises(InputError):
        read_number(text)


def test_written_numbers_read_back():
    rng = random.Random(0)
    for _ in range(2000):
        value = Q(rng.randint(-999, 999), rng.choice([1, 2, 3, 8, 125, 7000])) * Q(10) ** rng.randint(-30, 30)
        text = write_number(rational(value))
        assert Q(text) == value
        assert read_number(text) == rational(value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(("-2**2", -4), ("(-2)**2", 4), ("2**3**2", 512), ("2^3^2", 512), ("2^3+1", 9), ("2**-1*4", 2)),
        *(("8/4/2", 1), ("8/4*2", 4), ("8/(4*2)", 1), ("1-2-3", -4), ("1-(2-3)", 2), ("1--1", 2), ("2*-3**2", -18)),
        *(("-+-1", 1), ("6/-2/3", -1), ("0.1+0.2-0.3", 0), ("1e2-1", 99), ("8**(1/3)", 2), ("4**-0.5", "1/2")),
        *(("min(3, 1, 2)", 1), ("max(-3, -1)", -1), ("abs(-2)", 2), ("(-2)**-3", "-1/8"), ("0**0", 1)),
    ],
)
def test_precedence_and_folding(text, value):
    assert node(space(), text).rational == rational(value)
    assert node(space(), str(parse(text))).rational == rational(value)


@pytest.mark.parametrize(
    "text",
    [
        *("", " ", "x +", "* x", "x y", "2x", "x(2)", "(x", "x)", "()", "x ** ** 2", "x // 2", "x % 2", "1,5", "x!"),
        *("sin", "sin x", "sin()", "sin(x, y)", "Max(x)", "Max(x,)", "sinn(x)", "sign(x)", "pi(x)", "x.y", "x[0]"),
        *("x == y", "x <= y", "x and y", "x # + y", "x; y", "1.2.3", "1e99999", "x²", "٣", "х", "x\x00", "x\u200b"),
        *("__import__('os')", "lambda: 0", "'x'", 1, None, ["x"]),
        *(
            pytest.param(text, id=text[:6])
            for text in ("(" * 500 + "x" + ")" * 500, "-" * 500 + "x", "x**" * 500 + "x")
        ),
    ],
)
def test_bad_expressions_are_refused(text):
    with pytest.raises(InputError, match="somewhere"):
        parse(text, "somewhere")


@pytest.mark.parametrize("text", ["x", "x < 1", "x > 1", "x = 1", "x == 1", "x =< 1", "0 <= x <= 1", "<= 1", "x >="])
def test_bad_inequalities_are_refused(text):
    with pytest.raises(InputError, match="somewhere"):
        parse_inequality(text, "somewhere")


@pytest.mark.parametrize(("relation", "slack"), [("<=", 2), ("<", 2), (">=", -2), (">", -2), ("==", -2)])
def test_the_slack_of_each_relation(relation, slack):
    inequality = parse_inequality(f"1 {relation} 3", "somewhere", ("<=", ">=", "<", ">", "=="))
    assert node(space(), str(inequality.slack())).rational == slack


def test_printing_keeps_the_tree_and_the_meaning():
    """Without brackets in the forms, the meaning rests on precedence, and Python's parser is the judge of that."""
    rng, point = random.Random(0), {"x": Q(3, 7), "y": Q(-5, 11)}
    bare = ["{0} - {1}", "{0}*{1}", "-{0}", "{0}*-{1}", "{0}/3*{1}", "{0} - -{1}", "2**-tanh({0})", "({0})", "+{0}"]
    for _ in range(200):
        text = expression(rng, ["x", "y"], 3, bare * 3 + POLYNOMIAL + TOTAL)
        printed = str(parse(text))
        assert parse(printed) == parse(text)
        with suppress(Unsure):
            assert abs(real(evaluate(printed, point)) - real(evaluate(text, point))) < 1e-100


@pytest.mark.parametrize(
    "text",
    ["1000e4000", "0.001e-3997", "1" * 3999 + "e-3999", "1" * 3990 + "e20"],
    ids=lambda t: t[:12],
)
def test_what_is_read_near_a_limit_can_be_read_again_once_printed(text):
    try:
        term = parse(text)
    except InputError as error:
        assert any(word in str(error) for word in ("limit", "deep", "at most"))
    else:
        assert parse(str(term)) == term


BASE = statement({"x": (-1, 1)}, dynamics={"x": "-x"})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dynamics": {}}, "no variables"),
        ({"dynamics": {"x": "y"}}, "unknown name"),
        ({"dynamics": {"x": "_x"}}, "unknown name"),
        ({"dynamics": {"x": "1", "y": "1"}}, "missing"),
        ({"map": {"x": "x"}}, "only one"),
        ({"margin": "1"}, "unknown key"),
        ({"region": {"x": ["0", "1"], "y": ["0", "1"]}}, "unknown key"),
        ({"region": {"x": ["0"]}}, "two values"),
        ({"region": {"x": [0, 1]}}, "a string"),
        ({"region": {"x": ["1", "0"]}}, "reversed"),
        ({"region": {"x": ["0", "x"]}}, "cannot depend"),
        ({"parameters": {"x": "1"}}, "already declared"),
        ({"parameters": {"pi": "3"}}, "built-in"),
        ({"parameters": {"a b": "3"}}, "not a name"),
        ({"parameters": {"_1": "3"}}, "not a name"),
        ({"parameters": {"ο": "3"}}, "not a name"),
        ({"parameters": {"a": "x"}}, "cannot depend"),
        ({"parameters": {"w": ["0", "x"]}}, "cannot depend"),
        ({"parameters": {"w": ["1", "0"]}}, "reversed"),
        ({"definitions": {"a": "b", "b": "a"}}, "each other"),
        ({"definitions": {"a": "a"}}, "each other"),
        ({"family": {"a": ["0", "1"], "b": ["0", "a"]}}, "cannot depend"),
        ({"parameters": {"w": ["1", "2"]}, "region": {"x": ["0", "w"]}}, "cannot depend"),
        ({"parameters": {"w": ["1", "2"]}, "definitions": {"d": "w"}, "constraints": ["x <= d"]}, "cannot depend"),
        ({"parameters": {"w": ["1", "2"]}, "claim": BASE["claim"] | {"rate": "w"}}, "cannot depend"),
        ({"claim": BASE["claim"] | {"rate": "1 + x"}}, "cannot depend"),
        ({"dynamics": {"x": "9**9**9"}}, "limit"),
        ({"dynamics": {"x": "(9**1000)**1000"}}, "bits"),
    ],
)
def test_bad_statements_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        System(Statement(BASE | change))


def test_the_hash_ignores_spelling_and_nothing_else():
    base = Statement(BASE)
    assert Statement(base.data).data == base.data
    assert base.replace(dynamics={"x": " - (x)"}, region={"x": ["-1.0", "1e0"]}).sha256 == base.sha256
    others = [
        base.replace(dynamics={"x": "-x*1"}),
        base.replace(region={"x": ["-1", "1." + "0" * 40 + "1"]}),
        base.replace(constraints=["x <= 1"]),
        base.replace(constraints=["x >= 1"]),
        base.replace(claim=BASE["claim"] | {"strict": False}),
        base.replace(claim=BASE["claim"] | {"rate": "1"}),
        base.replace(parameters={"a": ["0", "1"]}),
        base.replace(family={"a": ["0", "1"]}),
        base.replace(family={"a": "positive"}),
    ]
    assert len({other.sha256 for other in [base, *others]}) == len(others) + 1


@pytest.mark.parametrize(("name", "base"), [("log2", 2), ("log10", 10)])
def test_logarithms_to_a_base(name, base):
    def verdict(low, high):
        return certify.prove(certify.Problem({"x": f"1 - {name}(x)"}, {"x": (low, high)}), jobs=1).verdict

    assert verdict(base - 1e-6, base + 1e-6) == "proved"
    assert verdict(base + 1e-6, base + 1) == "refuted"
    undefined = certify.Problem({"x": f"0*{name}(x) - x"}, {"x": (-1, 1)})
    assert certify.prove(undefined, jobs=1).verdict == "undefined"


def test_the_names_of_later_functions_can_still_be_declared():
    named = Statement(BASE | {"parameters": {"log2": "3"}, "definitions": {"log10": "2*log2"}})
    assert System(named).names["log10"].rational == 6
    assert named.sha256 == "925e514330ac8a3c143e1db36d4d7e354469e7048e463b81a3bdbd2c59542cef"  # as in 1.0.0
    assert parse("log2*log2(x)").names() == {"log2", "x"}
