"""Prove or refute claims about multi-agent learning, with certificates that can be re-verified offline.

Names are imported on first use, so that checking a certificate loads only the kernel.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "2.0.0"

if TYPE_CHECKING:
    from certify.kernel.errors import InputError as InputError
    from certify.kernel.theorems.finding import Verdict as Verdict
    from certify.model.files import load as load
    from certify.model.game import Game as Game
    from certify.model.problem import Problem as Problem
    from certify.model.regions import Box as Box
    from certify.model.regions import Ellipsoid as Ellipsoid
    from certify.model.regions import Polytope as Polytope
    from certify.model.regions import Simplex as Simplex
    from certify.model.tug_of_war import power_control as power_control
    from certify.model.tug_of_war import sensor_network as sensor_network
    from certify.questions.algorithm1.sampling import algorithm1 as algorithm1
    from certify.questions.bound.command import bound as bound
    from certify.questions.check.command import check as check
    from certify.questions.common.result import Result as Result
    from certify.questions.equilibria.command import equilibria as equilibria
    from certify.questions.export.command import export as export
    from certify.questions.find.command import find as find
    from certify.questions.plot.command import plot as plot
    from certify.questions.prove.command import prove as prove
    from certify.questions.qos.command import qos as qos
    from certify.questions.rate.command import rate as rate
    from certify.questions.risk.command import risk as risk
    from certify.questions.simulate.command import simulate as simulate
    from certify.questions.sweep.command import sweep as sweep

_HOMES = {
    "bound": "questions.bound.command",
    "check": "questions.check.command",
    "equilibria": "questions.equilibria.command",
    "export": "questions.export.command",
    "find": "questions.find.command",
    "plot": "questions.plot.command",
    "prove": "questions.prove.command",
    "qos": "questions.qos.command",
    "rate": "questions.rate.command",
    "risk": "questions.risk.command",
    "simulate": "questions.simulate.command",
    "sweep": "questions.sweep.command",
    "InputError": "kernel.errors",
    "Verdict": "kernel.theorems.finding",
    "load": "model.files",
    "Game": "model.game",
    "Problem": "model.problem",
    "Box": "model.regions",
    "Ellipsoid": "model.regions",
    "Polytope": "model.regions",
    "Simplex": "model.regions",
    "power_control": "model.tug_of_war",
    "sensor_network": "model.tug_of_war",
    "algorithm1": "questions.algorithm1.sampling",
    "Result": "questions.common.result",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'certify' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
