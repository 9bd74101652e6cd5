"""A problem: a statement with a name, built from Python values or from the tables of a file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, expect, quote
from certify.model.claims.built import BuiltStatement
from certify.model.claims.hints import Hints
from certify.model.reading.expressions import is_sympy
from certify.model.reading.lists import is_sequence, listed, names_of
from certify.model.reading.spelling import advising
from certify.model.reading.tables import SETS
from certify.runtime.storage import PathLike, write_bytes

from .build import build_statement
from .regions import Region, derived_in
from .toml_writer import to_toml


class Problem:
    """A system, a region and a claim. `statement` is exactly what will be decided.

    Give one of `dynamics`, `map`, or `utilities` with `targets`, or none for a claim that is only the inequalities
    `holds`. Each is a dict from variables to expressions, or a list or Matrix in the order of `variables`. Names are
    strings or SymPy symbols, and expressions are strings, numbers or SymPy expressions. `region` is a dict of
    (low, high) pairs, a list of them, or a `Box`, `Simplex`, `Polytope`, `Ellipsoid` or a product of those. A float
    means the shortest decimal that reads back as it. `start`, `avoid` and `goal` are written as `region` is, with
    inequalities under the key "constraints"; a list of dicts or regions is their union. `noise` is a dict from names
    to laws, such as "normal(0, 0.1)", or with `utilities` a bound on the error of an observation.
    """

    statement: Statement
    name: str
    source: str

    @advising()
    def __init__(
        self,
        dynamics: Any = None,
        region: Any = None,
        *,
        map: Any = None,
        utilities: Any = None,
        targets: Any = None,
        variables: Any = None,
        parameters: Mapping[Any, Any] | None = None,
        definitions: Mapping[Any, Any] | None = None,
        family: Mapping[Any, Any] | None = None,
        constraints: Any = None,
        rate: Any = None,
        strict: bool | None = None,
        noise: Any = None,
        schedule: Any = None,
        probability: Any = None,
        subgaussian: Any = None,
        holds: Any = None,
        start: Any = None,
        avoid: Any = None,
        goal: Any = None,
        converges: bool | None = None,
        steps: Any = None,
        until_exit: bool | None = None,
        hints: Mapping[str, Any] | None = None,
        name: str = "",
    ) -> None:
        given = {"dynamics": dynamics, "map": map, "utilities": utilities, "targets": targets}
        if variables is None:
            order = next((list(table) for table in given.values() if isinstance(table, Mapping)), None)
        else:
            order = names_of(variables, "variables")
        tables = {section: _keyed(value, order, section) for section, value in given.items() if value is not None}
        tables["region"] = region_table(region, constraints, order)
        claim = {"rate": rate, "strict": strict, "noise": noise, "holds": holds}
        claim |= {"schedule": schedule, "probability": probability, "subgaussian": subgaussian}
        if isinstance(noise, Mapping):
            tables["noise"] = claim.pop("noise")
        claim |= {"converges": converges, "steps": steps, "until_exit": until_exit}
        tables |= run_tables({"start": start, "avoid": avoid, "goal": goal}, hints, order)
        if strict is True and dynamics is None and map is None:  # there is no trapping claim for it to change
            del claim["strict"]
        tables["claim"] = claim_table(claim)
        optional: dict[str, Any] = {"parameters": parameters, "definitions": definitions, "family": family}
        self.name, self.source = expect(name, str, "name"), ""
        tables |= {key: table for key, table in optional.items() if table is not None}
        self.statement = build_statement(tables, filter(is_sympy, order or ()), derived=derived_in(region))

    @classmethod
    def from_statement(cls, statement: Statement, name: str = "", source: str = "") -> "Problem":
        problem = cls.__new__(cls)
        problem.statement, problem.name, problem.source = statement, name, source
        return problem

    @property
    def hints(self) -> Hints:
        """Advice for the search, which is no part of the statement."""
        return self.statement.hints if isinstance(self.statement, BuiltStatement) else Hints()

    @property
    def notes(self) -> Sequence[str]:
        """What the user may have meant instead, in case the claim is not proved."""
        return self.statement.notes if isinstance(self.statement, BuiltStatement) else ()

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Puts the file's name in front of faults that only show up while solving."""
        with errors_in(self.source):
            yield

    def to_toml(self) -> str:
        """A problem file that loads as the same statement."""
        return to_toml(self.statement, self.name)

    def save(self, path: PathLike) -> None:
        write_bytes(path, self.to_toml().encode())

    def _repr_markdown_(self) -> str:
        from certify.report.notebook import render_problem

        return render_problem(self.statement, self.name)

    def __repr__(self) -> str:
        variables = quote(", ".join(self.statement.region))
        return f"<Problem {self.name!r}: {self.statement.form or 'region'} of {variables}>"


@contextmanager
def errors_in(source: str) -> Iterator[None]:
    try:
        with advising():
            yield
    except InputError as error:
        raise InputError(f"{source}: {error}" if source else str(error)) from None


def region_table(region: Any, constraints: Any, variables: list[Any] | None, where: str = "region") -> dict[Any, Any]:
    """The [region] table for the Python arguments `region` and `constraints`."""
    table = region.table() if isinstance(region, Region) else {} if region is None else _keyed(region, variables, where)
    table["constraints"] = inequalities(table.get("constraints", []))
    table["constraints"] += inequalities([] if constraints is None else constraints)
    return table


def claim_table(given: Mapping[str, Any]) -> dict[str, Any]:
    """The [claim] table for the Python arguments that differ from their defaults."""
    claim = {key: value for key, value in given.items() if value is not None}
    if "holds" in claim:
        claim["holds"] = inequalities(claim["holds"])
    return claim


def run_tables(sets: Mapping[str, Any], hints: Any, variables: list[Any] | None) -> dict[str, Any]:
    """The tables for the Python arguments `start`, `avoid`, `goal` and `hints`."""
    tables: dict[str, Any] = {} if hints is None else {"hints": hints}
    for section, given in sets.items():
        if given is not None:
            if any(map(_is_inequality, given if isinstance(given, list | tuple) else [given])):
                raise InputError(
                    f'{section}: give inequalities as {{"constraints": [...]}}, where all of them hold; a list of such '
                    "dicts is their union"
                )
            is_union = isinstance(given, list | tuple) and all(isinstance(part, Mapping | Region) for part in given)
            parts = given if is_union else [given]
            tables[section] = [region_table(part, None, variables, section) for part in parts]
    return tables


def _is_inequality(value: Any) -> bool:
    if is_sympy(value):
        return bool(value.is_Relational or value.is_Boolean)
    return isinstance(value, str) and any(sign in value for sign in "<>=≤≥")


def inequalities(given: Any) -> list[Any]:
    """One inequality or several, as a list. SymPy's a & b holds several."""
    return [part for c in listed(given) for part in (c.args if is_sympy(c) and type(c).__name__ == "And" else [c])]


def _keyed(value: Any, variables: list[Any] | None, where: str) -> dict[Any, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    if not is_sequence(value) or variables is None:
        raise InputError(f"{where}: expected a dict with an entry per variable, or a list together with variables=")
    if hasattr(value, "keys") and set(value.keys()) == set(map(str, variables)):  # a pandas Series, in any order
        return {x: value[str(x)] for x in variables}
    has_pairs = where in ("region", *SETS) and getattr(value, "is_Matrix", False) and value.cols > 1
    entries = value.tolist() if has_pairs else list(value)
    if len(entries) != len(variables):
        raise InputError(f"{where}: there are {len(entries)} entries for {len(variables)} variables")
    return dict(zip(variables, entries, strict=True))
