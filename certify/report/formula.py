"""A trapping claim as a formula over the reals, for other provers.

It is derived from the statement's syntax trees and not from the kernel's goals, so a prover also tests how those
were derived. Provers give 1/0 and sqrt(-1) some value. So the formula asserts the domain condition of every operation
as written: at a point where any is undefined, the innermost such one has true operands and its condition is false.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from certify.kernel.certificate import Theorem
from certify.kernel.errors import InputError
from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import Term, parse

from .terms import ZERO, Calculus, name, substitute


class Comparison(NamedTuple):
    """`relation` is <, <=, = or <>. `goal` names the certificate's proof of the same fact, if it has one."""

    left: Term
    relation: str
    right: Term
    goal: str = ""


class Implication(NamedTuple):
    """All of `show` hold wherever all of `assume` do. `meaning` is our own text, never a user's."""

    meaning: str
    assume: list[Comparison]
    show: "list[Comparison | Implication]"

    def comparisons(self) -> Iterator[Comparison]:
        yield from self.assume
        for item in self.show:
            yield from item.comparisons() if isinstance(item, Implication) else [item]


class Formula:
    """`claim` holds for all real values of `unknowns`. Each of `definitions` uses only those before it.

    Derived names hold a dot, which a user's cannot. `nonzero_bases` also asserts that every non-integer power but a
    square root has a positive base, for a prover whose power is wrong at 0.
    """

    def __init__(self, theorem: Theorem, proof: Mapping[str, Any], nonzero_bases: bool = False) -> None:
        self.statement = statement = theorem.statement
        if statement.kind != "trapping":
            raise InputError(f"it takes certificates from `certify prove`, and this is from `certify {statement.kind}`")
        self.proof, self.nonzero_bases = proof, nonzero_bases
        self.unknowns = [*statement.family, *statement.field, *statement.ranged]
        self.calculus = Calculus(statement.abbreviations, statement.field)
        self.definitions = self.calculus.definitions
        self.strict: bool = statement.claim["strict"]
        self.is_flow = statement.form == "dynamics" and statement.rate is None
        letter = "G" if statement.form == "map" else "F"
        self.field = {n: self._define(f"{letter}.{n}", self.calculus.expand(t)) for n, t in statement.field.items()}
        self.ends = {
            n: (self.calculus.expand(ends[0]), self.calculus.expand(ends[1]))
            for n, ends in (statement.family | statement.region | statement.ranged).items()
            if ends
        }
        self.slacks = [self.calculus.expand(constraint.slack()) for constraint in statement.constraints]
        self.claim = self._claim()

    def used_definitions(self) -> list[str]:
        return self.calculus.needed_by(side for c in self.claim.comparisons() for side in (c.left, c.right))

    def _define(self, label: str, term: Term) -> Term:
        self.definitions[label] = term
        return name(label)

    def _claim(self) -> Implication:
        """Each assumption comes after the proof that it can be met, so none makes the claim vacuous."""
        statement = self.statement
        moving = [*statement.field, *statement.ranged]
        setup, rate = self._ordered(moving), None
        if statement.rate is not None:
            rate = self._define("claim.rate", self.calculus.expand(statement.rate))
            setup += [*self._conditions([rate]), Comparison(ZERO, "<", rate)]
        on_region = [
            Implication("The system is defined.", [], self._conditions(self.field.values())),
            *(self._flow() if self.is_flow else self._step(rate)),
        ]
        on_box = [
            Implication("The constraints are defined.", [], self._conditions(self.slacks)),
            *self._nonempty(),
            Implication("On the region:", [Comparison(ZERO, "<=", slack) for slack in self.slacks], [*on_region]),
        ]
        for_family = [
            Implication("The bounds are defined and in order, and any rate is positive.", [], setup),
            Implication("On the box, for all values of the parameters:", self._within(moving), [*on_box]),
        ]
        family = Implication("For all values of the constants:", self._within(statement.family), [*for_family])
        return Implication("", [], _tidy([*self._ordered(statement.family), family]))

    def _ordered(self, names: Iterable[str]) -> list[Comparison | Implication]:
        ends = [self.ends[n] for n in names if n in self.ends]
        order = dict.fromkeys(Comparison(low, "<=", high) for low, high in ends)
        return [*self._conditions(end for pair in ends for end in pair), *order]

    def _within(self, names: Iterable[str]) -> list[Comparison]:
        found = []
        for n in names:
            if n in self.ends:
                found += [Comparison(self.ends[n][0], "<=", name(n)), Comparison(name(n), "<=", self.ends[n][1])]
            else:
                found.append(Comparison(ZERO, "<", name(n)))
        return found

    def _conditions(
        self, terms: Iterable[Term], level: Regularity = Regularity.DEFINED
    ) -> list[Comparison | Implication]:
        needed = self.calculus.conditions(terms, level, self.nonzero_bases)
        return [*dict.fromkeys(Comparison(*condition) for condition in needed)]

    def _contains(self, prefix: str, point: Mapping[str, Term], relation: str) -> list[Comparison | Implication]:
        """The constraints are defined at `point`, since it is in the box."""
        found: list[Comparison | Implication] = []
        for n, value in point.items():
            found.append(Comparison(self.ends[n][0], relation, value, f"{prefix} {n} low"))
            found.append(Comparison(value, relation, self.ends[n][1], f"{prefix} {n} high"))
        return [*found, *(Comparison(ZERO, relation, slack) for slack in self.calculus.at(prefix, self.slacks, point))]

    def _step(self, rate: Term | None) -> Iterator[Implication]:
        point = self.field
        if rate is not None:
            moves = {n: Term("sum", "++", (name(n), Term("product", "**", (rate, f)))) for n, f in point.items()}
            point = {n: self._define(f"next.{n}", term) for n, term in moves.items()}
        meaning = f"The next state meets every inequality of the region{' strictly' * self.strict}."
        yield Implication(meaning, [], self._contains("step", point, "<" if self.strict else "<="))

    def _flow(self) -> Iterator[Implication]:
        for slack in self.slacks:
            smooth = self._conditions([slack], Regularity.SMOOTH)
            yield Implication("An active constraint is smooth.", [Comparison(slack, "=", ZERO)], smooth)
        if self.strict:
            yield self._inward("F points strictly inward on the boundary.", "inward", self.field, "<")
            return
        # That no solution leaves is not a formula of this kind. These conditions imply it, by Nagumo's theorem.
        yield self._inward("F does not point outward on the boundary.", "inward", self.field, "<=")
        yield Implication("F is Lipschitz.", [], self._conditions(self.field.values(), Regularity.LIPSCHITZ))
        if not all(map(self.calculus.is_affine, self.slacks)):
            if "direction" not in self.proof:
                raise InputError(
                    "a flow that may touch a curved boundary is confirmed only with a direction that points "
                    "strictly inward, and this certificate holds none"
                )
            yield self._inward("Some direction points strictly inward.", "direction", self._hint("direction"), "<")

    def _inward(self, meaning: str, prefix: str, field: Mapping[str, Term], relation: str) -> Implication:
        faces = []
        for n, value in field.items():
            low, high = self.ends[n]
            faces.append((Comparison(name(n), "=", low), Comparison(ZERO, relation, value, f"{prefix} {n} low")))
            faces.append((Comparison(name(n), "=", high), Comparison(value, relation, ZERO, f"{prefix} {n} high")))
        for slack, change in zip(self.slacks, self.calculus.along(prefix, self.slacks, field), strict=True):
            faces.append((Comparison(slack, "=", ZERO), Comparison(ZERO, relation, change)))
        return Implication(meaning, [], [Implication("", [active], [inward]) for active, inward in faces])

    def _nonempty(self) -> Iterator[Implication]:
        if "inside" in self.proof:
            yield Implication("The region holds this point.", [], self._contains("inside", self._hint("inside"), "<="))

    def _hint(self, key: str) -> dict[str, Term]:
        """A vector from the proof. It only has to exist, so whatever value a prover gives it is good enough."""
        units: dict[str, Term] = {}
        for n in self.unknowns:
            parts = {"x": name(n), **dict(zip(("low", "high"), self.ends.get(n, ()), strict=False))}
            units[f"_{n}"] = substitute(_UNIT[n in self.ends], parts)
        vector = {n: substitute(self.calculus.expand(parse(text)), units) for n, text in self.proof[key].items()}
        return {n: self._define(f"hint.{key}.{n}", term) for n, term in vector.items()}


# The coordinate in [0, 1] that a hint calls _x, for a positive constant and for a bounded name.
_UNIT = parse("x/(1 + x)"), parse("(x - low)/(high - low)")


def _tidy(items: Iterable[Comparison | Implication]) -> list[Comparison | Implication]:
    """Leaves out what shows nothing, and opens the groups that neither assume nor explain anything."""
    found: list[Comparison | Implication] = []
    for item in items:
        if isinstance(item, Comparison):
            found.append(item)
        elif show := _tidy(item.show):
            found += show if item.meaning.endswith(":") and not item.assume else [item._replace(show=show)]
    return found
