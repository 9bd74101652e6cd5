"""Expected decrease: a bound on the probability that a noisy run leaves T or meets the avoided set.

A barrier is a sum of exponentials of affine functions, so it is positive and convex. It is at least 1 on the hazards
that it covers, and a step raises its expectation by at most a leak. The probability of meeting those hazards is then
at most its value at the start plus all the leaks. The bounds of several barriers add up.
"""

from collections.abc import Generator, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from flint import fmpq

from certify.kernel.claims.noise import NoisyRuns, affine_parts
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.claims.sets import numbered
from certify.kernel.errors import Rejected, expect, expect_list, expect_table, quote
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import HALF, ONE, ZERO, read_number
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal

from .start import start_in_region
from .subset import assuming, greatest, lies_in

MAX_BARRIERS, MAX_KNOTS, MAX_TERMS = 50_000, 100, 5000

Bound = Generator[Obligation, None, Node]


def hazards(runs: NoisyRuns) -> dict[str, Goal]:
    """By name, the template for goals on each wall of T and on each cell of the avoided set."""
    walls = {str(wall): runs.system.region.active(wall) for wall in runs.walls()}
    return walls | {f"avoid {k}": cell.goal for k, cell in enumerate(runs.avoid, 1)}


def risk(runs: NoisyRuns, checker: Checker, hints: dict[str, Any]) -> Bound:
    """A bound on the probability of failure, from the hints `barriers`, `anchor` and perhaps `size`."""
    system, known = runs.system, hazards(runs)
    tables = expect_list(hints["barriers"], "barriers", MAX_BARRIERS, "barriers")
    barriers = [Barrier(runs, k, hint) for k, hint in enumerate(tables, 1)]
    covered = {name for barrier in barriers for name in barrier.covers}
    if unknown := covered - known.keys():
        raise Rejected(f"there is no hazard {quote(min(unknown))}")
    kept = [wall for wall in runs.walls() if str(wall) not in covered]
    if missing := known.keys() - covered - set(map(str, kept)):
        raise Rejected(f"no barrier covers {min(missing)}")
    yield from runs.setup()
    yield from runs.sizes()
    yield from runs.defined()
    anchor = system.region.read_vector(checker, hints["anchor"], "anchor")
    if any(node.variables for node in anchor.values()):
        raise Rejected("the anchor must be one fixed point")
    if not runs.until_exit:
        yield from start_in_region(runs)
        yield from lies_in(Key("anchor"), Role.SUPPORT, anchor, system.region, system.on_box)
    if kept:
        yield from never_crossed(runs, kept, hints.get("size"))
    bounds = []
    for barrier in barriers:
        checker.check_time()
        yield from barrier.separates(known, anchor)
        bounds.append((yield from barrier.bound()))
    return runs.graph.sum([(ONE, bound) for bound in bounds])


def never_crossed(runs: NoisyRuns, walls: list[Wall], longest: object) -> Iterator[Obligation]:
    """No draw takes a step from T across these flat walls. A shorter step than `longest` lies between two that hold."""
    system, size = runs.system, runs.size.node
    for constraint in system.region.constraints:
        is_flat = affine_parts(constraint.slack.free.node, system.free_bits) is not None
        if Wall("constraint", number=constraint.number) in walls and not is_flat:
            raise Rejected(f"no barrier covers constraint {constraint.number}, which is curved")
    if longest is not None:
        size = runs.graph.constant(read_number(longest))
        yield runs.at_every_step(_support(Key("longest"), system.on_box, size - runs.size.node))
    elif size.variables >> runs.clock & 1:
        raise Rejected("a wall without a barrier needs a bound on the size of the steps")
    moved = {name: x + size * runs.drift[name] for name, x in system.state.items()}
    for obligation in lies_in(Key("kept"), Role.SUPPORT, moved, system.region, system.region.goal):
        if obligation.key.wall in walls:
            yield from runs.for_every_draw(obligation)


class Exponential(NamedTuple):
    """exp(slopes . x + offset), with an offset for each knot at which it is present."""

    slopes: dict[str, fmpq]
    linear: Node
    offsets: dict[int, fmpq]


class Barrier:
    """It is given at the steps `times`, its knots, and between two of them its weights change linearly."""

    def __init__(self, runs: NoisyRuns, number: int, hint: object) -> None:
        self.runs, self.graph, self.number = runs, runs.graph, number
        ending = ["tail"] if runs.steps is None else []
        self.hints = expect_table(hint, "barrier", ["covers", "times", "terms", "start", "leaks", *ending], ["fence"])
        self.covers = [expect(name, str, "covers") for name in expect(self.hints["covers"], list, "covers")]
        times = expect_list(self.hints["times"], "times", MAX_KNOTS, "knots")
        self.times = [expect(time, int, "times") for time in times]
        self.leaks = list(map(read_number, expect_list(self.hints["leaks"], "leaks", MAX_KNOTS, "leaks")))
        if self.times[:1] != [0] or any(a >= b for a, b in pairwise(self.times)):
            raise Rejected("the times of a barrier must rise from 0")
        if runs.steps not in (None, self.times[-1]) or len(self.leaks) != len(self.times) - 1:
            raise Rejected("a barrier must end at the last step, and have one leak for each stage")
        self.terms = list(map(self._read_term, expect_list(self.hints["terms"], "terms", MAX_TERMS, "terms")))
        self.near, self.far = runs.system.region.goal, dict[str, Goal]()
        if "fence" in self.hints:  # beyond it the barrier has reached 1, so it need not fall there
            fence = expect_table(self.hints["fence"], "fence", ("slopes", "limit"))
            _, linear = self._read_linear(fence["slopes"])
            room = read_number(fence["limit"]) - linear
            self.near, self.far["fence"] = assuming(self.near, room), assuming(self.near, -room)

    def _read_linear(self, hint: object) -> tuple[dict[str, fmpq], Node]:
        self.runs.check_time()
        state = self.runs.system.state
        slopes = {name: read_number(text) for name, text in sorted(expect_table(hint, "slopes", (), state).items())}
        return slopes, self.graph.sum([(slope, state[name]) for name, slope in slopes.items()])

    def _read_term(self, hint: object) -> Exponential:
        table = expect_table(hint, "term", ("slopes", "offsets"))
        slopes, linear = self._read_linear(table["slopes"])
        if self.runs.is_clipped and (len(slopes) != 1 or min(slopes.values()) < 0):
            raise Rejected("with clipped steps, each term must rise in one variable")
        knots = {str(time): knot for knot, time in enumerate(self.times)}
        offsets = expect_table(table["offsets"], "offsets", (), knots)
        return Exponential(slopes, linear, {knots[time]: read_number(offset) for time, offset in offsets.items()})

    def key(self, purpose: str, *about: str | int) -> Key:
        return Key(purpose, (self.number, *about))

    def _present(self, knot: int) -> list[Exponential]:
        return [term for term in self.terms if knot in term.offsets]

    def exponents(self, knot: int) -> list[Node]:
        return [term.linear + term.offsets[knot] for term in self._present(knot)]

    def value(self, knot: int, shift: fmpq = ZERO) -> Node:
        self.runs.check_time()
        return self._total(_exp(exponent - shift) for exponent in self.exponents(knot))

    def _total(self, nodes: Iterable[Node]) -> Node:
        return self.graph.sum([(ONE, node) for node in nodes])

    def separates(self, hazards: dict[str, Goal], anchor: dict[str, Node]) -> Iterator[Obligation]:
        """It is at least 1 on its hazards and below 1 at the anchor, and so, being convex, at least 1 beyond a wall."""
        covered = {name: hazards[name] for name in self.covers} | self.far
        values = {self.value(knot): knot for knot in range(len(self.times))}
        for value, knot in values.items():
            for name, on in covered.items():
                yield _support(self.key("cover", knot, name), on, value - 1)
            if not self.runs.until_exit:
                there = self._total(_exp(self._at(term, anchor) + term.offsets[knot]) for term in self._present(knot))
                yield _support(self.key("anchor", knot), self.runs.system.on_box, 1 - there)
        if "tail" in self.hints:
            if not (last := self.exponents(len(self.leaks))):
                raise Rejected("a tail needs a term")
            for name, on in covered.items():
                yield _support(self.key("cover tail", name), on, greatest(last))

    def _at(self, term: Exponential, point: dict[str, Node]) -> Node:
        return self.graph.sum([(slope, point[name]) for name, slope in term.slopes.items()])

    def bound(self) -> Bound:
        """On the probability that the barrier ever reaches 1."""
        start = read_number(self.hints["start"])
        for key, cell in numbered(self.key("start"), self.runs.start):
            yield _support(key, cell.goal, 1 - self.value(0, start))
        total = _exp(self.graph.constant(start))
        for stage, leak in enumerate(self.leaks):
            yield from self._decreases(stage, leak)
            total += (self.times[stage + 1] - self.times[stage]) * _exp(self.graph.constant(leak))
        if "tail" in self.hints:
            total += yield from self._tail()
        return total

    def _decreases(self, stage: int, leak: fmpq) -> Iterator[Obligation]:
        """exp(leak) + B - E(next B) >= 0, divided by exp(leak/2) so that floats can hold both ends of its range."""
        runs, graph, (first, end) = self.runs, self.graph, self.times[stage : stage + 2]
        on = self.near.within({runs.clock: (fmpq(first), fmpq(end - 1))})
        time, size = on.pinned(graph.variable(runs.clock), runs.size.node)
        unit = fmpq(1, end - first)
        share, slack = unit * (time - first), [_exp(graph.constant(HALF * leak))]
        for k, term in enumerate(self.terms, 1):
            offsets = [term.offsets.get(stage), term.offsets.get(stage + 1)]
            if (top := max((a for a in offsets if a is not None), default=None)) is None:
                continue
            before, after = (graph.node(0) if a is None else _exp(graph.constant(a - top)) for a in offsets)
            now, then = (before + part * (after - before) for part in (share, share + unit))
            growth = graph.node(0)
            if then.rational != 0:
                growth = yield from self._growth(self.key("moment", stage, k), term, size, on)
                growth += _exp(-term.linear) if runs.is_clipped else 0
            slack.append(_exp(term.linear + top - HALF * leak) * (now - then * growth))
        yield _support(self.key("decrease", stage), on, self._total(slack))

    def _growth(self, key: Key, term: Exponential, size: Node, on: Goal) -> Bound:
        """A bound on the expected factor by which an unclipped step of this size multiplies the term."""
        moment = self.runs.moment({name: slope * size for name, slope in term.slopes.items()})
        for k, (node, strict) in enumerate(dict.fromkeys(moment.conditions), 1):
            yield _support(Key(key.purpose, (*key.about, k)), on, node, strict)
        return self._total(probability * _exp(exponent) for probability, exponent in moment.terms)

    def _tail(self) -> Bound:
        """The leaks after the last knot, where the exponents grow as fast as the steps shrink."""
        runs, knot, region = self.runs, len(self.leaks), self.near
        table = expect_table(self.hints["tail"], "tail", ("span", "size", "depth", "excess"))
        span, size, depth, excess = (read_number(table[key]) for key in ("span", "size", "depth", "excess"))
        decay, rest = decay_of(runs, self.times[-1], span)
        if not (span > 0 and size > 0 and excess >= 0 and depth > 0 and depth * decay > 1):
            raise Rejected("the leaks of the tail are not summable")
        yield _support(self.key("envelope"), runs.system.on_box, size - rest)
        terms = self._present(knot)
        for k, term in enumerate(terms, 1):
            if runs.is_clipped and term.offsets[knot] > -depth:
                raise Rejected("with clipped steps, the tail must be deep at 0")
            exponent = term.linear + term.offsets[knot]
            growth = yield from self._growth(self.key("moment", knot, k), term, self.graph.constant(size), region)
            shallow = region._replace(given=(*region.given, Given(-exponent), Given(exponent + depth)))
            yield _support(self.key("tail", k), shallow, 1 - growth)
            yield _support(self.key("excess", k), region, _exp(self.graph.constant(excess)) - growth)
        return len(terms) * (1 + span / (depth * decay - 1)) * _exp(self.graph.constant(excess - depth))


def decay_of(runs: NoisyRuns, first: int, span: fmpq) -> tuple[fmpq, Node]:
    """The size of step t >= first as u**decay * rest, where u = span/(t - first + span) is the clock's coordinate."""
    graph, size = runs.graph, runs.size.node
    u, split = graph.variable(runs.clock), dict[Node, tuple[fmpq, Node]]()
    for node in ordered([size], 1 << runs.clock):
        parts = [split.get(argument, (ZERO, argument)) for argument in node.args]
        powers, rests = [power for power, _ in parts], [rest for _, rest in parts]
        if node.op is op.VARIABLE:
            split[node] = -ONE, span + (first - span) * u
        elif node.op is op.SUM:
            least = min([*powers, ZERO] if node.data[0] else powers)
            terms = zip((node.data[0], *node.data[1]), [(ZERO, graph.one), *parts], strict=True)
            split[node] = least, graph.sum([(w, u ** (power - least) * rest) for w, (power, rest) in terms if w])
        elif node.op is op.MUL:
            split[node] = sum(powers, ZERO), graph.product(rests)
        elif node.op is op.RECIPROCAL:
            split[node] = -powers[0], rests[0] ** -1
        elif isinstance(node.op, op.NaturalPower | op.Root):
            split[node] = powers[0] * node.op.exponent, rests[0] ** node.op.exponent
        else:
            split[node] = ZERO, graph.rebuild(node, [u**power * rest for power, rest in parts])
    return split.get(size, (ZERO, size))


def _exp(node: Node) -> Node:
    return node.graph.one if node.rational == 0 else node.graph.apply(op.EXP, node)


def _support(key: Key, on: Goal, node: Node, strict: bool = True) -> Obligation:
    return Obligation(key, Role.SUPPORT, on.about(node, strict))
