"""Decides piecewise polynomial claims with Z3, from the oracle's own trees."""

import ast
import operator
from functools import cache, reduce

import z3

from .calculus import derivative
from .oracle import ARITHMETIC, tree

KINKS = {
    "Abs": lambda a: z3.If(a > 0, a, -a),
    "sign": lambda a: z3.If(a > 0, 1, z3.If(a < 0, -1, z3.RealVal(0))),
    "Max": lambda *terms: reduce(lambda a, b: z3.If(a > b, a, b), terms),
    "Min": lambda *terms: reduce(lambda a, b: z3.If(a < b, a, b), terms),
}


def satisfiable(formulas, milliseconds=40):
    """True, False, or None if Z3 gives up."""
    solver = z3.Solver()
    solver.set(timeout=milliseconds)
    solver.add(formulas)
    return {"sat": True, "unsat": False}.get(str(solver.check()))


def holds(claim):
    """Whether the claim holds, or None if it is of another kind or Z3 gives up."""
    try:
        fails = satisfiable(_failure(claim))
    except NotImplementedError:
        return None
    return None if fails is None else not fails


def _failure(claim):
    names = claim.abbreviations | claim.last_shares | {name: z3.Real(name) for name in claim.ranges | claim.window}
    term = _translator(names)
    field = {name: term(text) for name, text in claim.field.items()}
    bad = operator.le if claim.strict else operator.lt
    if claim.is_flow:
        inward = {wall: sum(term(derivative(wall, x)) * f for x, f in field.items()) for wall in claim.walls}
        failures = [z3.And(term(wall) == 0, bad(speed, 0)) for wall, speed in inward.items()]
    else:
        step = field if claim.rate is None else {x: term(x) + term(claim.rate) * f for x, f in field.items()}
        failures = [bad(height, 0) for height in map(_translator(names | step), claim.walls)]
    positive = [term(name) > 0 for name, ends in claim.ranges.items() if ends == "positive"]
    return [*positive, *(term(text) >= 0 for text in claim.walls + claim.limits), z3.Or(failures)]


def _translator(names):
    @cache
    def term(text):
        return walk(tree(text))

    def walk(node):
        match node:
            case ast.Constant(value):
                return z3.RealVal(str(value))
            case ast.Name(name) if name in names:
                return term(names[name]) if isinstance(names[name], str) else names[name]
            case ast.UnaryOp(ast.USub(), operand):
                return -walk(operand)
            case ast.BinOp(left, ast.Pow(), ast.Constant(value)) if value.denominator == 1 and value > 0:
                return reduce(operator.mul, [walk(left)] * int(value))
            case ast.BinOp(left, ast.Div(), right):
                divisor = z3.simplify(walk(right))
                if z3.is_rational_value(divisor) and divisor.as_fraction():
                    return walk(left) / divisor
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return ARITHMETIC[type(op)](walk(left), walk(right))
            case ast.Call(ast.Name(name), arguments) if name in KINKS:
                return KINKS[name](*map(walk, arguments))
        raise NotImplementedError

    return term
