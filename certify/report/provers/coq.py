"""A proved trapping claim as a Coq theorem, with a proof by Coq Interval along the certificate's partition."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from textwrap import fill, indent
from typing import Any

from flint import fmpq

from certify.kernel.certificate import Theorem
from certify.kernel.claims.obligations import DEFAULT_PROOF
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.arithmetic import Arithmetic
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import apply
from certify.kernel.theorems.finding import Verdict

from .coq_claim import CoqClaim, Fact, Section
from .printer import INFIX, Form, Identifiers, Notation, Rank
from .supported import trapping_claim

# Written with the functions that Coq Interval knows.
HELPERS = {
    "tanh": "(u : R) := 1 - 2 / (1 + exp (2 * u))",
    "Max": "(u v : R) := (u + v + Rabs (u - v)) / 2",
}
LIBRARY = {"exp": "exp", "log": "ln", "sin": "sin", "cos": "cos", "atan": "atan", "Abs": "Rabs"}

# Each call of Interval has a fixed cost of many boxes, so below this depth it bisects by itself.
CUT_DEPTH = 2

AND = " /\\\n"

PROOF_TOOLS = """\
Lemma cases (c a b x : R) (P : Prop) : a <= x <= b -> (a <= x <= c -> P) -> (c <= x <= b -> P) -> P.
Proof. intros H below above. destruct (Rle_dec x c); [apply below | apply above]; lra. Qed.

Ltac cut_at x c := match goal with H : _ <= x <= _ |- _ => apply (cases c _ _ _ _ H); clear H; intro H end.
Ltac parts := repeat match goal with |- _ /\\ _ => split end."""


def _root(base: str, p: str, q: str) -> str:
    if q != "2":
        return f"Rpower {base} ({p} / {q})"
    return f"sqrt {base}" if p == "1" else f"sqrt {base} ^ {p}"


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
    "power": _applied("Rpower {} {}"),
    "pi": Form("PI"),
    "tanh": _applied("tanh {}"),
    "Max": _applied("Max {} {}"),
    **{ours: _applied(theirs + " {}") for ours, theirs in LIBRARY.items()},
}


def coq(theorem: Theorem, proof: Mapping[str, Any]) -> str:
    claim = trapping_claim(theorem.statement)
    if theorem.finding.verdict is not Verdict.PROVED:
        raise InputError(f"it takes proved claims only, and this one is {theorem.finding.verdict}")
    if not claim.strict:
        raise InputError("the claim is not strict, and interval arithmetic needs a margin")
    _require_fixed_box(theorem.statement)
    script = _Script(CoqClaim(claim), proof["goals"])
    sections = [
        "(* A trapping region. Check it with coqc and Coq Interval.\n"
        f"   Statement SHA-256: {theorem.statement.sha256}\n"
        "   Coq gives 1/0, sqrt (-1) and ln 0 a value, so the theorem also asserts each domain condition. *)",
        "From Coq Require Import Reals Psatz.\nFrom Interval Require Import Tactic.\nOpen Scope R_scope.",
        "\n".join(script.definitions()),
        f"Definition claim : Prop :=\n{script.proposition()}.",
        "(* The rest is the proof, which Coq checks. *)\n" + PROOF_TOOLS,
        "Theorem trapping : claim.\nProof.\n" + indent("\n".join(script.tactics()), "  ") + "\nQed.",
    ]
    return "\n\n".join(sections) + "\n"


def _require_fixed_box(statement: Statement) -> None:
    if statement.constraints:
        raise InputError("the region has constraints, and Coq Interval works on boxes")
    for name, bounds in statement.family.items():
        if bounds is None:
            raise InputError(f"family.{name} is unbounded, and Coq Interval works on bounded boxes")
    for name, ends in (statement.region | statement.ranged).items():
        terms = [*ends, *(statement.abbreviations[label] for label in statement.needed_by(ends))]
        if any(term.names() & statement.family.keys() for term in terms):
            raise InputError(f"the bounds of {name} depend on [family], and Coq Interval works on fixed boxes")


class _Script:
    """Each definition is a function of the unknowns that it depends on."""

    def __init__(self, stated: CoqClaim, proofs: Mapping[str, Any]) -> None:
        self.stated, self.proofs, self.names = stated, proofs, Identifiers()
        self.goals = {obligation.label: obligation.goal for obligation in stated.claim.core()}
        self.write = Notation(self._use, lambda digits: (digits, Rank.ATOM), "({})", FORMS).write
        self.order = {unknown: k for k, unknown in enumerate(stated.ends)}
        self.arguments = {unknown: [unknown] for unknown in stated.ends}
        for label, term in stated.definitions.items():
            self.arguments[label] = self._unknowns(term)
        facts = _facts([*stated.about_box, *stated.on_box])
        terms = [*stated.definitions.values(), *(side for fact in facts for side in (fact.left, fact.right))]
        called = {term.text for whole in terms for term in whole.walk() if term.kind == "call"}
        self.helpers = [function for function in HELPERS if function in called]

    def _unknowns(self, *terms: Term) -> list[str]:
        found = {unknown for term in terms for label in term.names() for unknown in self.arguments[label]}
        return sorted(found, key=self.order.__getitem__)

    def _list(self, labels: Iterable[str]) -> str:
        return " ".join(self.names[label] for label in labels)

    def _use(self, label: str) -> str:
        if label in self.order or not self.arguments[label]:
            return self.names[label]
        return f"({self.names[label]} {self._list(self.arguments[label])})"

    def definitions(self) -> Iterator[str]:
        for function in self.helpers:
            yield f"Definition {function} {HELPERS[function]}."
        for label, term in self.stated.definitions.items():
            binders = f" ({self._list(self.arguments[label])} : R)" if self.arguments[label] else ""
            yield f"Definition {self.names[label]}{binders} : R := {self.write(term)}."

    def proposition(self) -> str:
        ends = self.stated.ends
        ranges = [f"{self.write(low)} <= {self.names[n]} <= {self.write(high)} ->" for n, (low, high) in ends.items()]
        on_box = indent("\n".join([*ranges, self._conjunction(self.stated.on_box)]), "  ")
        about_box = self._conjunction(self.stated.about_box)
        return indent(f"{about_box} /\\\n(forall {self._list(ends)} : R,\n{on_box})", "  ")

    def _conjunction(self, sections: list[Section]) -> str:
        texts = [f"(* {meaning} *)\n" + AND.join(map(self._fact, facts)) for meaning, facts in sections if facts]
        return AND.join(texts)

    def _fact(self, fact: Fact) -> str:
        inequality = f"{self.write(fact.left)} {fact.relation} {self.write(fact.right)}"
        if fact.face is None:
            return inequality
        variable, value = fact.face
        return f"({self.names[variable]} = {self.write(value)} -> {inequality})"

    def tactics(self) -> Iterator[str]:
        """Tactics act on the first open goal, so they follow the order of the proposition."""
        stated = self.stated
        unfolded = " ".join(["claim", *self.helpers, self._list(stated.definitions)])
        yield fill(f"cbv beta delta [{unfolded}]; parts.", 108, subsequent_indent="  ")
        for fact in _facts(stated.about_box):
            yield from self._proof(fact)
        hypotheses = " ".join("?" for _ in stated.ends)
        yield f"intros {self._list(stated.ends)} {hypotheses}; parts."
        for fact in _facts(stated.on_box):
            yield from self._proof(fact)

    def _proof(self, fact: Fact) -> Iterator[str]:
        free = self._unknowns(fact.left, fact.right)
        if fact.face is not None:
            free = [unknown for unknown in free if unknown != fact.face[0]]
            yield "intros ->."
        closing = self._closing(fact, free)
        if not fact.goal:
            yield closing
            return
        for cut in _partition(self.goals[fact.goal], self.proofs.get(fact.goal, DEFAULT_PROOF)):
            yield closing if cut is None else f"cut_at {self.names[cut[0]]} ({cut[1]})."

    def _closing(self, fact: Fact, free: list[str]) -> str:
        """Doubles are tried first."""
        options = self._bisection(fact, free) if free else []
        attempts = [_interval(options), _interval([*options, "i_prec 256"])]
        # A domain condition may hold with no margin, as that of sqrt(x) does from 0 on.
        if fact.relation == "<=":
            attempts = ["lra", *attempts, "nra"]
        return f"first [{' | '.join(attempts)}]."

    def _bisection(self, fact: Fact, free: list[str]) -> list[str]:
        """Bisection and one derivative stand in for the rules that Interval lacks."""
        stepping = [unknown for unknown in free if fact.goal.startswith(f"step {unknown} ")]
        differentiated = stepping[0] if stepping else free[0]
        return [
            f"i_autodiff {self.names[differentiated]}",
            *(f"i_bisect {self.names[unknown]}" for unknown in free),
            f"i_depth {min(60 * len(free), 400)}",
        ]


def _facts(sections: list[Section]) -> list[Fact]:
    return [fact for section in sections for fact in section.facts]


def _interval(options: list[str]) -> str:
    return f"interval with ({', '.join(options)})" if options else "interval"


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
