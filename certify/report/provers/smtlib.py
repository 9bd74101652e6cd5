"""The negation of the kernel's obligations for a trapping claim, as one SMT-LIB query."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from certify.kernel.certificate import Theorem
from certify.kernel.claims.dynamics import is_flow
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.obligations import Obligation, distinct
from certify.kernel.claims.principles.subset import nonempty
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.theorems.phrases import named

from .printer import Form, Identifiers, Notation, Rank, in_ascii
from .supported import trapping_claim
from .transcript import Transcript, number

# A root of a higher degree is written with exp, since no solver could take it as a polynomial.
MAX_ROOT_DEGREE = 1000

_UNIT = parse("(x - low)/width")
_UNIT_OF_POSITIVE = parse("x/(1 + x)")

# A `let` keeps an operand from being written twice. Its names do not end in `_`, so they hide nothing.
FORMS = {
    **{operator: f"({operator} {{}} {{}})" for operator in "+-*/"},
    **{function: f"({function} {{}})" for function in ("exp", "sin", "cos")},
    "negate": "(- {})",
    "Abs": "(let ((u {})) (ite (< u 0.0) (- u) u))",
    "Max": "(let ((u {}) (v {})) (ite (< u v) v u))",
    "tanh": "(- 1.0 (/ 2.0 (+ 1.0 (exp (* 2.0 {})))))",
}


def smtlib(theorem: Theorem, proof: Mapping[str, Any]) -> str:
    """Solvers give 1/0 some value. That does no harm, since the domain conditions are among the obligations: where
    any operation is undefined, the innermost such one has true operands and its condition is false."""
    claim = trapping_claim(theorem.statement)
    claim.region.is_cut = proof.get("cut", False)
    body = _Query(claim.system).negation(list(distinct(_obligations(claim, proof))))
    notes = [
        "The negation of a trapping claim: `unsat` confirms the claim, and that the system is defined on the region.",
        f"Statement SHA-256: {theorem.statement.sha256}",
        f"The certificate's verdict is {theorem.finding.verdict}.",
        *_caveats(claim, proof),
    ]
    logic = "QF_NRA"
    if any(f"({function} " in body for function in ("exp", "sin", "cos")):
        logic = "ALL"
        notes.append("It needs a solver with exp, sin and cos, such as cvc5. Ignore any answer that follows an error.")
    return "".join(f"; {note}\n" for note in notes) + f"(set-logic {logic})\n{body}"


def _obligations(claim: Trapping, proof: Mapping[str, Any]) -> Iterator[Obligation]:
    if any(hint not in proof for hint in claim.invariance.hints):
        raise InputError(
            "a flow that may touch a curved boundary is confirmed only with a direction that points "
            "strictly inward, and this certificate holds none"
        )
    yield from claim.system.well_formed()
    yield from claim.invariance.obligations(Checker(), proof)
    if "inside" in proof:
        yield from nonempty(Checker(), claim.region, proof["inside"])


def _caveats(claim: Trapping, proof: Mapping[str, Any]) -> Iterator[str]:
    if claim.statement.constraints and "inside" not in proof:
        yield "The query does not ask whether the region is empty."
    if is_flow(claim.statement) and not claim.strict:
        yield "The query negates conditions that keep the flow in the region, so `sat` alone refutes nothing."


class _Query:
    """An inverse function is a new unknown with a property that exactly one real has. Outside the function's domain
    nothing is asserted, so these assertions can always be met and never cause an `unsat`."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.lines: list[str] = []
        self.unknowns: dict[tuple[str, str], str] = {}
        self.names = Identifiers()
        templates: dict[str, str | Callable[..., str]] = {
            **FORMS,
            "**": _power,
            "root": self.root,
            "power": self.real_power,
            "log": self.log,
            "atan": self.atan,
            "pi": self.pi,
        }
        forms = {operator: Form(template) for operator, template in templates.items()}
        # Always a decimal, since 1 is an integer and no real in some logics.
        self.write = Notation(self.names.__getitem__, lambda digits: (f"{digits}.0", Rank.ATOM), "{}", forms).write
        self.transcript = Transcript()
        for label in system.coordinate_of:
            self.declare(label)

    def declare(self, label: str) -> None:
        """Undoes the kernel's rescaling of a coordinate to [0, 1], which slows solvers down."""
        system, transcript, x = self.system, self.transcript, named(label)
        self.lines.append(f"(declare-fun {self.names[label]} () Real)")
        coordinate = system.graph.variable(system.coordinate_of[label])
        if label not in system.ends:
            transcript.declare(coordinate, _UNIT_OF_POSITIVE.substitute({"x": x}))
        elif label not in system.index:
            low, high = system.ends[label]
            scale, offset = system.graph.scaled_product([high - low, coordinate])
            for node, width in (coordinate, transcript.term(high - low)), (offset, number(scale)):
                transcript.declare(node, _UNIT.substitute({"x": x, "low": transcript.term(low), "width": width}))
        transcript.declare(system.names[label], x)

    def negation(self, obligations: list[Obligation]) -> str:
        self.define_parts([obligation.goal for obligation in obligations])
        box = [f"(assert {self.within(label)})" for label in self.system.coordinate_of]
        claims = [f" ; {in_ascii(each.label)}\n {self.implication(each.goal)}" for each in obligations]
        return "\n".join([*self.lines, *box, "(assert (not (and", *claims, ")))", "(check-sat)", ""])

    def define_parts(self, goals: list[Goal]) -> None:
        nodes = [end for ends in self.system.ends.values() for end in ends]
        for goal in goals:
            nodes += [goal.node, *(given.node for given in goal.given)]
        for node in nodes:
            self.transcript.term(node)
        for label, term in self.transcript.definitions.items():
            value = self.write(term)
            self.lines.append(f"(define-fun {self.names[label]} () Real {value})")

    def within(self, label: str) -> str:
        """Bounds that may be reversed still leave a point, at which the obligation on their order fails."""
        x = self.names[label]
        if label not in self.system.ends:
            return f"(> {x} 0.0)"
        low, high = map(self.value, self.system.ends[label])
        in_order = f"(<= {low} {x} {high})"
        return in_order if label in self.system.index else f"(or {in_order} (< {high} {low}))"

    def implication(self, goal: Goal) -> str:
        """What holds on the whole box has been asserted already."""
        premises = [self.sign(*given) for given in goal.given if given not in self.system.on_box.given]
        claim = self.sign(goal.node, ">" if goal.strict else ">=")
        if premises:
            claim = f"(=> {' '.join(premises)} {claim})"
        # The `let` repeats the equation. It keeps a face's polynomials out of Z3's work on the other obligations.
        for x, end in self.faces(goal):
            claim = f"(=> (= {x} {end}) (let (({x} {end})) {claim}))"
        return claim

    def faces(self, goal: Goal) -> Iterator[tuple[str, str]]:
        """Each variable that the goal fixes, with its value. Its box is the whole box or one of the faces."""
        for label, index in self.system.coordinate_of.items():
            whole = self.system.on_box.box[index]
            if goal.box[index] != whole:
                side = [(end, end) for end in whole].index(goal.box[index])
                yield self.names[label], self.value(self.system.ends[label][side])

    def value(self, node: Node) -> str:
        return self.write(self.transcript.term(node))

    def sign(self, node: Node, relation: str) -> str:
        return f"({relation} {self.value(node)} 0.0)"

    def unknown(self, kind: str, condition: str) -> str:
        """The real `w` that meets `condition`."""
        if (kind, condition) not in self.unknowns:
            self.unknowns[kind, condition] = label = f"{kind}.{len(self.unknowns) + 1}"
            self.lines += [f"(declare-fun {label} () Real)", f"(assert (let ((w {label})) {condition}))"]
        return self.unknowns[kind, condition]

    def root(self, u: str, p: str, q: str) -> str:
        if Decimal(q) > MAX_ROOT_DEGREE:
            return self.real_power(u, f"(/ {p} {q})")
        root = self.unknown("root", f"(let ((u {u})) (=> (>= u 0.0) (and (>= w 0.0) (= {_power('w', q)} u))))")
        return _power(root, p)

    def log(self, u: str) -> str:
        return self.unknown("log", f"(let ((u {u})) (=> (> u 0.0) (= (exp w) u)))")

    def real_power(self, u: str, v: str) -> str:
        return f"(ite (> {u} 0.0) (exp (* {v} {self.log(u)})) 0.0)"

    def atan(self, u: str) -> str:
        return self.unknown("atan", f"(and (< (- 2.0) w) (< w 2.0) (> (cos w) 0.0) (= (sin w) (* {u} (cos w))))")

    def pi(self) -> str:
        return self.unknown("pi", "(and (< 3.0 w) (< w 4.0) (= (sin w) 0.0))")


def _power(base: str, exponent: str) -> str:
    """The standard has no power, and solvers disagree on theirs."""
    count = int(exponent.removesuffix(".0"))
    if count == 1:
        return base
    if count > 8:
        square = _power(_power("u", str(count // 2)), "2")
        product = f"(* {square} u)" if count % 2 else square
        return f"(let ((u {base})) {product})"
    if base.startswith("("):
        return f"(let ((u {base})) {_power('u', exponent)})"
    return f"(* {' '.join([base] * count)})"
