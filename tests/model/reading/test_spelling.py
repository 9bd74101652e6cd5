"""What researchers type by habit is answered with what to write."""

import pytest

import certify
from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import parse, parse_inequality
from certify.model.reading.spelling import advising


def refusal(read, text):
    with pytest.raises(InputError) as caught, advising():
        read(text, "here")
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("sum(x, y)", "write the terms out"),
        ("1 + pow(x, 2)", "write x**y"),
        ("ReLU(x)", "write Max(x, 0)"),
        ("sign(x)", "must be continuous"),
        ("x if x > 0 else 0", "must be continuous"),
        ("np.exp(x)", "leave out 'np.'"),
        ("2*math.pi", "leave out 'math.'"),
        ("x[0]", "as in x0"),
        ("|x|", "write Abs(x)"),
        ("x^{2}", "round brackets"),
        ("x²", "write powers with **"),
        ("0,5*x", "with a point"),
        ("log(x, 2)", "log(x)/log(b)"),
        ("log3(x)", "log(x)/log(3)"),
        ("sin x", "write sin(x)"),
        ("sin^2(x)", "sin(x)**2"),
        ("Exp(x)", "write exp"),
        ("sigmod(x)", "did you mean 'sigmoid'"),
        ("2x", "write '2*x'"),
        ("x(1 - x)", "write 'x*(...)'"),
        ("y = x + 1", "an expression alone"),
    ],
)
def test_advice_on_expressions(text, advice):
    assert advice in refusal(parse, text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("x <= 1 and y <= 1", "each inequality by itself"),
        ("(x <= 1) & (y <= 1)", "each inequality by itself"),
        ("0 <= x <= 1", "each inequality by itself"),
        ("x <= 1 or y <= 1", "with Min"),
        ("|x| <= 1", "write Abs(x)"),
        ("1 >= |x|", "write Abs(x)"),
        ("x < 1", "write <="),
        ("x => 1", "write >="),
        ("x + y == 1", "solve an equation"),
    ],
)
def test_advice_on_constraints(text, advice):
    assert advice in refusal(parse_inequality, text)


@pytest.mark.parametrize("text", ["x +", "(x", "x)", "Max(x)", ""])
def test_nothing_is_guessed(text):
    assert ";" not in refusal(parse, text)


def test_the_advice_reaches_each_way_of_giving_a_problem(tmp_path):
    path = tmp_path / "problem.toml"
    path.write_text('[dynamics]\nx = "relu(x)"\n[region]\nx = [0, 1]\n')
    for build in (
        lambda: certify.load(path),
        lambda: certify.Problem({"x": "relu(x)"}, {"x": (0, 1)}),
        lambda: certify.Game({"x": "relu(x)"}).problem(region={"x": (0, 1)}),
    ):
        with pytest.raises(InputError, match=r"write Max\(x, 0\)"):
            build()
