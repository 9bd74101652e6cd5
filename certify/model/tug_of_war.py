"""Two ready Tug-of-War games: transmit powers on a shared channel, and sleeping sensors that relay for each other."""

from collections.abc import Hashable, Mapping
from functools import cache
from typing import Any

from certify.kernel.claims.kinds.tug_of_war import MAX_PLAYERS
from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.syntax import NAME, parse
from certify.model.reading.lists import by_rows, is_sequence, one_each
from certify.model.reading.tables import expression_text

from .problem import Problem

MAX_SENSORS, MAX_ROUTE_STATES = 200, 20_000


def power_control(
    gains: Any,
    targets: Any,
    *,
    background: Any = 0.1,
    max_power: Any = 1,
    noise: Any = None,
    schedule: Any = None,
    subgaussian: Any = None,
    name: str = "",
) -> Problem:
    """Link n has the power xn and the utility gains[n][n]*xn / (background + sum of gains[m][n]*xm over m != n).

    So gains[m][n] is from transmitter m to receiver n. `targets`, `background` and `max_power` are each one number,
    or one per link. `noise` bounds the error of an observed utility.
    """
    rows = by_rows(gains)
    if not is_sequence(rows) or not 0 < len(rows) <= MAX_PLAYERS:
        raise InputError(f"gains: expected a square matrix with 1 to {MAX_PLAYERS} rows")
    count = len(rows)
    if not all(is_sequence(row) and len(row) == count for row in rows):
        raise InputError(f"gains: the matrix has {count} rows, so each row needs {count} entries")
    table = [[_factor(gain, f"gains[{m}][{n}]") for n, gain in enumerate(row)] for m, row in enumerate(rows)]
    powers, utilities = [f"x{n + 1}" for n in range(count)], {}
    for n, floor in enumerate(one_each(background, count, "background")):
        heard = [f"{table[m][n]}*{x}" for m, x in enumerate(powers) if m != n and table[m][n] != "0"]
        utilities[powers[n]] = f"{table[n][n]}*{powers[n]}/({' + '.join([_factor(floor, 'background'), *heard])})"
    return Problem(
        utilities=utilities,
        targets=one_each(targets, count, "targets"),
        region=[(0, limit) for limit in one_each(max_power, count, "max_power")],
        noise=noise,
        schedule=schedule,
        subgaussian=subgaussian,
        name=name or f"Power control with {count} links",
    )


def sensor_network(
    graph: Any,
    targets: Any,
    *,
    sink: Hashable = 0,
    delivery: Any = 0.8,
    battery: Any = 2,
    max_sleep: Any = 1,
    noise: Any = None,
    schedule: Any = None,
    subgaussian: Any = None,
    name: str = "",
) -> Problem:
    """Sensor n sleeps with probability xn and has the utility delivery*(sqrt(Pn) - 1) + battery*xn.

    Pn is the probability that n and the rest of some route from n to `sink` are awake. `graph` is undirected: a list
    of edges, a dict from nodes to their neighbours, or a NetworkX graph. `targets` and `max_sleep` are each one
    number, a dict by sensor, or a list in the sorted order of the sensors.
    """
    neighbours = _neighbours(graph)
    if sink not in neighbours:
        raise InputError(f"sink: {quote(sink)} is not a node of the graph")
    sensors = sorted(neighbours.keys() - {sink}, key=lambda node: (isinstance(node, str), node))
    if not 0 < len(sensors) <= MAX_SENSORS:
        raise InputError(f"graph: expected 1 to {MAX_SENSORS} sensors besides the sink, not {len(sensors)}")
    for sensor in sensors:
        if not NAME.fullmatch(f"x{sensor}") or (
            isinstance(sensor, str) and sensor in map(str, set(sensors) - {sensor})
        ):
            raise InputError(f"graph: {quote(sensor)} needs a label of its own, of letters, digits and underscores")
    number = {sensor: k for k, sensor in enumerate(sensors)}
    routes = _Routes(
        [f"x{sensor}" for sensor in sensors],
        [frozenset(number[other] for other in neighbours[sensor] - {sink}) for sensor in sensors],
        frozenset(number[sensor] for sensor in neighbours[sink] - {sink}),
    )
    delivered = {f"P{sensor}": routes.from_sensor(k) for sensor, k in number.items()}
    alpha, beta = _factor(delivery, "delivery"), _factor(battery, "battery")

    def by_sensor(value: Any, where: str) -> list[Any]:
        if isinstance(value, Mapping):
            if value.keys() != number.keys():
                raise InputError(f"{where}: expected one entry for each sensor, and none for the sink")
            value = [value[sensor] for sensor in sensors]
        return one_each(value, len(sensors), where)

    return Problem(
        utilities={f"x{sensor}": f"{alpha}*sqrt(P{sensor}) - {alpha} + {beta}*x{sensor}" for sensor in sensors},
        definitions={label: text for text, label in routes.shared.items()} | delivered,
        targets=by_sensor(targets, "targets"),
        region=[(0, limit) for limit in by_sensor(max_sleep, "max_sleep")],
        noise=noise,
        schedule=schedule,
        subgaussian=subgaussian,
        name=name or f"A network of {len(sensors)} sensors",
    )


class _Routes:
    """Delivery probabilities by conditioning on one sensor at a time. `shared` names the parts that recur."""

    def __init__(self, variables: list[str], neighbours: list[frozenset[int]], gateways: frozenset[int]) -> None:
        self.variables, self.neighbours, self.gateways = variables, neighbours, gateways
        self.shared: dict[str, str] = {}
        self._expand = cache(self._condition)

    def from_sensor(self, sensor: int) -> str:
        return self._expand(frozenset([sensor]), frozenset(range(len(self.variables))) - {sensor})

    def _named(self, reached: frozenset[int], unseen: frozenset[int]) -> str:
        """The probability that a packet offered to the sensors `reached` arrives, using besides them only `unseen`."""
        useful, pending = set(self.gateways & unseen), list(self.gateways & unseen)
        while pending:
            fresh = (self.neighbours[pending.pop()] & unseen) - useful - self.gateways
            useful |= fresh
            pending += fresh
        reached = frozenset(k for k in reached if k in self.gateways or self.neighbours[k] & useful)
        text = self._expand(reached, frozenset(useful)) if reached else "0"
        if len(self.shared) > MAX_ROUTE_STATES:
            raise InputError("graph: it has too many routes to write the delivery probabilities out")
        return text if text == "0" else self.shared.setdefault(text, f"route{len(self.shared) + 1}")

    def _condition(self, reached: frozenset[int], unseen: frozenset[int]) -> str:
        sensor = min(reached & self.gateways or reached)
        x, others, next_to = self.variables[sensor], reached - {sensor}, self.neighbours[sensor]
        awake = "1" if sensor in self.gateways else self._named(others | (next_to & unseen), unseen - next_to)
        asleep = self._named(others, unseen)
        if awake == asleep:
            return awake
        when_awake = f"1 - {x}" if awake == "1" else f"(1 - {x})*{awake}"
        return when_awake if asleep == "0" else f"{when_awake} + {x}*{asleep}"


def _neighbours(graph: Any) -> dict[Any, set[Any]]:
    if hasattr(graph, "is_directed") and graph.is_directed():
        raise InputError("graph: expected an undirected graph")
    adjacent = getattr(graph, "adj", graph)
    try:
        is_table = isinstance(adjacent, Mapping)
        neighbours: dict[Any, set[Any]] = {node: set() for node in adjacent} if is_table else {}
        edges = [(a, b) for a in adjacent for b in adjacent[a]] if is_table else adjacent
        for a, b in edges:
            neighbours.setdefault(a, set()).add(b)
            neighbours.setdefault(b, set()).add(a)
        sorted(node for node in neighbours if not isinstance(node, str))
    except (TypeError, ValueError):
        raise InputError(
            "graph: expected edges, a dict of neighbours or a NetworkX graph, whose nodes are integers or strings"
        ) from None
    return neighbours


def _factor(value: Any, where: str) -> str:
    term = parse(expression_text(value, where), where)
    if term.kind == "sum" and term.text == "-" and term.parts[0].kind == "number" and term.parts[0].text != "0":
        raise InputError(f"{where}: must be at least 0, not {term}")
    return f"({term})" if term.parts else str(term)
