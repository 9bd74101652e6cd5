"""Prove that a square traps the regularised Dirac-GAN, save the certificate, and verify it again."""

import sympy as sp

import certify

psi, theta, eps = sp.symbols("psi theta eps", real=True)
problem = certify.Problem(
    dynamics={psi: -(4 * psi**3 + eps * theta), theta: -(4 * theta**3 - eps * psi)},
    parameters={eps: 0.03},
    region={psi: (-0.1, 0.1), theta: (-0.1, 0.1)},
    rate=0.5,
    name="Regularised Dirac-GAN",
)
result = certify.prove(problem)
print(result)

result.save("dirac_gan.cert.json")
print("Checked from the file:", certify.check("dirac_gan.cert.json").verdict)
