"""Proposition 1 of Czechowski and Oliehoek (AAMAS 2023), and the exact range of rates for which it holds.

For every eps > 0, the square T = [-sqrt(eps), sqrt(eps)]^2 traps the regularised Dirac-GAN

    psi   <- psi   - rate*(4*psi**3 + eps*theta)
    theta <- theta - rate*(4*theta**3 - eps*psi)

exactly when 0 < rate < 2/(5*eps), and the origin is the only equilibrium. "Traps" is the paper's Definition 1: a step
from any point of T lands in the interior of T.

Each step below is an identity that SymPy expands to 0, or a sign that can be read off the factors. A false step raises.
"""

import sympy as sp

eps, rate, h = sp.symbols("eps rate h", positive=True)
psi, theta, u, v = sp.symbols("psi theta u v", real=True)

F = sp.Matrix([-(4 * psi**3 + eps * theta), -(4 * theta**3 - eps * psi)])
LIMIT = sp.Rational(2, 5)


def equal(reason, left, right):
    if sp.expand(left - right) != 0:
        raise ArithmeticError(f"{reason}: {left} is not {right}")
    print(f"   {reason}: {right}")


def require(reason, fact):
    if fact not in (True, sp.true):
        raise ArithmeticError(f"not shown: {reason}")
    print(f"   {reason}")


def derive(field=F, limit=LIMIT):
    print("1. Put psi = sqrt(eps)*u, theta = sqrt(eps)*v and h = rate*eps. Then T is [-1, 1]^2 and eps is gone.")
    scaled = {psi: sp.sqrt(eps) * u, theta: sp.sqrt(eps) * v, rate: h / eps}
    step = (sp.Matrix([psi, theta]) + rate * field).subs(scaled) / sp.sqrt(eps)
    next_u = u - h * (4 * u**3 + v)
    equal("the next u", step[0], next_u)
    equal("the next v", step[1], v - h * (4 * v**3 - u))

    print("2. A quarter turn maps the square and the system to themselves, so it is enough that the next u is below 1.")
    equal("-(next u) is the next u from (-u, -v)", -step[0], next_u.xreplace({u: -u, v: -v}))
    equal("the next v is the next u from (v, -u)", step[1], next_u.xreplace({u: v, v: -u}))

    print("3. Proposition 1: F points strictly inward on the face u = 1, so every small enough rate works (Lemma 1).")
    inward = -field[0].subs(scaled).subs(u, 1)
    equal("the inward component", inward, eps ** sp.Rational(3, 2) * (4 + v))
    above_bottom = sp.Symbol("(1 + v)", nonnegative=True)
    require("it is positive for v >= -1", sp.factor(inward.subs(v, above_bottom - 1)).is_positive)

    print(
        f"4. Every h below {limit} works. The margin 1 - (next u) is affine in h, so we look at h = 0 and h = {limit}."
    )
    margin = 1 - next_u
    at_zero, at_limit = margin.subs(h, 0), margin.subs(h, limit)
    equal("the margin", margin, (1 - h / limit) * at_zero + h / limit * at_limit)
    equal("at h = 0", at_zero, 1 - u)
    # 1 + u and 1 + v are >= 0 on the square.
    bowl = (u - sp.Rational(1, 2)) ** 2 + sp.Rational(1, 8)
    equal(f"at h = {limit}", at_limit, sp.Rational(8, 5) * (1 + u) * bowl + sp.Rational(2, 5) * (1 + v))
    require("both are >= 0 on the square, since the quadratic factor is positive", bowl.is_positive)
    require(
        "the first is 0 only at u = 1, where the second is positive",
        at_limit.subs({u: 1, v: above_bottom - 1}).is_positive,
    )

    print(f"5. No h from {limit} on works: the corner (-1, -1) lands on the face u = 1, or beyond it.")
    excess = sp.Symbol("excess", nonnegative=True)
    equal(f"the next u at h = {limit} + excess", next_u.subs({u: -1, v: -1, h: limit + excess}), 1 + 5 * excess)

    print("6. The origin is the only equilibrium, since F = 0 makes psi*F_psi + theta*F_theta = 0.")
    equal("psi*F_psi + theta*F_theta", psi * field[0] + theta * field[1], -4 * (psi**4 + theta**4))
    require("F is 0 at the origin", field.subs({psi: 0, theta: 0}).is_zero_matrix)

    print(f"So for every eps > 0, the square traps exactly when 0 < rate < {limit / eps}.")
    return limit / eps


if __name__ == "__main__":
    derive()
