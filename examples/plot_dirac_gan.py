"""Draw the regularised Dirac-GAN circling inside its proved square. The README shows this picture."""

import certify

problem = certify.Problem(
    dynamics={"psi": "-(4*psi**3 + eps*theta)", "theta": "-(4*theta**3 - eps*psi)"},
    parameters={"eps": 0.03},
    region={"psi": (-0.1, 0.1), "theta": (-0.1, 0.1)},
    rate=5,
    name="The regularised Dirac-GAN in its square",
)
picture = certify.plot(certify.prove(problem), runs=4, steps=300)
picture.figure.savefig("dirac-gan.png", dpi=130)
print("Wrote dirac-gan.png")
