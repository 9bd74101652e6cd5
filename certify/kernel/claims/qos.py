"""Quality-of-service games: whether some profile meets every target, and the least one that does.

If u is continuous and no u[n] rises with another player's action, the feasible profiles are closed under
coordinatewise minima, so there is a least one. A chain of segments from 0 bounds every feasible profile from below.
"""

import itertools
from collections.abc import Iterator
from typing import Any

from flint import fmpq

from certify.kernel.errors import InputError, Rejected, expect, expect_pair, expect_table, quote
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.graph import Node, indices, ordered
from certify.kernel.expressions.numbers import ONE, ZERO, read_canonical, write_number
from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given

from .finding import Finding, Verdict
from .statement import Statement
from .system import Obligation, Role, System, discharge
from .witness import falsify, locate

MAX_PLAYERS = 1000
MAX_WIDTH = fmpq(1, 10**9)
CONDITIONS = {
    "smooth": "u is continuously differentiable on the interior of T",
    "weak": "du[n]/dm <= 0 on the interior of T, for all players m and n that differ",
    "strict": "du[n]/dm < 0 on the interior of T, for all players m and n that differ",
    "zero": "u[n] = 0 wherever the action of n is 0",
    "nonnegative": "u >= 0 on T",
}

Profile = list[fmpq]  # player k's action is coordinate k


class QosGame:
    def __init__(self, statement: Statement) -> None:
        if statement.form != "utilities":
            raise InputError("a quality-of-service game needs [utilities] and [targets]; try `certify prove`")
        if varying := [*statement.family, *statement.ranged]:
            raise InputError(f"{statement.sections[varying[0]]}.{varying[0]}: a game with [utilities] needs one value")
        if statement.constraints:
            raise InputError("region.constraints: a game with [utilities] has a box of actions and no constraints")
        if len(statement.field) > MAX_PLAYERS:
            raise InputError(f"utilities: there are more than {MAX_PLAYERS} players")
        self.system = system = System(statement)
        self.graph, self.box, self.players = system.graph, system.on_box, list(statement.field)
        for name, (low, high) in zip(self.players, self.box.box, strict=True):
            if name not in system.index or low != 0 or not high > 0:
                raise InputError(f"region.{name}: an action set must be [0, B] with a positive rational B")
        self.limits = [high for _, high in self.box.box]
        self.utilities = list(system.field.values())
        self._targets = {f"targets.{name}": statement.targets[name] for name in self.players}
        self.shortfalls = [
            system.lower(*target) - u for target, u in zip(self._targets.items(), self.utilities, strict=True)
        ]
        limit = dict(zip(self.players, self.limits, strict=True))
        walls = (wall for name, x in sorted(system.state.items()) for wall in (x, limit[name] - x))
        self.interior = self.box._replace(given=tuple(Given(wall, ">") for wall in walls))
        term = statement.noise or parse("0")
        noise = system.lower("claim.noise", term).rational
        if noise is None or noise < 0 or not term.is_rational(statement.rational_names):
            raise InputError("claim.noise: must be a rational number, at least 0")
        self._targets["claim.noise"] = term
        self.noise = noise

    def basic(self) -> Iterator[Obligation]:
        yield from self.system.well_formed()
        yield from self.system.conditions("target", Role.SETUP, self._targets, self.box)
        yield from self.system.defined()

    def condition(self, which: str) -> Iterator[Obligation]:
        if which == "smooth":
            terms = self.system.field_terms
            yield from self.system.conditions(which, Role.SUPPORT, terms, self.interior, Regularity.SMOOTH)
        by_name = sorted(self.system.index.items())
        for n, (name, u) in enumerate(zip(self.players, self.utilities, strict=True)):
            if which == "nonnegative":
                yield Obligation(f"{which} {name}", Role.CLAIM, self.box.about(u, False), name)
            elif which == "zero":
                for side, node in ("low", u), ("high", -u):
                    face = self.box.about(node, False).within({n: (ZERO, ZERO)})
                    yield Obligation(f"{which} {name} {side}", Role.CLAIM, face, name)
            elif which != "smooth":
                gradient, zero, first = self.graph.gradient(u), self.graph.node(0), dict[tuple[bool, Node], str]()
                for other, m in by_name:
                    if m != n:
                        first.setdefault(_sign_and_base(gradient.get(m, zero)), other)
                for (negative, base), other in first.items():
                    rest = _without_actions(base)
                    goal = self.interior.about(rest if negative else -rest, which == "strict")
                    yield Obligation(f"{which} {name} {other}", Role.CLAIM, goal, f"{name} and m = {other}")

    def rise(self, number: int, start: Profile, end: Profile) -> Iterator[Obligation]:
        """Each player who rises is short of the target all the way. So a feasible x >= start is >= end."""
        t, line = self.graph.variable(len(start)), self.box._replace(box=(*self.box.box, (ZERO, ONE)))
        path = {n: self.graph.sum([(b - a, t)], a) for n, (a, b) in enumerate(zip(start, end, strict=True))}
        rising = [n for n in path if start[n] < end[n]]
        for n, node in zip(rising, self.graph.substitute([self.shortfalls[n] for n in rising], path), strict=True):
            yield Obligation(f"rise {number} {self.players[n]}", Role.CLAIM, line.about(node, True))

    def feasible(self, point: Profile) -> Iterator[Obligation]:
        at_point = self.box._replace(box=tuple((x, x) for x in point))
        for name, shortfall in zip(self.players, self.shortfalls, strict=True):
            yield Obligation(f"feasible {name}", Role.CLAIM, at_point.about(-shortfall, False))

    def infeasible(self) -> Obligation:
        """The direct way, which needs no condition on the game."""
        met = tuple(Given(-self.shortfalls[n]) for _, n in sorted(self.system.index.items()))
        return Obligation("infeasible", Role.CLAIM, self.box._replace(node=self.graph.node(-1), given=met))

    def trap(self, corner: Profile, noise: fmpq, step: fmpq, clipped: bool) -> Iterator[Obligation]:
        """A player's next action is greatest when the others are at `corner`, and least when they are at 0."""
        ends = {"high": (ONE, corner), "low": (-ONE, [ZERO] * len(corner))}
        for side, (sign, others) in list(ends.items())[: 1 if clipped else 2]:
            fixed = [self.graph.constant(x) for x in others]
            for n, (name, shortfall) in enumerate(zip(self.players, self.shortfalls, strict=True)):
                (own,) = self.graph.substitute(
                    [shortfall], {m: fixed[m] for m in indices(shortfall.variables) if m != n}
                )
                room = sign * (fixed[n] - self.system.state[name] - step * own) - step * noise
                yield Obligation(
                    f"trap {name} {side}", Role.CLAIM, self.box.about(room, False).within({n: (ZERO, corner[n])})
                )

    def profile(self, texts: object, where: str) -> Profile:
        point = list(map(read_canonical, expect(texts, list, where)))
        if len(point) != len(self.limits) or not all(0 <= x <= b for x, b in zip(point, self.limits, strict=True)):
            raise Rejected(f"{where} is not an action profile")
        return point

    def by_player(self, table: object, where: str) -> list[Any]:
        return list(map(expect_table(table, where, self.system.state).get, self.players))

    def counterexample(
        self, checker: Checker, obligations: Iterator[Obligation], hint: object
    ) -> tuple[Obligation, dict[str, Any]]:
        hints = expect_table(hint, "counterexample", ("goal", "witness"))
        for obligation in obligations:
            if obligation.label == hints["goal"] and obligation.role in (Role.DEFINED, Role.CLAIM):
                premises = [(o.goal.node, o.goal.strict) for o in self.basic() if o.role is Role.SETUP]
                return obligation, locate(self.system, falsify(checker, obligation.goal, hints["witness"], premises))
        raise Rejected(f"a counterexample cannot rest on the goal {quote(hints['goal'])}")


def _sign_and_base(node: Node) -> tuple[bool, Node]:
    """Derivatives that differ by a positive number share one goal, so a dense game needs only one per player."""
    if node.op is op.SUM and len(node.args) == 1 and node.data[0] == 0:
        return node.data[1][0] < 0, node.args[0]
    return False, node


def _without_actions(product: Node) -> Node:
    """Actions and their powers are positive on the interior, so as factors they do not change a product's sign."""
    graph, rest = product.graph, dict[Node, Node]()
    for node in ordered([product]):
        base = node.args[0] if isinstance(node.op, op.NaturalPower | op.Root) else node
        if node.op is op.MUL:
            rest[node] = graph.product([rest[factor] for factor in node.args])
        else:
            rest[node] = graph.one if base.op is op.VARIABLE else node
    return rest[product]


def describe(point: dict[str, Any]) -> str:
    return ", ".join(f"{n} = {v}" if type(v) is str else f"{n} between {v[0]} and {v[1]}" for n, v in point.items())


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    game = QosGame(statement)
    if proof.get("verdict") == Verdict.UNDEFINED:
        expect_table(statement.claim, "claim", ("kind",), ("noise",))
        hint = expect_table(proof, "proof", ("verdict", "counterexample"))["counterexample"]
        (label, _, _, subject), point = game.counterexample(checker, game.basic(), hint)
        failure = f"{subject}, in {label.split()[1]}, is undefined at a point of T"
        return Finding(
            Verdict.UNDEFINED, [f"{failure}: {describe(point)}."], [], {"witness": point, "failure": failure}
        )

    feasible = expect(statement.claim.get("feasible"), bool, "claim.feasible")
    verdict = Verdict.PROVED if feasible else Verdict.REFUTED
    required = ["kind", "feasible", "conditions", *["equilibrium"] * feasible]
    claim = expect_table(statement.claim, "claim", required, ["noise", *["trap"] * feasible])
    hints = expect_table(proof, "proof", ("verdict", "goals", "counterexamples"), ("chain",))
    if hints["verdict"] != verdict:
        raise Rejected(f"the claim calls for the verdict {verdict}")
    known = expect_table(claim["conditions"], "claim.conditions", (), CONDITIONS)
    false = [which for which in known if not expect(known[which], bool, f"claim.conditions.{which}")]
    if ("weak" in known or "strict" in known) and not known.get("smooth"):
        raise Rejected("the conditions on derivatives need the condition smooth")
    if (feasible or "chain" in hints) and not known.get("weak"):
        raise Rejected("a chain needs the condition weak")
    obligations = [*game.basic(), *(o for which in known if known[which] for o in game.condition(which))]
    chain = [[ZERO] * len(game.players)]
    for point in expect(hints.get("chain", []), list, "chain"):
        chain.append(game.profile(game.by_player(point, "a point of the chain"), "a point of the chain"))

    facts: dict[str, Any] = {"feasible": feasible, "conditions": {k: known.get(k) for k in CONDITIONS}, "witnesses": {}}
    lines = ["u is defined and continuous on T. A point x of T is feasible if u[n](x) >= target[n] for every player n."]
    if feasible:
        ends = [expect_pair(pair, "equilibrium") for pair in game.by_player(claim["equilibrium"], "claim.equilibrium")]
        low, high = (game.profile([pair[end] for pair in ends], "a corner of the enclosure") for end in (0, 1))
        if not all(0 <= b - a <= MAX_WIDTH for a, b in zip(low, high, strict=True)):
            raise Rejected("the enclosure is reversed, or more than 1e-9 wide")
        chain.append(low)
        obligations += game.feasible(high)
        facts["equilibrium"] = {name: list(pair) for name, pair in zip(game.players, ends, strict=True)}
        exactly = "for every player n" if min(low) > 0 else "for every player n whose action in x* is not 0"
        lines += [
            "The targets are feasible, and one feasible point x* is, in every coordinate, at most every other.",
            f"It is the minimal equilibrium: u[n](x*) = target[n] {exactly}. It satisfies:",
            *(f"    {a} <= {name} <= {b}" for name, (a, b) in facts["equilibrium"].items()),
        ]
    else:
        lines.append("The targets are not feasible: no point of T is.")
        if "chain" not in hints:
            obligations.append(game.infeasible())
        elif len(chain) < 2 or not any(a < b == most for a, b, most in zip(*chain[-2:], game.limits, strict=True)):
            raise Rejected("no player rises to the greatest action in the last step of the chain")

    lines += ["", "Conditions of a Tug-of-War game:"]
    counterexamples = expect_table(hints["counterexamples"], "counterexamples", false)
    for which, wording in CONDITIONS.items():
        lines.append(f"    {'not decided' if which not in known else 'true' if known[which] else 'false'}: {wording}")
        if which in false:
            broken, point = game.counterexample(checker, game.condition(which), counterexamples[which])
            facts["witnesses"][which] = {"goal": broken.label, "point": point}
            lines.append(f"        It fails for n = {broken.subject}, at {describe(point)}")

    if "trap" in claim:
        trap = expect_table(claim["trap"], "claim.trap", ("corner", "noise", "step", "clipped"))
        corner = game.profile(game.by_player(trap["corner"], "claim.trap.corner"), "the corner of the trap")
        noise, step, clipped = (
            read_canonical(trap["noise"]),
            read_canonical(trap["step"]),
            expect(trap["clipped"], bool, "clipped"),
        )
        if not (step > 0 and noise >= game.noise and all(x < b for x, b in zip(corner, game.limits, strict=True))):
            raise Rejected("a trap needs a positive step, the stated noise, and a corner below the greatest actions")
        obligations += game.trap(corner, noise, step, clipped)
        box = {name: ["0", write_number(x)] for name, x in zip(game.players, corner, strict=True)}
        facts |= {"box": box, "noise": trap["noise"], "step": trap["step"], "clipped": clipped}
        update = "x[n] + eta[n]*(target[n] - u[n](x) - noise[n])"
        lines += [
            "",
            f"The step x[n] <- {f'max(0, {update})' if clipped else update},",
            f"with any 0 < eta[n] <= {trap['step']} and |noise[n]| <= {trap['noise']}, keeps x in the box",
            *(f"    0 <= {name} <= {x}" for name, (_, x) in box.items()),
            "The box holds 0 and no greatest action, so with such steps and noise Tug-of-Peace never raises an alarm.",
        ]

    rises = (o for k in range(1, len(chain)) for o in game.rise(k, chain[k - 1], chain[k]))
    discharge(checker, itertools.chain(obligations, rises), hints["goals"])
    return Finding(verdict, lines, [], facts)
