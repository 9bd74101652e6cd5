"""A statement's system and region as graph nodes over one rational box, and the obligations that all claims share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from flint import fmpq

from certify.kernel.errors import InputError, Rejected, expect, quote
from certify.kernel.expressions.graph import Node, bit_set
from certify.kernel.expressions.lowering import Lowered, lower
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal, Space
from certify.kernel.goals.rules import replay

from .statement import Bounds, Statement


class Role(Enum):
    """What it means if an obligation is false."""

    SETUP = auto()  # the statement is ill-formed
    DEFINED = auto()  # the system is undefined somewhere in the region
    SUPPORT = auto()  # nothing: this way of proving the claim fails
    CLAIM = auto()  # the claim is false


class Obligation(NamedTuple):
    label: str
    role: Role
    goal: Goal
    subject: object = ""  # the subexpression or inequality concerned, for messages


class System(Space):
    """A variable with rational bounds is a coordinate. Any other is low + (high - low)*_name with _name in [0, 1],
    and a positive constant is _name/(1 - _name) with _name in (0, 1).

    Each expression is lowered over *free* variables, and its conditions are read off there. Every other instance comes
    from that node by substitution, which cannot shrink its domain. Lowering it afresh could.
    """

    def __init__(self, statement: Statement) -> None:
        super().__init__()
        self.statement = statement
        self.lowered: dict[str, Lowered] = {}
        self.ends: dict[str, tuple[Node, Node]] = {}
        self.coordinate_of: dict[str, int] = {}
        self._ranges: list[tuple[fmpq, fmpq]] = []
        self.bound_terms: dict[str, Term] = {}
        self._free_names: dict[str, Node] = {}
        self._rescaled: dict[int, Node] = {}
        self._declare("family", statement.family)
        self._declare("region", {name: statement.region[name] for name in statement.field})
        self._declare("parameters", statement.ranged)
        self.state = {name: self.names[name] for name in statement.field}
        self.free = {name: self.index.get(name, len(self.coordinates) + k) for k, name in enumerate(self.state)}
        self._free_names |= {name: self.graph.variable(index) for name, index in self.free.items()}
        self._rescaled = {self.free[name]: x for name, x in self.state.items() if name not in self.index}
        self._free_bits = bit_set(self.free.values())
        self._abbreviate(statement.abbreviations)
        self.state_bits = bit_set(self.coordinate_of[name] for name in self.state)
        self.field_terms = {f"{statement.form}.{name}": term for name, term in statement.field.items()}
        self.field = dict(zip(self.state, map(self.lower, self.field_terms, self.field_terms.values()), strict=True))
        self.slack_terms = {f"region.constraints[{k}]": c.slack() for k, c in enumerate(statement.constraints, 1)}
        self.slacks = list(map(self.lower, self.slack_terms, self.slack_terms.values()))
        unbounded = [
            self.graph.variable(self.coordinate_of[n]) for n in sorted(statement.family) if not statement.family[n]
        ]
        family = tuple(Given(node, ">") for t in unbounded for node in (t, 1 - t))
        # Templates for goals: on the whole box, and on the region.
        self.on_box = Goal(self, self.graph.constant(ONE), True, tuple(self._ranges), family)
        self.on_region = self.on_box._replace(given=(*map(Given, self.slacks), *family))

    def lower(self, where: str, term: Term) -> Node:
        try:
            self.lowered[where] = self._lower_freely(term)
            return self._bind([self.lowered[where].node])[0]
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    def _lower_freely(self, term: Term) -> Lowered:
        return lower(self.graph, term, self._free_names, self.statement.rational_names)

    def _bind(self, nodes: Iterable[Node]) -> list[Node]:
        return self.graph.substitute(nodes, self._rescaled) if self._rescaled else list(nodes)

    def _abbreviate(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.names:
                where = f"{self.statement.sections[name]}.{name}"
                self.names[name] = self.lower(where, self.statement.abbreviations[name])
                self._free_names[name] = self.lowered[where].node

    def _declare(self, section: str, table: Mapping[str, Bounds | None]) -> None:
        self._abbreviate(self.statement.needed_by(term for bounds in table.values() for term in bounds or ()))
        for name, bounds in table.items():
            self.coordinate_of[name] = index = len(self.coordinates)
            unit, label, ends = self.graph.variable(index), f"_{name}", (ZERO, ONE)
            if bounds is None:
                self.names[name] = unit * (1 - unit) ** -1
            else:
                terms = {f"{section}.{name}[1]": bounds[0], f"{section}.{name}[2]": bounds[1]}
                self.bound_terms |= terms
                low, high = map(self.lower, terms, terms.values())
                self.ends[name] = low, high
                if low.rational is None or high.rational is None:
                    if (high - low).rational == 0:  # the variable would vanish from the graph
                        raise InputError(f"{section}.{name}: equal bounds must be rational; make {name} a parameter")
                    self.names[name] = low + (high - low) * unit
                elif low.rational <= high.rational:
                    label, ends = name, (low.rational, high.rational)
                else:
                    raise InputError(f"{section}.{name}: the bounds are reversed: {bounds[0]} is above {bounds[1]}")
            self.coordinates.append(label)
            self._ranges.append(ends)
            self.index[label], self.names[label] = index, unit
            self._free_names[name] = self.names[name]

    def at(self, terms: Iterable[Term], state: Mapping[str, Node]) -> list[Node]:
        """The value of `terms` when the variables are `state`."""
        values = {index: state.get(name, self.state[name]) for name, index in self.free.items()}
        return self.graph.substitute([self._lower_freely(term).node for term in terms], values)

    def gradients(self, terms: Iterable[Term]) -> list[dict[str, Node]]:
        """The nonzero derivatives of each term in the variables, which differ from those in rescaled coordinates."""
        names = {index: name for name, index in self.free.items()}
        gradients = [self.graph.gradient(self._lower_freely(term).node, self._free_bits) for term in terms]
        return [dict(zip(map(names.__getitem__, g), self._bind(g.values()), strict=True)) for g in gradients]

    @cached_property
    def normals(self) -> list[dict[str, Node]]:
        """The gradient of each constraint's slack, which points into the region."""
        return self.gradients(self.slack_terms.values())

    @cached_property
    def curved(self) -> list[int]:
        """The constraints that are not affine in the variables."""
        return [
            k for k, normal in enumerate(self.normals) if any(d.variables & self.state_bits for d in normal.values())
        ]

    def conditions(
        self, prefix: str, role: Role, terms: Mapping[str, Term], goal: Goal, level: Regularity = Regularity.DEFINED
    ) -> Iterator[Obligation]:
        """The obligations that make `terms`, and the abbreviations that they use, regular as written."""
        used = [f"{self.statement.sections[name]}.{name}" for name in self.statement.needed_by(terms.values())]
        for where in [*used, *terms]:
            for k, (node, strict, source) in enumerate(self.lowered[where].conditions(level, self._free_bits), 1):
                yield Obligation(f"{prefix} {where} #{k}", role, goal.about(self._bind([node])[0], strict), source)

    def well_formed(self) -> Iterator[Obligation]:
        """The bounds are defined and in order, and the constraints are defined on the whole box."""
        yield from self.conditions("setup", Role.SETUP, self.bound_terms, self.on_box)
        for name, (low, high) in self.ends.items():
            if name not in self.index:
                yield Obligation(f"ordered {name}", Role.SETUP, self.on_box.about(high - low, False), name)
        yield from self.conditions("constraint", Role.SETUP, self.slack_terms, self.on_box)

    def defined(self) -> Iterator[Obligation]:
        return self.conditions("defined", Role.DEFINED, self.field_terms, self.on_region)

    def positive(self, where: str, term: Term) -> Iterator[Obligation]:
        """A fixed quantity such as the rate is defined and positive."""
        self.statement.require_fixed(term, where)
        node = self.lower(where, term)
        if node.rational is not None and not node.rational > 0:
            raise InputError(f"{where}: must be positive, not {quote(term)}")
        yield from self.conditions(where, Role.SETUP, {where: term}, self.on_box)
        yield Obligation(f"positive {where}", Role.SETUP, self.on_box.about(node, True), term)

    def contains(self, prefix: str, role: Role, point: Mapping[str, Node], goal: Goal) -> Iterator[Obligation]:
        """`point` meets each inequality of the region, strictly if `goal` is strict."""
        region, first = self.statement.region, []
        for name in self.state:
            above = goal.about(point[name] - self.ends[name][0], goal.strict)
            first.append(Obligation(f"{prefix} {name} low", role, above, f"{name} >= {region[name][0]}"))
        for k, slack in enumerate(self.at(self.slack_terms.values(), point)):
            within = goal.about(slack, goal.strict)
            first.append(Obligation(f"{prefix} constraint {k + 1}", role, within, self.statement.constraints[k]))
        yield from first
        # Upper bounds may cite the goals above, which cite nothing.
        lemmas = {obligation.label: obligation.goal for obligation in first}
        for name in self.state:
            below = goal.about(self.ends[name][1] - point[name], goal.strict)._replace(lemmas=lemmas)
            yield Obligation(f"{prefix} {name} high", role, below, f"{name} <= {region[name][1]}")

    def read_vector(self, checker: Checker, hint: object, where: str) -> dict[str, Node]:
        """One expression per variable, from a hint, defined on the whole box."""
        if expect(hint, dict, where).keys() != self.state.keys():
            raise Rejected(f"{where} needs one expression for each variable")
        vector = {name: self.on_box.read(text) for name, text in expect(hint, dict, where).items()}
        formed = [*self.state.values(), *self.slacks, *(end for ends in self.ends.values() for end in ends)]
        known = set(self.graph.conditions(formed))
        needed = [condition for condition in self.graph.conditions(vector.values()) if condition not in known]
        checker.require_signs(needed, self.on_box.box, f"{where} may be undefined")
        return vector


def distinct(obligations: Iterable[Obligation]) -> Iterator[Obligation]:
    """Leaves out each condition that repeats an earlier one."""
    seen: dict[object, Obligation] = {}
    for obligation in obligations:
        if "#" not in obligation.label or seen.setdefault(_identity(obligation), obligation) is obligation:
            yield obligation


def _identity(obligation: Obligation) -> object:
    """Hashing a long box is slow, so its address stands for it. Keep the obligation alive while this is in use."""
    goal = obligation.goal
    return goal.node, goal.strict, goal.given, id(goal.box)


def discharge(checker: Checker, obligations: Iterable[Obligation], proofs: object) -> None:
    """Replays the proof of each obligation. One with no proof, under its label or a repeat's, is one `enclose`."""
    table = expect(proofs, dict, "goals")
    unused, proved = set(table), set()
    conditions: dict[object, Obligation] = {}
    for obligation in obligations:
        label, _, goal, _ = obligation
        if "#" in label:
            conditions.setdefault(key := _identity(obligation), obligation)
            if label not in table:
                continue
            proved.add(key)
        replay(checker, goal, table.get(label, DEFAULT_PROOF), label)
        unused.discard(label)
    for key, (label, _, goal, _) in conditions.items():
        if key not in proved:
            replay(checker, goal, DEFAULT_PROOF, label)
    if unused:
        raise Rejected(f"the claim has no goal {quote(min(unused))}")


DEFAULT_PROOF: Sequence[object] = [["enclose"]]
