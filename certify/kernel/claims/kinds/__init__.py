"""The kinds of claim. A referee needs to read only the one that a certificate names, and what that imports."""

from . import equilibria, qos, rate, sweep, trapping

KINDS = {
    "trapping": trapping.KIND,
    "rate": rate.KIND,
    "sweep": sweep.KIND,
    "equilibria": equilibria.KIND,
    "qos": qos.KIND,
}
