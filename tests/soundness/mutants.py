"""Faults to plant in the kernel's source: mutmut's operators, and some for a check that is forgotten."""

import re
from typing import NamedTuple

import libcst as cst
from libcst.metadata import MetadataWrapper, ParentNodeProvider, PositionProvider
from mutmut.mutation.mutators import mutation_operators

PAIRS = ["all any", "min max", "minimum maximum", "DOWN UP", "floor ceil", "lower upper"]
OPPOSITES = {a: b for pair in PAIRS for a, b in (pair.split(), reversed(pair.split()))}
ROUNDING_ERROR = re.compile(r"error|UNIT|FLOOR")
ORDERS = cst.LessThan | cst.LessThanEqual | cst.GreaterThan | cst.GreaterThanEqual
UNMUTATED = cst.Raise | cst.FormattedString | cst.Annotation | cst.Param


class Mutant(NamedTuple):
    """`lines` are those of its statement, and the text `new` replaces `old`, which begins at `offset`."""

    line: int
    column: int
    kind: str
    old: str
    new: str
    offset: int
    lines: range
    is_on_a_check: bool

    def planted_in(self, source):
        return source[: self.offset] + self.new + source[self.offset + len(self.old) :]


def drop_statement(node):
    if isinstance(node, cst.Expr) and isinstance(node.value, cst.Yield):
        yield cst.parse_expression("(yield from ())")
    elif isinstance(node, cst.Raise) or isinstance(node.value, cst.Call):
        yield cst.Pass()


def drop_operand(node):
    for operand in node.left, node.right:
        yield operand.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def drop_unpacked(node):
    yield cst.StarredElement(cst.Tuple([]))


def drop_chained(node):
    if isinstance(node.func, cst.Name) and node.func.value == "chain":
        for k in range(len(node.args)):
            yield node.with_changes(args=[*node.args[:k], *node.args[k + 1 :]])


def take_opposite(node):
    if node.value in OPPOSITES:
        yield cst.Name(OPPOSITES[node.value])


OPERATORS = [
    *mutation_operators,
    (cst.Raise | cst.Expr, "drop", drop_statement),
    (cst.BooleanOperation, "operand", drop_operand),
    (cst.StarredElement, "unpacked", drop_unpacked),
    (cst.Call, "chained", drop_chained),
    (cst.Name, "opposite", take_opposite),
]


def is_on_a_check(kind, chain, module):
    """Whether it drops a check or part of one, or changes a quantifier, strictness or the direction of rounding."""
    node = chain[0]
    if kind == "name":
        is_for_zip = isinstance(chain[2], cst.Call) and module.code_for_node(chain[2].func) == "zip"
        return node.value in ("True", "False") and not is_for_zip
    if kind == "operator" and isinstance(node, cst.ComparisonTarget):
        return isinstance(node.operator, ORDERS)
    if kind == "operator" and isinstance(node, cst.BinaryOperation):
        is_sum = isinstance(node.operator, cst.Add | cst.Subtract)
        return is_sum and bool(ROUNDING_ERROR.search(module.code_for_node(node.right)))
    return kind in ("drop", "operand", "unpacked", "chained", "opposite")


def mutants(source):
    """Each mutant of a function's body. Text is not mutated."""
    wrapper = MetadataWrapper(cst.parse_module(source), unsafe_skip_copy=True)
    places, parents = wrapper.resolve(PositionProvider), wrapper.resolve(ParentNodeProvider)
    starts = [0, *(match.end() for match in re.finditer("\n", source))]
    for node, place in places.items():
        changes = [(kind, new) for fits, kind, change in OPERATORS if isinstance(node, fits) for new in change(node)]
        if not changes or isinstance(node, cst.BaseString):
            continue
        chain = [node]
        while chain[-1] in parents:
            chain.append(parents[chain[-1]])
        in_a_body = any(isinstance(n, cst.FunctionDef | cst.Lambda) and n.body in chain for n in chain)
        if not in_a_body or any(isinstance(n, UNMUTATED) for n in chain[1:]):
            continue
        outermost = [n for n in chain if isinstance(n, cst.BaseExpression | cst.BaseSmallStatement) or n is node][-1]
        lines = range(places[outermost].start.line, places[outermost].end.line + 1)
        first, last = (starts[end.line - 1] + end.column for end in (place.start, place.end))
        old = source[first:last]
        for kind, changed in changes:
            new, on_check = wrapper.module.code_for_node(changed), is_on_a_check(kind, chain, wrapper.module)
            yield Mutant(place.start.line, place.start.column, kind, old, new, first, lines, on_check)
