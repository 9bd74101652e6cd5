"""What floats have learnt about one goal, and the counterexamples that they lead to."""

from functools import cached_property
from math import inf, prod, sqrt

import numpy as np
from flint import fmpq

from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.operators import MUL, RECIPROCAL, SUM, NaturalPower
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.numerics.program import Array

from .descent import Descent, Survey
from .frame import Frame
from .outcomes import Disproved, Point
from .witnesses import attack, value_at

MAX_EXPANSION_WORK = 60_000

quietly = np.errstate(all="ignore")


class Study:
    """`depth` counts the tactics that led to the goal. Whatever finds a witness raises Disproved."""

    def __init__(self, checker: Checker, goal: Goal, depth: int) -> None:
        self.checker, self.goal, self.depth = checker, goal, depth

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.goal)

    @cached_property
    def nodes(self) -> list[Node]:
        return ordered(self.frame.roots)

    @cached_property
    def expansion_work(self) -> float:
        """About what it takes to multiply the goal out, up to the point at which that is given up."""
        terms: dict[Node, float] = {}
        for node in self.nodes:
            sizes = [terms[argument] for argument in node.args]
            if node.op is SUM:
                size = 1 + sum(sizes)
            elif isinstance(node.op, NaturalPower):
                size = sizes[0] ** min(node.op.exponent, 10) / 2
            elif node.op is RECIPROCAL:
                size = sqrt(sizes[0])  # it is one unknown, but clearing it brings its terms back
            else:
                size = prod(sizes) if node.op is MUL else 1
            terms[node] = min(size, MAX_EXPANSION_WORK)
        return min(1000 + 60 * len(terms) + 5 * sum(terms.values()), MAX_EXPANSION_WORK)

    @cached_property
    def descent(self) -> Descent:
        return Descent(self.frame, self.checker.check_time)

    @cached_property
    @quietly
    def survey(self) -> Survey:
        """Local minimisation from many starts."""
        survey = self.descent.survey()
        if 0 < survey.least <= 1e-3 * survey.scale:
            polished = self.descent.survey(survey.lowest, 20)
            survey = survey._replace(least=polished.least, lowest=polished.lowest)
        if survey.least <= 1e-9 * survey.scale:
            self._attack(survey.lowest)
        return survey

    @property
    def least_seen(self) -> float | None:
        return self.survey.least if "survey" in vars(self) else None

    @property
    def has_open_end(self) -> bool:
        """At an open end of a family's range the goal tends to 0 or to infinity, whatever the survey saw."""
        return any(
            given.relation == ">" and given.node.variables & self.goal.node.variables for given in self.goal.given
        )

    @property
    def may_be_tight(self) -> bool:
        """A strict goal on a closed set that is true has a real margin, however small."""
        return not self.goal.strict or any(given.relation == ">" for given in self.goal.given)

    @cached_property
    def is_tight(self) -> bool:
        """Whether the margin looks like 0, which calls for algebra where a real margin calls for bounds."""
        return (self.survey.tight and (self.may_be_tight or bool(self.goal.given))) or self.has_open_end

    @property
    def is_feasible(self) -> bool:
        return self.survey.least < inf

    @quietly
    def suspect(self, start: Array) -> None:
        """Looks for a witness downhill from a point of the unit cube."""
        nearby = self.descent.survey(start, 20)
        if nearby.least <= 1e-9 * self.survey.scale:
            self._attack(nearby.lowest)

    def _attack(self, lowest: Array) -> None:
        try:
            attack(self.checker, self.goal, point := self.frame.to_point(lowest))
        except Disproved as false:
            raise Disproved(false.witness, false.point, point) from None

    def suspect_point(self, point: Point) -> None:
        self.suspect(np.clip(self.frame.from_point(point), 0, 1))

    def sample(self, node: Node) -> fmpq | None:
        """The value of `node` at a point where the goal is far from 0."""
        return value_at(self.checker, self.goal, node, self.frame.to_point(self.survey.typical))
