"""A problem: a statement with a name, built from Python values or from the tables of a file."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from certify.kernel.claims.statement import FORMS, Statement
from certify.kernel.errors import InputError, expect, quote, suggest
from certify.runtime.storage import PathLike, write_bytes

from .expressions import is_sympy
from .regions import Region, listed, names_of
from .simplices import eliminate_shares
from .sketch import Sketch
from .tables import Tables, as_text, check_layout, check_pair, is_sequence
from .toml_writer import to_toml

# Any power but one with a small whole exponent might be past a limit, as 9**9**9 is.
_UNUSUAL_POWER = re.compile(r"(?:\*\*|\^)(?!\s*[0-9]{1,2}(?![0-9.eE]|\s*(?:\*\*|\^)))")


class Problem:
    """A system, a region and a claim. `statement` is exactly what will be decided.

    Give one of `dynamics`, `map`, or `utilities` with `targets`. Each is a dict from variables to expressions, or a
    list or Matrix in the order of `variables`. Names are strings or SymPy symbols, and expressions are strings,
    numbers or SymPy expressions. `region` is a dict of (low, high) pairs, a list of them, or a `Box`, `Simplex`,
    `Polytope`, `Ellipsoid` or a product of those. A float means the shortest decimal that reads back as it.
    """

    statement: Statement
    name: str
    source: str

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
        strict: bool = True,
        noise: Any = None,
        name: str = "",
    ) -> None:
        given = {"dynamics": dynamics, "map": map, "utilities": utilities, "targets": targets}
        if variables is None:
            order = next((list(table) for table in given.values() if isinstance(table, Mapping)), None)
        else:
            order = names_of(variables, "variables")
        tables = {section: _keyed(value, order, section) for section, value in given.items() if value is not None}
        tables["region"] = region_table(region, constraints, order)
        claim = {"rate": rate, "noise": noise, "strict": None if strict is True else strict}
        tables["claim"] = {key: value for key, value in claim.items() if value is not None}
        optional = {"parameters": parameters, "definitions": definitions, "family": family}
        self.name, self.source = expect(name, str, "name"), ""
        self.statement = build_statement(tables | {key: table for key, table in optional.items() if table is not None})

    @classmethod
    def from_statement(cls, statement: Statement, name: str = "", source: str = "") -> "Problem":
        problem = cls.__new__(cls)
        problem.statement, problem.name, problem.source = statement, name, source
        return problem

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

        return render_problem(self)

    def __repr__(self) -> str:
        return f"<Problem {self.name!r}: {self.statement.form} of {quote(', '.join(self.statement.field))}>"


@contextmanager
def errors_in(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}" if source else str(error)) from None


def region_table(region: Any, constraints: Any = None, variables: list[Any] | None = None) -> dict[Any, Any]:
    """The [region] table for the Python arguments `region` and `constraints`."""
    table = (
        region.table() if isinstance(region, Region) else {} if region is None else _keyed(region, variables, "region")
    )
    cuts = [*listed(table.get("constraints", [])), *listed([] if constraints is None else constraints)]
    # SymPy's a & b holds several constraints.
    table["constraints"] = [
        c for cut in cuts for c in (cut.args if is_sympy(cut) and type(cut).__name__ == "And" else [cut])
    ]
    return table


def _keyed(value: Any, variables: list[Any] | None, where: str) -> dict[Any, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    if not is_sequence(value) or variables is None:
        raise InputError(f"{where}: expected a dict with an entry per variable, or a list together with variables=")
    entries = value.tolist() if where == "region" and getattr(value, "is_Matrix", False) else list(value)
    if len(entries) != len(variables):
        raise InputError(f"{where}: there are {len(entries)} entries for {len(variables)} variables")
    return dict(zip(variables, entries, strict=True))


def build_statement(tables: Mapping[str, Any]) -> Statement:
    """The statement of file-shaped tables, whose values may also be numbers or SymPy expressions.

    The top-level `name` is ignored. Games are expanded, each simplex loses its last share, missing bounds are
    derived, and the assumptions of SymPy symbols are checked.
    """
    texts, symbols = as_text({section: table for section, table in tables.items() if section != "name"})
    check_layout(texts)
    if "losses" in texts or "payoffs" in texts:
        from .games import expand_game

        texts = expand_game(texts)
    data, simplices = _kernel_layout(texts)
    if simplices:
        data = eliminate_shares(data, simplices)
    form = next(form for form in FORMS if form in data)
    if missing := [name for name in data[form] if name not in data["region"]]:
        from .derived_bounds import derive_bounds

        data["region"] |= derive_bounds(data, missing)
    statement = Statement(data)
    _check_values(statement, data)
    if symbols:
        from .assumptions import check_assumptions

        # Assumptions are about the region, so the field, which may be large, is left out.
        check_assumptions(Statement(data | {form: dict.fromkeys(data[form], "0")}), symbols)
    return statement


def _kernel_layout(texts: Tables) -> tuple[Tables, list[Any]]:
    data = {section: table for section, table in texts.items() if section != "name"}
    data["region"] = region = dict(texts.get("region", {}))
    data["constraints"] = listed(region.pop("constraints", []))
    simplices = listed(region.pop("simplex", []))
    kind = {"kind": "qos"} if "utilities" in data else {"kind": "trapping", "strict": True}
    data["claim"] = kind | texts.get("claim", {})
    expect(data["claim"].get("strict", True), bool, "claim.strict")
    if "map" in data and "rate" in data["claim"]:
        raise InputError("claim.rate: a [map] is the next state itself and takes no rate; use [dynamics] for F")
    form = next(form for form in FORMS if form in data)
    for name in region:
        if name not in data[form]:
            advice = suggest(name, [*data[form], "constraints", "simplex"]) or f"; give it an entry in [{form}]"
            raise InputError(f"region: {quote(name)} is not a variable{advice}")
    for section in "region", "parameters", "family":
        for name, value in data.get(section, {}).items():
            if type(value) is list or section == "region" or (section == "family" and value != "positive"):
                check_pair(value, f"{section}.{name if name.isprintable() else quote(name)}")
    for section in form, "definitions", "targets", "claim":
        for name, value in data.get(section, {}).items():
            if type(value) in (list, dict) and name.isprintable():
                raise InputError(f"{section}.{name}: expected one value, not several; a range goes in [parameters]")
    return data, simplices


def _check_values(statement: Statement, data: Tables) -> None:
    """Reports at once the faults that exact arithmetic shows. The kernel checks them again, and all the others."""
    sketch = Sketch(statement)
    for section, table in ("family", statement.family), ("parameters", statement.ranged), ("region", statement.region):
        for name, bounds in table.items():
            if bounds is not None:
                low, high = (sketch.node(term, f"{section}.{name}") for term in bounds)
                if (width := (high - low).rational) is not None and width < 0:
                    raise InputError(
                        f"{section}.{name}: the bounds are reversed: {bounds[0]} is above {bounds[1]}; swap them"
                    )
    if statement.rate is not None:
        rate = sketch.node(statement.rate, "claim.rate").rational
        if rate is not None and rate <= 0:
            raise InputError(f"claim.rate: must be positive, not {quote(statement.rate)}; leave it out for the flow")
    for name, term in (statement.abbreviations | statement.field).items():
        section = statement.sections[name]
        if _UNUSUAL_POWER.search(data[section][name]):
            for power in (part for part in term.walk() if part.kind == "power" and not part.parts[1].names()):
                sketch.node(power, f"{section}.{name}")
