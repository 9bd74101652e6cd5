"""Cuts from what a flow conserves: a sign, a value or a bound."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import parse
from certify.numerics.decimals import (
    between,
)
from certify.numerics.floats import Array
from certify.numerics.rationals import approximate, exact, simplest
from certify.prover.budget import limited

from .darboux import FlowAlgebra, Relation
from .progress import Progress

MAX_VARIABLES = 20
SHARE = 0.025  # of the time that is left, for one cut


def cut_by_algebra(progress: Progress) -> None:
    system = progress.claim.system
    if not progress.motion.is_flow or not system.state.keys() <= system.index.keys():
        return
    progress.search.activity.append("looking for what the flow conserves")
    for names in dict.fromkeys(map(progress.subsystem, progress.hazards)):
        if len(names) <= MAX_VARIABLES:
            with suppress(Rejected, InputError):  # the polynomials grew past a limit
                _cut_subsystem(progress, names)


def _cut_subsystem(progress: Progress, names: tuple[str, ...]) -> None:
    points = _samples(progress)
    for relation in FlowAlgebra(progress.claim, names).relations(partial(_sign, progress)):
        for texts in _bounds(progress, relation, points):
            steps = (["darboux", text, relation.cofactor] for text in texts)
            arguments = (progress.argument.then(step, limited(progress.search, SHARE)) for step in steps)
            if argument := next(filter(None, arguments), None):
                progress.review(argument, keep=True)
                if names not in map(progress.subsystem, progress.hazards):
                    return
                points = _samples(progress)


def _sign(progress: Progress, text: str) -> int:
    values = progress.motion.of_terms([parse(text)]).values(progress.floats.start_points)
    return int((values > 0).all()) - int((values < 0).all())


def _samples(progress: Progress) -> Array:
    domain = progress.domain
    return np.hstack([domain.sample(400), *(progress.dangers(k, domain, domain.draw(100)) for k in progress.hazards)])


def _bounds(progress: Progress, relation: Relation, points: Array) -> Iterator[list[str]]:
    """For each bound on the function that seems to be kept and to cut some points off, the ways to write it."""
    function, parts = relation.function, progress.motion.of_terms(map(parse, relation))
    held, (values, cofactor, rest) = parts.values(progress.floats.start_points)[0], parts.values(points)
    if not (np.isfinite(held).all() and points.size):
        return
    blur = 1e-8 * (1 + abs(held).max())
    if np.ptp(held) < blur and relation.rest == "0" and (relation.cofactor == "0" or abs(held[0]) < blur):
        level = simplest(exact(held[0] - 1e-4 * blur), exact(held[0] + 1e-4 * blur))
        if level.q < 10**4:
            if (abs(values - held[0]) > 100 * blur).any():
                yield [f"{function} == {write_number(level)}"]
            return
    for sign, weak, strict in (1, ">=", ">"), (-1, "<=", "<"):
        least, spread = (sign * held).min(), max(np.ptp(held), 1e-3 * abs(held).max())
        is_cut = (sign * values < -100 * blur) | ((values == 0) & (least > 0))
        if least > -blur and (sign * rest >= -blur).all() and is_cut.any():
            yield [f"{function} {strict} 0", f"{function} {weak} 0"]
        level = between(least - 0.04 * spread, least - 0.02 * spread)
        is_kept = (sign * rest + cofactor * approximate(level) >= -blur).all()
        if level != 0 and is_kept and (sign * values < approximate(level) - 100 * blur).any():
            yield [f"{function} {weak} {write_number(sign * level)}"]
