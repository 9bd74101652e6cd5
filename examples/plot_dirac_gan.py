"""Prove that the regularised Dirac-GAN circles its equilibrium for ever, and draw it. The README shows this picture."""

import certify

problem = certify.Problem(
    dynamics={"psi": "-(4*psi**3 + eps*theta)", "theta": "-(4*theta**3 - eps*psi)"},
    parameters={"eps": 0.03},
    region={"psi": (-0.1, 0.1), "theta": (-0.1, 0.1)},
    start={"psi": (0.04, 0.095), "theta": (-0.095, -0.04)},
    avoid={"constraints": ["psi**2 + theta**2 <= 0.012**2"]},
    goal={"constraints": ["psi**2 + theta**2 >= 0.02**2", "psi**2 + theta**2 <= 0.036**2"]},
    rate=5,
    name="The regularised Dirac-GAN never reaches its equilibrium",
)
picture = certify.plot(certify.prove(problem), runs=2, cuts=False)
picture.figure.savefig("dirac-gan.png", dpi=110)
print("Wrote dirac-gan.png")
