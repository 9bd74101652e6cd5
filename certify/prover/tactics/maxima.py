"""Steps that open a Max, as a projection onto the actions has, where the goal has no margin."""

from collections.abc import Iterator

from certify.kernel.expressions.algebra import linear_form
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.operators import MAX
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.prover.study import Study
from certify.prover.text import write
from certify.prover.witnesses import value_at


def has_maxima(goal: Goal) -> bool:
    return any(term.op is MAX for term in linear_form(goal.node)[1])


def open_maximum(study: Study) -> Iterator[Step]:
    """Cases for one that counts against the goal. Else an argument, first the larger one where the goal is least."""
    goal = study.goal
    maxima = {term: weight for term, weight in linear_form(goal.node)[1].items() if term.op is MAX}
    if not maxima:
        return
    chosen = min(maxima, key=maxima.__getitem__)
    which = [write(goal.space, chosen)] if len(maxima) > 1 else []
    if maxima[chosen] < 0:
        yield ["maximum", "both", *which]
    else:
        choices = ["first", "second"] if _first_is_larger(study, chosen) else ["second", "first"]
        yield from (["maximum", choice, *which] for choice in choices)


def _first_is_larger(study: Study, maximum: Node) -> bool:
    first, second = maximum.args
    lead = value_at(study.checker, study.goal, first - second, study.frame.to_point(study.survey.lowest))
    return lead is None or lead >= 0
