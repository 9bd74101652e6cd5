import json
import math
import operator
import random
import re
from contextlib import suppress
from functools import reduce
from itertools import permutations

import pytest

import certify
from certify.report.provers.smtlib import smtlib
from tests.paths import CASES
from tests.report.support import PARTIAL, VALUES, case, corpus, decided, problem

z3 = pytest.importorskip("z3")

UNIT = {"x": ["-1", "1"]}
POLYNOMIAL = [
    *(
        f"{path.parent.name}/{path.stem}"
        for folder in ("paper", "families")
        for path in (CASES / folder).glob("*.toml")
    ),
    *(f"traps/{name}" for name in "bound-rounded decimal-sum domain-hole integer-power negative-base".split()),
    *(f"traps/{name}" for name in "real-power-at-zero reserved-names sympy-erases-domain".split()),
    *(f"literature/{name}" for name in "henon-quadrilateral lorenz-ellipsoid strogatz-annulus".split()),
    *(f"literature/{name}" for name in "foschini-miljanic-fading van-der-pol-reversed-level".split()),
]


def solve(text, effort=0):
    solver = z3.SolverFor("QF_NRA", ctx=z3.Context())
    solver.set(rlimit=effort)
    solver.from_string(text)
    return str(solver.check())


def query(false_claim, proof=None):
    """The query for a statement that the kernel never accepted, as if it had."""
    return smtlib(case("paper/dirac-gan-0.03").theorem._replace(statement=false_claim.statement), proof or {})


@pytest.mark.parametrize("name", sorted(POLYNOMIAL))
def test_z3_agrees_with_the_verdict(name):
    result = case(name)
    assert solve(certify.export(result, "smtlib").text) == ("unsat" if result else "sat")


def test_z3_never_contradicts_a_stored_verdict():
    answers = []
    for result in corpus().values():
        with suppress(certify.InputError):
            if "QF_NRA" in (text := certify.export(result, "smtlib").text):
                answers.append(solve(text, 100_000))
                assert answers[-1] in ("unknown", "unsat" if result else "sat")
    assert min(answers.count("sat"), answers.count("unsat")) >= 5


@pytest.mark.parametrize("order", list(permutations("xyz")), ids="".join)
def test_z3_needs_little_work_for_a_curved_wall_in_any_order_of_the_variables(order):
    lorenz = case("literature/lorenz-ellipsoid")
    statement, proof = lorenz.theorem.statement, json.loads(lorenz.certificate)["proof"]
    reordered = statement.replace(dynamics={name: statement.data["dynamics"][name] for name in order})
    assert solve(smtlib(lorenz.theorem._replace(statement=reordered), proof), 100_000) == "unsat"


def test_z3_agrees_on_random_claims():
    generator, answers = random.Random(7), []
    terms = "x y x*y y**2 Abs(x-y) Max(x,y,0) 1/(y+2) 1/y sqrt(x+1) sqrt(y) a*x d".split()
    for _ in range(60):
        dynamics = {v: f"-{v} + {generator.randint(-9, 9)}/10*({generator.choice(terms)})" for v in "xy"}
        result = decided(
            dynamics,
            {"x": ["-1", "1"], "y": ["-1", "1"]},
            rate=generator.choice([None, "0.5", "1.5"]),
            strict=generator.random() < 0.7,
            parameters={"a": ["0", "1"]},
            definitions={"d": "x**2 + y**2"},
            constraints=generator.choice([[], ["x + y <= 1"], ["d <= 0.8"]]),
        )
        try:
            answer = solve(certify.export(result, "smtlib").text, 300_000)
        except certify.InputError as error:
            assert "no certificate" in str(error) or "direction" in str(error)
            continue
        assert answer in ("unknown", "unsat" if result else "sat"), result.theorem.statement.data
        answers.append(answer)
    assert min(answers.count("sat"), answers.count("unsat")) >= 10


FORMS = [
    *("({0}) + ({1})", "({0}) - ({1})", "({0})*({1})", "({0})/({1})", "({0})**2", "({0})**-1", "({0})**0", "0*({0})"),
    *("Abs({0})", "Max({0}, {1})", "Max({0}, {1}, {2})", "Min({0}, {1}, {2})", "sqrt({0})", "({0})**1.5"),
    *("({0})**n", "({0})**Max(n, 1)", "({0})**Abs(-1)", "({0})**(n/4)", "({0})**m"),
]


def random_expression(generator, depth):
    if depth == 0:
        return generator.choice(["x", "y", "x", "x + 1", "y + 2", "n", "0.5"])
    operands = [random_expression(generator, generator.randrange(depth)) for _ in range(3)]
    return generator.choice(FORMS).format(*operands)


def test_z3_agrees_on_random_expressions():
    generator, answers = random.Random(11), []
    for _ in range(80):
        term = random_expression(generator, 2)
        in_constraint = generator.random() < 0.4
        try:
            result = decided(
                {"x": "-x" if in_constraint else f"({term})/4 - x", "y": "-y"},
                {"x": ["-1", "1"], "y": generator.choice([["-1", "1"], ["-sqrt(2)", "1"]])},
                rate=generator.choice([None, None, "0.5"]),
                strict=in_constraint or generator.random() < 0.6,
                parameters={"n": "2", "m": "Max(1, 2)"},
                constraints=[f"x**2 + y**2 + ({term})/8 <= 0.9"] if in_constraint else [],
                timeout=1,  # the few claims with no margin stay undecided
            )
        except certify.InputError as error:
            assert "undefined" in str(error) or "empty" in str(error)
            continue
        if result.certificate:
            answers.append(solve(certify.export(result, "smtlib").text, 300_000))
            assert answers[-1] in ("unknown", "unsat" if result else "sat"), result.theorem.statement.data
    assert min(answers.count("sat"), answers.count("unsat")) >= 15


def test_arguments_of_max_are_taken_from_the_left():
    region = {"x": ["-3", "3"], "y": ["-3", "3"]}
    result = decided({"x": "-x", "y": "-y"}, region, constraints=["Max(x**2 + y**2, x, y) <= 4"])
    assert result.verdict == "proved"
    assert solve(certify.export(result, "smtlib").text) == "unsat"


@pytest.mark.parametrize(
    "false_claim",
    [
        problem({"x": "0*(1/x) - x"}, UNIT),
        problem({"x": "0*x**-2 - x"}, UNIT, rate="0.5"),
        problem({"x": "sqrt(x)**0 - 2*x"}, UNIT),
        problem({"x": "0*d - x"}, UNIT, definitions={"d": "sqrt(-1 - x**2)"}),
        problem({"x": "-x"}, {"x": ["sqrt(2)", "-1"]}),
        problem({"x": "-x"}, {"x": ["-sqrt(a)", "1"]}, family={"a": ["-2", "-1"]}),
        problem({"x": "1"}, UNIT, family={"a": ["sqrt(2)", "1"]}),
        problem({"x": "1"}, UNIT, parameters={"a": ["sqrt(2)", "1"]}),
        problem({"x": "x"}, UNIT, rate="-sqrt(0.5)"),
        problem({"x": "-x"}, UNIT, rate="a", family={"a": "positive"}),
        problem({"x": "-x"}, UNIT, constraints=["0*sqrt(x + 0.5) + x**2 <= 0.1"]),
        problem({"x": "sqrt(-x)"}, {"x": ["-1", "0"]}, strict=False),
        problem({"x": "2*x"}, UNIT, form="map"),
        problem({"x": "x**Max(n, 1)/10 - x"}, UNIT, parameters={"n": "2"}),
        problem({"x": "x**Abs(2)/10 - x"}, UNIT),
    ],
)
def test_totality_and_empty_ranges_never_give_unsat(false_claim):
    assert solve(query(false_claim)) == "sat"


def test_hints_are_checked_and_not_believed():
    empty = problem({"x": "1"}, UNIT, constraints=["x >= 2"])
    assert solve(query(empty, {"inside": {"x": "2"}})) == "sat"
    degenerate = problem({"x": "1"}, UNIT, strict=False, constraints=["x**3 <= 0"])
    assert solve(query(degenerate, {"inside": {"x": "0"}, "direction": {"x": "-x - 0.5"}})) == "sat"
    with pytest.raises(certify.InputError, match="direction"):
        query(degenerate)


def test_names_stay_apart_from_keywords_and_each_other():
    names = ["let", "u", "w", "and", "theta", "θ", "thη", "F_u", "u_", "Real"]
    dynamics = {name: f"{k} + 0*Abs(u) + 0*sqrt(w) - {name}" for k, name in enumerate(names)}
    result = decided(dynamics, {name: [f"{k} - 0.1", f"{k} + 0.1"] for k, name in enumerate(names)}, name="a\n(exit)")
    text = certify.export(result, "smtlib").text
    assert text.isascii() and "exit" not in text
    assert len(set(re.findall(r"declare-fun (\w+_) ", text))) == len(names)
    assert solve(text) == "unsat"


OPERATIONS = {
    "+": lambda *x: sum(x),
    "-": lambda x, y=None: -x if y is None else x - y,
    "*": lambda *x: reduce(operator.mul, x),
    "=": lambda x, y: abs(x - y) < 1e-12,
    "=>": lambda x, y: y or not x,
    "and": lambda *x: all(x),
    "ite": lambda test, x, y: x if test else y,
    **{"/": operator.truediv, "<": operator.lt, ">": operator.gt, ">=": operator.ge},
    **{"exp": math.exp, "sin": math.sin, "cos": math.cos},
}


def read(tokens):
    return list(iter(lambda: read(tokens), ")")) if (token := next(tokens)) == "(" else token


def evaluate(form, values):
    if isinstance(form, str):
        return values[form] if form in values else float(form)
    if form[0] == "let":
        return evaluate(form[2], values | {name: evaluate(value, values) for name, value in form[1]})
    return OPERATIONS[form[0]](*(evaluate(part, values) for part in form[1:]))


@pytest.mark.parametrize("text", VALUES)
def test_each_operation_has_its_value(text):
    """Z3 has no exp, so the query is evaluated here. Exactly one candidate must meet each auxiliary assertion."""
    candidates = [math.log(0.3), math.log(2), VALUES["softplus(0.3)"], 0.3**0.5, 0.3 ** (1 / 3), 2**0.5, 0, math.pi]
    candidates += [-(2**0.5), math.atan(-3), math.atan(-3) + math.pi, 2 * math.pi, math.log(10), 0.5**0.5]
    bounds = [repr(VALUES[text] - 1e-9), repr(VALUES[text] + 1e-9)]
    exported = certify.export(decided({"x": text}, {"x": bounds}, form="map"), "smtlib").text
    commands = read(iter(re.findall(r"[()]|[^()\s]+", "(" + re.sub(";.*", "", exported) + ")")))
    *auxiliary, _, negation = (command[1] for command in commands if command[0] == "assert")
    values = {}
    for assertion in auxiliary:
        unknown = assertion[1][0][1]
        (values[unknown],) = (c for c in candidates if evaluate(assertion, values | {unknown: c}))
    assert evaluate(negation[1], values) is True


def test_a_derivative_holds_the_last_share_fixed():
    assert solve(query(problem(region={"x": ["0.49", "0.51"]}, **PARTIAL))) == "unsat"
    assert solve(query(problem(region={"x": ["0.5", "0.51"]}, **PARTIAL))) == "sat"


def test_a_root_of_high_degree_is_lipschitz_at_zero():
    result = decided({"x": "-x**1.0001"}, {"x": ["0", "1"]}, strict=False)
    assert result.verdict == "proved"
    text = certify.export(result, "smtlib").text
    assert "; defined dynamics.x #1\n (>= x_ 0.0)\n" in text
    assert "\n (> x_ 0.0)\n" not in text


def test_shared_parts_are_written_once():
    definitions = {"d0": "x"} | {f"d{k + 1}": f"Max(d{k}/2, d{k}/3)" for k in range(40)}
    text = certify.export(decided({"x": "d40 - x"}, UNIT, rate="0.5", definitions=definitions), "smtlib").text
    assert len(text) < 100_000
    assert solve(text) == "unsat"


def test_refusals_give_the_reason():
    with pytest.raises(certify.InputError, match="no erf"):
        certify.export(decided({"x": "-erf(x)"}, UNIT), "smtlib")


def test_a_constraint_that_is_defined_only_within_another():
    cuts = ["x + y <= 1", "sqrt(1 - x - y) <= 2"]
    result = certify.prove(certify.Problem(map={"x": 0.25, "y": 0.25}, region=[(0, 1)] * 2, constraints=cuts), jobs=1)
    assert result and solve(certify.export(result, "smtlib").text) == "unsat"
