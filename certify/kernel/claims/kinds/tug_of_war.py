"""A quality-of-service game as a statement gives it, and the conditions that make it a Tug-of-War game."""

from collections.abc import Callable, Iterator
from typing import Any

from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.claims.principles.monotone import MonotoneGame, Profile
from certify.kernel.claims.statement import Entry, Statement, fixed_quantity, read_terms
from certify.kernel.claims.system import System
from certify.kernel.claims.witness import Counterexample, refute
from certify.kernel.claims.wording import components
from certify.kernel.errors import InputError, Rejected, expect_table
from certify.kernel.expressions.numbers import ZERO, read_canonical
from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.phrases import formula, joined, named, number, relation, symbol, words
from certify.kernel.theorems.propositions import POINTS, Domain, Fact, ForAll, Proposition, fact

MAX_PLAYERS = 1000


def _check_targets(statement: Statement, targets: dict[str, Term], place: str) -> None:
    for name, term in expect_table(targets, place, statement.field if statement.form == "utilities" else ()).items():
        statement.require_fixed(term, f"{place}.{name}")


def _show_targets(statement: Statement, targets: dict[str, Term]) -> list[Fact]:
    return [fact("targets", components("target", targets))]


TARGETS = Entry("targets", read_terms, _check_targets, _show_targets, default={})
NOISE = fixed_quantity("claim.noise")

PLAYERS = Domain(words("player {n}"))
_N, _PAIRS = symbol("n"), Domain(words("players {m} and {n} that differ"), plural=True)


def _effect(sign: str) -> Proposition:
    slope = relation(formula("diff(u, x)", u=symbol("u", _N), x=symbol("x", symbol("m"))), sign, number(ZERO))
    return ForAll(_PAIRS, fact("{slope} on the interior of {T}", slope=slope))


CONDITIONS: dict[str, Proposition] = {
    "smooth": fact("{u} is continuously differentiable on the interior of {T}"),
    "weak": _effect("<="),
    "strict": _effect("<"),
    "zero": ForAll(PLAYERS, fact("{u} is 0 wherever the action of {n} is 0", u=symbol("u", _N))),
    "nonnegative": ForAll(POINTS, fact("no utility is negative")),
}


class QosGame(MonotoneGame):
    def __init__(self, statement: Statement, check_time: Callable[[], None] = lambda: None) -> None:
        targets = statement.get(TARGETS)
        if not targets:
            raise InputError("a quality-of-service game needs [utilities] and [targets]")
        if varying := [*statement.family, *statement.ranged]:
            raise InputError(f"{statement.sections[varying[0]]}.{varying[0]}: a game with [utilities] needs one value")
        if statement.constraints:
            raise InputError("region.constraints: a game with [utilities] has a box of actions and no constraints")
        if len(statement.field) > MAX_PLAYERS:
            raise InputError(f"utilities: there are more than {MAX_PLAYERS} players")
        system = System(statement, check_time)
        self._fixed = [system.expression(f"targets.{name}", targets[name]) for name in system.state]
        super().__init__(system, [target.node for target in self._fixed])
        bound = system.expression(NOISE.place, statement.get(NOISE) or number(ZERO))
        if (
            bound.node.rational is None
            or bound.node.rational < 0
            or not bound.term.is_rational(statement.rational_names)
        ):
            raise InputError("claim.noise: must be a rational number, at least 0")
        self._fixed.append(bound)
        self.noise = bound.node.rational

    def setup(self) -> Iterator[Obligation]:
        yield from self.system.well_formed()
        yield from self.system.conditions(Key("target"), Role.SETUP, self._fixed, self.box)

    def basic(self) -> Iterator[Obligation]:
        yield from self.setup()
        yield from self.system.defined()

    def condition(self, which: str) -> Iterator[Obligation]:
        system = self.system
        if which == "smooth":
            yield from system.conditions(Key(which), Role.SUPPORT, system.components, self.interior, Regularity.SMOOTH)
        elif which == "nonnegative":
            for name, u in system.field.items():
                yield Obligation(Key(which, (name,)), Role.CLAIM, self.box.about(u, False))
        elif which == "zero":
            for name, u in system.field.items():
                face = system.region.active(Wall("low", name))
                yield Obligation(Key(which, (name, "low")), Role.CLAIM, face.about(u, False))
                yield Obligation(Key(which, (name, "high")), Role.CLAIM, face.about(-u, False))
        else:
            yield from self.falls(which, which == "strict")

    def counterexample(self, checker: Checker, which: str, hint: object) -> Counterexample:
        """Against a condition. It counts only together with `basic` and, for a derivative, the condition smooth."""
        hints = expect_table(hint, "counterexample", ("goal", "witness"))
        return refute(checker, self.system, self.condition(which), Role.CLAIM, hints, self.setup())

    def profile(self, texts: list[Any], where: str) -> Profile:
        point = list(map(read_canonical, texts))
        if not all(0 <= x <= limit for x, limit in zip(point, self.limits, strict=True)):
            raise Rejected(f"{where} is not an action profile")
        return point

    def by_player(self, table: object, where: str) -> list[Any]:
        return list(map(expect_table(table, where, self.system.state).get, self.players))


def violation(example: Counterexample) -> Fact:
    key = example.obligation.key
    letters = "nm" if key.purpose in ("weak", "strict") else "n"
    players = [
        relation(symbol(letter), "=", named(str(name))) for letter, name in zip(letters, key.about, strict=False)
    ]
    return fact("that fails for {players}, at", [joined(example.values())], players=joined(players, " and "))
