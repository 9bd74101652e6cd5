"""Functions that often fall, as text for a certificate."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from flint import fmpq

from certify.kernel.errors import InputError
from certify.kernel.expressions.numbers import ONE, read_number
from certify.kernel.expressions.operators import SUM
from certify.numerics.program import Array
from certify.prover.text import weighted_sum

from .cloud import decimal, rounded
from .ladder import Function
from .landscape import Landscape

MAX_DENSE = 12  # variables, for functions that couple them all


def centre_of(landscape: Landscape, point: Array) -> list[fmpq]:
    """The variables at an equilibrium: exactly if they are simple, and otherwise to twelve digits."""
    values = landscape.exact_rest(point)
    if values is not None and landscape.claim.system.state.keys() <= landscape.claim.system.index.keys():
        return [values[row] for row in landscape.rows]
    reach = 1e-13 * (landscape.width[landscape.rows] * landscape.units(point))[:, 0]
    return [decimal(x - r, x + r) for x, r in zip(landscape.state(point)[:, 0], reach, strict=True)]


def offsets(names: Sequence[str], centre: Sequence[fmpq]) -> list[str]:
    pairs = zip(names, centre, strict=True)
    return [f"({weighted_sum([(ONE, name), (-at, '')])})" if at else name for name, at in pairs]


def squared_norm(names: Sequence[str], centre: Sequence[fmpq], matrix: Array) -> str:
    """|matrix*(x - centre)|**2."""
    matrix, shifted = matrix / abs(matrix).max(), offsets(names, centre)
    rows = [[read_number(rounded(c, 4)) if abs(c) > 1e-5 * abs(row).max() else fmpq(0) for c in row] for row in matrix]
    sums = [weighted_sum(zip(row, shifted, strict=True)) for row in rows]
    return " + ".join(f"{total}**2" if total in shifted else f"({total})**2" for total in sums)


def lyapunov_frames(slopes: Array, width: Array, is_flow: bool) -> Iterator[Array]:
    """Matrices whose Euclidean norms shrink under a stable linear velocity, from the roundest to the fastest."""
    count = len(slopes)
    scaled, identity = slopes * width.T / width, np.eye(count)
    if count > MAX_DENSE or not (gap := spectral_gap(slopes, is_flow)) > 1e-8 * abs(scaled).max():
        return
    for share in 0, 0.8:
        if is_flow:
            shifted = scaled.T + share * gap * identity
            operator = -np.kron(shifted, identity) - np.kron(identity, shifted)
        else:
            step = (identity + scaled.T) / (1 - share * min(gap, 0.9))
            operator = np.eye(count**2) - np.kron(step, step)
        with suppress(np.linalg.LinAlgError):
            form = np.linalg.solve(operator, identity.ravel()).reshape(count, count)
            yield np.linalg.cholesky((form + form.T) / 2).T / width.T


def spectral_gap(slopes: Array, is_flow: bool) -> float:
    """How fast the slowest direction shrinks; negative if some direction grows."""
    if not np.isfinite(slopes).all():
        return -np.inf
    eigenvalues = np.linalg.eigvals(slopes)
    return float(-eigenvalues.real.max() if is_flow else 1 - abs(1 + eigenvalues).max())


def around(landscape: Landscape, point: Array) -> Iterator[str]:
    """Distances from an equilibrium, negated if it repels."""
    names, centre, slopes = landscape.names, centre_of(landscape, point), landscape.jacobians(point)[0]
    width = landscape.width[landscape.rows] * landscape.units(point)
    plain = squared_norm(names, centre, np.eye(len(names)))
    if spectral_gap(slopes, landscape.is_flow) > -1e-9:
        yield plain
        yield from (squared_norm(names, centre, m) for m in lyapunov_frames(slopes, width, landscape.is_flow))
        yield from entropy(landscape, centre)
    elif np.isfinite(slopes).all():
        yield f"-({plain})"
        backwards = -slopes if landscape.is_flow else np.linalg.pinv(np.eye(len(names)) + slopes) - np.eye(len(names))
        for matrix in list(lyapunov_frames(backwards, width, landscape.is_flow))[:1]:
            yield f"-({squared_norm(names, centre, matrix)})"
        values, vectors = np.linalg.eig(slopes.T)
        growing = values.real > 0 if landscape.is_flow else abs(1 + values) > 1
        if 0 < growing.sum() < len(names):  # a saddle repels along its unstable directions alone
            parts = np.vstack([vectors.T[growing].real, vectors.T[growing].imag])
            yield f"-({squared_norm(names, centre, parts[parts.any(axis=1)])})"


def entropy(landscape: Landscape, centre: Sequence[fmpq]) -> Iterator[str]:
    """The cross entropy from `centre`, if the variables are shares. A constraint on their sum marks a simplex."""
    system, at = landscape.claim.system, dict(zip(landscape.names, centre, strict=True))
    low, high = landscape.region.low[landscape.rows], landscape.region.high[landscape.rows]
    if low.min() < 0 or high.max() > 1:
        return
    groups = []
    for slack in system.region.slacks:
        members = [name for name, node in system.state.items() if node in slack.args]
        if slack.op is SUM and len(members) == len(slack.args) > 1 and set(slack.data[1]) == {-ONE}:
            groups.append(members)
    groups += [[name] for name in at if not any(name in group for group in groups)]
    terms = [(-share, f"log({name})") for name, share in at.items()]
    terms += [(sum((at[name] for name in group), -ONE), f"log(1 - {' - '.join(group)})") for group in groups]
    yield weighted_sum(terms)


def with_memory(landscape: Landscape, part: Function, points: Array) -> Iterator[str]:
    """`part`, and `part` plus the squared speed of the variables that it leaves out, such as a rule's memory."""
    yield part.text
    statement = landscape.claim.statement
    others = [
        name for name, row in zip(landscape.names, landscape.rows, strict=True) if not part.node.variables >> row & 1
    ]
    speeds = [
        f"{statement.field[name]} - {name}" if statement.form == "map" else statement.field[name] for name in others
    ]
    if not others or len(landscape.names) > MAX_DENSE:
        return
    with suppress(InputError):  # a speed may depend on a ranged parameter
        penalty = Function(landscape, " + ".join(f"({speed})**2" for speed in speeds))
        if 0 < (weight := np.ptp(part.value(points)) / penalty.value(points).max()) < np.inf:
            yield from (f"{part.text} + {rounded(weight * more, 1)}*({penalty.text})" for more in (4, 16, 1, 64))
