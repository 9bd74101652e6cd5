"""A proved trapping claim as a Coq theorem, with a proof by Coq Interval along the certificate's partition."""

from collections.abc import Callable, Iterator, Mapping
from textwrap import fill
from typing import Any, NoReturn

from flint import fmpq

from certify.kernel.certificate import Theorem
from certify.kernel.claims.finding import Verdict
from certify.kernel.claims.system import DEFAULT_PROOF
from certify.kernel.claims.trapping import Trapping
from certify.kernel.errors import InputError, Rejected, quote
from certify.kernel.expressions.arithmetic import Arithmetic
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import apply

from .formula import Comparison, Formula, Implication
from .notation import INFIX, Form, Identifiers, Notation, Piece, Rank

# Written with the functions that Coq Interval knows.
HELPERS = {
    "tan": "(u : R) := sin u / cos u",
    "tanh": "(u : R) := 1 - 2 / (1 + exp (2 * u))",
    "sinh": "(u : R) := (exp u - exp (- u)) / 2",
    "cosh": "(u : R) := (exp u + exp (- u)) / 2",
    "sigmoid": "(u : R) := 1 / (1 + exp (- u))",
    "softplus": "(u : R) := ln (1 + exp u)",
    "Min": "(u v : R) := (u + v - Rabs (u - v)) / 2",
    "Max": "(u v : R) := (u + v + Rabs (u - v)) / 2",
}
LIBRARY = {"exp": "exp", "log": "ln", "sin": "sin", "cos": "cos", "atan": "atan", "Abs": "Rabs"}

# Each call of Interval has a fixed cost of many boxes, so below this depth it bisects by itself.
CUT_DEPTH = 2

PROOF_TOOLS = """\
Lemma cases (c a b x : R) (P : Prop) : a <= x <= b -> (a <= x <= c -> P) -> (c <= x <= b -> P) -> P.
Proof. intros H below above. destruct (Rle_dec x c); [apply below | apply above]; lra. Qed.

Ltac cut_at x c := match goal with H : _ <= x <= _ |- _ => apply (cases c _ _ _ _ H); clear H; intro H end.
Ltac parts := repeat match goal with |- _ /\\ _ => split end."""


def _root(base: str, p: str, q: str) -> str:
    return f"Rpower {base} ({p} / {q})" if q != "2" else f"sqrt {base}" + f" ^ {p}" * (p != "1")


def _no_erf(_: str) -> NoReturn:
    raise InputError("Coq Interval has no erf")


def _applied(template: str | Callable[..., str]) -> Form:
    return Form(template, Rank.POWER, (Rank.ATOM,))


FORMS = {
    **INFIX,
    # Coq's minus sign binds tighter than a product, which does not change the value.
    "negate": Form("- {}", Rank.SUM, (Rank.PRODUCT,)),
    "*": Form("{} * {}", Rank.PRODUCT, (Rank.PRODUCT, Rank.POWER)),
    "/": Form("{} / {}", Rank.PRODUCT, (Rank.PRODUCT, Rank.POWER)),
    "**": _applied("{} ^ {}"),
    "root": _applied(_root),
    "real_power": _applied("Rpower {} {}"),
    "pi": Form("PI"),
    "erf": Form(_no_erf),
    **{ours: _applied(theirs + " {}") for ours, theirs in LIBRARY.items()},
    **{function: _applied(function + " {}" * (1 + (function in ("Min", "Max")))) for function in HELPERS},
}


def _number(text: str) -> Piece:
    value = read_number(text)
    return str(value), Rank.ATOM if value.q == 1 else Rank.PRODUCT


def coq(theorem: Theorem, proof: Mapping[str, Any]) -> str:
    formula = Formula(theorem, proof, nonzero_bases=True)
    claim = Trapping(theorem.statement)
    _require_provable(theorem, formula, claim)
    script = _Script(formula, claim, proof["goals"])
    sections = [
        "(* A trapping region. Check it with coqc and Coq Interval.\n"
        f"   Statement SHA-256: {theorem.statement.sha256}\n"
        "   Coq gives 1/0, sqrt (-1) and ln 0 a value, so the theorem also asserts each domain condition. *)",
        "From Coq Require Import Reals Psatz.\nFrom Interval Require Import Tactic.\nOpen Scope R_scope.",
        "\n".join(script.definitions),
        f"Definition claim : Prop :=\n{script.proposition(formula.claim, '  ')}.",
        "(* The rest is the proof, which Coq checks. *)\n" + PROOF_TOOLS,
        "\n".join(["Theorem trapping : claim.", "Proof.", *script.proof(), "Qed."]),
    ]
    return "\n\n".join(sections) + "\n"


def _require_provable(theorem: Theorem, formula: Formula, claim: Trapping) -> None:
    """Interval proves inequalities that hold with some margin on a fixed, bounded box."""
    statement, system = theorem.statement, claim.system
    if theorem.finding.verdict is not Verdict.PROVED:
        raise InputError(f"it takes proved claims only, and this one is {theorem.finding.verdict}")
    if not formula.strict:
        raise InputError("the claim is not strict, and interval arithmetic needs a margin")
    if statement.constraints:
        raise InputError("the region has constraints, and Coq Interval works on boxes")
    for name, bounds in statement.family.items():
        if bounds is None:
            raise InputError(f"family.{name} is unbounded, and Coq Interval works on bounded boxes")
    for name, ends in system.ends.items():
        if any(end.variables for end in ends):
            raise InputError(f"the bounds of {name} depend on [family], and Coq Interval works on fixed boxes")
    written = [*statement.field.values(), *(end for ends in statement.region.values() for end in ends)]
    written += [statement.rate] if statement.rate else []
    written += [statement.abbreviations[name] for name in statement.needed_by(written)]
    for power in (term for whole in written for term in whole.walk() if term.kind == "power"):
        exponent = formula.calculus.rational(power.parts[1])
        if exponent is None or exponent.denominator > 2:
            try:
                Checker().require_signs([(system.lower("base", power.parts[0]), True)], system.on_box.box, "")
            except Rejected:
                raise InputError(f"the base of {quote(power)} may reach 0, where Coq's Rpower is 1") from None


class _Script:
    """Each definition is a function of the unknowns that it depends on."""

    def __init__(self, formula: Formula, claim: Trapping, proofs: Mapping[str, Any]) -> None:
        self.formula, self.proofs, self.names = formula, proofs, Identifiers()
        self.goals = {obligation.label: obligation.goal for obligation in claim.core()}
        self.notation = Notation(self._use, _number, "({})", FORMS)
        self.order = {unknown: k for k, unknown in enumerate(formula.unknowns)}
        self.arguments = {unknown: [unknown] for unknown in formula.unknowns}
        used = {label: formula.definitions[label] for label in formula.used_definitions()}
        sides = [side for c in formula.claim.comparisons() for side in (c.left, c.right)]
        called = {term.text for whole in [*used.values(), *sides] for term in whole.walk() if term.kind == "call"}
        helpers = [function for function in HELPERS if function in called]
        self.definitions = [f"Definition {function} {HELPERS[function]}." for function in helpers]
        for label, term in used.items():
            self.arguments[label] = self._unknowns(term)
            binders = f" ({self._list(self.arguments[label])} : R)" * bool(self.arguments[label])
            self.definitions.append(f"Definition {self.names[label]}{binders} : R := {self.notation.write(term)}.")
        self.unfolded = " ".join(["claim", *helpers, *map(self.names.__getitem__, used)])

    def _unknowns(self, *terms: Term) -> list[str]:
        found = {unknown for term in terms for label in term.names() for unknown in self.arguments[label]}
        return sorted(found, key=self.order.__getitem__)

    def _list(self, labels: list[str]) -> str:
        return " ".join(map(self.names.__getitem__, labels))

    def _use(self, label: str) -> str:
        if label in self.order or not self.arguments[label]:
            return self.names[label]
        return f"({self.names[label]} {self._list(self.arguments[label])})"

    def _ranges(self, item: Implication) -> list[str]:
        """The unknowns that `item` introduces. Their bounds are its assumptions, in pairs."""
        return [c.right.text for c in item.assume[::2] if c.relation == "<="]

    def proposition(self, item: Comparison | Implication, indent: str) -> str:
        write = self.notation.write
        if isinstance(item, Comparison):
            return f"{indent}{write(item.left)} {item.relation} {write(item.right)}"
        comment = f"{indent}(* {item.meaning} *)\n" * bool(item.meaning)
        inner = indent + "  " * bool(item.assume)
        body = " /\\\n".join(self.proposition(part, inner) for part in item.show)
        if bound := self._ranges(item):
            pairs = zip(item.assume[::2], item.assume[1::2], strict=True)
            ranges = "".join(f"{self.proposition(low, inner)} <= {write(high.right)} ->\n" for low, high in pairs)
            return f"{comment}{indent}(forall {self._list(bound)} : R,\n{ranges}{body})"
        if item.assume:
            return f"{indent}({self.proposition(item.assume[0], '')} -> {body.strip()})"
        return comment + body

    def proof(self) -> Iterator[str]:
        yield fill(f"cbv beta delta [{self.unfolded}]; parts.", 110, initial_indent="  ", subsequent_indent="    ")
        yield from (f"  {tactic}" for tactic in self._tactics(self.formula.claim, ""))

    def _tactics(self, item: Comparison | Implication, fixed: str) -> Iterator[str]:
        """Tactics act on the first open goal, so they follow the order of the proposition."""
        if isinstance(item, Implication):
            if bound := self._ranges(item):
                yield f"intros {self._list(bound)}{' ?' * len(bound)}; parts."
            elif item.assume:
                fixed = item.assume[0].left.text
                yield "intros ->."
            for part in item.show:
                yield from self._tactics(part, fixed)
            return
        free = [unknown for unknown in self._unknowns(item.left, item.right) if unknown != fixed]
        steps = self.proofs.get(item.goal, DEFAULT_PROOF)
        closing = self._closing(item, free)
        for cut in _partition(self.goals[item.goal], steps) if item.goal else [None]:
            yield closing if cut is None else f"cut_at {self.names[cut[0]]} ({cut[1]})."

    def _closing(self, item: Comparison, free: list[str]) -> str:
        """Bisection and one derivative stand in for the rules that Interval lacks. Doubles are tried first."""
        options = []
        if free:
            own = item.goal.split()[1] if item.goal.startswith("step ") else free[0]
            options.append(f"i_autodiff {self.names[own if own in free else free[0]]}")
            options += [*(f"i_bisect {self.names[unknown]}" for unknown in free), f"i_depth {min(60 * len(free), 400)}"]
        attempts = [f"interval with ({', '.join(o)})" if o else "interval" for o in (options, [*options, "i_prec 256"])]
        # A domain condition may hold with no margin, as that of sqrt(x) does from 0 on.
        exact = item.relation == "<="
        return f"first [{' | '.join(['lra'] * exact + attempts + ['nra'] * exact)}]."


class _Walker(Checker):
    """Follows a proof that has been verified already."""

    def require(self, test: Callable[[Arithmetic], object], failure: str) -> None:
        pass


def _partition(goal: Goal, steps: list[Any]) -> Iterator[tuple[str, fmpq] | None]:
    """The proof's first cuts along variables and parameters, depth first, with None for each piece that is left."""
    walker = _Walker()
    pending: list[tuple[Goal, int | None]] = [(goal, 0)]  # with the cuts so far, or None within a piece
    for step in steps:
        goal, depth = pending.pop()
        subgoals = apply(walker, goal, step)
        if depth is not None and depth < CUT_DEPTH and step[0] == "split" and not step[1].startswith("_"):
            depth += 1
            yield step[1], subgoals[0].box[goal.coordinate(step[1])][1]
        elif depth is not None and len(subgoals) != 1:
            depth = None
            yield None
        pending += [(subgoal, depth) for subgoal in reversed(subgoals)]
