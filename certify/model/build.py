"""From the tables that a user gives to the statement that the kernel decides."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from certify.kernel.claims.kinds.inequalities import without_system
from certify.kernel.claims.statement import FORMS, Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import parse_inequality

from .built import BuiltStatement
from .cells import CellWriter, take_sets
from .derived_bounds import derive_bounds
from .expansion import expand_game
from .hints import read_hints
from .ill_posed import check_posed
from .layout import check_layout, check_shapes
from .noise import check_laws
from .play import Play, Roles
from .regions import listed, simplex_groups
from .runs import with_claim_about_runs
from .sampled import with_sampling
from .simplices import eliminate_shares, require_shares_held, uses_calculus
from .starts import Starts
from .tables import FromSympy, Tables, as_text, expression_text


def build_statement(tables: Mapping[str, Any], symbols: Iterable[Any] = (), roles: Roles | None = None) -> Statement:
    """The statement of file-shaped tables, whose values may also be numbers or SymPy expressions.

    The top-level `name` is ignored. Games are expanded, each simplex loses its last share, missing bounds are
    derived, and the assumptions of SymPy's symbols are checked: those in the tables, and the further `symbols`.
    """
    from_sympy = FromSympy(list(symbols))
    written = as_text({section: table for section, table in tables.items() if section != "name"}, from_sympy)
    check_layout(written)
    check_laws(written.get("noise", {}))
    texts = with_sampling(dict(written))
    sets, hints = take_sets(texts), texts.pop("hints", {})
    texts = with_claim_about_runs(texts, sets, hints)
    system, play = _with_system(texts, from_sympy, roles or {})
    data, simplices = _kernel_layout(system)
    written_bounds, written_constraints = data["region"], len(data["constraints"])
    if simplices:
        data = eliminate_shares(data, simplices, uses_calculus([data, sets]))
    bounded = data | {"region": data["region"] | derive_bounds(data)}
    implied = data["constraints"][len(listed(texts.get("region", {}).get("constraints", []))) :]
    writer = CellWriter(bounded, written_bounds, simplices, implied)
    build = partial(BuiltStatement, simplices=simplices, written_constraints=written_constraints)
    statement = build(bounded | writer.write(sets))
    check_posed(statement, data, sets, play.probabilities if play else [])
    starts = []
    if "start" in statement.data and not statement.claim.get("until_exit"):  # which ignores what is outside the region
        whole = list(map(Starts(statement, writer).kept_whole, sets["start"]))
        starts = writer.write({"start": whole})["start"]
        if whole != sets["start"]:
            statement = build(statement.data | {"start": starts})
    if from_sympy.symbols:
        from .assumptions import check_assumptions

        check_assumptions(data, texts | sets, from_sympy, play, starts)
    if play is None and FORMS.keys().isdisjoint(texts):
        holds = {key: value for key, value in statement.claim.items() if key == "holds"}
        statement = build(without_system(statement, {"kind": "holds", **holds}).data)
    _keep_record(statement, hints, from_sympy, written if simplices and play is None else None)
    return statement


def expression_on(statement: Statement, expression: Any, where: str) -> str:
    """The text of an expression in the statement's names. What its SymPy symbols assume must hold on the region.

    With diff or at it looks beyond the region, so what the statement's own symbols assume is checked again.
    """
    from_sympy = FromSympy()
    text = expression_text(expression, where, from_sympy)
    if uses_calculus(text) and isinstance(statement, BuiltStatement):
        from_sympy.symbols += statement.symbols
    if from_sympy.symbols:
        from .assumptions import check_assumptions

        system = {statement.form or "dynamics": dict.fromkeys(statement.region, "0")}
        check_assumptions({"constraints": []} | statement.data | system, {where: text}, from_sympy, None)
    return text


def _with_system(texts: Tables, from_sympy: FromSympy, roles: Roles) -> tuple[Tables, Play | None]:
    if "losses" in texts or "payoffs" in texts:
        return expand_game(texts, from_sympy, roles)
    if FORMS.keys().isdisjoint(texts):
        return texts | {"dynamics": _at_rest(texts)}, None
    return texts, None


def _at_rest(texts: Tables) -> dict[str, str]:
    """Dynamics of 0 for each variable of the region, so that a problem without a system is built as any other."""
    region = dict(texts.get("region", {}))
    cuts, simplices = listed(region.pop("constraints", [])), listed(region.pop("simplex", []))
    shares = [name for group in simplex_groups(simplices, "region.simplex") for name in group]
    declared = {name for section in ("parameters", "family", "definitions") for name in texts.get(section, {})}
    slacks = [parse_inequality(text, f"region.constraints[{k}]").slack() for k, text in enumerate(cuts, 1)]
    confined = sorted({name for slack in slacks for name in slack.names()} - declared)
    if not (variables := [*region, *shares, *confined]):
        raise InputError("there are no variables: give a system such as [dynamics], or bounds in [region]")
    return dict.fromkeys(variables, "0")


def _kernel_layout(texts: Tables) -> tuple[Tables, list[list[str]]]:
    data = dict(texts)
    data["region"] = region = dict(texts.get("region", {}))
    data["constraints"] = listed(region.pop("constraints", []))
    simplices = simplex_groups(region.pop("simplex", []), "region.simplex")
    data["claim"] = claim = dict(texts.get("claim", {}))
    if "kind" not in claim:
        data["claim"] = ({"kind": "qos"} if "utilities" in data else {"kind": "trapping", "strict": True}) | claim
    if "holds" in claim:
        data["claim"]["holds"] = listed(claim["holds"])
    if "map" in data and "rate" in claim:
        raise InputError("claim.rate: a [map] is the next state itself and takes no rate; use [dynamics] for F")
    check_shapes(data)
    return data, simplices


def _keep_record(statement: BuiltStatement, hints: Tables, from_sympy: FromSympy, written: Tables | None) -> None:
    statement.hints, statement.symbols, statement.written = read_hints(statement, hints), from_sympy.symbols, written
    for term in statement.hints.terms():
        require_shares_held(statement, term, "hints")
