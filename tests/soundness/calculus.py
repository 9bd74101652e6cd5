"""Derivatives of the oracle's expressions, as text."""

import ast

from .oracle import evaluate, tree

OUTER = {
    "exp": "exp({0})",
    "log": "1/({0})",
    "sqrt": "1/(2*sqrt({0}))",
    "sin": "cos({0})",
    "cos": "-sin({0})",
    "tanh": "1/cosh({0})**2",
    "atan": "1/(1 + ({0})**2)",
    "sigmoid": "sigmoid({0})*sigmoid(-({0}))",
    "softplus": "sigmoid({0})",
    "Abs": "({0})/Abs({0})",
}


def derivative(text, variable):
    """It is undefined at a kink. Exponents must be numbers, and Max(u, 0) the base of a power."""

    def source(node):
        return f"({text[node.col_offset : node.end_col_offset]})"

    def walk(node):
        if not any(isinstance(part, ast.Name) and part.id == variable for part in ast.walk(node)):
            return "0"
        match node:
            case ast.Name():
                return "1"
            case ast.UnaryOp(ast.USub(), operand):
                return product("-1", walk(operand))
            case ast.BinOp(left, ast.Add(), right):
                return total(walk(left), walk(right))
            case ast.BinOp(left, ast.Sub(), right):
                return total(walk(left), product("-1", walk(right)))
            case ast.BinOp(left, ast.Mult(), right):
                return total(product(source(right), walk(left)), product(source(left), walk(right)))
            case ast.BinOp(left, ast.Div(), right):
                below = product(f"-{source(node)}", walk(right))
                return f"({total(walk(left), below)})/{source(right)}"
            case ast.BinOp(base, ast.Pow(), exponent):
                power = evaluate(source(exponent), {})
                return product(f"({power})*{source(base)}**({power - 1})", under_a_power(base))
            case ast.Call(ast.Name(name), [argument]) if name in OUTER:
                return product(OUTER[name].format(source(argument)), walk(argument))
        raise NotImplementedError(f"the derivative of {source(node)}")

    def under_a_power(base):
        """A power above 1 smooths a kink at 0."""
        match base:
            case ast.Call(ast.Name("Abs"), [inner]):
                return product(f"sign{source(inner)}", walk(inner))
            case ast.Call(ast.Name("Max"), [inner, ast.Constant(0)]):
                return walk(inner)
        return walk(base)

    return walk(tree(text))


def product(factor, change):
    return {"0": "0", "1": factor}.get(change, f"({factor})*({change})")


def total(*terms):
    return " + ".join(term for term in terms if term != "0") or "0"
