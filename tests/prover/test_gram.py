"""Identities that share unknowns, as in the search for a Lyapunov function."""

from flint import fmpq_mpoly_ctx

from certify.prover.tactics.gram import NOISE, Block, GramProgram, Identity, monomials
from certify.prover.tactics.rounding import round_inside

RING = fmpq_mpoly_ctx.get(("a", 2))
x, y = RING.gens()
ZERO, ONE = RING.constant(0), RING.constant(1)
TEMPLATE = [x * x, x * y, y * y]


def lyapunov_program(field):
    """A quadratic form is positive, and falls along `field` in the unit disc."""
    falls = [-term.derivative(0) * field[0] - term.derivative(1) * field[1] for term in TEMPLATE]
    in_disc = [Block(ONE, monomials([x, y], 2)), Block(1 - x * x - y * y, monomials([x, y], 1))]
    positive = Identity(ZERO, dict(enumerate(TEMPLATE)), [Block(ONE, monomials([x, y], 1))])
    return GramProgram([positive, Identity(ZERO, dict(enumerate(falls)), in_disc)])


def total(block, squares):
    sides = [sum(c * block.basis[i] for i, c in square.coefficients.items()) for square in squares]
    assert all(square.weight > 0 for square in squares)
    return block.weight * sum(square.weight * side**2 for square, side in zip(squares, sides, strict=True))


def test_a_stable_field_gets_an_exact_lyapunov_function():
    field = -x + 3 * y + x**3 / 4, -y + x * x * y / 4
    program = lyapunov_program(field)
    assert all(ONE not in block.basis for block in program.blocks)
    found = round_inside(program, program.solve())
    function = sum(c * term for c, term in zip(found.unknowns, TEMPLATE, strict=True))
    positive, *falling = map(total, program.blocks, found.squares)
    assert function == positive != 0
    assert -function.derivative(0) * field[0] - function.derivative(1) * field[1] == sum(falling)


def test_a_saddle_leaves_no_margin():
    assert lyapunov_program((x, -y)).solve().margin < NOISE
