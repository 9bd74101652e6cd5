"""Graph nodes as expressions, for hints."""

from collections.abc import Iterable, Mapping

from flint import fmpq

from certify.kernel.errors import Rejected
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.operators import MUL, SUM, VARIABLE
from certify.kernel.goals.goal import Space

MAX_LENGTH = 300_000


def weighted_sum(terms: Iterable[tuple[fmpq, str]]) -> str:
    """The terms must be products; an empty one stands for 1."""
    pieces = []
    for weight, term in terms:
        if weight != 0:
            size = write_number(abs(weight))
            pieces.append(
                ("- " if weight < 0 else "+ ") + (size if not term else term if size == "1" else f"{size}*{term}")
            )
    return " ".join(pieces).removeprefix("+ ") or "0"


def write(space: Space, root: Node, known: Mapping[Node, str] | None = None) -> str:
    """Text that the kernel reads back as `root`. It uses the statement's names where they fit."""
    texts = {node: name for name, node in space.names.items() if node.args} | dict(known or {})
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
