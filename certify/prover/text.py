"""Graph nodes and points as text, for hints."""

from collections.abc import Iterable, Mapping

from flint import fmpq

from certify.kernel.errors import Rejected
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import read_number, write_number
from certify.kernel.expressions.operators import MUL, SUM, VARIABLE
from certify.kernel.goals.goal import Goal, Space

from .outcomes import Point

MAX_LENGTH = 300_000


def weighted_sum(terms: Iterable[tuple[fmpq, str]]) -> str:
    """The terms must be products; an empty one stands for 1."""
    pieces = []
    for weight, term in terms:
        if weight != 0:
            size = write_number(abs(weight))
            factors = [term] if term and size == "1" else filter(None, [size, term])
            pieces.append(("- " if weight < 0 else "+ ") + "*".join(factors))
    return " ".join(pieces).removeprefix("+ ") or "0"


def write(space: Space, root: Node) -> str:
    """Text that the kernel reads back as `root`. It uses the statement's names where they fit."""
    texts = {node: name for name, node in space.names.items() if node.args}
    for node in ordered([root]):
        if node in texts:
            continue
        if node.op is VARIABLE:
            texts[node] = space.name_of(node.data)
        elif node.op is SUM:
            terms = [(weight, f"({texts[term]})" if term.op is SUM else texts[term]) for weight, term in node.terms()]
            texts[node] = weighted_sum([*terms, (node.data[0], "")])
        elif node.op is MUL:
            first, second = sorted(node.args, key=lambda argument: argument.op is not MUL)
            texts[node] = "*".join(
                f"({texts[part]})" if part.op is SUM or (part is second and part.op is MUL) else texts[part]
                for part in (first, second)
            )
        else:
            texts[node] = node.op.template.format(*(texts[argument] for argument in node.args))
        if len(texts[node]) > MAX_LENGTH:
            raise Rejected("the expression is too long to write out")
    return texts[root]


def write_point(goal: Goal, point: Point) -> dict[str, str]:
    return {goal.space.name_of(index): write_number(x) for index, x in point.items()}


def read_point(goal: Goal, texts: Mapping[str, str]) -> Point:
    return {goal.coordinate(name): read_number(text) for name, text in texts.items()}
