"""The principles on sets other than T: unions, strict inequalities, equations, and hints that are undefined."""

import pytest

from certify.kernel.claims.kinds import KINDS
from certify.kernel.claims.obligations import Key, Role, discharge
from certify.kernel.claims.principles.convexity import convex
from certify.kernel.claims.principles.subset import lies_in_set
from certify.kernel.claims.sets import Cell, check_shapes, read_shapes
from certify.kernel.claims.statement import Entry, Kind, Statement, read_terms
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError, Rejected
from certify.kernel.goals.checker import Checker
from certify.prover.obligations import FalseObligation, Search

LINE = {"region": {"x": ["-2", "2"]}, "parameters": {"w": ["0", "1"]}, "claim": {"kind": "trapping"}}


def admit(scope, place, shapes, role):
    """A set from a hint, after the obligations that it is defined."""
    check_shapes(scope.statement, shapes, place)
    cells = [Cell(scope, f"{place}[{k}]", shape) for k, shape in enumerate(shapes, 1)]
    for cell in cells:
        yield from cell.defined(Key("set"), role)
    return cells


def cell(low=None, high=None, *constraints):
    return ({"x": [low, high]} if low else {}) | {"constraints": list(constraints)}


def where(*constraints):
    return [cell(None, None, *constraints)]


def holds(obligations):
    listed = list(obligations)
    try:
        discharge(Checker(), listed, Search(20).prove(listed))
    except FalseObligation:
        return False
    return True


def subset(inner, outer):
    system = System(Statement(LINE))
    source = yield from admit(system, "inner", read_shapes(inner, "inner"), Role.SUPPORT)
    target = yield from admit(system, "outer", read_shapes(outer, "outer"), Role.SUPPORT)
    for k, part in enumerate(source):
        yield from lies_in_set(Key("subset", (k,)), system.state, target, part.goal)


@pytest.mark.parametrize(
    ("inner", "outer", "truth"),
    [
        ([cell("0", "1")], where("x <= 1"), True),
        ([cell("0", "1")], where("x < 1"), False),
        ([cell("0", "1", "x < 1")], where("x < 1"), True),
        ([cell("1", "1")], where("x**2 == 1"), True),
        ([cell("0", "1")], where("x**2 == 0"), False),
        ([cell("0", "1")], where("x**2 == 1"), False),
        (where("x**2 == 1"), where("Abs(x) > 0.9"), True),
        ([cell("0", "sqrt(2)")], [cell("0", "1.5")], True),
        ([cell("0", "1.5")], [cell("0", "sqrt(2)")], False),
        ([cell("0", "1"), cell("1.2", "1.6")], [cell("0", "1.5")], False),
        ([cell("-1", "1")], [cell("-1.5", "0.1"), cell("-0.1", "1.5")], True),
        ([cell("-1", "1")], [cell("-1.5", "-0.1"), cell("0.1", "1.5")], False),
        ([cell("-1", "1")], [*where("x < 0"), *where("x > 0")], False),
        (where("sqrt(x) >= 1"), where("x >= 0"), False),
        ([cell("-1", "1")], where("0*log(x) >= 0"), False),
        ([cell("0*log(-1)", "1")], where("x >= 0"), False),
    ],
)
def test_subsets(inner, outer, truth):
    assert holds(subset(inner, outer)) == truth


@pytest.mark.parametrize("shapes", [where("x <= w"), [cell("w", "1")], [cell("x", "1")], [{"y": ["0", "1"]}]])
def test_a_set_cannot_change_during_a_run(shapes):
    with pytest.raises(InputError):
        list(subset(shapes, shapes))


def test_a_circle_is_not_convex():
    def obligations(system):
        (circle,) = yield from admit(system, "hint", read_shapes(where("1 == x**2"), "hint"), Role.SUPPORT)
        yield from convex(circle)

    with pytest.raises(Rejected):
        list(obligations(System(Statement(LINE))))


def test_a_kind_declares_its_own_tables_and_names(monkeypatch):
    draws = Entry("draws", read_terms, lambda statement, value, place: None, names=list)
    monkeypatch.setitem(KINDS, "toy", Kind(KINDS["trapping"].verify, [draws]))
    data = LINE | {"dynamics": {"x": "z"}, "draws": {"z": "1.50"}, "claim": {"kind": "toy"}}
    assert Statement(data).data["draws"] == {"z": "1.5"}
    with pytest.raises(InputError, match="cannot depend on z"):
        Statement(data | {"constraints": ["x <= z"]})
    with pytest.raises(InputError, match="unknown key 'draws'"):
        Statement(data | {"claim": {"kind": "trapping"}})
