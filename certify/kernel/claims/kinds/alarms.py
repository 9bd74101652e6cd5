"""The probability that Tug-of-Peace ever raises an alarm, with shrinking steps and sub-Gaussian observations."""

from collections.abc import Callable
from itertools import count

from certify.kernel.claims.noise import SCHEDULE, NoisyRuns
from certify.kernel.claims.obligations import discharge
from certify.kernel.claims.principles.monotone import Profile
from certify.kernel.claims.statement import Statement, fixed_quantity
from certify.kernel.errors import InputError, Rejected, expect_table
from certify.kernel.expressions.graph import indices
from certify.kernel.expressions.numbers import ZERO, read_canonical, write_number
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.phrases import Slot, formula, named, number, relation, symbol, words
from certify.kernel.theorems.propositions import Definition, Proposition, fact

from .probability import complement, obligations
from .tug_of_war import TARGETS, QosGame

SUBGAUSSIAN = fixed_quantity("claim.subgaussian")


def is_asked(statement: Statement) -> bool:
    has_steps, has_noise = (statement.get(entry) is not None for entry in (SCHEDULE, SUBGAUSSIAN))
    if has_steps != has_noise:
        raise InputError(
            'claim: the probability of an alarm needs both keys, as in schedule = "1/(t + 100)**0.9" and '
            "subgaussian = 0.1"
        )
    return has_steps


class Rises(NoisyRuns):
    """The steps until a player first passes `corner`.

    In a monotone game, `drift` bounds each player's from above, as it has the others at the corner. That suffices
    for barriers that rise in one variable.
    """

    is_clipped = True

    def __init__(self, game: QosGame, corner: Profile, check_time: Callable[[], None]) -> None:
        if not all(x < limit for x, limit in zip(corner, game.limits, strict=True)):
            raise Rejected("the corner must be below the greatest actions")
        super().__init__(_as_noisy_steps(game, corner), check_time)
        system = self.system
        top = {system.index[name]: self.graph.constant(x) for name, x in zip(game.players, corner, strict=True)}
        for name, drift in self.drift.items():
            others = {m: top[m] for m in indices(drift.variables & system.state_bits) if m != system.index[name]}
            (self.drift[name],) = self.graph.substitute([drift], others)


def _as_noisy_steps(game: QosGame, corner: Profile) -> Statement:
    statement = game.system.statement
    stem = next(w for w in ("w" + "_" * k for k in count()) if not any(n.startswith(w) for n in statement.sections))
    targets, draws = statement.get(TARGETS) or {}, {name: f"{stem}{k}" for k, name in enumerate(sorted(game.players))}
    steps = {
        name: formula("goal - u + e - w", goal=targets[name], u=u, e=number(game.noise), w=named(draws[name]))
        for name, u in statement.field.items()
    }
    tables = {
        "noise": dict.fromkeys(draws.values(), f"subgaussian({statement.get(SUBGAUSSIAN)})"),
        "dynamics": {name: str(step) for name, step in steps.items()},
        "region": {name: ["0", write_number(x)] for name, x in zip(game.players, corner, strict=True)},
        "start": [{name: ["0", "0"] for name in game.players}],
        "claim": {"kind": "probability", "schedule": statement.claim["schedule"]},
    }
    return Statement(
        {key: statement.data[key] for key in statement.data.keys() & {"parameters", "definitions"}} | tables
    )


def confirm(game: QosGame, claim: object, proof: object, checker: Checker) -> list[Proposition]:
    """These hold if the game is monotone."""
    statement, table = game.system.statement, expect_table(claim, "claim.alarm", ("corner", "risk"))
    schedule, deviation = statement.get(SCHEDULE), statement.get(SUBGAUSSIAN)
    if schedule is None or deviation is None:
        raise Rejected("the probability of an alarm needs a schedule and subgaussian")
    corner = game.profile(game.by_player(table["corner"], "claim.alarm.corner"), "the corner")
    hints = expect_table(proof, "alarm", ("barriers", "anchor", "goals"), ("size",))
    runs = Rises(game, corner, checker.check_time)
    discharge(checker, obligations(runs, complement(table["risk"]), checker, hints), hints["goals"])
    x, e, w, goal = (symbol(letter, symbol("n")) for letter in ("x", "e", "w", "target"))
    u = symbol("u", symbol("n"), of=symbol("x"))
    step = "Max(0, x + eta*(goal - u - e - w))" if game.noise else "Max(0, x + eta*(goal - u - w))"
    update = formula(step, x=x, eta=schedule, goal=goal, u=u, e=e, w=w)
    light = "given the past, the moment generating function of {w} is at most that of a normal law with mean 0 and "
    rows: list[Slot] = [
        words("it starts at 0, and for {first}, 1, 2 and so on", first=relation(named("t"), "=", number(ZERO))),
        relation(x, "<-", update),
        words(light + "standard deviation {s}", w=w, s=deviation),
    ]
    if game.noise:
        rows.append(relation(formula("Abs(e)", e=e), "<=", number(game.noise)))
    alarm = "the probability that a noisy run ever reaches a greatest action, which raises an alarm, is at most {risk}"
    meaning = Definition(words("a run of Tug-of-Peace is noisy"), fact("these hold for each player {n}", rows))
    return [meaning, fact(alarm, risk=read_canonical(table["risk"]))]
