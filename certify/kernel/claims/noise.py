"""Steps with noise: every value that an expression can take, and the expectation of an exponential of the step."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count, product
from math import prod
from typing import NamedTuple

from flint import fmpq

from certify.kernel.errors import InputError, Rejected, require_at_most
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.graph import Node, bit_set, indices, ordered
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.expressions.syntax import Term, parse
from certify.kernel.goals.goal import Goal
from certify.kernel.theorems.phrases import number

from .dynamics import RATE
from .laws import LAWS, NOISE, Continuous, Discrete, Law
from .obligations import Key, Obligation, Role, Wall
from .runs import STEPS, UNTIL_EXIT, RunSets
from .statement import Entry, Statement, canonical
from .system import System

MAX_OUTCOMES = 4096
CONSTANT = -1  # the key of an affine function's constant part


class Unbounded(Rejected):
    """Noise enters in a way for which there is no bound here."""


def _check_schedule(statement: Statement, term: Term, place: str) -> None:
    if "t" in statement.sections:
        raise InputError(f"{place}: here t is the number of the step; rename the t of [{statement.sections['t']}]")
    statement.require_fixed(term.substitute({"t": number(ZERO)}), place)


SCHEDULE = Entry("claim.schedule", parse, _check_schedule)


def check_steps(statement: Statement) -> None:
    """The system moves in steps, whose sizes are given once."""
    sizes = [entry.place for entry in (RATE, SCHEDULE) if statement.get(entry) is not None]
    if statement.get(NOISE) is None:
        raise InputError('claim: a probability or a schedule needs a table [noise], as in w = "normal(0, 0.1)"')
    if statement.form == "map" and sizes:
        raise InputError(f"{sizes[0]}: a [map] is the next state itself and takes no step size; use [dynamics] for F")
    if statement.form != "map" and (statement.form != "dynamics" or not sizes):
        raise InputError("noise: this is for steps, not for a flow; give a rate or a schedule in [claim]")
    if len(sizes) > 1:
        raise InputError("claim.schedule: give either a rate or a schedule")


def without_noise(statement: Statement, ranges: Mapping[str, Iterable[Term]]) -> Statement:
    """The claim about runs in which `ranges`, which include every noise, are ranged parameters."""
    data = {key: table for key, table in statement.data.items() if key != NOISE.place}
    parameters = data.get("parameters", {}) | {name: canonical(list(ends)) for name, ends in ranges.items()}
    claim = {key: value for key, value in statement.claim.items() if key in ("rate", "steps", "until_exit")}
    return Statement(data | {"parameters": parameters, "claim": claim | {"kind": "runs"}})


def with_placeholders(statement: Statement) -> tuple[Statement, str]:
    """Each noise, and the number of the step, as a parameter in [0, 1] that stands for it; and the name of the last."""
    clock = next(name for name in ("t" + "_" * k for k in count()) if name not in statement.sections)
    return without_noise(
        statement, dict.fromkeys([clock, *sorted(statement.drawn)], (number(ZERO), number(ONE)))
    ), clock


def affine_parts(root: Node, among: int) -> dict[int, Node] | None:
    """The coefficient of each variable of the set `among`, if `root` is built as an affine function of them."""
    graph, parts = root.graph, dict[Node, dict[int, Node]]()
    for node in ordered([root], among):
        arguments = [parts.get(argument, {CONSTANT: argument}) for argument in node.args]
        if node.op is op.VARIABLE:
            parts[node] = {node.data: graph.one}
        elif node.op is op.SUM:
            terms = {CONSTANT: [(node.data[0], graph.one)]}
            for weight, argument in zip(node.data[1], arguments, strict=True):
                for index, part in argument.items():
                    terms.setdefault(index, []).append((weight, part))
            parts[node] = {index: graph.sum(own) for index, own in terms.items()}
        elif node.op is op.MUL and not all(argument in parts for argument in node.args):
            factor, varying = sorted(node.args, key=lambda argument: argument in parts)
            parts[node] = {index: factor * part for index, part in parts[varying].items()}
        else:
            return None
    return parts.get(root, {CONSTANT: root})


class Moment(NamedTuple):
    """The sum of weight*exp(exponent) over `terms` is at least an expectation, where `conditions` hold."""

    terms: list[tuple[Node, Node]]
    conditions: list[op.Condition]


class NoisyRuns(RunSets):
    """Each noise, and the number of the step, has a coordinate of its own, for which values are substituted.

    A step adds its size times `drift` to the state. A map has the size 1.
    """

    is_clipped = False  # whether each variable is raised to 0 after a step

    def __init__(self, statement: Statement, check_time: Callable[[], None] = lambda: None) -> None:
        check_steps(statement)
        self.draws, self.check_time = statement.get(NOISE) or [], check_time
        quiet, clock = with_placeholders(statement)
        system = System(quiet, check_time)
        super().__init__(system)
        self.steps, self.until_exit = statement.get(STEPS), bool(statement.get(UNTIL_EXIT))
        self.clock, self.graph = system.index[clock], system.graph
        size = SCHEDULE if statement.get(SCHEDULE) else RATE
        self.size = system.expression(size.place, statement.get(size) or number(ONE))
        self.drift = dict(system.field)
        if statement.form == "map":
            self.drift = {name: moved - system.state[name] for name, moved in system.field.items()}
        self._arguments = [[system.expression(draw.place, term) for term in draw.arguments] for draw in self.draws]
        self.laws: dict[int, Law] = {}
        self._coordinates: dict[Law, list[int]] = {}
        for draw, arguments in zip(self.draws, self._arguments, strict=True):
            law = LAWS[draw.law]([argument.node for argument in arguments])
            self._coordinates[law] = [system.index[name] for name in draw.names]
            self.laws |= dict.fromkeys(self._coordinates[law], law)
        self._noise_bits = bit_set(self.laws)
        self._split: dict[tuple[str, ...], list[tuple[Node, list[dict[int, Node]]]]] = {}

    def setup(self) -> Iterator[Obligation]:
        """The sets are well formed, and each law is one at every point of T."""
        yield from self.well_formed()
        on = self.system.region.goal
        for draw, arguments, law in zip(self.draws, self._arguments, self._coordinates, strict=True):
            for k, argument in enumerate(arguments, 1):
                yield from self.system.conditions(Key("argument", (k,)), Role.SETUP, [argument], on)
            for k, (node, strict, demand) in enumerate(law.demands(), 1):
                key = Key("law", (draw.names[0], k), place=draw.place)
                yield Obligation(key, Role.SETUP, on.about(node, strict), demand)

    def sizes(self) -> Iterator[Obligation]:
        """The size of each step is defined and not negative."""
        defined = self.system.conditions(Key("size"), Role.SUPPORT, [self.size], self.system.on_box)
        sign = Obligation(Key("size"), Role.SUPPORT, self.system.on_box.about(self.size.node, False))
        return map(self.at_every_step, [*defined, sign])

    def defined(self) -> Iterator[Obligation]:
        for obligation in self.system.defined():
            yield from self.for_every_draw(obligation)

    def walls(self) -> list[Wall]:
        """Those that a run must not cross."""
        if self.until_exit:
            return []
        walls = [Wall("constraint", number=constraint.number) for constraint in self.system.region.constraints]
        for name in self.system.state:
            walls += [Wall("high", name)] if self.is_clipped else [Wall("low", name), Wall("high", name)]
        return walls

    def at_every_step(self, obligation: Obligation) -> Obligation:
        goal = obligation.goal
        if self.steps is not None:
            return obligation._replace(goal=goal.within({self.clock: (ZERO, fmpq(self.steps - 1))}))
        (node,) = self.graph.substitute([goal.node], {self.clock: self.graph.variable(self.clock) ** -1 - 1})
        return obligation._replace(goal=goal.about(node, goal.strict))

    def for_every_draw(self, obligation: Obligation) -> Iterator[Obligation]:
        """One obligation for each outcome of the discrete noise, in which other noise sweeps over its values."""
        key, goal = obligation.key, obligation.goal
        laws = {index: self.laws[index] for index in indices(goal.node.variables & self._noise_bits)}
        swept = {i: law.sweep(self.graph.variable(i)) for i, law in laws.items() if isinstance(law, Continuous)}
        for k, (_, values) in enumerate(self._outcomes([goal.node]), 1):
            (node,) = self.graph.substitute([goal.node], values | swept)
            own: Goal = goal.about(node, goal.strict)
            yield obligation._replace(key=key._replace(about=(*key.about, "outcome", k)), goal=own)

    def moment(self, slopes: Mapping[str, Node]) -> Moment:
        """Of exp(the sum of slope*drift), given the state and the parameters."""
        moment = Moment([], [])
        for probability, drifts in self._affine_drifts(tuple(slopes)):
            self.check_time()
            shares: dict[int, list[tuple[fmpq, Node]]] = {}
            for slope, drift in zip(slopes.values(), drifts, strict=True):
                for index, part in drift.items():
                    shares.setdefault(index, []).append(self.graph.scaled_product([slope, part]))
            exponent = shares.pop(CONSTANT, [])
            for index, share in sorted(shares.items()):
                if isinstance(law := self.laws[index], Continuous):
                    cumulant, conditions = law.cumulant(self.graph.sum(share))
                    exponent.append((ONE, cumulant))
                    moment.conditions.extend(conditions)
            moment.terms.append((probability, self.graph.sum(exponent)))
        return moment

    def _affine_drifts(self, names: tuple[str, ...]) -> list[tuple[Node, list[dict[int, Node]]]]:
        """For each discrete outcome, its probability and the drifts as affine functions of the other noise."""
        if names not in self._split:
            drifts, cases = [self.drift[name] for name in names], []
            for probability, values in self._outcomes(drifts):
                nodes = self.graph.substitute(drifts, values)
                cases.append((probability, list(map(self._affine_in_noise, names, nodes))))
            self._split[names] = cases
        return self._split[names]

    def _affine_in_noise(self, name: str, drift: Node) -> dict[int, Node]:
        if (parts := affine_parts(drift, self._noise_bits)) is None:
            raise Unbounded(f"the step of {name} is not an affine function of its continuous noise")
        return parts

    def _outcomes(self, nodes: Iterable[Node]) -> Iterator[tuple[Node, dict[int, Node]]]:
        """Each joint outcome of the discrete noise in `nodes`, with its probability."""
        used = sorted({index for node in nodes for index in indices(node.variables & self._noise_bits)})
        laws = dict.fromkeys(self.laws[index] for index in used)
        tables = {law: law.outcomes() for law in laws if isinstance(law, Discrete)}
        count = prod(map(len, tables.values()))
        require_at_most(count, MAX_OUTCOMES, "joint outcomes of discrete noise in one expression", NOISE.place)
        for choice in product(*tables.values()):
            self.check_time()
            values: dict[int, Node] = {}
            for law, (_, drawn) in zip(tables, choice, strict=True):
                values.update(zip(self._coordinates[law], drawn, strict=True))
            yield self.graph.product([probability for probability, _ in choice]), values
