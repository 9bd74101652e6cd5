"""From an approximate zero to proofs that it exists in a tiny box and is alone in a box as large as possible."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.bounds.batch import Batch
from certify.kernel.bounds.bounds import Bounds
from certify.kernel.claims.frames import inside
from certify.kernel.claims.kinds.equilibria import write_box
from certify.kernel.claims.obligations import DEFAULT_PROOF, Key, Obligation, Role, distinct
from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.graph import Node, indices
from certify.kernel.expressions.numbers import ZERO, write_number
from certify.kernel.expressions.operators import Regularity
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box
from certify.numerics.program import FLOATS, Array
from certify.numerics.rationals import approximate, exact, shortest_decimal, simplest
from certify.numerics.stability import perron_weights
from certify.prover.normals import normals
from certify.prover.obligations import GLANCE, Proofs, Search
from certify.prover.outcomes import Disproved, Stuck
from certify.prover.precise import closes_at_once
from certify.prover.text import write
from certify.prover.witnesses import value_at

from .newton import Newton

RADII = 0.5 ** np.arange(56)  # of the box around a zero, as shares of the scale there
CLOSE = fmpq(1, 10**30)
Rows = list[dict[str, str]]


class Isolated(NamedTuple):
    box: Box
    around: Box
    proof: dict[str, Any]


def prove_briefly(search: Search, obligations: Iterable[Obligation], most: int = GLANCE) -> Proofs:
    """For goals that are expected to be easy. Raises Disproved or Stuck."""
    proofs = {}
    for obligation in distinct(obligations):
        label, goal = obligation.label, obligation.goal
        search.checker.check_time()
        if not closes_at_once(search.checker, goal):
            try:
                rules.linear(Checker(LADDER[:1]), goal)
                proofs[label] = [["linear"]]
            except Rejected:
                proofs[label] = search.prove_goal(goal, most)
    return {label: proof for label, proof in proofs.items() if proof != DEFAULT_PROOF}


def _decimals_around(x: fmpq, radius: fmpq) -> tuple[fmpq, fmpq]:
    slack = radius / 20
    low, high = (shortest_decimal(end - slack, end + slack) for end in (x - radius, x + radius))
    return low, high


class Isolation:
    def __init__(self, newton: Newton, search: Search) -> None:
        self.whole = self.newton = newton
        self.search, self.zeros = search, newton.zeros
        self.system = system = newton.zeros.system
        smooth = system.conditions(Key("smooth"), Role.SUPPORT, system.components, system.on_box, Regularity.SMOOTH)
        self.normals = normals(system.region)
        conditions, zero = [obligation.goal.node for obligation in smooth], system.graph.node(0)
        gradients = map(system.graph.gradient, self.zeros.residuals)
        entries = [gradient.get(j, zero) for gradient in gradients for j in range(newton.count)]
        self.layout = Batch(FLOATS, [*conditions, *entries], list(system.state.values()), use_forms=False)
        self.condition_rows = [self.layout.row[node] for node in conditions]
        self.jacobian_rows = [self.layout.row[node] for node in entries]

    def isolate(self, point: Array) -> Isolated | None:
        self.newton = self.whole.near(point[:, None])
        jacobian = self.newton.jacobians(point[:, None])
        inverse = self.newton.inverses(jacobian)[0]
        centre = self.newton.polish(self.search.checker, point, inverse)
        if centre is None or (found := self._surround(point, jacobian[0], inverse)) is None:
            return None
        around, unique = found
        for box, exists in self._enclosures(centre, around, jacobian[0]):
            with suppress(Disproved, Stuck, Rejected, InputError):
                if inside(box, around):
                    exists["goals"] = prove_briefly(self.search, self.zeros.exists(self.search.checker, box, exists))
                    unique["goals"] = prove_briefly(self.search, self.zeros.unique(around, unique))
                    proof = {"around": write_box(self.system.statement, around), "unique": unique, "exists": exists}
                    return Isolated(box, around, proof)
        return None

    def _rows(self, matrix: Array, jacobian: Array) -> Rows:
        """With as many digits as the product of the two matrices needs, and without entries that do not matter."""
        effect = abs(matrix) * (abs(jacobian) @ self.newton.width).T
        effect /= abs(matrix @ jacobian * self.newton.width.T).max(axis=1, keepdims=True)
        digits = int(np.clip(np.nan_to_num(5 + np.log10(effect.sum(axis=1).max())), 5, 16))
        return [
            {name: f"{x:.{digits}g}" for name, x, size in zip(self.system.state, *pair, strict=True) if size > 1e-15}
            for pair in zip(matrix, effect, strict=True)
        ]

    def _surround(self, point: Array, jacobian: Array, inverse: Array) -> tuple[Box, dict[str, Any]] | None:
        """The largest box on which the plain ranges of the Jacobian matrix show a contraction."""
        newton, count, width = self.newton, self.newton.count, self.newton.width
        reaches = np.hstack([self.whole.width, width * RADII])
        low, high = np.maximum(point[:, None] - reaches, newton.low), np.minimum(point[:, None] + reaches, newton.high)
        bounds = Bounds(self.layout, self.layout.table(low), self.layout.table(high))
        smooth = (bounds.low[self.condition_rows] > 0).all(axis=0)
        least, most = bounds.low[self.jacobian_rows].T, bounds.high[self.jacobian_rows].T
        centres, radii = (((most + s * least) / 2).reshape(-1, count, count) for s in (1, -1))
        for k in np.flatnonzero(smooth).tolist():
            # A diagonal matrix makes the goals n times shorter, which is worth a smaller box when n is large.
            options = [(np.diag(1 / np.diag(centres[j])), j) for j in range(k, min(k + 1 + count // 10, len(smooth)))]
            for matrix, j in [*options, (newton.inverses(centres[k : k + 1])[0], k)]:
                magnitudes = abs(np.eye(count) - matrix @ centres[j]) + abs(matrix) @ radii[j]
                norm, weights = perron_weights(magnitudes * width.T / width)
                if norm < 0.98 and smooth[j]:
                    texts = (f"{weight:.4g}" for weight in weights * width[:, 0])
                    hint: dict[str, Any] = {"matrix": self._rows(-matrix, centres[j]), "goals": {}}
                    hint["weights"] = dict(zip(self.system.state, texts, strict=True))
                    return self._shortened(point, reaches[:, j]), hint
        return None

    def _shortened(self, point: Array, reaches: Array) -> Box:
        box = []
        for x, reach, (low, high) in zip(map(exact, point), map(exact, reaches), self.system.on_box.box, strict=True):
            a, b = shortest_decimal(x - reach, x - reach * 9 / 10), shortest_decimal(x + reach * 9 / 10, x + reach)
            box.append(
                (low if x - reach <= low + reach / 10**9 else a, high if x + reach >= high - reach / 10**9 else b)
            )
        return tuple(box)

    def _enclosures(self, centre: list[fmpq], around: Box, jacobian: Array) -> Iterator[tuple[Box, dict[str, Any]]]:
        """A rational zero is named exactly. Any other is sought within the flat faces of T that it lies on."""
        system, names = self.system, list(self.system.state)
        reaches = [CLOSE * (high - low) for low, high in around]
        simple = [simplest(x - reach, x + reach) for x, reach in zip(centre, reaches, strict=True)]
        if all(self._value(residual, simple) == 0 for residual in self.zeros.residuals):
            point = dict(zip(names, map(write_number, simple), strict=True))
            yield tuple((x, x) for x in simple), {"point": point, "matrix": [{n: "1"} for n in names], "goals": {}}
        nodes, normals = self._project(centre, reaches)
        free = [i for i in range(len(names)) if i not in normals]
        slopes = np.array([[approximate(system.graph.partial(node, i).rational) for i in free] for node in nodes])
        # On a face, some combinations of F must vanish identically: components of F, or else those along the normals.
        values = system.graph.substitute(self.zeros.residuals, dict(enumerate(nodes)))
        vanishing = [{name: "1"} for name, value in zip(names, values, strict=True) if value.rational == 0]
        rows = dict(zip(normals, vanishing if len(vanishing) == len(normals) else normals.values(), strict=True))
        if free:
            scale = self.newton.width[free]
            sizes = self.newton.balanced(jacobian[None])[1][0]
            inverse = scale * np.linalg.pinv(jacobian @ slopes * scale.T / sizes) / sizes.T
            if not normals and (2 * abs(np.diag(jacobian)) > 1.06 * abs(jacobian).sum(axis=1)).all():
                diagonal = self._rows(np.diag(1 / np.diag(jacobian)), jacobian)
                yield from self._enclosure(centre, around, nodes, slopes, diagonal)
            rows |= dict(zip(free, self._rows(inverse, jacobian), strict=True))
        yield from self._enclosure(centre, around, nodes, slopes, [rows[i] for i in range(len(names))])

    def _enclosure(
        self, centre: list[fmpq], around: Box, nodes: list[Node], slopes: Array, rows: Rows
    ) -> Iterator[tuple[Box, dict[str, Any]]]:
        free = [i for i, node in enumerate(nodes) if node is self.system.graph.variable(i)]
        point = {name: write(self.system, node) for name, node in zip(self.system.state, nodes, strict=True)}
        spans = np.array([approximate(high - low) for low, high in around]) + 1e-300
        # The smaller boxes are for a zero that is close to the boundary, and not on it.
        for size in 1e-12, 1e-18, 1e-27:
            radii = size * np.minimum(1, 1e4 * spans)
            radii = np.maximum(radii, 2 * abs(slopes) @ radii[free] * [i not in free for i in range(len(nodes))])
            box = tuple(
                _decimals_around(x, exact(radius)) if node.rational is None else (node.rational, node.rational)
                for x, radius, node in zip(centre, radii, nodes, strict=True)
            )
            yield box, {"point": point, "matrix": rows, "goals": {}}

    def _value(self, node: Node, point: list[fmpq]) -> fmpq | None:
        return value_at(self.search.checker, self.system.on_box, node, dict(enumerate(point)), 2)

    def is_outside(self, point: Array) -> bool:
        """Whether a constraint clearly fails, so that a zero there is of no interest."""
        for slack, normal in zip(self.system.region.slacks, self.normals, strict=True):
            value, *slopes = (self._value(node, list(map(exact, point))) or ZERO for node in (slack, *normal.values()))
            widths = (exact(self.whole.scale(point[:, None])[self.system.index[name], 0]) for name in normal)
            if value < -sum((abs(s) * w for s, w in zip(slopes, widths, strict=True)), ZERO) / 10**9:
                return True
        return False

    def _project(self, centre: list[fmpq], reaches: list[fmpq]) -> tuple[list[Node], dict[int, dict[str, str]]]:
        """An affine map onto the flat faces through `centre`, and for each variable that it eliminates, a normal."""
        system, graph = self.system, self.system.graph
        nodes, normals = list(system.state.values()), {}
        walls = [x - end for name, x in system.state.items() for end in system.ends[name]]
        for wall in [*walls, *system.region.slacks]:
            gradient = {i: d.rational for i, d in graph.gradient(wall).items() if d.rational is not None}
            is_flat = gradient and len(gradient) >= wall.variables.bit_count()
            if not is_flat or (value := self._value(wall, centre)) is None:
                continue
            if abs(value) <= sum((abs(d) * reaches[i] for i, d in gradient.items()), ZERO):
                (rest,) = graph.substitute([wall], dict(enumerate(nodes)))
                slopes = {i: slope for i in indices(rest.variables) if (slope := graph.partial(rest, i).rational)}
                if slopes:
                    pivot = max(slopes, key=lambda i: abs(slopes[i]))
                    nodes = graph.substitute(nodes, {pivot: graph.variable(pivot) - rest * (1 / slopes[pivot])})
                    normals[pivot] = {system.coordinates[i]: write_number(d) for i, d in gradient.items()}
        return nodes, normals
