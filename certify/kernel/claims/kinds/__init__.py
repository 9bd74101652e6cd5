"""The kinds of claim. A referee needs to read only the one that a certificate names, and what that imports."""

from . import equilibria, inequalities, probability, qos, rate, runs, sweep, trapping

KINDS = {
    "trapping": inequalities.conjoined(trapping.KIND),
    "runs": inequalities.conjoined(runs.KIND),
    "probability": inequalities.conjoined(probability.KIND),
    "risk": inequalities.conjoined(probability.RISK),
    "rate": rate.KIND,
    "sweep": sweep.KIND,
    "equilibria": equilibria.KIND,
    "qos": inequalities.conjoined(qos.KIND),
    "holds": inequalities.ALONE,
    "bound": inequalities.BOUND,
}
