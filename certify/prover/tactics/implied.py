"""Upper bounds that follow from an affine constraint and the lower bounds, as on a simplex, need no search."""

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.obligations import Key, Wall
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.goals.rules import Step
from certify.prover.normals import normals

from .polynomials import Combination


def implied_bounds(claim: Trapping) -> dict[str, list[Step]]:
    """Proofs of `step x high` goals from the goals before them."""
    system, proofs = claim.system, {}
    if isinstance(claim.dynamics, Flow) or system.state.keys() - system.index.keys():
        return {}
    box = {name: system.on_box.box[system.index[name]] for name in system.state}
    lows = {system.index[name]: system.graph.constant(low) for name, (low, _) in box.items()}
    for k, normal in enumerate(normals(claim.region)):
        costs = {name: -slope.rational for name, slope in normal.items() if slope.rational is not None}
        room = system.graph.substitute([system.region.slacks[k]], lows)[0].rational
        if room is None or len(costs) < len(normal) or not all(cost > ZERO for cost in costs.values()):
            continue
        for name, cost in costs.items():
            spare = box[name][1] - box[name][0] - room / cost
            if spare >= 0:
                combination = Combination()
                combination.add(ONE / cost, [("proved", _label(Wall("constraint", number=k + 1)))])
                for other in (other for other in costs if other != name):
                    combination.add(costs[other] / cost, [("proved", _label(Wall("low", other)))])
                if spare > 0:
                    combination.add(spare, [])
                proofs[_label(Wall("high", name))] = [combination.step()]
    return proofs


def _label(wall: Wall) -> str:
    return str(Key("step", wall=wall))
