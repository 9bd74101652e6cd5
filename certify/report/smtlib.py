"""The negation of a trapping claim, as one SMT-LIB query."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from certify.kernel.certificate import Theorem
from certify.kernel.errors import InputError

from .formula import Comparison, Formula, Implication
from .notation import Form, Identifiers, Notation, Piece, Rank

# A `let` keeps an operand from being written twice. Its names do not end in `_`, so they hide nothing.
ALGEBRAIC = {
    **{operator: f"({operator} {{}} {{}})" for operator in "+-*/"},
    "negate": "(- {})",
    "Abs": "(let ((u {})) (ite (< u 0.0) (- u) u))",
    "Min": "(let ((u {}) (v {})) (ite (< u v) u v))",
    "Max": "(let ((u {}) (v {})) (ite (< u v) v u))",
}
TRANSCENDENTAL = {
    **{function: f"({function} {{}})" for function in ("exp", "sin", "cos")},
    "tan": "(let ((u {})) (/ (sin u) (cos u)))",
    "tanh": "(- 1.0 (/ 2.0 (+ 1.0 (exp (* 2.0 {})))))",
    "sinh": "(let ((u {})) (/ (- (exp u) (exp (- u))) 2.0))",
    "cosh": "(let ((u {})) (/ (+ (exp u) (exp (- u))) 2.0))",
    "sigmoid": "(/ 1.0 (+ 1.0 (exp (- {}))))",
}
RELATIONS = {"<": "(< {} {})", "<=": "(<= {} {})", "=": "(= {} {})", "<>": "(not (= {} {}))"}


def smtlib(theorem: Theorem, proof: Mapping[str, Any]) -> str:
    formula, query = Formula(theorem, proof), _Query()
    for unknown in formula.unknowns:
        query.lines.append(f"(declare-fun {query.notation.name(unknown)} () Real)")
    for label in formula.used_definitions():
        value = query.notation.write(formula.definitions[label])
        query.lines.append(f"(define-fun {query.notation.name(label)} () Real {value})")
    claim = query.formula(formula.claim, " ")
    body = "\n".join([*query.lines, f"(assert (not\n{claim}))", "(check-sat)", ""])
    transcendental = any(f"({function} " in body for function in ("exp", "sin", "cos"))
    notes = [
        "The negation of a trapping claim: `unsat` confirms the claim, and that the system is defined on the region.",
        f"Statement SHA-256: {theorem.statement.sha256}",
        f"The certificate's verdict is {theorem.finding.verdict}.",
    ]
    if formula.slacks and "inside" not in proof:
        notes.append("The query does not ask whether the region is empty.")
    if formula.is_flow and not formula.strict:
        notes.append("The query negates conditions that keep the flow in the region, so `sat` alone refutes nothing.")
    if transcendental:
        notes.append("It needs a solver with exp, sin and cos, such as cvc5. Ignore any answer that follows an error.")
    return "".join(f"; {note}\n" for note in notes) + f"(set-logic {'ALL' if transcendental else 'QF_NRA'})\n{body}"


class _Query:
    """An inverse function is a new unknown with a property that exactly one real has. Outside the function's domain
    nothing is asserted, so these assertions can always be met and never cause an `unsat`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.unknowns: dict[tuple[str, str], str] = {}
        forms: dict[str, str | Callable[..., str]] = {
            **ALGEBRAIC,
            **TRANSCENDENTAL,
            "**": _power,
            "root": self.root,
            "real_power": self.real_power,
            "log": self.log,
            "softplus": lambda u: self.log(f"(+ 1.0 (exp {u}))"),
            "atan": self.atan,
            "pi": self.pi,
            "erf": _no_erf,
        }
        self.notation = Notation(Identifiers().__getitem__, _number, "{}", {k: Form(v) for k, v in forms.items()})

    def formula(self, item: Comparison | Implication, indent: str) -> str:
        if isinstance(item, Comparison):
            return indent + RELATIONS[item.relation].format(*map(self.notation.write, (item.left, item.right)))
        text = self.conjunction(item.show, indent + " " * bool(item.assume))
        if item.assume:
            text = f"{indent}(=>\n{self.conjunction([*item.assume], indent + ' ')}\n{text})"
        return f"{indent}; {item.meaning}\n{text}" if item.meaning else text

    def conjunction(self, items: list[Comparison | Implication], indent: str) -> str:
        if len(items) == 1:
            return self.formula(items[0], indent)
        return f"{indent}(and\n" + "\n".join(self.formula(item, indent + " ") for item in items) + ")"

    def unknown(self, kind: str, condition: str) -> str:
        """The real `w` that meets `condition`."""
        if (kind, condition) not in self.unknowns:
            self.unknowns[kind, condition] = label = f"{kind}.{len(self.unknowns) + 1}"
            self.lines += [f"(declare-fun {label} () Real)", f"(assert (let ((w {label})) {condition}))"]
        return self.unknowns[kind, condition]

    def root(self, u: str, p: str, q: str) -> str:
        return _power(
            self.unknown("root", f"(let ((u {u})) (=> (>= u 0.0) (and (>= w 0.0) (= {_power('w', q)} u))))"), p
        )

    def log(self, u: str) -> str:
        return self.unknown("log", f"(let ((u {u})) (=> (> u 0.0) (= (exp w) u)))")

    def real_power(self, u: str, v: str) -> str:
        return f"(ite (> {u} 0.0) (exp (* {v} {self.log(u)})) 0.0)"

    def atan(self, u: str) -> str:
        return self.unknown("atan", f"(and (< (- 2.0) w) (< w 2.0) (> (cos w) 0.0) (= (sin w) (* {u} (cos w))))")

    def pi(self) -> str:
        return self.unknown("pi", "(and (< 3.0 w) (< w 4.0) (= (sin w) 0.0))")


def _number(text: str) -> Piece:
    """Always a decimal, since 1 is an integer and no real in some logics."""
    digits, _, exponent = text.partition("e")
    digits += ".0" * ("." not in digits)
    if exponent:
        digits = f"({'/' if int(exponent) < 0 else '*'} {digits} 1{'0' * abs(int(exponent))}.0)"
    return digits, Rank.ATOM


def _power(base: str, exponent: str) -> str:
    """The standard has no power, and solvers disagree on theirs."""
    count = int(exponent.removesuffix(".0"))
    if count < 2:
        return base if count else "1.0"
    if count > 8:
        return f"(let ((u {base})) (* {_power(_power('u', str(count // 2)), '2')} {'u' if count % 2 else '1.0'}))"
    return f"(let ((u {base})) (*{' u' * count}))" if base.startswith("(") else f"(*{f' {base}' * count})"


def _no_erf(_: str) -> NoReturn:
    raise InputError("SMT solvers have no erf")
