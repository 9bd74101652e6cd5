"""Finds the claim and the proof section for a quality-of-service game."""

from contextlib import suppress
from typing import Any

import numpy as np

from certify.kernel.claims.kinds.alarms import is_asked
from certify.kernel.claims.kinds.qos import ASKED
from certify.kernel.claims.kinds.tug_of_war import CONDITIONS, QosGame, violation
from certify.kernel.claims.obligations import Role
from certify.kernel.claims.principles.monotone import Profile
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import OutOfTime
from certify.kernel.expressions.numbers import write_number
from certify.kernel.theorems import english
from certify.kernel.theorems.propositions import And, Not
from certify.prover.budget import limited
from certify.prover.obligations import BRIEF_LOOK, FalseObligation, Proofs, Search
from certify.prover.outcomes import Stuck, Undecided
from certify.prover.trapping import ill_formed
from certify.questions.common.decide import Answer

from .ascent import Ascent
from .chain import Chain
from .goals import prove_goals
from .trap import find_trap

# What the verdict does not rest on may take only this much of the remaining time, each.
EXTRA_TIME_SHARE = 0.2


def search_qos(statement: Statement, search: Search, notes: list[str]) -> Answer:
    """Raises Undecided, or InputError if the statement turns out to be ill-formed. Advice is added to `notes`."""
    question = {"kind": "qos"} | {key: statement.claim[key] for key in statement.claim.keys() & set(ASKED)}
    game = QosGame(statement, search.checker.check_time)
    try:
        findings = _Findings(game, search, prove_goals(game.basic(), search), notes)
    except FalseObligation as false:
        if false.obligation.role is Role.SETUP:
            raise ill_formed(game.system, false) from None
        return statement.replace(claim=question), {"verdict": "undefined", "counterexample": false.hint()}
    with np.errstate(all="ignore"):
        answer, proof = findings.decide()
    return statement.replace(claim=question | answer), proof


class _Findings:
    def __init__(self, game: QosGame, search: Search, goals: Proofs, notes: list[str]) -> None:
        self.game, self.search, self.goals, self.notes = game, search, goals, notes
        self.conditions: dict[str, bool] = {}
        self.counterexamples: dict[str, Any] = {}
        self.obstacles: dict[str, list[str]] = {}

    def decide(self) -> tuple[dict[str, Any], dict[str, Any]]:
        game, answer, proof = self.game, dict[str, Any](feasible=False), dict[str, Any]()
        if self._settle("smooth", self.search) and self._settle("weak", self.search):
            self.search.activity.append("looking for the minimal equilibrium")
            ascent = Ascent(game, self.search.checker.check_time)
            chain = Chain(game, ascent, self.search)
            high = chain.close()
            self.goals |= chain.goals
            if high is not None:
                self.goals |= self.search.prove(game.feasible(high))
                ends = zip(game.players, chain.points.pop(), high, strict=True)
                answer = {"feasible": True, "equilibrium": {n: [write_number(a), write_number(b)] for n, a, b in ends}}
                with suppress(OutOfTime):
                    if trap := find_trap(game, ascent, self._extra(), high):
                        answer["trap"] = trap[0]
                        self.goals |= trap[1]
                if is_asked(game.system.statement):
                    self._bound_alarms(ascent, high, answer, proof)
            proof["chain"] = [dict(zip(self.game.players, map(write_number, p), strict=True)) for p in chain.points[1:]]
        if self.conditions.get("smooth"):
            self._settle("strict", self._extra(), BRIEF_LOOK)
        for which in "zero", "nonnegative":
            self._settle(which, self._extra(), BRIEF_LOOK)
        if "chain" not in proof:
            self._refute_directly()
        answer["conditions"] = {which: self.conditions[which] for which in CONDITIONS if which in self.conditions}
        verdict = "proved" if answer["feasible"] else "refuted"
        return answer, {"verdict": verdict, **proof, "counterexamples": self.counterexamples, "goals": self.goals}

    def _bound_alarms(self, ascent: Ascent, high: Profile, answer: dict[str, Any], proof: dict[str, Any]) -> None:
        from .alarms import bound_alarms

        try:
            answer["alarm"], proof["alarm"] = bound_alarms(self.game, ascent, limited(self.search, 0.7), high)
        except Undecided as undecided:
            self.notes += ["No bound on the probability of an alarm was found.", *undecided.lines]
        except OutOfTime:
            self.notes.append("Time ran out before the probability of an alarm was bounded.")

    def _extra(self) -> Search:
        return limited(self.search, EXTRA_TIME_SHARE)

    def _settle(self, which: str, search: Search, most: int | None = None) -> bool:
        """Records whether a condition is true, if that can be decided."""
        try:
            search.checker.check_time()  # in a large game, stating a condition takes long
            own = (obligation for obligation in self.game.condition(which) if obligation.key.purpose == which)
            self.goals |= prove_goals(own, search, most)
            self.conditions[which] = True
        except FalseObligation as false:
            if false.obligation.role is Role.SUPPORT:
                self.obstacles[which] = [
                    f"As written, {false.obligation.subject} has a kink or an infinite slope there."
                ]
            else:
                self.conditions[which], self.counterexamples[which] = False, false.hint()
        except Undecided as undecided:
            self.obstacles[which] = undecided.lines
        except (Stuck, OutOfTime):
            self.obstacles[which] = [f"The search gave up while {search.activity[-1]}."]
        return self.conditions.get(which, False)

    def _refute_directly(self) -> None:
        """Without monotone utilities there is no chain, but a small game can still be searched whole."""
        with suppress(FalseObligation, Stuck, OutOfTime):
            self.search.checker.check_time()
            self.goals |= prove_goals([self.game.infeasible()], self._extra(), 10 * BRIEF_LOOK)
            return
        needed = "weak" if self.conditions.get("smooth") else "smooth"
        lines = ["The proof of a minimal equilibrium needs this:", *map(str, english.lines(CONDITIONS[needed], 1))]
        lines += self.obstacles.get(needed, [])
        witnesses = {}
        for which, hint in self.counterexamples.items():
            example = self.game.counterexample(self.search.checker, which, hint)
            witnesses[which] = {"goal": example.obligation.label, "point": example.to_json()}
            lines += map(str, english.lines(And([Not(CONDITIONS[which]), violation(example)])))
        conditions = {which: self.conditions.get(which) for which in CONDITIONS}
        raise Undecided(*lines, facts={"conditions": conditions, "witnesses": witnesses})
