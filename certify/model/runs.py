"""The tables of a claim about runs, from what a user writes to what the kernel reads."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from certify.kernel.claims.kinds.inequalities import without_system
from certify.kernel.claims.runs import check_combination
from certify.kernel.claims.scope import Scope
from certify.kernel.claims.statement import FORMS, Statement, canonical
from certify.kernel.errors import InputError, expect_table, quote, suggest
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.syntax import Inequality, Term, parse, parse_inequality

from .noise import is_noisy
from .regions import listed, simplex_groups
from .signs import is_plain
from .sketch import Sketch
from .tables import NOISE_KEYS, RUN_KEYS, SETS, Tables, check_pair


class Hints(NamedTuple):
    """What the user believes to be invariant, and to fall along runs. The search tries them and trusts neither."""

    invariant: Sequence[Inequality] = ()
    lyapunov: Term | None = None

    def terms(self) -> list[Term]:
        slacks = [inequality.slack() for inequality in self.invariant]
        return slacks if self.lyapunov is None else [*slacks, self.lyapunov]

    def table(self) -> Tables:
        return {key: canonical(value) for key, value in self._asdict().items() if value}


def read_hints(statement: Statement, table: Tables) -> Hints:
    expect_table(table, "hints", (), Hints._fields)
    texts = listed(table.get("invariant", []))
    invariant = [parse_inequality(text, "hints.invariant", ("<=", ">=", "<", ">", "==")) for text in texts]
    for inequality in invariant:
        statement.require_steady(inequality.slack(), "hints.invariant")
    if "lyapunov" not in table:
        return Hints(invariant)
    lyapunov = parse(table["lyapunov"], "hints.lyapunov")
    statement.require_steady(lyapunov, "hints.lyapunov")
    return Hints(invariant, lyapunov)


def take_sets(texts: Tables) -> dict[str, list[Tables]]:
    """Removes the start, the avoided set and the goal from `texts`, each as a list of cells."""
    return {section: listed(texts.pop(section)) for section in SETS if section in texts}


def is_about_runs(texts: Tables, sets: Tables) -> bool:
    """`converges = false` and `until_exit = false` claim nothing, but they too say what the claim is about."""
    return bool(sets) or any(key in texts.get("claim", {}) for key in RUN_KEYS) or is_noisy(texts)


def runs_claim(claim: Tables) -> Tables:
    if "strict" in claim:
        raise InputError("claim.strict: this goes with a trapping region; leave it out of a claim about runs")
    kept = {key: value for key, value in claim.items() if value is not False}
    if "steps" in kept:
        kept["steps"] = _whole_number(kept["steps"])
    return {"kind": "runs", **kept}


def _whole_number(text: object) -> int:
    try:
        if (value := read_number(str(parse(text)))).q == 1:
            return int(value.p)
    except InputError:
        pass
    raise InputError(f"claim.steps: expected a whole number, such as 1000, not {quote(text)}")


class Layout:
    """Writes sets in the statement's own variables. `data` has the kernel's tables, without last shares.

    `written` has the bounds as the user gave them, and `implied` the constraints that stand for those of last shares.
    """

    def __init__(self, data: Tables, written: Tables, simplices: list[list[str]], implied: list[str]) -> None:
        self.variables = next(data[form] for form in FORMS if form in data)
        self.definitions = data.get("definitions", {})
        self.written, self.simplices, self.implied = written, simplices, implied

    def write(self, sets: dict[str, list[Tables]]) -> Tables:
        tables = {section: [self._cell(section, cell) for cell in cells] for section, cells in sets.items()}
        for section in "avoid", "goal":
            if {"constraints": []} in tables.get(section, []):
                raise InputError(f"{section}: this set is all of the region; give it bounds or constraints")
        if sets.get("start") in ([{}], [{"constraints": []}]):
            del tables["start"]
        return tables

    def _cell(self, section: str, table: Tables) -> Tables:
        given = dict(table)
        constraints = listed(given.pop("constraints", []))
        for shares in simplex_groups(given.pop("simplex", []), f"{section}.simplex"):
            if set(shares) not in map(set, self.simplices):
                raise InputError(f"{section}.simplex: {quote(', '.join(shares))} is not a simplex of [region]")
        if section == "start":
            constraints += [text for text in self.implied if str(parse_inequality(text, section).left) not in given]
            for pair in (shares for shares in self.simplices if len(shares) == 2 and given.keys() & shares):
                # In the statement, the first of two shares carries the bounds of both.
                given = {name: self.written.get(name, ["0", "1"]) for name in pair} | given
        cell = {}
        for name, value in given.items():
            self._require_known(section, name)
            low, high = _ends(value, f"{section}.{name}")
            if name in self.variables:
                cell[name] = [low, high]
            else:
                constraints += [f"{name} == {low}"] if low == high else [f"{name} >= {low}", f"{name} <= {high}"]
        return cell | {"constraints": constraints}

    def _require_known(self, section: str, name: str) -> None:
        if name in self.variables or name in self.definitions:
            return
        if name in ("rate", "holds", *RUN_KEYS, *NOISE_KEYS):
            raise InputError(f"{section}.{name}: this key belongs under [claim]; move it there")
        advice = suggest(name, [*self.variables, "constraints"])
        raise InputError(f"{section}: {quote(name)} is not a variable{advice}")


def _ends(value: Any, where: str) -> list[Any]:
    if type(value) is not str:
        check_pair(value, where)
    return [str(parse(end, where)) for end in ([value, value] if type(value) is str else value)]


def written_ranges(section: str, cell: Tables) -> dict[str, list[str]]:
    """The two ends for each variable or definition that a user's cell bounds."""
    names = [name for name in cell if name not in ("constraints", "simplex")]
    return {name: _ends(cell[name], f"{section}.{name}") for name in names}


def region_alone(statement: Statement) -> Statement:
    """The same names and region, with a system at rest."""
    alone = without_system(statement, {"kind": "trapping"})
    return alone.replace(dynamics=dict.fromkeys(statement.region, "0"))


def check_runs(statement: Statement, sets: dict[str, list[Tables]]) -> None:
    """Reports at once the faults that need no search. `sets` are as the user wrote them."""
    sketch, scope = Sketch(statement), cache(lambda: Scope(region_alone(statement)))
    for section, cells in sets.items():
        for name, ends in (item for cell in cells for item in written_ranges(section, cell).items()):
            where = f"{section}.{name}"
            if _is_reversed(sketch, scope, ends, where):
                raise InputError(f"{where}: the bounds are reversed: {ends[0]} is above {ends[1]}")
    if statement.kind == "runs":
        check_combination(statement)


def _is_reversed(sketch: Sketch, scope: Callable[[], Scope], ends: list[str], where: str) -> bool:
    """For all values of the constants. Such a set is empty, so that every run would avoid it."""
    excess = parse(f"({ends[0]}) - ({ends[1]})", where)
    if (value := sketch.node(excess, where).rational) is not None:
        return value > 0
    return is_plain(scope().on_box.about(scope().lower(where, excess), True))
