"""Functions that often fall, as text for a certificate."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from flint import fmpq

from certify.invariants.monomials import offsets
from certify.kernel.claims.obligations import Key
from certify.kernel.claims.principles.decrease import change, read_function
from certify.kernel.claims.principles.safety import collected
from certify.kernel.errors import InputError
from certify.kernel.expressions.numbers import HALF, ONE, ZERO, write_number
from certify.kernel.expressions.operators import SUM
from certify.numerics.decimals import roughly
from certify.numerics.floats import Array
from certify.numerics.motion import Motion
from certify.numerics.stability import MAX_DENSE, growth_rates, lyapunov_frames, repels
from certify.prover.text import weighted_sum

from .long_run import LongRun

MAX_POWER = 4


class Function:
    """A candidate. Its growth is its derivative along the flow, or what a step adds to it."""

    def __init__(self, runs: LongRun, text: str) -> None:
        claim, expression = runs.claim, read_function(runs.claim.system, text, "hints.lyapunov")
        self.text, self.node = text, expression.node
        _, self.growth_node = collected(change(claim.dynamics, Key("smooth"), expression, claim.system.on_box))
        self._value, self._growth = (runs.motion.of_coordinates([node]) for node in (self.node, self.growth_node))

    def value(self, points: Array) -> Array:
        return np.asarray(self._value.values(points)[0])

    def growth(self, points: Array) -> Array:
        return np.asarray(self._growth.values(points)[0])


def distances(runs: LongRun, equilibrium: Array) -> Iterator[str]:
    """From the equilibrium, negated if it repels."""
    motion, centre, slopes = runs.motion, runs.centre(equilibrium), runs.motion.slopes(equilibrium)[0]
    identity, width = np.eye(motion.size), motion.width * motion.units(equilibrium)

    def squared_norm(matrix: Array) -> str:
        return _squared_norm(offsets(motion.names, centre), matrix)

    def frames(slopes: Array) -> list[Array]:
        return list(lyapunov_frames(slopes, width, motion.is_flow)) if motion.size <= MAX_DENSE else []

    if not repels(slopes, motion.is_flow):
        yield from map(squared_norm, [identity, *frames(slopes)])
        yield from _entropies(motion, centre)
    elif np.isfinite(slopes).all():
        backwards = -slopes if motion.is_flow else np.linalg.pinv(identity + slopes) - identity
        matrices = [identity, *frames(backwards)[:1]]
        values, vectors = np.linalg.eig(slopes.T)
        growing = vectors.T[growth_rates(values, motion.is_flow) > 0]
        if len(growing) < motion.size:  # a saddle repels along its unstable directions alone
            parts = np.vstack([growing.real, growing.imag])
            matrices.append(parts[parts.any(axis=1)])
        yield from (f"-({squared_norm(matrix)})" for matrix in matrices)


def _squared_norm(vector: Sequence[str], matrix: Array) -> str:
    """|matrix @ vector|**2, up to a factor."""
    sums = []
    for row in matrix / abs(matrix).max():
        weights = [roughly(entry, 4) if abs(entry) > 1e-5 * abs(row).max() else ZERO for entry in row]
        sums.append(weighted_sum(zip(weights, vector, strict=True)))
    return " + ".join(f"{total}**2" if total in vector else f"({total})**2" for total in sums)


def _entropies(motion: Motion, centre: Sequence[fmpq]) -> Iterator[str]:
    """From `centre`, for shares and for populations."""
    if motion.low.min() < 0:
        return
    at = dict(zip(motion.names, centre, strict=True))
    if motion.high.max() <= 1:
        at |= {f"(1 - {' - '.join(group)})": ONE - sum(at[name] for name in group) for group in _simplices(motion)}
        yield weighted_sum((-share, f"log({name})") for name, share in at.items())
    if alive := {name: size for name, size in at.items() if size > 0}:
        # Volterra's function, as an exponential with whole powers, so that it is smooth where a species is extinct.
        least = max(min(alive.values()), max(alive.values()) / MAX_POWER)
        powers = {name: max(1, int((size / least + HALF).floor())) for name, size in alive.items()}
        product = "*".join(f"({name}/({write_number(alive[name])}))**{power}" for name, power in powers.items())
        crowding = weighted_sum((powers[x] / alive[x] if x in alive else 1 / least, x) for x in at)
        yield f"-{product}*exp({sum(powers.values())} - ({crowding}))"


def _simplices(motion: Motion) -> list[list[str]]:
    """A constraint on the sum of some variables marks one. Each other variable is a share of two."""
    system, groups = motion.system, []
    for slack in system.region.slacks:
        members = [name for name, node in system.state.items() if node in slack.args]
        if slack.op is SUM and len(members) == len(slack.args) > 1 and set(slack.data[1]) == {-ONE}:
            groups.append(members)
    return groups + [[name] for name in motion.names if not any(name in group for group in groups)]


def with_memory(runs: LongRun, part: Function, points: Array) -> Iterator[str]:
    """`part`, and `part` plus the squared speed of the variables that it leaves out, such as a rule's memory."""
    yield part.text
    system, statement = runs.claim.system, runs.claim.statement
    others = [name for name in system.state if not part.node.variables >> system.coordinate_of[name] & 1]
    if not others or runs.motion.size > MAX_DENSE:
        return
    speeds = [f"{statement.field[x]} - {x}" if statement.form == "map" else statement.field[x] for x in others]
    with suppress(InputError):  # a speed may depend on a ranged parameter
        penalty = Function(runs, " + ".join(f"({speed})**2" for speed in speeds))
        if 0 < (weight := np.ptp(part.value(points)) / penalty.value(points).max()) < np.inf:
            for factor in 4, 16, 1, 64:
                yield f"{part.text} + {write_number(roughly(factor * weight, 1))}*({penalty.text})"
