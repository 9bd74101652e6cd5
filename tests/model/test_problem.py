import random
from decimal import Decimal
from fractions import Fraction

import flint
import numpy as np
import pytest
import sympy as sp

import certify
from certify import InputError, Problem
from certify.kernel.bounds.program import Program
from certify.kernel.claims.system import System
from certify.kernel.expressions.arithmetic import Balls
from certify.model.reading.tables import expression_text

x, y = sp.symbols("x y")
p, q = sp.symbols("p q", positive=True)


def value_at(expression, point):
    """The kernel's value of what it was given."""
    problem = Problem({x: expression, y: 0}, {x: (point[0],) * 2, y: (point[1],) * 2})
    system, balls = System(problem.statement), Balls(200)
    balls.activate()
    return float(Program([system.field["x"]]).enclose(balls, system.on_box.box)[0][0])


def test_dicts_lists_and_matrices_give_one_statement():
    field, box = [-x + y / 2, -y], [(-1, 1), (0, 2)]
    problems = [
        Problem({x: field[0], y: field[1]}, {x: box[0], "y": box[1]}),
        Problem(field, box, variables="x, y"),
        Problem(sp.Matrix(field), sp.Matrix(box), variables=sp.Matrix([x, y])),
        Problem(sp.ImmutableMatrix(field), np.array(box), variables=(x, y)),
        Problem(np.array(field), certify.Box(x=box[0]) * certify.Box({y: box[1]}), variables=["x", "y"]),
    ]
    assert len({problem.statement.sha256 for problem in problems}) == 1
    assert problems[0].statement.data["dynamics"]["y"] == "-y"


@pytest.mark.parametrize(
    ("number", "text"),
    [
        *[(kind("0.1"), "0.1") for kind in (float, str, Decimal, np.float64, np.float32, np.float16, sp.Float)],
        (np.longdouble("0.1"), "0.1"),
        (sp.Float("0.1", 40), "0.1"),
        (sp.sympify(np.float32(0.1)), "0.1"),
        (sp.Float("-1e-400"), "-1e-400"),
        (0.1 + 0.2, "0.30000000000000004"),
        (sp.Float(0.1 + 0.2), "0.30000000000000004"),
        (Fraction(-8, 3), "-8/3"),
        (sp.Rational(-8, 3), "-8/3"),
        (np.int8(-7), "-7"),
        (Decimal("1E+3"), "1000"),
    ],
)
def test_numbers_are_exact_or_their_shortest_decimal(number, text):
    assert Problem({"x": "a"}, {"x": (0, 1)}, parameters={"a": number}).statement.data["parameters"]["a"] == text


def test_random_expressions_keep_their_value():
    rng = random.Random(1)
    unary = [sp.sin, sp.cos, sp.tanh, sp.atan, sp.erf, sp.erfc, sp.asinh, sp.sech, sp.cot, sp.sec, sp.csc, sp.coth]
    unary += [lambda a: -a, lambda a: a**-2, lambda a: 1 / a, lambda a: sp.atanh(a / (2 + a**2)), lambda a: sp.csch(a)]
    unary += [lambda a, k=k: (1 + a**2) ** k for k in (sp.S.Half, -sp.S.Half, sp.Rational(-2, 3), -0.25, -y, sp.pi)]
    binary = [sp.Add, sp.Mul, lambda a, b: a - b, lambda a, b: a / b, lambda a, b: -3 * a * b / 7]

    def grow(depth):
        if depth == 0:
            return rng.choice([x, y, x * sp.E, y - sp.pi, x + sp.Rational(2, 3), -0.5 * y])
        return (
            rng.choice(unary)(grow(depth - 1)) if rng.random() < 0.5 else rng.choice(binary)(grow(depth - 1), grow(0))
        )

    point = Fraction(3, 7), Fraction(5, 11)
    expressions = [e for e in (grow(3) for _ in range(120)) if not e.has(sp.zoo, sp.nan)]
    expressions += [sp.Abs(sp.exp(x)), sp.tan(x + sp.pi / 2), sp.Max(x, y, -1) - sp.Min(x, y), sp.log(x, 2), 2 ** (-x)]
    for expression in expressions:
        expected = float(expression.evalf(30, subs=dict(zip((x, y), map(sp.Rational, point), strict=True))))
        assert value_at(expression, point) == pytest.approx(expected, rel=1e-9), expression


def test_unevaluated_expressions_keep_their_poles():
    field = sp.Mul(-x, x, sp.Pow(x, -1), evaluate=False)
    assert certify.prove(Problem({x: field}, {x: (-1, 1)})).verdict == "undefined"


def test_deep_nesting_becomes_definitions():
    expression, expected = x, 0.5
    for _ in range(1500):
        expression = sp.Add(sp.Mul(expression, x, evaluate=False), 1, evaluate=False)
        expected = expected / 2 + 1
    assert value_at(expression, (0.5, 0)) == pytest.approx(expected)


def test_shared_parts_become_definitions_with_fresh_names():
    expression = x
    for _ in range(60):
        expression = sp.Add(sp.sin(expression, evaluate=False), sp.cos(expression, evaluate=False), evaluate=False)
    problem = Problem({x: expression}, {x: (0, 1)}, definitions={"part1": "7"})
    assert len(problem.to_toml()) < 5000
    assert problem.statement.data["definitions"]["part1"] == "7"
    with pytest.raises(InputError, match="limit"):
        expression_text(expression, "here")


def test_a_total_that_many_agents_share_is_written_once():
    agents = sp.symbols("a:200")
    total = sp.Add(*agents)
    problem = Problem({a: a / total - a for a in agents}, dict.fromkeys(agents, (1, 2)))
    assert len(problem.statement.definitions) == 1 and len(problem.to_toml()) < 12_000


def test_names_that_sympy_reserves_are_ordinary():
    names = sp.symbols("I E S lambda gamma")
    problem = Problem({x: sp.Add(*names) + sp.E}, {x: (0, 1)}, parameters=dict.fromkeys(names, 1))
    assert problem.statement.field["x"].names() == {"I", "E", "S", "lambda", "gamma"}
    assert "exp(1)" in problem.to_toml()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dynamics": {x: sp.Symbol("x", real=True)}}, "dynamics.x: two different symbols"),
        ({"dynamics": {x: sp.Symbol("x+1")}}, "cannot be called"),
        ({"dynamics": {x: sp.Symbol("pi")}}, "cannot be called"),
        ({"dynamics": {x: y}}, "unknown name 'y'"),
        ({"dynamics": {x: sp.sqrt(-2) * x}}, "imaginary"),
        ({"dynamics": {x: x / 0}}, "zoo"),
        ({"dynamics": {x: sp.nan}}, "nan"),
        ({"dynamics": {x: sp.sign(x)}}, "'sign'"),
        ({"dynamics": {x: sp.Piecewise((x, x > 0), (0, True))}}, "'Piecewise'"),
        ({"dynamics": {x: sp.Derivative(x**2, x)}}, r"unevaluated Derivative; call \.doit"),
        ({"dynamics": {x: sp.Function("exp")(x)}}, "not supported"),
        ({"dynamics": {x: sp.Integer(10) ** 5000}}, "limit"),
        ({"dynamics": {x: sp.Float(10) ** 10**9}}, "limit"),
        ({"dynamics": {x: lambda x: -x}}, "dynamics.x.*function"),
        ({"dynamics": {x: 1j}}, "complex"),
        ({"dynamics": {x: x <= 1}}, "dynamics.x"),
        ({"dynamics": {x: -x, "x": x}}, "twice"),
        ({"dynamics": {x + 1: x}}, "name"),
        ({"dynamics": [-x]}, "variables="),
        ({"dynamics": [-x], "variables": [x, y]}, "1 entries for 2 variables"),
        ({"dynamics": [-x, x], "variables": [x, x]}, "twice"),
        ({"dynamics": [-x, y], "variables": {x, y}}, "variables"),
        ({"dynamics": None, "rate": 1}, "exactly one"),
        ({"map": {x: x}}, "not both"),
        ({"region": None}, "'x' has no bounds"),
        ({"region": {x: (0, float("inf"))}}, "finite"),
        ({"region": {x: (0, sp.oo)}}, "finite"),
        ({"region": {x: {0, 1}}}, "region.x"),
        ({"rate": True}, "claim.rate"),
        ({"rate": np.float32("nan")}, "claim.rate"),
        ({"rate": -0.1}, "positive"),
        ({"region": {x: (0, None)}}, "write a constraint"),
        ({"strict": "no"}, "claim.strict"),
        ({"noise": 0.1}, "give a parameter a range"),
        ({"parameters": [1]}, "parameters"),
        ({"constraints": [x == 1]}, "just False"),
        ({"constraints": p >= 0}, "just True"),
        ({"constraints": [np.True_]}, "just True"),
        ({"constraints": [x < 1]}, "<= or >="),
        ({"constraints": [sp.Eq(x, 1)]}, "<= or >="),
        ({"constraints": [(x <= 0) | (x >= 1)]}, "for a union"),
        ({"constraints": [x]}, "<= or >="),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Problem(**{"dynamics": {x: -x}, "region": {x: (0, 1)}} | arguments)


def test_constraints_may_be_relationals_conjunctions_or_strings():
    problem = Problem({x: -x}, {x: (0, 1)}, constraints=[(x >= 0.1) & (x <= 0.9), "2*x ≤ 1"])
    assert sorted(problem.statement.data["constraints"]) == ["2*x <= 1", "x <= 0.9", "x >= 0.1"]


def symbol(**assumptions):
    return sp.Symbol("a", **assumptions)


@pytest.mark.parametrize(
    ("a", "table", "holds", "fails"),
    [
        (symbol(positive=True), "region", (1e-300, 1), (0, 1)),
        (symbol(nonnegative=True), "region", (0, 1), (-1e-300, 1)),
        (symbol(negative=True), "parameters", (-2, -1), (-1, 0)),
        (symbol(nonzero=True), "parameters", (-2, -1), (-1, 1)),
        (symbol(positive=True), "parameters", "pi - 3", "3 - pi"),
        (symbol(integer=True, positive=True), "parameters", 3, 2.5),
        (symbol(integer=True), "parameters", -3, (1, 2)),
        (symbol(positive=True), "family", "positive", (0, 1)),
        (symbol(positive=True), "definitions", "x**2 - x + 0.3", "x**2 - x + 0.25"),
    ],
)
def test_assumptions_are_checked(a, table, holds, fails):
    def build(value):
        if table == "region":
            return Problem({a: -a}, {a: value})
        return Problem({x: -a * x}, {x: (-1, 1)}, **{table: {a: value}})

    assert "a" in build(holds).statement.sections
    with pytest.raises(InputError, match=r"\.a: the SymPy symbol assumes"):
        build(fails)


def test_positivity_may_come_from_constraints_that_sympy_cannot_have_changed():
    for region in certify.Ellipsoid([p, q], center=2, radius=1.99), {"constraints": "(p-2)**2 + (q-2)**2 <= 1.99**2"}:
        assert Fraction(Problem({p: 2 - p, q: 2 - q}, region).statement.data["region"]["p"][0]) <= 0
    with pytest.raises(InputError, match="positive=True"):
        Problem({p: 2 - p, q: 2 - q}, certify.Ellipsoid([p, q], center=2, radius=2))
    with pytest.raises(InputError, match="positive=True"):
        Problem({p: -p}, {p: (-1, 1)}, constraints=["p >= -0.5"])
    with pytest.raises(InputError, match=r"parameters\.q"):
        Problem({x: -x}, certify.Ellipsoid([x], radius=sp.Abs(q)), parameters={"q": -1})


@pytest.mark.parametrize(
    "arguments",
    [
        {"region": {p: (-2, 2)}, "constraints": [sp.Abs(p) >= 1]},
        {"constraints": [sp.Abs(p) >= 1, sp.Abs(p) <= 2]},
        {"region": {p: (-2, 2)}, "constraints": ["size >= 1"], "definitions": {"size": sp.Abs(p)}},
    ],
)
def test_a_simplified_constraint_cannot_vouch_for_the_assumption_that_simplified_it(arguments):
    with pytest.raises(InputError, match="constraints that are strings"):
        Problem({p: 1.5 - p}, **arguments)


def test_bounds_vouch_for_an_assumption_next_to_any_constraints():
    assert certify.prove(Problem({p: 1.5 - p, x: -x}, {p: (1, 2)}, constraints=[x**2 <= 1, x + p <= 5]), jobs=1)


def test_ready_made_games_take_no_symbols():
    with pytest.raises(InputError, match="expected a number"):
        certify.power_control([[sp.Abs(sp.Symbol("x1", negative=True))]], 1)


def test_building_a_problem_keeps_the_callers_precision():
    with flint.ctx.workprec(200):
        Problem({x: -x}, constraints=["x**2 <= pi"])
        Problem({x: -p * x}, {x: (-1, 1)}, definitions={p: "x**2 - x + 0.3"})
        assert flint.ctx.prec == 200
