"""Prove trapping regions for multi-agent learning, with certificates that can be re-verified offline.

Names are imported on first use, so that checking a certificate loads only the kernel.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "1.0.0"

if TYPE_CHECKING:
    from .commands.check import check as check
    from .commands.equilibria import equilibria as equilibria
    from .commands.export import export as export
    from .commands.find import find as find
    from .commands.plot import plot as plot
    from .commands.prove import prove as prove
    from .commands.qos import qos as qos
    from .commands.rate import rate as rate
    from .commands.simulate import simulate as simulate
    from .commands.sweep import sweep as sweep
    from .kernel.errors import InputError as InputError
    from .kernel.finding import Verdict as Verdict
    from .model.files import load as load
    from .model.games import Game as Game
    from .model.problem import Problem as Problem
    from .model.regions import Box as Box
    from .model.regions import Ellipsoid as Ellipsoid
    from .model.regions import Polytope as Polytope
    from .model.regions import Simplex as Simplex
    from .model.tug_of_war import power_control as power_control
    from .model.tug_of_war import sensor_network as sensor_network
    from .result import Result as Result
    from .search.algorithm1 import algorithm1 as algorithm1

_HOMES = {
    "check": "commands.check",
    "equilibria": "commands.equilibria",
    "export": "commands.export",
    "find": "commands.find",
    "plot": "commands.plot",
    "prove": "commands.prove",
    "qos": "commands.qos",
    "rate": "commands.rate",
    "simulate": "commands.simulate",
    "sweep": "commands.sweep",
    "InputError": "kernel.errors",
    "Verdict": "kernel.finding",
    "load": "model.files",
    "Game": "model.games",
    "Problem": "model.problem",
    "Box": "model.regions",
    "Ellipsoid": "model.regions",
    "Polytope": "model.regions",
    "Simplex": "model.regions",
    "power_control": "model.tug_of_war",
    "sensor_network": "model.tug_of_war",
    "algorithm1": "search.algorithm1",
    "Result": "result",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'certify' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
