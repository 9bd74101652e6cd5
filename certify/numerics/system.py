"""A statement's system in floats. Arrays have a column per point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.expressions.graph import Node, bit_set
from certify.kernel.expressions.operators import SUM
from certify.kernel.expressions.syntax import Term

from .program import Array, FloatProgram
from .rationals import approximate

# A constant that may be any positive number is sampled between 1/99 and 99.
POSITIVE_SAMPLES = 0.01, 0.99


class Functions:
    """Nodes as functions of the coordinates `inputs`. Each program is compiled when it is first needed."""

    def __init__(
        self, nodes: Sequence[Node], inputs: Sequence[int], check_time: Callable[[], None] = lambda: None
    ) -> None:
        self.nodes, self.inputs, self._check_time = nodes, inputs, check_time

    def values(self, points: Array) -> Array:
        """Just outside the domain of a root, the value is that at its edge, so that rounding does no harm."""
        self._check_time()
        return self._values.values(points)

    def defined_values(self, points: Array) -> Array:
        """The values, all NaN at a point where one takes the root of a negative number."""
        self._check_time()
        values, count = self._with_conditions.values(points), len(self.nodes)
        if len(values) == count:
            return values
        return np.where((values[count:] < 0).any(axis=0), np.nan, values[:count])

    def jacobians(self, points: Array) -> Array:
        """Indexed by point, function and input."""
        program, rows, weights = self._partials
        jacobians: Array = weights * program.values(points).T[:, rows]
        return jacobians

    def gradient(self, points: Array, weights: Array) -> Array:
        """The gradient of weights . values, which costs no more than a few evaluations."""
        return self._weighted_gradient.values(np.vstack([points, weights]))

    @cached_property
    def _values(self) -> FloatProgram:
        return FloatProgram(self.nodes, self.inputs)

    @cached_property
    def _with_conditions(self) -> FloatProgram:
        # Where a strict condition fails, the value is NaN already.
        conditions = self.nodes[0].graph.conditions(self.nodes) if self.nodes else []
        return FloatProgram([*self.nodes, *(node for node, strict in conditions if not strict)], self.inputs)

    @cached_property
    def _partials(self) -> tuple[FloatProgram, Array, Array]:
        """Each derivative as a weight times a row of a program: in a dense game, most are multiples of a few nodes."""
        graph, column = self.nodes[0].graph, {index: k for k, index in enumerate(self.inputs)}
        shape, within = (len(self.nodes), len(column)), bit_set(column)
        bases, rows, weights = {graph.node(0): 0}, np.zeros(shape, dtype=int), np.ones(shape)
        for k, function in enumerate(self.nodes):
            self._check_time()
            for index, node in graph.gradient(function, within).items():
                if node.op is SUM and len(node.args) == 1 and node.data[0] == 0:
                    weights[k, column[index]], node = approximate(node.data[1][0]), node.args[0]
                rows[k, column[index]] = bases.setdefault(node, len(bases))
        return FloatProgram(list(bases), self.inputs), rows, weights

    @cached_property
    def _weighted_gradient(self) -> FloatProgram:
        graph, first = self.nodes[0].graph, max(self.inputs) + 1
        terms = [graph.scaled_product([graph.variable(first + k), node]) for k, node in enumerate(self.nodes)]
        gradient = graph.gradient(graph.sum(terms), bit_set(self.inputs))
        partials = [gradient.get(index, graph.node(0)) for index in self.inputs]
        return FloatProgram(partials, [*self.inputs, *range(first, first + len(terms))])


class FloatSystem:
    """A point has a row for each variable, which may leave the region, and then a row for each *setting*.

    The settings are the family constants and the ranged parameters, each as the kernel's coordinate for it, between
    `least` and `most`. Given the kernel's `System`, this shares its graph.
    """

    def __init__(self, source: Statement | System, check_time: Callable[[], None] = lambda: None) -> None:
        self.system = system = source if isinstance(source, System) else System(source)
        self.statement, self.check_time = system.statement, check_time
        self.names, self.settings = list(system.field), [*self.statement.family, *self.statement.ranged]
        self.size = len(self.names)
        own = {name: index for index, name in system.free.items()}
        self._inputs = [*(own[name] for name in self.names), *(system.coordinate_of[name] for name in self.settings)]
        self.ends = {name: system.ends[name] for name in self.names}
        self.state = {name: system.graph.variable(own[name]) for name in self.names}
        self.least, self.most = np.reshape(list(map(self._range, self.settings)), (-1, 2)).T[:, :, None]

    def nodes(self, terms: Iterable[Term], state: Mapping[str, Node] | None = None) -> list[Node]:
        """`terms` as functions of a point, or with the given nodes in the place of some variables."""
        self.check_time()
        return self.system.at(terms, {**self.state, **(state or {})})

    def functions(self, nodes: Sequence[Node]) -> Functions:
        return Functions(nodes, self._inputs, self.check_time)

    def of_terms(self, terms: Iterable[Term]) -> Functions:
        return self.functions(self.nodes(terms))

    @cached_property
    def field(self) -> Functions:
        """F, the next state or the utilities, as the statement's form says."""
        return self.of_terms(self.statement.field.values())

    @cached_property
    def slacks(self) -> Functions:
        """One for each constraint, at least 0 where it holds."""
        return self.of_terms(constraint.slack() for constraint in self.statement.constraints)

    def fixed(self, terms: Iterable[Term], settings: Array) -> Array:
        """The values of terms that do not depend on the variables."""
        return Functions(self.nodes(terms), self._inputs[self.size :]).defined_values(settings)

    def bounds(self, settings: Array) -> tuple[Array, Array]:
        """The low and the high corner of the region's box, in the variables' own units."""
        values = self._bounds.defined_values(settings)
        return values[::2], values[1::2]

    def setting(self, name: str, value: Array, low: Array, high: Array) -> Array:
        """The coordinate at which the family constant `name`, which runs from `low` to `high`, has this value."""
        if name in self.system.index:
            return value
        if self.statement.family[name] is None:
            return np.asarray(value / (1 + value))
        return np.asarray(np.nan_to_num((value - low) / (high - low)))

    @cached_property
    def _bounds(self) -> Functions:
        return Functions([end for ends in self.ends.values() for end in ends], self._inputs[self.size :])

    def _range(self, setting: str) -> Sequence[float]:
        if setting not in self.system.ends:
            return POSITIVE_SAMPLES
        return list(map(approximate, self.system.on_box.box[self.system.coordinate_of[setting]]))
