"""Quality-of-service games: whether some profile meets every target, and the least one that does."""

from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any

from flint import fmpq

from certify.kernel.claims.noise import SCHEDULE
from certify.kernel.claims.obligations import Obligation, Role, discharge
from certify.kernel.claims.principles.monotone import Profile
from certify.kernel.claims.statement import Kind, Statement
from certify.kernel.claims.witness import refute
from certify.kernel.claims.wording import field_is_defined
from certify.kernel.errors import Rejected, expect, expect_pair, expect_table
from certify.kernel.expressions.numbers import ZERO, read_canonical, write_number
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import Relation, between, formula, named, number, relation, symbol, words
from certify.kernel.theorems.propositions import Definition, Domain, ForAll, Not, Open, Proposition, fact

from . import alarms
from .tug_of_war import CONDITIONS, NOISE, PLAYERS, TARGETS, QosGame, violation

ASKED = ("noise", "schedule", "subgaussian")
MAX_WIDTH = fmpq(1, 10**9)

_N, _LEAST = symbol("n"), symbol("x*")
_TARGET, _UTILITY = symbol("target", _N), symbol("u", _N, of=symbol("x"))


class _Answer:
    """Each part adds its obligations together with what it concludes from them."""

    def __init__(self, game: QosGame, checker: Checker) -> None:
        self.game, self.checker = game, checker
        self.obligations: list[Iterable[Obligation]] = [game.basic()]
        meets = ForAll(PLAYERS, fact("{meets}", meets=relation(_UTILITY, ">=", _TARGET)))
        meaning = Definition(words("a point {x} of {T} is feasible"), meets)
        self.conclusion: list[Proposition] = [field_is_defined(game.system.statement), meaning]
        self.facts: dict[str, Any] = {}

    def _climb(self, points: list[Profile]) -> None:
        self.obligations += [self.game.rise(k, *segment) for k, segment in enumerate(pairwise(points), 1)]

    def _box(self, low: Profile, high: Profile) -> list[Relation]:
        sides = zip(low, self.game.players, high, strict=True)
        return [between(number(a), named(name), number(b)) for a, name, b in sides]

    def least_point(self, points: list[Profile], enclosure: object) -> None:
        game = self.game
        ends = [expect_pair(pair, "equilibrium") for pair in game.by_player(enclosure, "claim.equilibrium")]
        low, high = (game.profile([pair[end] for pair in ends], "a corner of the enclosure") for end in (0, 1))
        if not all(0 <= b - a <= MAX_WIDTH for a, b in zip(low, high, strict=True)):
            raise Rejected("the enclosure is reversed, or more than 1e-9 wide")
        self._climb([*points, low])
        self.obligations.append(game.feasible(high))
        least = "the targets are feasible, and one feasible point {least}, the minimal equilibrium, is in every "
        least += "coordinate at most every other. It satisfies"
        active = PLAYERS if min(low) > 0 else Domain(words("player {n} whose action in {least} is not 0", least=_LEAST))
        exact = fact("{exact}", exact=relation(symbol("u", _N, of=_LEAST), "=", _TARGET))
        self.conclusion += [fact(least, self._box(low, high), least=_LEAST), ForAll(active, exact)]
        self.facts["equilibrium"] = {name: list(pair) for name, pair in zip(game.players, ends, strict=True)}

    def no_point(self, points: list[Profile] | None) -> None:
        if points is None:
            self.obligations.append([self.game.infeasible()])
        elif len(points) > 1 and any(a < b == most for a, b, most in zip(*points[-2:], self.game.limits, strict=True)):
            self._climb(points)
        else:
            raise Rejected("no player rises to the greatest action in the last step of the chain")
        self.conclusion.append(fact("the targets are not feasible: no point of {T} is"))

    def conditions(self, known: dict[str, bool], hints: object) -> None:
        examples = expect_table(hints, "counterexamples", [which for which in known if not known[which]])
        self.facts |= {"conditions": {which: known.get(which) for which in CONDITIONS}, "witnesses": {}}
        for which, condition in CONDITIONS.items():
            if which not in known:
                self.conclusion.append(Open(condition))
            elif known[which]:
                self.obligations.insert(1, self.game.condition(which))  # the rest depends on these
                if which != "weak" or not known.get("strict"):
                    self.conclusion.append(condition)
            else:
                example = self.game.counterexample(self.checker, which, examples[which])
                self.conclusion += [Not(condition), violation(example)]
                self.facts["witnesses"][which] = {"goal": example.obligation.label, "point": example.to_json()}

    def trap(self, data: object) -> None:
        game, trap = self.game, expect_table(data, "claim.trap", ("corner", "noise", "step", "clipped"))
        corner = game.profile(game.by_player(trap["corner"], "claim.trap.corner"), "the corner of the trap")
        noise, step = read_canonical(trap["noise"]), read_canonical(trap["step"])
        clipped = expect(trap["clipped"], bool, "clipped")
        if not (step > 0 and noise >= game.noise and all(x < b for x, b in zip(corner, game.limits, strict=True))):
            raise Rejected("a trap needs a positive step, the stated noise, and a corner below the greatest actions")
        self.obligations.append(game.trap(corner, noise, step, clipped))
        self.conclusion += _trapped(self._box([ZERO] * len(corner), corner), noise, step, clipped)
        box = {name: ["0", write_number(x)] for name, x in zip(game.players, corner, strict=True)}
        self.facts |= {"box": box, "noise": trap["noise"], "step": trap["step"], "clipped": clipped}


def _trapped(box: list[Relation], noise: fmpq, step: fmpq, clipped: bool) -> list[Proposition]:
    x, eta, error = (symbol(letter, _N) for letter in ("x", "eta", "noise"))
    update = formula("x + eta*(target - u - error)", x=x, eta=eta, target=_TARGET, u=_UTILITY, error=error)
    if clipped:
        update = formula("Max(0, update)", update=update)
    sizes = Relation((number(ZERO), eta, number(step)), ("<", "<="))
    errors = relation(formula("Abs(error)", error=error), "<=", number(noise))
    choices = Domain(words("{sizes} and {errors}", sizes=sizes, errors=errors), plural=True)
    keeps = fact("the step {update} maps this box into itself", box, update=relation(x, "<-", update))
    alarm = "the box holds 0 and no greatest action, so with these targets and such steps and noise, "
    return [ForAll(choices, keeps), fact(alarm + "Tug-of-Peace never raises an alarm")]


def _undefined(game: QosGame, claim: object, proof: object, checker: Checker) -> Finding:
    expect_table(claim, "claim", ("kind",), ASKED)
    hint = expect_table(proof, "proof", ("verdict", "counterexample"))["counterexample"]
    hints = expect_table(hint, "counterexample", ("goal", "witness"))
    example = refute(checker, game.system, game.basic(), Role.DEFINED, hints, game.setup())
    return Finding(Verdict.UNDEFINED, [example.proposition(example.undefined())], example.facts(example.undefined()))


def _known_conditions(table: object, has_chain: bool) -> dict[str, bool]:
    given = expect_table(table, "claim.conditions", (), CONDITIONS)
    known = {which: expect(truth, bool, f"claim.conditions.{which}") for which, truth in given.items()}
    if ("weak" in known or "strict" in known) and not known.get("smooth"):
        raise Rejected("the conditions on derivatives need the condition smooth")
    if has_chain and not known.get("weak"):
        raise Rejected("a chain needs the condition weak")
    return known


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    game, claim = QosGame(statement, checker.check_time), statement.claim
    if proof.get("verdict") == Verdict.UNDEFINED:
        return _undefined(game, claim, proof, checker)
    feasible = expect(claim.get("feasible"), bool, "claim.feasible")
    if feasible:
        expect_table(claim, "claim", ("kind", "feasible", "conditions", "equilibrium"), (*ASKED, "trap", "alarm"))
    else:
        expect_table(claim, "claim", ("kind", "feasible", "conditions"), ASKED)
    hints = expect_table(proof, "proof", ("verdict", "goals", "counterexamples", *claim.keys() & {"alarm"}), ("chain",))
    verdict = Verdict.PROVED if feasible else Verdict.REFUTED
    if hints["verdict"] != verdict:
        raise Rejected(f"the claim calls for the verdict {verdict}")
    known = _known_conditions(claim["conditions"], feasible or "chain" in hints)
    points = [[ZERO] * len(game.players)]
    for point in expect(hints.get("chain", []), list, "chain"):
        points.append(game.profile(game.by_player(point, "a point of the chain"), "a point of the chain"))
    answer = _Answer(game, checker)
    if feasible:
        answer.least_point(points, claim["equilibrium"])
    else:
        answer.no_point(points if "chain" in hints else None)
    answer.conditions(known, hints["counterexamples"])
    if "trap" in claim:
        answer.trap(claim["trap"])
    headline = None
    if "alarm" in claim:
        answer.conclusion += alarms.confirm(game, claim["alarm"], hints["alarm"], checker)
        answer.facts["risk"] = claim["alarm"]["risk"]
    elif feasible and alarms.is_asked(statement):
        answer.conclusion.append(Open(fact("an alarm is unlikely under sub-Gaussian errors")))
        headline = words("the targets are feasible, and no bound on the probability of an alarm is shown")
    discharge(checker, chain(*answer.obligations), hints["goals"])
    return Finding(verdict, answer.conclusion, {"feasible": feasible} | answer.facts, headline=headline)


KIND = Kind(verify, [TARGETS, NOISE, SCHEDULE, alarms.SUBGAUSSIAN], asked=ASKED)
