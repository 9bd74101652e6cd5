"""What to write in place of an expression that the kernel's parser refuses."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from certify.kernel.claims.statement import UnknownName
from certify.kernel.errors import InputError, quote, suggest
from certify.kernel.expressions.functions import TABLE
from certify.kernel.expressions.syntax import ALIASES, NAME, Unparsable

_RELATIONS = ("<=", ">=", "<", ">", "==", "=")
_MODULES = ("np", "numpy", "math", "sp", "sym", "sympy", "scipy", "torch", "jax", "jnp", "tf")
_NO_JUMPS = "a system must be continuous; for a kink write Max, Min or Abs, and for a steep step tanh(k*x)"


def _by_word(table: dict[str, str]) -> dict[str, str]:
    return {word: advice for words, advice in table.items() for word in words.split()}


_FOR_FUNCTION = _by_word(
    {
        "sum mean dot": "write the terms out, as in x1 + x2 + x3, or build the sum in Python",
        "prod product": "write the factors out, as in x1*x2*x3",
        "pow power": "write x**y",
        "square": "write x**2",
        "cbrt root": "write a power, as in x**(1/3), which needs x >= 0",
        "relu": "write Max(x, 0)",
        "clip clamp": "write Min(Max(x, low), high)",
        "maximum fmax": "write Max(x, y)",
        "minimum fmin": "write Min(x, y)",
        "fabs absolute": "write Abs(x)",
        "norm hypot": "write sqrt(x**2 + y**2)",
        "sign sgn heaviside step floor ceil ceiling round mod piecewise where if": _NO_JUMPS,
        "expit logistic": "write sigmoid(x)",
        "logit": "write log(x/(1 - x))",
        "softmax": "write each share out, as in exp(x)/(exp(x) + exp(y))",
        "logsumexp": "write log(exp(x) + exp(y))",
        "log1p": "write log(1 + x)",
        "expm1": "write exp(x) - 1",
        "exp2": "write 2**x",
        "erfc": "write 1 - erf(x)",
        "arctan": "write atan(x)",
        "atan2 arctan2": "write atan(y/x), where x > 0",
        "asin arcsin": "write 2*atan(x/(1 + sqrt(1 - x**2)))",
        "acos arccos": "write pi/2 - 2*atan(x/(1 + sqrt(1 - x**2)))",
        "asinh arcsinh": "write log(x + sqrt(x**2 + 1))",
        "acosh arccosh": "write log(x + sqrt(x**2 - 1))",
        "atanh arctanh": "write log((1 + x)/(1 - x))/2",
        "cot": "write cos(x)/sin(x)",
        "sec": "write 1/cos(x)",
        "csc": "write 1/sin(x)",
        "coth": "write 1/tanh(x)",
        "sech": "write 1/cosh(x)",
        "normal gaussian randn uniform rand random bernoulli": (
            'declare random noise under [noise], as in w = "normal(0, 0.1)", and use its name'
        ),
        "rational": "write a fraction, as in 1/3, which is exact",
    }
)
_FOR_TOKEN = _by_word(
    {
        "[ ]": "there are no lists or indices: give each entry a name, as in x0, and group with round brackets",
        "{ }": "group with round brackets, as in x**(n + 1)",
        "\\ $": "write plain text and not LaTeX, as in alpha*x/2",
        "% if else ?": _NO_JUMPS,
        "@": "write a product of matrices out, or build it with SymPy",
        "' \"": "leave out quotation marks and primes",
        "in ∈": 'write a range as x = [0, 1], or as inequalities, as in ["0 <= x", "x <= 1"]',
        "! ≠": "to leave a value out, write an inequality, as in x**2 > 0",
        "√": "write sqrt(x)",
        "#": "a comment goes outside the quotation marks",
    }
)
_FOR_NAME = _by_word(
    {
        "e E": "; write exp(1) for Euler's number",
        "positive inf oo": '; ranges are bounded, except that a constant in [family] may be "positive"',
        "t": "; only a schedule, which goes with [noise], may depend on the number of the step",
    }
)


@contextmanager
def advising() -> Iterator[None]:
    """Adds advice to a syntax error or an unknown name. Put it around the reading of a user's input."""
    try:
        yield
    except Unparsable as error:
        advice = _advice(error)
        raise InputError(f"{error}; {advice}" if advice else str(error)) from None
    except UnknownName as error:
        advice = _FOR_NAME.get(error.name) or suggest(error.name, error.declared)
        if not advice and str(error).startswith("claim.schedule"):
            advice = "; the number of the step is called t"
        raise InputError(f"{error}{advice}") from None


def _advice(error: Unparsable) -> str:
    before = error.tokens[error.at - 1] if error.at else ""
    token, after = [*error.tokens[error.at : error.at + 2], ""][:2]
    if token == "%" and before[-1:].isdigit() and not _starts_operand(after):
        return "write a percentage as a decimal, as in 0.999 for 99.9%"
    if token == "[" and error.at == 0:
        return "write a range or a list without quotes around it, as in [0, 1]"
    if token in _RELATIONS and error.at == 0:
        return 'write the number alone, or a whole inequality, as in constraints = ["x <= 1"]'
    if token in _FOR_TOKEN:
        return _FOR_TOKEN[token]
    if token == "." and before in _MODULES:
        return f"leave out {quote(before + '.')}, as in exp(x) and pi"
    if advice := _about_logic(error, token, after):
        return advice
    if token == "|":
        return "write Abs(x) for |x|"
    if token == ",":
        return _about_comma(before, after)
    if token.isdigit() and not token.isascii():
        return "write powers with **, as in x**2"
    if before == token == "/":
        return "divide with a single /"
    if before in TABLE or before in ALIASES:
        return f"write {before}(x)" if token not in ("**", "^") else f"write {before}(x)**2 for its square"
    if _ends_operand(before) and _starts_operand(token):
        return f"an operator is missing; to multiply, write {quote(before + '*' + token)}"
    if after == "(" and NAME.fullmatch(token):
        return _about_function(token)
    return ""


def _starts_operand(token: str) -> bool:
    return token == "(" or NAME.fullmatch(token) is not None or token[:1].isdigit()


def _ends_operand(token: str) -> bool:
    return token == ")" or token[-1:].isalnum()


def _about_logic(error: Unparsable, token: str, after: str) -> str:
    has_relation = any(earlier in _RELATIONS for earlier in error.tokens[: error.at])
    if not error.relations:
        return "give an expression alone, with no relation or left-hand side" if token in _RELATIONS else ""
    if token in ("and", "&") or (has_relation and token == "," and not after[:1].isdigit()):
        return 'give each inequality by itself, as in ["x <= 1", "y <= 1"]'
    if token == "or" or (has_relation and token == "|" and _ends_operand(error.tokens[error.at - 1])):
        union = ", or give each a table of its own, as in [[avoid]]" if "==" in error.relations else ""
        return f"join alternatives with Min, as in Min(x - 1, y - 1) <= 0{union}"
    if token not in _RELATIONS:
        return ""
    if has_relation:
        return 'give each inequality by itself, as in ["0 <= x", "x <= 1"]'
    if error.tokens[: error.at].count("(") > error.tokens[: error.at].count(")"):
        return "give each inequality by itself, with no brackets around it"
    if token == "=" and after in ("<", ">"):
        return f"write {after}="
    if token in ("<", ">"):
        return f"the region includes its boundary, so write {token}="
    if "==" in error.relations:
        return "write =="
    if "<" in error.relations:
        return "claim an equation as two inequalities, with <= and >="
    return "solve an equation for one variable, and substitute that"


def _about_comma(before: str, after: str) -> str:
    if before.isdigit() and after.isdigit():
        return "write decimals with a point, as in 0.5"
    return "only Min and Max take several arguments, and the logarithm to base b is log(x)/log(b)"


def _about_function(name: str) -> str:
    lowered = name.lower()
    spellings = {known.lower(): known for known in [*ALIASES, *TABLE]}
    if lowered in spellings:
        return f"write {spellings[lowered]}"
    if lowered in _FOR_FUNCTION:
        return _FOR_FUNCTION[lowered]
    if base := re.fullmatch(r"log_?([0-9]+)", lowered):
        return f"write log(x)/log({base[1]})"
    if close := get_close_matches(lowered, spellings, n=1, cutoff=0.85):
        return f"did you mean {quote(spellings[close[0]])}?"
    return f"to multiply, write {quote(name + '*(...)')}; the functions are {', '.join(sorted(TABLE, key=str.lower))}"
